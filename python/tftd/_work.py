"""What a training and a backtest share: a folder, a job in it, and a report."""

import copy
import html
import json
import shutil
import tempfile
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import IO, Any, Self

from . import _job as jobs
from . import _program as program
from ._error import Error
from ._job import Json
from ._source import Source
from ._times import Times


def prepare(data: Any, job: Json, static_data: Any, future_data: Any) -> tuple[Source, Json]:
    """The source of a new job, and that job with what the frames imply."""
    jobs.check(job)
    source = Source(data, job, is_new=True)
    try:
        if static_data is not None:
            source.add_static(static_data, job)
        if source.statics:
            job = {"static": ["symbol", *source.statics.columns]} | job
        if future_data is not None:
            source.add_future(future_data, job)
    except BaseException:
        source.close()
        raise
    whole = job | {key: own | job.get(key, {}) for key, own in source.defaults.items()}
    whole["data"]["database"] = source.database or whole["data"].get("database")
    return source, whole


class Work:
    """Its files are temporary until it is saved, and go when it does. A copy, or a pickle, has
    files of its own, with the frame that it was made from."""

    NEEDED: tuple[str, ...] = ("report.json",)
    OPTIONAL: tuple[str, ...] = ("report.html",)

    def __init__(self, source: Source) -> None:
        self._source = source
        self._temporary = tempfile.TemporaryDirectory(prefix="tftd-")
        self._folder = Path(self._temporary.name)
        self.report: Json = {}

    @classmethod
    def _make(
        cls, source: Source, job: Json, command: str, options: Callable[[Times], list[str]]
    ) -> Self:
        """Takes over the source."""
        work = cls(source)
        try:
            work._run(job, command, options(source.times), program.show_progress)
        except BaseException:
            work.close()
            raise
        return work

    def _run(
        self, job: Json, command: str, options: list[str], watch: Callable[[IO[str]], None]
    ) -> None:
        words = ["--out", self._folder, "--events", *options]
        program.run_job(command, job, self._folder, words, watch)
        self.report = json.loads((self._folder / "report.json").read_bytes())

    def _files(self) -> list[Path]:
        if not all((self._folder / name).exists() for name in self.NEEDED):
            kind = type(self).__name__.lower()
            raise Error(f"this {kind}'s files are gone; use or save it before it is closed")
        paths = (self._folder / name for name in (*self.NEEDED, *self.OPTIONAL))
        return [path for path in paths if path.exists()]

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes the files that the command line would have, without the data. Those in the folder
        are replaced only once all the new ones are written."""
        files = self._files()
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as stage:
                for staged in [Path(shutil.copy(path, stage)) for path in files]:
                    staged.replace(Path(folder, staged.name))
        except OSError as cause:
            raise Error(f"cannot save in {folder} ({cause.strerror}); choose another") from None

    def close(self) -> None:
        """Removes the temporary files now."""
        self._temporary.cleanup()
        self._source.close()

    def __getstate__(self) -> Json:
        files = {path.name: path.read_bytes() for path in self._files()}
        return {"files": files, "source": self._source, "report": self.report}

    def __setstate__(self, state: Json) -> None:
        Work.__init__(self, state["source"])
        self.report = state["report"]
        for name, content in state["files"].items():
            (self._folder / name).write_bytes(content)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tftd.{type(self).__name__}: {self.report['verdict']}>"

    def _repr_html_(self) -> str:
        return f"<p><b>tftd.{type(self).__name__}</b>: {html.escape(self.report['verdict'])}</p>"
