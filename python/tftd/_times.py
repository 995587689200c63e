"""Times on their way to the program, which has them in UTC, and back to the type that they had."""

import dataclasses
import datetime as dt
from typing import Any

import narwhals as nw

from . import _zones as zones
from ._error import Error

Series = nw.Series[Any]
EPOCH = dt.datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=dt.UTC)
DATE_LENGTH = len("YYYY-MM-DD")


def _pandas_type(column: Series) -> Any:
    """The type of a pandas column of periods, or of zoned or Arrow-backed times; or None."""
    native = column.to_native()
    if not nw.dependencies.is_pandas_series(native):
        return None
    is_special = str(native.dtype).startswith(("period", "timestamp", "date32", "date64"))
    return native.dtype if is_special or hasattr(native.dtype, "tz") else None


def _zone_of(column: Series) -> dt.tzinfo | None:
    kind = _pandas_type(column)
    if kind is None:
        zone = getattr(column.dtype, "time_zone", None)
    else:
        zone = getattr(getattr(kind, "pyarrow_dtype", kind), "tz", None)
    return None if zone is None else zones.standard(zone)


def _seconds(column: Series) -> list[int]:
    """Since 1970. A period gives its start."""
    if column.null_count():
        raise Error(f"{column.name} has empty times; drop those rows")
    if (kind := _pandas_type(column)) is not None:
        native = column.to_native()
        if str(kind).startswith("period"):
            native = native.dt.start_time
        elif _zone_of(column):
            native = native.dt.tz_convert("UTC").dt.tz_localize(None)
        column = nw.from_native(native.astype("datetime64[ns]"), series_only=True)
        if (column.dt.nanosecond() != 0).any():
            raise Error(f"{column.name} has fractions of a second; round the times, or resample")
    if column.dtype == nw.Date:
        column = column.cast(nw.Datetime())
    micros = column.dt.timestamp("us")
    seconds = micros // 1_000_000
    if (seconds * 1_000_000 != micros).any():
        raise Error(f"{column.name} has fractions of a second; round the times, or resample")
    return seconds.to_list()


def _moment(second: int) -> dt.datetime:
    return UTC_EPOCH + dt.timedelta(seconds=second)


def _starts_day(second: int, zone: dt.tzinfo) -> bool:
    return zones.start_of(_moment(second).astimezone(zone).date(), zone) == _moment(second)


@dataclasses.dataclass(frozen=True)
class Times:
    dtype: Any = dataclasses.field(default_factory=nw.Datetime)  # narwhals', or str or date
    pandas_type: Any = None  # where narwhals' does not say it all
    zone: dt.tzinfo | None = None
    are_days: bool = False  # zoned midnights, which stand for their local dates

    @classmethod
    def of(cls, column: Series) -> "Times":
        if column.dtype.is_numeric():
            raise Error(f"the times in {column.name} are numbers; turn them into datetimes")
        pandas_type = _pandas_type(column)
        if pandas_type is None and column.dtype not in (nw.Datetime, nw.Date):
            return cls(dt.date if type(column[0]) is dt.date else str)
        zone = _zone_of(column)
        are_days = zone is not None and all(_starts_day(s, zone) for s in _seconds(column.unique()))
        return cls(column.dtype if pandas_type is None else None, pandas_type, zone, are_days)

    @property
    def market_zone(self) -> str | None:
        """For data.timezone."""
        return zones.name_of(self.zone) if self.zone and not self.are_days else None

    def _stored(self, second: int) -> str:
        if self.are_days:
            return f"{_moment(second).astimezone(self.zone):%F} 00:00:00"
        return str(EPOCH + dt.timedelta(seconds=second))

    def encode(self, column: Series) -> tuple[str, list[Any]]:
        """SQL that makes the stored time from a cell, and the cells."""
        if self.dtype is str or self.dtype is dt.date:
            if column.null_count():
                raise Error(f"{column.name} has empty times; drop those rows")
            return "?", list(map(str, column.to_list()))
        seconds = _seconds(column)
        distinct = set(seconds)
        if 2 * len(distinct) > len(seconds) and not self.are_days:
            return "datetime(?, 'unixepoch')", seconds
        texts = {second: self._stored(second) for second in distinct}
        return "?", list(map(texts.__getitem__, seconds))

    def text(self, time: object, *, ends: bool = True) -> str | None:
        """For an option such as --as-of. A time with no zone is in the frame's, and a date stands
        for its last second if it `ends` a range, and else for its first."""
        if time is None:
            return None
        time = getattr(time, "start_time", time)  # of a pandas period
        is_local = self.zone is not None and not self.are_days
        if not is_local and not isinstance(time, dt.datetime):
            return str(time)
        try:
            is_date = len(str(time)) == DATE_LENGTH
            moment = dt.datetime.fromisoformat(
                f"{time} 23:59:59" if is_date and ends else str(time)
            )
        except ValueError:
            raise Error(f"{time} is not a time; give one like 2024-03-13") from None
        if self.are_days:
            return f"{moment:%F}"
        if is_local and not moment.tzinfo:
            moment = moment.replace(tzinfo=self.zone)
        return f"{moment.astimezone(dt.UTC) if moment.tzinfo else moment:%F %T}"

    def _parse(self, text: str) -> dt.date:
        if self.dtype is dt.date or self.dtype == nw.Date:
            return dt.date.fromisoformat(text[:DATE_LENGTH])
        if self.zone and len(text) == DATE_LENGTH:
            return zones.start_of(dt.date.fromisoformat(text), self.zone).replace(tzinfo=None)
        return dt.datetime.fromisoformat(text)

    def _to_pandas_type(self, native: Any) -> Any:
        if str(self.pandas_type).startswith("period"):
            return native.dt.to_period(self.pandas_type.freq)
        if str(self.pandas_type).startswith("date3"):
            native = native.dt.date
        return native.astype(self.pandas_type)

    def decode(self, name: str, texts: list[str], backend: Any) -> Series:
        if self.dtype is str:
            return nw.new_series(name, [text or None for text in texts], backend=backend)
        parsed = {text: self._parse(text) if text else None for text in set(texts)}
        values = [parsed[text] for text in texts]
        if self.dtype is dt.date or self.dtype == nw.Date:
            return nw.new_series(name, values, backend=backend)
        column: Series = nw.new_series(name, values, nw.Datetime(), backend=backend)
        if self.zone:
            column = column.dt.replace_time_zone("UTC")
        if self.pandas_type is not None:
            native = self._to_pandas_type(column.to_native())
            restored: Series = nw.from_native(native, series_only=True)
            return restored
        if self.zone:
            column = column.dt.convert_time_zone(self.dtype.time_zone)
        return column.cast(self.dtype)
