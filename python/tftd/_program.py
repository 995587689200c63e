"""Finding and running `tft`. However a call ends, the program has ended before it."""

import functools
import importlib.resources
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, TypeVar

from tqdm import tqdm

from ._error import Error

T = TypeVar("T")
CARRIED = Path(__file__).with_name("bin") / "tft"  # by the platform wheel
LEAST_VERSION = (1, 1)
CALLER = 5  # frames from a warning up to the user's own call
ADVICE = (
    "install tftd's platform wheel or Debian package, or build it with `./run build` "
    "and set TFT to build/bin/tft"
)


@functools.cache
def _check(program: str) -> str:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    except OSError as cause:
        raise Error(f"cannot run {program} ({cause.strerror}); {ADVICE}") from None
    found = re.fullmatch(r"tft (\d+)\.(\d+)\S*", said.strip())
    if not found or (int(found[1]), int(found[2])) < LEAST_VERSION:
        needed = ".".join(map(str, LEAST_VERSION))
        raise Error(f"{program} is not tft {needed} or later; {ADVICE}")
    return program


def _find() -> str:
    program = os.environ.get("TFT") or shutil.which(CARRIED) or shutil.which("tft")
    if not program:
        raise Error(f"there is no tft on the path; {ADVICE}")
    return _check(os.fspath(program))


def _environment() -> dict[str, str]:
    if Path("/usr/share/zoneinfo/UTC").exists():
        return dict(os.environ)
    return {"TZDIR": str(importlib.resources.files("tzdata") / "zoneinfo"), **os.environ}


def options(**values: object) -> list[str]:
    """as_of="x" gives --as-of=x, True a bare flag, a list a repeat, and None or False nothing."""
    return [
        f"--{name.replace('_', '-')}" + ("" if item is True else f"={item}")
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None and item is not False
    ]


def run(words: Iterable[object], read: Callable[[IO[str]], T]) -> T:
    """What `read` makes of the program's output. The program's warnings become Python's."""
    command = [_find(), *map(str, words)]
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as log,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
            env=_environment(),
        ) as process,
    ):
        try:
            assert process.stdout
            result = read(process.stdout)
            process.wait()
        finally:
            process.kill()
            process.wait()
        log.seek(0)
        lines = [line.removeprefix("tft: ") for line in log.read().splitlines()]
    if process.returncode:
        said = lines and process.returncode > 0
        raise Error(lines[-1] if said else f"tft ended with status {process.returncode}")
    for line in lines:
        if line.startswith("warning: "):
            warnings.warn(line.removeprefix("warning: "), stacklevel=CALLER)
    return result


def show_progress(events: IO[str]) -> None:
    """Draws the output of --events, where somebody is watching."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    with tqdm(unit="step", leave=False, disable=not watched) as bar:
        for event in map(json.loads, events):
            if "activity" in event:
                bar.total = event["total_steps"]
                bar.update(event["step"] - bar.n)
                bar.set_description(event["activity"])
