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
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from tqdm import tqdm

from . import _job as jobs
from ._error import Error

T = TypeVar("T")
CARRIED = Path(__file__).with_name("bin") / "tft"  # by the platform wheel
LEAST_VERSION = (1, 1)
MOST_NAMED = 5  # symbols in one warning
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


def _warn(text: str) -> None:
    """At the user's own call."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, stacklevel=level)


def _gathered(texts: Iterable[str]) -> list[str]:
    """Warnings that differ only in their symbol, or in their figures, become one."""
    groups: dict[str, list[tuple[str, str]]] = {}
    for text in texts:
        found = re.fullmatch(r"(.+?)(: [\w ]+, as .*)|(\S+)( jumps at .*)", text)
        symbol, rest = (found[1] or found[3], found[2] or found[4]) if found else ("", text)
        groups.setdefault(re.sub(r"[-\d:]+", "", rest) if found else text, []).append(
            (symbol, rest)
        )
    gathered = []
    for (symbol, rest), *others in groups.values():
        names = ", ".join(name for name, _ in others[:MOST_NAMED])
        more = f" and {len(others) - MOST_NAMED} more" if len(others) > MOST_NAMED else ""
        gathered.append(symbol + rest + (f"; likewise {names}{more}" if names.strip(", ") else ""))
    return gathered


@contextmanager
def warning_once() -> Iterator[None]:
    """For many runs on the same data, which would all say the same."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    for text in dict.fromkeys(str(warning.message) for warning in caught):
        _warn(text)


def read_json(stream: IO[str]) -> Any:
    return json.loads(stream.read() or "null")


def run(
    words: Iterable[object], read: Callable[[IO[str]], T], *, unsaid: tuple[str, ...] = ()
) -> T:
    """What `read` makes of the program's output. The program's warnings become Python's, but for
    those that start with one of `unsaid`."""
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
    texts = (line.removeprefix("warning: ") for line in lines if line.startswith("warning: "))
    for text in _gathered(text for text in texts if not text.startswith(unsaid)):
        _warn(text)
    return result


def run_job(
    command: str,
    job: jobs.Json,
    folder: Path,
    words: Iterable[object],
    read: Callable[[IO[str]], T],
) -> T:
    """The same for a command that takes a job, which is written in the folder."""
    path = folder / "job.json"
    path.write_text(jobs.to_text(job), "utf-8")
    try:
        return run([command, path, *words], read)
    except Error as error:
        raise Error(str(error).removeprefix(f"{path}: ")) from None


def run_plainly(words: Iterable[str]) -> subprocess.CompletedProcess[str]:
    """With this process's input, and whatever status."""
    return subprocess.run(
        [_find(), *words], capture_output=True, text=True, errors="replace", env=_environment()
    )


def progress_bar(unit: str, total: int | None = None) -> "tqdm[Any]":
    """It is drawn only where somebody is watching."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(unit=unit, total=total, leave=False, disable=not watched)


def show_progress(events: IO[str]) -> None:
    """Draws the output of --events."""
    with progress_bar("step") as bar:
        for event in map(json.loads, events):
            if "activity" in event:
                bar.total = event["total_steps"]
                bar.update(event["step"] - bar.n)
                bar.set_description(event["activity"])
