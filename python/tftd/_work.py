"""What a training and a backtest share: a folder, a job in it, and a report."""

import html
import json
import shutil
import tempfile
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, Self

from . import _program as program
from ._error import Error
from ._source import Json, Source
from ._times import Times


def _as_json(value: Any) -> Any:
    """numpy's numbers and arrays, pandas' series, and dates."""
    if hasattr(value, "to_dict") and value.dtype.kind in "if":
        return value.to_dict()
    return value.tolist() if hasattr(value, "tolist") else str(value).removesuffix(" 00:00:00")


class Work:
    """Its files are temporary until it is saved, and go when it does."""

    KEPT: tuple[str, ...] = ("report.json", "report.html")

    def __init__(self, source: Source) -> None:
        self._source = source
        self._temporary = tempfile.TemporaryDirectory(prefix="tftd-")
        self._folder = Path(self._temporary.name)
        self.report: Json = {}

    @classmethod
    def _make(
        cls, data: Any, job: Json, command: str, options: Callable[[Times], list[str]]
    ) -> Self:
        for key in ("data", "target"):
            if not isinstance(job.get(key, {}), dict):
                raise Error(f"{key} is a section of the job; give it as a dict")
        source = Source(data, job, is_new=True)
        work = cls(source)
        try:
            work._run(job, command, options(source.times))
        except BaseException:
            work.close()
            raise
        return work

    def _run(self, job: Json, command: str, options: list[str]) -> None:
        whole = job | {key: own | job.get(key, {}) for key, own in self._source.defaults.items()}
        whole["data"]["database"] = self._source.database or whole["data"].get("database")
        path = self._folder / "job.json"
        path.write_text(json.dumps(whole, default=_as_json), "utf-8")
        try:
            program.run(
                [command, path, "--out", self._folder, "--events", *options], program.show_progress
            )
        except Error as error:
            raise Error(str(error).removeprefix(f"{path}: ")) from None
        self.report = json.loads((self._folder / "report.json").read_bytes())

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes the files that the command line would have, without the data."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in self.KEPT:
            if (self._folder / name).exists():
                partial = Path(shutil.copy(self._folder / name, Path(folder, f"{name}.tmp")))
                partial.replace(Path(folder, name))

    def close(self) -> None:
        """Removes the temporary files now."""
        self._temporary.cleanup()
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tftd.{type(self).__name__}: {self.report['verdict']}>"

    def _repr_html_(self) -> str:
        return f"<p><b>tftd.{type(self).__name__}</b>: {html.escape(self.report['verdict'])}</p>"
