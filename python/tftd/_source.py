"""The bars that the program reads: a database as it is, or a frame written to a temporary one."""

import copy
import importlib.util
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import narwhals as nw

from . import _database as database
from . import _fields as fields
from . import _job as jobs
from . import _shapes as shapes
from ._additions import Keys, Statics, add_future_rows
from ._error import Error
from ._job import Json as Json
from ._times import Series, Times

WHOLE_COLUMNS = ("step", "fold", "publication", "model", "path")
TEXT_COLUMNS = (
    "status",
    "job",
    "kind",
    "target",
    "checksum",
    "version",
    "data_fingerprint",
    "book",
)


def _usual_backend() -> str:
    for name in ("pandas", "polars"):
        if importlib.util.find_spec(name):
            return name
    raise Error("forecasts come as a data frame; install pandas or polars")


def _field_names(names: list[str], job: Json) -> dict[str, str]:
    """What the frame's fields are called in a table of bars. A column that the job names stays."""
    named = jobs.columns(job)
    query = str(job.get("data", {}).get("query") or "")
    renamed = {
        name: shapes.plain(name)
        for name in names
        if shapes.plain(name) in fields.BAR and name not in named
    }
    for field in fields.BAR:
        name = fields.best(names, field)
        if not name or name in named or "y" in names:
            continue
        if shapes.plain(name) != field and not re.search(rf"\b{re.escape(name)}\b", query, re.I):
            renamed[name] = field
    return renamed


def _is_wide(frame: shapes.Frame, time: str, job: Json, is_new: bool) -> bool:
    named = jobs.columns(job)
    if is_new and job.get("target", {}).get("column"):
        return False
    if not is_new and not (job["target"].get("column") == "close" and job["data"].get("symbol")):
        return False
    return not named & set(frame.columns) and shapes.is_wide(frame, time)


class Source:
    """It also gives results the library, and the types of symbols and times, that came in."""

    def __init__(self, data: Any, job: Json, *, is_new: bool = False) -> None:
        """A job that is not new is a model's, and has names that the frame need not use."""
        self.database: Path | None = None
        self.times = Times()
        self.symbols: Any = None  # a series of the frame's library, with each once
        self.backend: Any = None
        self.defaults: dict[str, Json] = {"data": {}, "target": {}}  # what it implies of a job
        self.names: Keys | None = None  # in the frame
        self.statics: Statics | None = None
        self._own: database.Database | None = None
        if isinstance(data, str | os.PathLike):
            self.database = Path(data).resolve()
        elif data is not None:
            self._take(shapes.to_long(data), job, is_new)

    def _take(self, frame: shapes.Frame, job: Json, is_new: bool) -> None:
        wanted = job.get("data", {})
        time = shapes.find_time(frame, wanted.get("time"))
        for key in ("symbol", "time") if is_new else ():
            if wanted.get(key) and not shapes.find_column(frame, wanted[key]):
                raise Error(f"data.{key} is {wanted[key]}, but the frame has no such column")
        if frame.is_empty():
            raise Error("the frame has no rows")
        self.backend, self.times = frame.implementation, Times.of(frame[time])
        symbol = shapes.find_symbol(frame, time, wanted.get("symbol"))
        if not symbol and _is_wide(frame, time, job, is_new):
            frame, symbol = shapes.unpivot(frame, time), "symbol"
        self.names = Keys(symbol=symbol, time=time)
        self._stored = Keys(
            symbol=symbol and (wanted.get("symbol") or "symbol"),
            time=wanted.get("time", "time"),
            table=wanted.get("table", "bars"),
        )
        columns = self._encode(frame, self.names, job)
        if self.times.market_zone:
            self.defaults["data"]["timezone"] = self.times.market_zone
        if "y" in columns and "column" not in job.get("target", {}):
            self.defaults["target"] = {"column": "y", "kind": "value"}
        self._own = database.Database()
        self.database = self._own.path
        try:
            with self._own.writing() as db:
                database.create(db, database.quoted(self._stored.table), columns)
        except BaseException:
            self.close()
            raise

    def _encode(self, frame: shapes.Frame, names: Keys, job: Json) -> database.Columns:
        columns = {self._stored.time: self.times.encode(frame[names.time])}
        if names.symbol and self._stored.symbol:
            columns[self._stored.symbol] = "?", self._encode_symbols(frame[names.symbol])
        others = [name for name in frame.columns if name not in (names.time, names.symbol)]
        renamed = _field_names(others, job)
        for name in others:
            stored = renamed.get(name, name)
            if stored.lower() in map(str.lower, columns):
                raise Error(f"two columns of the frame would be called {stored}; rename one")
            columns[stored] = "?", database.cells(frame[name])
        return columns

    def _encode_symbols(self, column: Series) -> list[str]:
        if column.null_count():
            raise Error(f"{column.name} has empty symbols; drop those rows")
        distinct = column.unique()
        self.symbols = distinct.to_native()
        texts = {symbol: str(symbol) for symbol in distinct.to_list()}
        return list(map(texts.__getitem__, column.to_list()))

    @property
    def is_frame(self) -> bool:
        return self._own is not None

    def _frame_for(self, keyword: str) -> tuple[database.Database, Keys]:
        if not self._own or not self.names:
            raise Error(f"{keyword} goes with a frame; in a database, put its rows in the table")
        return self._own, self.names

    def add_static(self, data: Any, job: Json) -> None:
        own, names = self._frame_for("static_data")
        self.statics = Statics.of(data, names)
        with own.writing() as db:
            self.statics.add(db, self._stored, jobs.inputs(job, "static"))

    def inherit_static(self, earlier: "Source") -> None:
        """Adds those of its static columns that this frame lacks."""
        if earlier.statics and self._own and self._stored.symbol:
            with self._own.writing() as db:
                earlier.statics.add(db, self._stored, None)

    def add_future(self, data: Any, job: Json) -> None:
        own, names = self._frame_for("future_data")
        whole = job | {"target": self.defaults["target"] | job.get("target", {})}
        with own.writing() as db:
            add_future_rows(db, self._stored, data, names, self.times, whole)

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def __setstate__(self, state: Json) -> None:
        self.__dict__.update(state)
        if self._own:
            self.database = self._own.path

    def close(self) -> None:
        if self._own:
            self._own.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decode_symbols(self, texts: Sequence[str], backend: Any) -> Series:
        if self.symbols is not None:
            known: Series = nw.from_native(self.symbols, series_only=True)
            places = {str(symbol): i for i, symbol in enumerate(known.to_list())}
            if places.keys() >= set(texts):  # as it is not with a basket
                return nw.maybe_reset_index(known[[places[text] for text in texts]])
        return nw.new_series("symbol", [text or None for text in texts], backend=backend)

    def _decode(self, name: str, cells: list[Any], backend: Any) -> Series:
        if name == "symbol":
            return self._decode_symbols(cells, backend)
        if name in ("origin", "time", "published_at"):
            return self.times.decode(name, cells, backend)
        if name in TEXT_COLUMNS:
            return nw.new_series(name, cells, backend=backend)
        if name in WHOLE_COLUMNS:
            return nw.new_series(name, list(map(int, cells)), nw.Int64, backend=backend)
        numbers = [None if cell in ("", None) else float(cell) for cell in cells]
        return nw.new_series(name, numbers, nw.Float64, backend=backend)

    def frame(self, rows: Iterable[Sequence[Any]], names: Keys | None = None) -> Any:
        """From a heading and then rows, as the program and the daemon give them. With `names`,
        those head the symbols and times, and come first."""
        backend = self.backend or _usual_backend()
        columns = {
            name: self._decode(name, cells, backend) for name, *cells in zip(*rows, strict=True)
        }
        if names:
            symbols, times = columns.pop("symbol"), columns.pop("time")
            keys = ({names.symbol: symbols} if names.symbol else {}) | {names.time: times}
            columns = keys | {name: own for name, own in columns.items() if name not in keys}
        return nw.from_dict(columns).to_native()
