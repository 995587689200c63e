"""Runs clang-tidy once on each file of a build; of the kernels' variants, on the first.

A file is passed over if it was clean with the same text, headers, flags, checks and clang-tidy.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The analyzer's default of 225,000 nodes a function triples the time.
BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=60000"]
GCC_FLAGS = "-Wno-ignored-optimization-argument"
COMMAND = ["clang-tidy", "--quiet", *(f"--extra-arg={word}" for word in (*BUDGET, GCC_FLAGS))]


def output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def setting() -> str:
    checks = output("git", "ls-files", "*.clang-tidy").split()
    return str([COMMAND, output("clang-tidy", "--version"), [digest(Path(c)) for c in checks]])


def findings(build: Path, database: str, entry: dict[str, str]) -> str:
    words = entry["command"].split()
    listing = output("ninja", "-C", build, "-t", "deps", words[words.index("-o") + 1])
    sources = [build / line.strip() for line in listing.splitlines() if line.startswith(" ")]
    state = str([setting(), words, [digest(path) for path in sources]])
    mark = build / "tidy" / hashlib.sha256(state.encode()).hexdigest()
    if sources and mark.exists():
        return ""
    done = subprocess.run([*COMMAND, "-p", database, entry["file"]], capture_output=True, text=True)
    if not done.returncode:
        mark.touch()
    return (done.stdout or done.stderr) if done.returncode else ""


def main() -> int:
    build = Path(sys.argv[1])
    (build / "tidy").mkdir(exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    # clang-tidy 14 cannot parse CUDA 13's headers.
    by_file = {e["file"]: e for e in reversed(entries) if not e["file"].endswith(".cu")}
    clean = True
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(by_file.values())))
        for found in pool.map(functools.partial(findings, build, folder), by_file.values()):
            print(found, end="", flush=True)
            clean &= not found
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
