"""A temporary database that holds a frame for the program to read."""

import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import narwhals as nw

# For each name: SQL with one parameter, and the cells that it is given.
Columns = dict[str, tuple[str, list[Any]]]
MOST_PARAMETERS = 999


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def cells(column: nw.Series[Any]) -> list[Any]:
    """Numbers as floats, and all else as text."""
    if column.dtype.is_numeric() or column.dtype == nw.Boolean:
        numbers = column.cast(nw.Float64)
        if not numbers.null_count():
            return numbers.to_list()
        pairs = zip(numbers.to_list(), numbers.is_null().to_list(), strict=True)
        return [None if is_null else number for number, is_null in pairs]
    texts = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_null else str(text) for text, is_null in texts]


def create(db: sqlite3.Connection, table: str, columns: Columns) -> None:
    """`table` is quoted. Rows go many to a statement."""
    row = f"({', '.join(sql for sql, _ in columns.values())})"
    count = len(next(iter(columns.values()))[1])
    size = max(MOST_PARAMETERS // len(columns), 1)
    db.execute(f"CREATE TABLE {table} ({', '.join(map(quoted, columns))})")
    for first in range(0, count, size):
        rows = min(size, count - first)
        part: list[Any] = [None] * (rows * len(columns))
        for i, (_, values) in enumerate(columns.values()):
            part[i :: len(columns)] = values[first : first + rows]
        db.execute(f"INSERT INTO {table} VALUES {','.join([row] * rows)}", part)


class Database:
    """Its file goes when it does. A copy, or a pickle, has a file of its own."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="tftd-")
        self.path = Path(self._folder.name, "frame.db")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path)) as db, db:
            db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            yield db

    def close(self) -> None:
        self._folder.cleanup()

    def __getstate__(self) -> dict[str, bytes]:
        return {"content": self.path.read_bytes()}

    def __setstate__(self, state: Mapping[str, bytes]) -> None:
        Database.__init__(self)
        self.path.write_bytes(state["content"])
