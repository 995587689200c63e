"""From the shapes that frames come in, to one row for each symbol and time."""

from typing import Any

import narwhals as nw

from ._error import Error

Frame = nw.DataFrame[Any]
SYMBOL_NAMES = ("symbol", "unique_id", "ticker")
TIME_NAMES = ("time", "ds", "date", "datetime", "timestamp")
FIELDS = ("open", "high", "low", "close", "adj_close", "volume")


def plain(name: object) -> str:
    return str(name).lower().replace(" ", "_")


def _stack_symbols(frame: Any) -> Any:
    """yfinance's two levels, with the fields in either."""
    fields_first = any(plain(name) in FIELDS for name in frame.columns.get_level_values(0))
    level = int(fields_first)
    symbols = frame.columns.set_names("symbol", level=level)
    return frame.set_axis(symbols, axis=1).stack(level, future_stack=True).dropna(how="all")


def _from_pandas(frame: Any) -> Any:
    frame = frame.to_frame(frame.name or "close") if frame.ndim == 1 else frame
    if frame.index.dtype.kind == "M" and frame.index.name is None:
        frame = frame.rename_axis("time")
    if frame.columns.nlevels == 2:
        frame = _stack_symbols(frame)
    keys = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(keys) if keys else frame
    return frame.rename(columns=str).reset_index(drop=True).infer_objects()


def to_long(data: Any) -> Frame:
    if nw.dependencies.is_pandas_dataframe(data) or nw.dependencies.is_pandas_series(data):
        data = _from_pandas(data)
    try:
        frame = nw.from_native(data)
    except (TypeError, ValueError) as cause:
        raise Error(f"the data must be a data frame or a database's path ({cause})") from None
    result: Frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return result


def find_column(frame: Frame, *names: str | None) -> str | None:
    columns = {plain(column): column for column in frame.columns}
    return next((columns[plain(n)] for n in names if n and plain(n) in columns), None)


def find_time(frame: Frame, wanted: str | None) -> str:
    dated = [name for name, kind in frame.schema.items() if kind in (nw.Datetime, nw.Date)]
    found = find_column(frame, wanted, *TIME_NAMES) or (len(dated) == 1 and dated[0])
    if not found:
        raise Error(
            "the frame has no column of times; call one time or ds, or name it in data.time"
        )
    return found


def is_wide(frame: Frame, time: str) -> bool:
    """With no field among its columns, each is a symbol's close."""
    others = frame.drop(time).schema
    numeric = all(kind.is_numeric() for kind in others.values())
    return bool(others) and numeric and not find_column(frame, "y", "high", "close", "adj_close")


def unpivot(frame: Frame, time: str) -> Frame:
    return frame.unpivot(index=time, variable_name="symbol", value_name="close").drop_nulls()
