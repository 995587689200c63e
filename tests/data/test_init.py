"""What `tft init` makes of a table's contents."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import prices, store, tft


def init():
    """The job, which must pass `tft check`, and the reasons."""
    done = tft("init", "--database", "market.db")
    Path("job.json").write_text(done.stdout)
    tft("check", "job.json")
    return json.loads(done.stdout), done.stderr


def spoiled(frame, rows, value):
    frame.loc[rows, "close"] = value
    return frame


def returns(frame):
    return frame.assign(close=frame.groupby("symbol").close.pct_change())


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (lambda f: f, "price", "stays above zero"),
        (lambda f: spoiled(f, [2500], -3), "value", "1 of its 3000 numbers are zero or less"),
        (lambda f: spoiled(f, [2500], 0), "price", "1 numbers of zero or less"),
        (lambda f: spoiled(f, range(2500, 2510), 0), "value", "10 of its 3000 numbers"),
        (returns, "value", "like returns"),
        (lambda f: returns(f).eval("close = close + 1"), "value", "like returns"),
        (lambda f: spoiled(f, [300, 700], 1e6), "price", "stays above zero"),
    ],
)
def test_only_what_is_a_price_throughout_is_called_one(change, kind, words):
    store(change(prices(days=1000)))
    job, reasons = init()
    assert job["target"]["kind"] == kind and words in reasons
    assert ("above zero" in reasons) == ("above zero" in words)


def test_a_lone_volume_is_of_its_own_kind(market):
    store(market.rename(columns={"close": "volume"}))
    assert init()[0]["target"] == {"column": "volume", "kind": "volume"}


def test_regions_are_symbols(market):
    store(market.rename(columns={"symbol": "region"}), indexed=False)
    job, reasons = init()
    assert job["data"]["symbol"] == "region" and "other columns" not in reasons


def sessions(zone, hours):
    dates = pd.bdate_range("2023-01-02", "2023-12-29").repeat(len(hours))
    return (dates + pd.to_timedelta(np.resize(hours, len(dates)), "h")).tz_localize(zone)


@pytest.mark.parametrize(
    ("zone", "hours"),
    [
        ("America/New_York", np.arange(9.5, 16, 0.5)),
        ("America/New_York", np.arange(-7, 17)),
        ("Europe/Berlin", np.arange(9, 17)),
        ("Australia/Sydney", np.arange(10, 16)),
    ],
)
def test_an_open_that_moves_in_utc_shows_the_zone(zone, hours):
    times = sessions(zone, hours)
    store(prices("A", times=times.tz_convert(None).astype(str)))
    assert init()[0]["data"]["timezone"] == zone
    store(prices("A", times=times.tz_localize(None).astype(str)))
    job, reasons = init()
    assert "timezone" not in job["data"] and "set data.timezone" in reasons


def test_daily_bars_need_no_zone(market):
    assert "timezone" not in init()[1]


def power(step="h"):
    times = pd.date_range("2024-01-01", "2024-03-01", freq=step, inclusive="left")
    rng = np.random.default_rng(0)
    load = (
        50
        + 20 * np.sin((times.hour + times.minute / 60) * np.pi / 12)
        + rng.normal(0, 2, len(times))
    )
    return pd.DataFrame(
        {"time": times.astype(str), "price": load + rng.normal(0, 1, len(times))}
        | {"load_forecast": load, "load": load + 1, "area": "north"}
    )


@pytest.mark.parametrize(
    ("step", "horizon", "origin"), [("60min", 24, "23:00"), ("15min", 96, "23:45")]
)
def test_day_ahead_prices_get_a_day_from_its_last_bar(step, horizon, origin):
    store(power(step), indexed=False)
    job, reasons = init()
    assert (job["target"]["kind"], job["horizon"], job["origins"]) == ("value", horizon, [origin])
    assert "known" not in job and "horizon: load_forecast;" in reasons
    assert "other columns: load, area;" in reasons


def test_only_what_future_rows_hold_is_known():
    table = power()
    table.loc[table.index[-24:], ["price", "load"]] = None
    store(table, indexed=False)
    assert init()[0]["known"] == ["day_of_week", "hour", "load_forecast"]


def test_a_coin_that_ends_with_a_day_is_no_auction():
    store(prices("A", times=pd.date_range("2024-01-01", periods=24 * 60, freq="h").astype(str)))
    job = init()[0]
    assert job["target"]["kind"] == "price" and "origins" not in job


def test_events_are_known_if_some_are_still_to_come(market):
    dates = pd.date_range("2020-01-29", periods=15, freq="42D").astype(str)
    events = pd.DataFrame({"id": range(15), "date": dates, "fomc": 1, "note": "meeting " + dates})
    store(events.assign(surprise=[0.25, -0.5] * 6 + [None] * 3), table="events", indexed=False)
    job, reasons = init()
    assert job["known"] == ["day_of_week", {"table": "events", "column": "fomc"}]
    assert "events.note, events.surprise" in reasons
