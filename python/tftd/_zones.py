"""The zones that frames come with, from whichever library."""

import datetime as dt
import functools
import re
import zoneinfo

from ._error import Error

_known = functools.cache(zoneinfo.available_timezones)


def standard(zone: object) -> dt.tzinfo:
    """As a ZoneInfo or a fixed offset. `zone` is a name, an offset as text, or any tzinfo."""
    names = (zone, *(getattr(zone, key, None) for key in ("key", "zone", "_filename")))
    for name in (name.rpartition("zoneinfo/")[2] for name in names if isinstance(name, str)):
        if name in _known():
            return zoneinfo.ZoneInfo(name)
        if offset := re.fullmatch(r"(?:UTC)?([-+]\d\d:?\d\d)", name):
            return dt.datetime.strptime(offset[1], "%z").tzinfo or dt.UTC
    if isinstance(zone, dt.tzinfo) and (fixed := zone.utcoffset(None)) is not None:
        return dt.timezone(fixed)
    raise Error(f"the zone {zone} is not known; convert the times to one like Europe/Paris")


def name_of(zone: dt.tzinfo) -> str | None:
    """For data.timezone. An offset has one only if it is in whole hours."""
    if isinstance(zone, zoneinfo.ZoneInfo):
        return zone.key
    hours = (zone.utcoffset(None) or dt.timedelta()) / dt.timedelta(hours=1)
    name = f"Etc/GMT{-hours:+g}" if hours else "UTC"
    return name if name in _known() else None


def start_of(day: dt.date, zone: dt.tzinfo) -> dt.datetime:
    """The day's first instant, in UTC. That is at 01:00 where the clocks skip midnight."""
    return dt.datetime.combine(day, dt.time(), zone).astimezone(dt.UTC)
