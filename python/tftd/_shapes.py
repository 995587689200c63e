"""From the shapes that frames come in, to one row for each symbol and time."""

import datetime as dt
from typing import Any

import narwhals as nw

from . import _fields as fields
from ._error import Error

Frame = nw.DataFrame[Any]
SYMBOL_NAMES = ("symbol", "unique_id", "ticker")
TIME_NAMES = ("time", "ds", "date", "datetime", "timestamp")


def plain(name: object) -> str:
    return str(name).lower().replace(" ", "_")


def _claim_to_be_fields(names: Any) -> tuple[float, int]:
    """LOW and OPEN are tickers too, so the share of fields decides, and then their case."""
    distinct = set(map(str, names))
    found = [name for name in distinct if fields.is_field(name)]
    return len(found) / len(distinct), sum(not name.isupper() for name in found)


def _stack_symbols(frame: Any) -> Any:
    """yfinance's two levels, with the fields in either."""
    first, second = (_claim_to_be_fields(frame.columns.get_level_values(n)) for n in (0, 1))
    level = int(first > second)
    name = frame.columns.names[level]
    symbols = frame.columns.set_names(
        name if plain(name) in SYMBOL_NAMES else "symbol", level=level
    )
    return frame.set_axis(symbols, axis=1).stack(level, future_stack=True).dropna(how="all")


def _holds_times(values: Any) -> bool:
    """Of a pandas index or column."""
    return len(values) > 0 and (
        isinstance(values.array[0], dt.date) or str(values.dtype).startswith("period")
    )


def _from_pandas(frame: Any) -> Any:
    if frame.ndim == 1:
        frame = frame.to_frame(frame.name or "close")
    if frame.index.nlevels == 1 and frame.index.name is None and _holds_times(frame.index):
        frame = frame.rename_axis("time")
    if frame.columns.nlevels == 2:
        frame = _stack_symbols(frame)
    keys = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if keys:
        frame = frame.reset_index(keys)
    return frame.rename(columns=str).reset_index(drop=True).infer_objects()


def is_pandas(data: Any) -> bool:
    return nw.dependencies.is_pandas_dataframe(data) or nw.dependencies.is_pandas_series(data)


def has_labels(data: Any) -> bool:
    """Whether it has one pandas index that is more than the rows' numbers."""
    if not is_pandas(data) or data.index.nlevels > 1:
        return False
    return list(data.index) != list(range(len(data)))


def to_long(data: Any, what: str = "the data must be a data frame or a database's path") -> Frame:
    try:
        frame = nw.from_native(_from_pandas(data) if is_pandas(data) else data)
    except (TypeError, ValueError) as cause:
        raise Error(f"{what} ({cause})") from None
    result: Frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return result


def find_column(frame: Frame, *names: str | None) -> str | None:
    columns = {plain(column): column for column in frame.columns}
    return next((columns[plain(n)] for n in names if n and plain(n) in columns), None)


def _is_dated(column: nw.Series[Any]) -> bool:
    native = column.to_native()
    return _holds_times(native) if is_pandas(native) else column.dtype in (nw.Datetime, nw.Date)


def find_time(frame: Frame, *wanted: str | None, what: str = "the frame") -> str:
    if found := find_column(frame, *wanted, *TIME_NAMES):
        return found
    dated = [name for name in frame.columns if _is_dated(frame[name])]
    if len(dated) == 1:
        return dated[0]
    texts = [name for name, kind in frame.schema.items() if not kind.is_numeric()]
    if found := fields.best(dated or texts, "time"):
        return found
    raise Error(f"{what} has no column of times; call one time or ds, or name it in data.time")


def find_symbol(frame: Frame, time: str, wanted: str | None) -> str | None:
    """A name such as stock or code counts only where something must tell rows of one time apart."""
    if found := find_column(frame, wanted, *SYMBOL_NAMES):
        return found
    if frame[time].n_unique() == len(frame):
        return None
    labels = [name for name, kind in frame.schema.items() if not kind.is_float()]
    if found := fields.best(labels, "symbol") or fields.best(labels, "region"):
        return found
    raise Error("the frame has several rows at one time; name its symbols in data.symbol")


def is_wide(frame: Frame, time: str) -> bool:
    """With no close and few other fields among its columns, each is a symbol's close."""
    others = frame.drop(time).schema
    if not others or not all(kind.is_numeric() for kind in others.values()):
        return False
    if find_column(frame, "y", "high", "close", "adj_close"):
        return False
    found = [name for name in others if fields.is_field(name)]
    are_few = 10 * len(found) < len(others)
    like_tickers = all(name.isupper() for name in others)  # as LOW and LAST may be
    if fields.best(found, "close") or fields.best(found, "adj_close"):
        return like_tickers and are_few
    return like_tickers or are_few or len(others) == 1


def unpivot(frame: Frame, time: str) -> Frame:
    return frame.unpivot(index=time, variable_name="symbol", value_name="close").drop_nulls()
