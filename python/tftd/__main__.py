"""python -m tftd import FILE... --database DB [OPTION...]

Stores Parquet and Feather files, and folders of them, as `tft import` would. It takes that
command's other files and options too.
"""

import re
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

from . import _columnar as columnar
from . import _program as program
from ._error import Error

BAD_INPUT = 2
FLAGS = ("--dry-run", "--json", "--help")  # the options that take no value


class Stage:
    """Stand-ins for the columnar files, under the names that the importer takes symbols from."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.originals: dict[str, str] = {}
        self.zones: set[str] = set()
        self.has_others = False  # files of other formats, which the same options would govern

    def _convert(self, path: Path, folder: Path, constants: dict[str, str]) -> Path:
        target = folder / f"{path.stem}.csv"
        if target.exists():
            raise Error(f"{path} has a twin in another format; import one of them")
        folder.mkdir(parents=True, exist_ok=True)
        self.zones |= columnar.convert(path, target, constants)
        self.originals[str(target)] = str(path)
        return target

    def _mirror(self, source: Path, files: list[Path], mirror: Path) -> None:
        """A folder such as symbol=SPY gives its files a column."""
        for path in files:
            parts = path.parent.relative_to(source).parts
            pairs = (part.partition("=") for part in parts if "=" in part)
            if columnar.is_columnar(path):
                constants = {name: unquote(value) for name, _, value in pairs}
                self._convert(path, mirror.joinpath(*parts), constants)
            else:
                mirror.joinpath(*parts).mkdir(parents=True, exist_ok=True)
                mirror.joinpath(*parts, path.name).write_bytes(path.read_bytes())
                self.has_others = True
        self.originals[str(mirror)] = str(source)

    def take(self, word: str, number: int) -> str:
        """What to give the importer for one of its files or folders."""
        path = Path(word)
        own = self.folder / str(number)
        if columnar.is_columnar(path):
            return str(self._convert(path, own / path.resolve().parent.name, {}))
        files = [
            file
            for file in (sorted(path.rglob("*")) if path.is_dir() else [])
            if file.is_file()
            and not any(part.startswith(("_", ".")) for part in file.relative_to(path).parts)
        ]
        if not any(map(columnar.is_columnar, files)):
            self.has_others = True
            return word
        self._mirror(path, files, own / path.resolve().name)
        return str(own / path.resolve().name)

    def implied_options(self, words: list[str]) -> list[str]:
        """Typed numbers have a point, and the importer remembers only a zone that it is told."""
        given = {word.partition("=")[0] for word in words}
        implied: list[str] = []
        if self.has_others or "-" in words:
            return implied
        if self.originals and "--decimal" not in given:
            implied += ["--decimal", "point"]
        if len(self.zones) == 1 and "/" in (zone := min(self.zones)) and "--timezone" not in given:
            implied += ["--timezone", zone]
        return implied

    def restore(self, text: str) -> str:
        """With the user's paths in place of the stand-ins'."""
        if not self.originals:
            return text
        longest_first = sorted(self.originals, key=len, reverse=True)
        pattern = "|".join(map(re.escape, longest_first))
        return re.sub(pattern, lambda found: self.originals[found[0]], text)


def import_files(words: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="tftd-") as folder:
        stage = Stage(Path(folder))
        passed = []
        for number, (before, word) in enumerate(zip(["", *words], words, strict=False)):
            is_value = before.startswith("--") and "=" not in before and before not in FLAGS
            passed.append(word if is_value or word.startswith("-") else stage.take(word, number))
        done = program.run_plainly(["import", *passed, *stage.implied_options(words)])
    sys.stdout.write(stage.restore(done.stdout))
    sys.stderr.write(stage.restore(done.stderr))
    return done.returncode


def main(words: list[str]) -> int:
    if words[:1] != ["import"]:
        is_asked = words[:1] in (["--help"], ["-h"])
        print(f"Usage: {__doc__}", end="", file=sys.stdout if is_asked else sys.stderr)
        return 0 if is_asked else BAD_INPUT
    try:
        return import_files(words[1:])
    except (Error, OSError) as error:
        print(f"tftd: {error}", file=sys.stderr)
        return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
