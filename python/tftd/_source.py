"""The bars that the program reads: a database as it is, or a frame written to a temporary one."""

import importlib.util
import json
import os
import sqlite3
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import narwhals as nw

from . import _shapes as shapes
from ._error import Error
from ._times import Series, Times

Json = dict[str, Any]
WHOLE_COLUMNS = ("step", "fold", "publication", "model")
TEXT_COLUMNS = ("status", "job", "kind", "target", "checksum", "version", "data_fingerprint")


def _usual_backend() -> str:
    for name in ("pandas", "polars"):
        if importlib.util.find_spec(name):
            return name
    raise Error("forecasts come as a data frame; install pandas or polars")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cells(column: Series) -> list[Any]:
    if column.dtype.is_numeric() or column.dtype == nw.Boolean:
        numbers = column.cast(nw.Float64)
        if not numbers.null_count():
            return numbers.to_list()
        pairs = zip(numbers.to_list(), numbers.is_null().to_list(), strict=True)
        return [None if is_null else number for number, is_null in pairs]
    texts = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_null else str(text) for text, is_null in texts]


def _write(path: Path, table: str, columns: dict[str, tuple[str, list[Any]]]) -> None:
    """Each column is SQL with one parameter, and its cells. Rows go many to a statement."""
    row = f"({', '.join(sql for sql, _ in columns.values())})"
    count = len(next(iter(columns.values()))[1])
    size = max(999 // len(columns), 1)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        db.execute(f"CREATE TABLE {_quoted(table)} ({', '.join(map(_quoted, columns))})")
        for first in range(0, count, size):
            rows = min(size, count - first)
            part: list[Any] = [None] * (rows * len(columns))
            for i, (_, cells) in enumerate(columns.values()):
                part[i :: len(columns)] = cells[first : first + rows]
            db.execute(f"INSERT INTO {_quoted(table)} VALUES {','.join([row] * rows)}", part)


class Source:
    """It also gives results the library, and the types of symbols and times, that came in."""

    def __init__(self, data: Any, job: Json, *, is_new: bool = False) -> None:
        """A job that is not new is a model's, and has names that the frame need not use."""
        self.database: Path | None = None
        self.times = Times()
        self.symbols: Series | None = None
        self.backend: Any = None
        self.defaults: dict[str, Json] = {"data": {}, "target": {}}  # what it implies of a job
        if isinstance(data, str | os.PathLike):
            self.database = Path(data).resolve()
        elif data is not None:
            self._take(shapes.to_long(data), job, is_new)

    def _take(self, frame: shapes.Frame, job: Json, is_new: bool) -> None:
        names = job.get("data", {})
        time = shapes.find_time(frame, names.get("time"))
        for key in ("symbol", "time") if is_new else ():
            if names.get(key) and not shapes.find_column(frame, names[key]):
                raise Error(f"data.{key} is {names[key]}, but the frame has no such column")
        symbol = shapes.find_column(frame, names.get("symbol"), *shapes.SYMBOL_NAMES)
        if not symbol and not job.get("target", {}).get("column") and shapes.is_wide(frame, time):
            frame, symbol = shapes.unpivot(frame, time), "symbol"
        if not symbol and frame[time].n_unique() < len(frame):
            raise Error("the frame has several rows at one time; name its symbols in data.symbol")
        if frame.is_empty():
            raise Error("the frame has no rows")
        self.backend, self.times = frame.implementation, Times.of(frame[time])
        columns = {names.get("time", "time"): self.times.encode(frame[time])}
        if symbol:
            columns[names.get("symbol") or "symbol"] = "?", self._encode_symbols(frame[symbol])
        mentions = json.dumps(job, default=str)
        for name in frame.drop(time, symbol or time).columns:
            is_renamed = shapes.plain(name) in shapes.FIELDS and json.dumps(name) not in mentions
            stored = shapes.plain(name) if is_renamed else name
            if stored.lower() in map(str.lower, columns):
                raise Error(f"two columns of the frame would be called {stored}; rename one")
            columns[stored] = "?", _cells(frame[name])
        if self.times.market_zone:
            self.defaults["data"]["timezone"] = self.times.market_zone
        if "y" in columns and "column" not in job.get("target", {}):
            self.defaults["target"] = {"column": "y", "kind": "value"}
        self._folder = tempfile.TemporaryDirectory(prefix="tftd-")
        self.database = Path(self._folder.name, "frame.db")
        try:
            _write(self.database, names.get("table", "bars"), columns)
        except BaseException:
            self.close()
            raise

    def _encode_symbols(self, column: Series) -> list[str]:
        if column.null_count():
            raise Error(f"{column.name} has empty symbols; drop those rows")
        self.symbols = column.unique()
        texts = {symbol: str(symbol) for symbol in self.symbols.to_list()}
        return list(map(texts.__getitem__, column.to_list()))

    def close(self) -> None:
        if hasattr(self, "_folder"):
            self._folder.cleanup()

    def _decode_symbols(self, texts: Sequence[str], backend: Any) -> Series:
        known = [] if self.symbols is None else self.symbols.to_list()
        places = {str(symbol): i for i, symbol in enumerate(known)}
        if self.symbols is None or not places.keys() >= set(texts):  # as with a basket
            return nw.new_series("symbol", texts, nw.String, backend=backend)
        return nw.maybe_reset_index(self.symbols[[places[text] for text in texts]])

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

    def frame(self, rows: Iterable[Sequence[Any]]) -> Any:
        """From a heading and then rows, as the program and the daemon give them."""
        backend = self.backend or _usual_backend()
        columns = {
            name: self._decode(name, cells, backend) for name, *cells in zip(*rows, strict=True)
        }
        return nw.from_dict(columns).to_native()
