class Error(Exception):
    """Any failure of the package, the program or the daemon, in one sentence."""
