class Error(Exception):
    """Any failure of the package, the program or the daemon, in one sentence."""


class KeywordError(Error, TypeError):
    """A keyword that the call does not take."""
