"""Times on their way to the program, which has them in UTC, and back to the type that they had."""

import dataclasses
import datetime as dt
import functools
import zoneinfo
from typing import Any

import narwhals as nw

from ._error import Error

Series = nw.Series[Any]
EPOCH = dt.datetime(1970, 1, 1)
_zones = functools.cache(zoneinfo.available_timezones)


@dataclasses.dataclass(frozen=True)
class Times:
    dtype: Any = dataclasses.field(default_factory=nw.Datetime)
    zone: str | None = None
    are_days: bool = False  # zoned midnights, which stand for their local dates

    @classmethod
    def of(cls, column: Series) -> "Times":
        if column.dtype.is_numeric():
            raise Error(f"the times in {column.name} are numbers; turn them into datetimes")
        if column.dtype not in (nw.Datetime, nw.Date):
            return cls(dt.date if type(column[0]) is dt.date else str)
        zone = getattr(column.dtype, "time_zone", None)
        if not zone:
            return cls(column.dtype)
        if zone not in _zones() and not zone.startswith("UTC"):
            raise Error(f"the zone {zone} is not known; convert the times to one like Europe/Paris")
        local = column.dt.replace_time_zone(None).dt.timestamp("ms")
        return cls(column.dtype, zone, (local % 86_400_000 == 0).all())

    @property
    def market_zone(self) -> str | None:
        """For data.timezone."""
        return self.zone if self.zone in _zones() and not self.are_days else None

    def encode(self, column: Series) -> tuple[str, list[Any]]:
        """SQL that makes the stored time from a cell, and the cells."""
        if column.null_count():
            raise Error(f"{column.name} has empty times; drop those rows")
        if self.dtype in (str, dt.date):
            return "?", list(map(str, column.to_list()))
        column = column.cast(nw.Datetime()) if self.dtype == nw.Date else column
        column = column.dt.replace_time_zone(None) if self.are_days else column
        micros = column.dt.timestamp("us")
        if (micros % 1_000_000 != 0).any():
            raise Error(f"{column.name} has fractions of a second; round the times, or resample")
        seconds = (micros // 1_000_000).to_list()
        if 2 * micros.n_unique() > len(seconds):
            return "datetime(?, 'unixepoch')", seconds
        texts = {second: str(EPOCH + dt.timedelta(seconds=second)) for second in set(seconds)}
        return "?", list(map(texts.__getitem__, seconds))

    def text(self, time: object, *, ends: bool = True) -> str | None:
        """For an option such as --as-of. A time with no zone is in the frame's, and a date stands
        for its last second if it `ends` a range, and else for its first."""
        if time is None or (not self.market_zone and not isinstance(time, dt.datetime)):
            return None if time is None else str(time)
        try:
            is_date = len(str(time)) == len("YYYY-MM-DD")
            moment = dt.datetime.fromisoformat(
                f"{time} 23:59:59" if is_date and ends else str(time)
            )
        except ValueError:
            raise Error(f"{time} is not a time; give one like 2024-03-13") from None
        if self.are_days:
            return f"{moment:%F}"
        if self.market_zone and not moment.tzinfo:
            moment = moment.replace(tzinfo=zoneinfo.ZoneInfo(self.market_zone))
        return f"{moment.astimezone(dt.UTC) if moment.tzinfo else moment:%F %T}"

    def decode(self, name: str, texts: list[str], backend: Any) -> Series:
        if self.dtype is str:
            return nw.new_series(name, texts, nw.String, backend=backend)
        parse = (
            dt.date.fromisoformat if self.dtype in (dt.date, nw.Date) else dt.datetime.fromisoformat
        )
        parsed = {text: parse(text) for text in set(texts)}
        column = nw.new_series(name, [parsed[text] for text in texts], backend=backend)
        if self.zone and all(len(text) == len("YYYY-MM-DD") for text in parsed):
            column = column.dt.replace_time_zone(self.zone)
        elif self.zone:
            column = column.dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone)
        return column if self.dtype is dt.date else column.cast(self.dtype)
