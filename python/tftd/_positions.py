"""Positions, as the file that `tft book` reads."""

import csv
import datetime as dt
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import narwhals as nw

from . import _database as database
from . import _shapes as shapes
from ._additions import Keys
from ._error import Error
from ._source import Source


def _time_text(time: object, source: Source) -> str | None:
    """A date stays one, since the program knows which bars it covers."""
    is_date = not isinstance(time, dt.datetime) and len(str(time)) == len("YYYY-MM-DD")
    return str(time) if is_date else source.times.text(time)


def _columns(positions: Any, source: Source) -> dict[str, list[Any]]:
    is_series = nw.dependencies.is_pandas_series(positions)
    if isinstance(positions, Mapping) or (is_series and positions.index.nlevels == 1):
        symbols = list(positions.keys())
        return {"symbol": symbols, "value": [positions[symbol] for symbol in symbols]}
    frame = shapes.to_long(
        positions.rename("value") if is_series else positions,
        "positions must be a data frame, a dict from symbols to money, or a file's path",
    )
    names = source.names or Keys(symbol="symbol", time="time")
    found = {
        "book": shapes.find_column(frame, "book"),
        "time": shapes.find_column(frame, names.time, *shapes.TIME_NAMES),
        "symbol": shapes.find_column(frame, names.symbol, *shapes.SYMBOL_NAMES),
        "value": shapes.find_column(frame, "value"),
    }
    for key, name in found.items():
        if not name and key in ("symbol", "value"):
            raise Error(f"positions has no column {key}; it needs symbol, and value in money")
        if name and frame[name].null_count():
            raise Error(f"positions has an empty {name}; fill it in, or drop the row")
    columns = {key: frame[name].to_list() for key, name in found.items() if name}
    columns["value"] = database.cells(frame[str(found["value"])])
    if "time" in columns:
        columns["time"] = [_time_text(time, source) for time in columns["time"]]
    return columns


def write(path: Path, positions: Any, source: Source) -> None:
    columns = _columns(positions, source)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
