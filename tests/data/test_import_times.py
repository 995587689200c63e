"""Delivery times, as power markets write them, over both changes of the clocks."""

import itertools
import random
from typing import NamedTuple

import pandas as pd
import pytest
from importing import load, refuse, stored, write

pytestmark = pytest.mark.sanitized
BERLIN = ("--timezone", "Europe/Berlin")


class Period(NamedTuple):
    start: pd.Timestamp
    end: pd.Timestamp
    number: int  # in its day, from 1
    price: float


def periods(first, step="h", zone="Europe/Berlin"):
    last = pd.Timestamp(first) + pd.Timedelta(days=3)
    times = pd.date_range(first, last, freq=step, tz=zone)
    days = itertools.groupby(itertools.pairwise(times), lambda pair: pair[0].date())
    numbered = [(*pair, n) for _, pairs in days for n, pair in enumerate(pairs, 1)]
    return [Period(*period, i / 4 - 5) for i, period in enumerate(numbered)]


def by_start(rows):
    return {f"{p.start.tz_convert('UTC'):%F %T}": p.price for p in rows}


FORMS = {
    "wall clock": ("Time", "h", lambda p: f"{p.start:%d.%m.%Y %H:%M}"),
    "interval": ("Period", "15min", lambda p: f"{p.start:%d.%m.%Y %H:%M} - {p.end:%d.%m.%Y %H:%M}"),
    "ISO interval": ("Period", "h", lambda p: f"{p.start.isoformat()}/{p.end.isoformat()}"),
    "tight interval": ("Period", "h", lambda p: f"{p.start:%d.%m.%Y %H:%M}-{p.end:%d.%m.%Y %H:%M}"),
    "from and to": ("From,To", "h", lambda p: f"{p.start:%F %H:%M},{p.end:%F %H:%M}"),
    "pairs of hours": ("Date,Hours", "h", lambda p: f"{p.start:%F,%H}\xa0-\xa0{p.end:%H}"),
    "pairs of clocks": (
        "Date,Hours",
        "h",
        lambda p: f"{p.start:%F,%H:%M}-{p.start.hour + 1:02}:00",
    ),
    "hour ending": ("Date,HourEnding", "h", lambda p: f"{p.start:%F},{p.start.hour + 1:02}:00"),
    "hour ending in one cell": (
        "Hour Ending",
        "h",
        lambda p: f"{p.start:%F} {p.start.hour + 1}:00",
    ),
    "hours from 0": ("Date,Hour", "h", lambda p: f"{p.start:%F,%-H}"),
    "hours from 1": ("Date,Time", "h", lambda p: f"{p.start:%F},{p.start.hour + 1}"),
    "hours since midnight": ("Fecha,Hora", "h", lambda p: f"{p.start:%d/%m/%Y},{p.number}"),
    "half hours": ("Date,Settlement Period", "30min", lambda p: f"{p.start:%F},{p.number}"),
    "quarter hours": ("Date,Period", "15min", lambda p: f"{p.start:%F},{p.number}"),
    "parts of hours": (
        "Delivery Date,Delivery Hour,Delivery Interval",
        "15min",
        lambda p: f"{p.start:%F},{p.start.hour + 1},{p.start.minute // 15 + 1}",
    ),
    "a date in parts": ("Year,Month,Day,Hour", "h", lambda p: f"{p.start:%Y,%-m,%-d},{p.number}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_start_of_each_period(form):
    names, step, stamp = FORMS[form]
    rows = periods("2023-03-25", step) + periods("2023-10-28", step)
    load(write("X.csv", [[names, "Price"], *([stamp(p), p.price] for p in rows)]), *BERLIN)
    assert stored() == {"X": by_start(rows)}


@pytest.mark.parametrize("direction", [1, -1])
def test_each_symbol_has_both_turns_of_the_autumn_hour(direction):
    rows = periods("2023-10-28", "15min")
    table = [[f"{p.start:%F %H:%M}", node, p.price] for p in rows[::direction] for node in "AB"]
    write("X.csv", [["Time", "Node", "Price"], *table])
    assert "--timezone" in refuse("X.csv")
    load("X.csv", *BERLIN)
    assert stored() == {"A": by_start(rows), "B": by_start(rows)}


def test_shuffled_rows_need_a_column_that_tells_the_turns_apart():
    rows = periods("2023-10-28")
    random.Random(0).shuffle(rows)
    table = [
        ["Time", "Price", "Zone"],
        *([f"{p.start:%F %T}", p.price, p.start.tzname()] for p in rows),
    ]
    assert "duplicate" in refuse(write("X.csv", [row[:2] for row in table]), *BERLIN)
    load(write("X.csv", table), *BERLIN)
    assert stored() == {"X": by_start(rows)}


def test_a_zone_in_the_header_is_applied():
    rows = periods("2023-10-28")
    table = [[f"{p.start:%F %H:%M}", p.price, 1] for p in rows]
    load(write("X.csv", [["Start (CET/CEST)", "NO1 Price (EUR)", "NO2 Price (EUR)"], *table]))
    load(write("Y.csv", [["Time (UTC)", "Price"], *by_start(rows).items()]), *BERLIN)
    assert stored()["NO1"] == stored()["Y"] == by_start(rows)


def test_a_column_for_each_hour_is_one_series():
    rows = periods("2023-10-28")
    names = ["Hour 1", "Hour 2", "Hour 3A", "Hour 3B", *(f"Hour {n}" for n in range(4, 25))]
    table = [["Delivery day", *names, "Baseload"]]
    for day, own in itertools.groupby(rows, lambda p: p.start.date()):
        values = [p.price for p in own]
        table.append([day, *values[:3], *[""] * (25 - len(values)), *values[3:], 1])
    load(write("X.csv", table), *BERLIN)
    assert stored() == {"X": by_start(rows)}


def test_24_00_is_the_next_midnight():
    load(write("X.csv", "time,close\n2024-01-31 23:00,1\n2024-01-31 24:00,2\n"))
    assert stored() == {"X": {"2024-01-31 23:00:00": 1, "2024-02-01 00:00:00": 2}}


def test_an_offset_is_not_taken_for_the_end_of_an_interval():
    load(
        write(
            "X.csv", [["time", "close"], *([f"2024-01-31 {h:02}:00-05:00", h] for h in range(12))]
        )
    )
    assert stored() == {"X": {f"2024-01-31 {h + 5:02}:00:00": h for h in range(12)}}


@pytest.mark.parametrize(
    ("hours", "option", "first"),
    [
        (range(9, 21), ("--columns", "date,hour_ending,close"), "2023-10-29 08:00:00"),
        (range(9, 21), ("--columns", "date,hour_beginning,close"), "2023-10-29 09:00:00"),
        (range(1, 26), BERLIN, "2023-10-28 22:00:00"),
    ],
)
def test_unclear_hours_are_refused_with_an_option_that_works(hours, option, first):
    write("X.csv", [["date", "hour", "price"], *(["2023-10-29", h, h] for h in hours)])
    assert option[0] in refuse("X.csv")
    load("X.csv", *option)
    assert min(stored()["X"]) == first and len(stored()["X"]) == len(hours)


def test_an_abbreviation_that_is_not_one_zone_needs_the_option():
    assert "--timezone" in refuse(write("X.csv", "time,close\n2024-07-01 10:00 EST,1\n"))
    load("X.csv", "--timezone", "Etc/GMT+5")
    assert stored() == {"X": {"2024-07-01 15:00:00": 1}}


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo", "UTC"])
def test_daily_bars_at_local_midnight_keep_their_dates(zone):
    days = pd.bdate_range("2024-03-04", periods=10, tz=zone)
    write("X.csv", [["t", "c"], *([f"{day.tz_convert('UTC'):%FT%TZ}", 1] for day in days)])
    load("X.csv", "--timezone", zone.replace("UTC", "Europe/Berlin"))
    assert list(stored()["X"]) == list(days.strftime("%F"))


@pytest.mark.parametrize(
    ("name", "year", "era"),
    [("Date", 2024, -543), ("日期", 2009, 1911), ("Date", 2024, 2018), ("Date", 2015, 1988)],
)
def test_two_digit_years_of_another_era_are_refused(name, year, era):
    days = pd.bdate_range(f"{year}-03-01", periods=60)

    def table(start):
        return [[name, "close"], *([f"{(year - start) % 100:02}/{day:%m/%d}", 1] for day in days)]

    assert "era" in refuse(write("X.csv", table(era)), "--dates", "ymd")
    load(write("X.csv", table(0)), "--dates", "ymd")
    assert list(stored()["X"]) == list(days.strftime("%F"))


def test_a_second_time_or_a_label_is_no_symbol():
    rows = [
        ["2024-01-02 10:00", "2024-01-02 11:00", 1, 2, "late"],
        ["2024-01-02 11:00", "2024-01-02 12:00", 3, 4, "ok"],
    ]
    load(
        write(
            "areas.csv",
            [["From", "To", "North", "South", "Note"], ["-", "-", "MW", "MW", "-"], *rows],
        )
    )
    load(
        write(
            "month.csv",
            [["Area", "Time", "Demand", "Wind"], *(["WEST", r[0], *r[2:4]] for r in rows)],
        )
    )
    assert sorted(stored()) == ["North", "South", "WEST"]
    assert list(stored()["South"].values()) == list(stored("wind")["WEST"].values()) == [2, 4]
