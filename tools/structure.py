"""Refuses circles among includes and among calls, and allocation that can return NULL."""

import graphlib
import json
import re
import subprocess
import sys
from pathlib import Path

FOLDERS = ["base", "ops", "model", "checkpoints", "config", "data", "forecast", "daemon"]
RAW_ALLOCATION = re.compile(r"\b(malloc|calloc|realloc|strn?dup|aligned_alloc|posix_memalign)\(\w")

Graph = dict[str, set[str]]


def includes(sources: list[Path]) -> Graph:
    pattern = re.compile(r'^#include "(.*)"', re.MULTILINE)
    return {str(path): set(pattern.findall(path.read_text())) for path in sources}


def calls(build: Path, sources: list[Path]) -> Graph:
    """Between object files, which finds the circles that a shared header hides."""
    ours = {str(path.resolve()): str(path) for path in sources if path.suffix == ".c"}
    owners: dict[str, str] = {}
    wanted: Graph = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if name := ours.get(entry["file"]):
            words = entry["command"].split()
            command = ["nm", "-gP", words[words.index("-o") + 1]]
            for line in subprocess.check_output(command, cwd=build, text=True).splitlines():
                symbol, kind = line.split()[:2]
                if kind == "U":
                    wanted.setdefault(name, set()).add(symbol)
                else:
                    owners[symbol] = name
    return {name: {owners[s] for s in used if s in owners} for name, used in wanted.items()}


def circle(what: str, graph: Graph) -> list[str]:
    try:
        graphlib.TopologicalSorter({a: b - {a} for a, b in graph.items()}).prepare()
    except graphlib.CycleError as error:
        return [f"a circle of {what}: {' -> '.join(reversed(error.args[1]))}"]
    return []


def main() -> int:
    sources = [path for folder in FOLDERS for path in Path(folder).rglob("*.[chu]*")]
    sources = [path for path in sources if path.suffix in (".c", ".h", ".cu", ".cuh")]
    found = circle("includes", includes(sources)) + circle(
        "calls", calls(Path(sys.argv[1]), sources)
    )
    found += [
        f"{path} allocates; use GLib's g_new0() and its like"
        for path in sources
        if RAW_ALLOCATION.search(path.read_text())
    ]
    print("".join(f"{line}\n" for line in found), end="")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
