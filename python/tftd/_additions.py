"""The frames that go with the bars: a row for each symbol, and rows for the future."""

import dataclasses
import sqlite3
from collections.abc import Container
from typing import Any

from . import _database as database
from . import _job as jobs
from . import _shapes as shapes
from ._database import quoted
from ._error import Error
from ._job import Json
from ._times import Times


@dataclasses.dataclass(frozen=True)
class Keys:
    """What the symbols and the times are called, in a frame or a table."""

    symbol: str | None
    time: str
    table: str = ""


def _columns_of(db: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in db.execute("SELECT lower(name) FROM pragma_table_info(?)", [table])}


def _symbols_of(db: sqlite3.Connection, table: str, column: str) -> set[str]:
    return {
        name for (name,) in db.execute(f"SELECT DISTINCT {quoted(column)} FROM {quoted(table)}")
    }


def _few(names: set[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(sorted(names)[:3]) + more


@dataclasses.dataclass(frozen=True)
class Statics:
    symbols: list[str]
    columns: dict[str, list[Any]]

    @classmethod
    def of(cls, data: Any, names: Keys) -> "Statics":
        if not names.symbol:
            raise Error("static_data describes symbols, and the frame has none; leave it out")
        frame = shapes.to_long(data, "static_data must be a data frame")
        symbol = shapes.find_column(frame, names.symbol, *shapes.SYMBOL_NAMES)
        if not symbol and shapes.has_labels(data):
            frame, symbol = shapes.to_long(data.rename_axis(names.symbol)), names.symbol
        if not symbol:
            raise Error(f"static_data has no column of symbols; call it {names.symbol}")
        symbols = list(map(str, frame[symbol].to_list()))
        if len(set(symbols)) < len(symbols):
            twin = next(name for name in symbols if symbols.count(name) > 1)
            raise Error(f"static_data has several rows for {twin}; keep one")
        others = [name for name in frame.columns if name != symbol]
        return cls(symbols, {name: database.cells(frame[name]) for name in others})

    def add(self, db: sqlite3.Connection, stored: Keys, replacing: Container[str] | None) -> None:
        """Gives each bar its symbol's values. Of the columns that the bars have already, only those
        in `replacing` may be given again; with None, the bars' own stay."""
        assert stored.symbol
        table, symbol = quoted(stored.table), quoted(stored.symbol)
        present = _columns_of(db, stored.table)
        twins = [name for name in self.columns if name.lower() in present]
        if replacing is not None and (odd := {name for name in twins if name not in replacing}):
            raise Error(f"static_data and the frame both have {_few(odd)}; keep it in one")
        names = [name for name in self.columns if replacing is not None or name not in twins]
        missing = _symbols_of(db, stored.table, stored.symbol) - set(self.symbols)
        if names and missing:
            raise Error(f"static_data has no row for {_few(missing)}; give one for each symbol")
        for name in names:
            values = dict(zip(self.symbols, self.columns[name], strict=True))
            db.create_function("static_value", 1, values.get)
            if name.lower() not in present:
                db.execute(f"ALTER TABLE {table} ADD {quoted(name)}")
            db.execute(f"UPDATE {table} SET {quoted(name)} = static_value({symbol})")


def _future_columns(
    db: sqlite3.Connection, stored: Keys, data: Any, names: Keys, times: Times, job: Json
) -> database.Columns:
    """Its times, its symbols if it has any, and the known inputs. All else is left out."""
    frame = shapes.to_long(data, "future_data must be a data frame")
    if frame.is_empty():
        raise Error("future_data has no rows")
    time = frame[shapes.find_time(frame, names.time, what="future_data")]
    if time.null_count() or time.dtype.is_numeric():
        raise Error(f"future_data's {time.name} must hold a time in every row")
    texts = [times.text(moment, ends=False) for moment in time.to_list()]
    columns: database.Columns = {stored.time: ("datetime(?)", texts)}
    symbol = shapes.find_column(frame, names.symbol, *shapes.SYMBOL_NAMES)
    if symbol and stored.symbol:
        columns[stored.symbol] = "?", list(map(str, frame[symbol].to_list()))
    if len(set(zip(*(cells for _, cells in columns.values()), strict=True))) < len(frame):
        raise Error("future_data has several rows for one symbol and time; keep one")
    present = _columns_of(db, stored.table) - {stored.time.lower(), (stored.symbol or "").lower()}
    for name in jobs.inputs(job, "known"):
        if name.lower() in present:
            if not (own := shapes.find_column(frame, name)):
                raise Error(f"future_data has no column {name}, which is a known input; add it")
            columns[name] = "?", database.cells(frame[own])
    return columns


def add_future_rows(
    db: sqlite3.Connection, stored: Keys, data: Any, names: Keys, times: Times, job: Json
) -> None:
    """Its rows after each symbol's last bar take the place of those that were there. With no column
    of symbols, they are every symbol's."""
    columns = _future_columns(db, stored, data, names, times, job)
    table, time = quoted(stored.table), quoted(stored.time)
    symbol = quoted(stored.symbol) if stored.symbol else "''"
    present = _columns_of(db, stored.table)
    target = job["target"].get("column") or ("close" if "close" in present else "high")
    database.create(db, "temp.future", columns)
    if db.execute(f"SELECT 1 FROM temp.future WHERE {time} ISNULL").fetchone():
        raise Error("future_data has text that is no time; turn its times into datetimes")
    db.execute("CREATE TEMP TABLE ends (name PRIMARY KEY, last)")
    db.execute(
        f"INSERT INTO ends SELECT {symbol}, max(datetime({time})) FROM {table} "
        f"WHERE {quoted(target)} NOTNULL GROUP BY 1"
    )
    own_end = f"WHERE ends.name = {table}.{symbol}" if stored.symbol else ""
    db.execute(f"DELETE FROM {table} WHERE datetime({time}) > (SELECT last FROM ends {own_end})")
    selected = {name: f"future.{quoted(name)}" for name in columns}
    same = f"AND future.{symbol} = ends.name" if stored.symbol in columns else ""
    if stored.symbol:
        selected[stored.symbol] = "ends.name"
    added = db.execute(
        f"INSERT INTO {table} ({', '.join(map(quoted, selected))}) "
        f"SELECT {', '.join(selected.values())} FROM temp.future JOIN temp.ends "
        f"ON future.{time} > ends.last {same}"
    )
    if not added.rowcount:
        raise Error("future_data has no row after a symbol's last bar; check its times and symbols")
