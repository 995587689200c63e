"""Which rows become bars: the unfinished, those set ahead, and sessions over midnight."""

import json

import numpy as np
import pandas as pd
import pytest
from service import set_clock
from support import job, predict, prices, store, tft, train

NEW_YORK = "America/New_York"
UNTRAINED = {"training": {"max_steps": 0}}


def last_bars(now, **changes):
    survey = json.loads(tft("check", job(**changes), "--json", env=set_clock(now)).stdout)
    return {symbol["symbol"]: symbol["last"] for symbol in survey["symbols"]}


def until(last, frequency, symbols):
    times = pd.date_range(end=last, periods=300, freq=frequency)
    return prices(symbols, times=times.astype(str))


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("now", "zone", "last"),
    [
        ("2024-05-15 20:00:00", "UTC", "2024-05-14"),
        ("2024-05-16 00:00:30", "UTC", "2024-05-15"),
        ("2024-05-16 03:00:00", NEW_YORK, "2024-05-14"),
        ("2024-05-15 15:30:00", "Asia/Tokyo", "2024-05-15"),
    ],
)
def test_a_market_that_never_closes_has_no_bar_of_today(now, zone, last):
    store(pd.concat([until("2024-05-15", "D", ["COIN"]), until("2024-05-15", "B", ["SHARE"])]))
    assert last_bars(now, data={"timezone": zone}) == {"COIN": last, "SHARE": "2024-05-15"}


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("now", "volume", "last"),
    [
        ("15:00:00", 200, "2024-05-14"),
        ("15:00:00", 900, "2024-05-15"),
        ("20:05:00", 200, "2024-05-15"),
    ],
)
def test_thin_bars_of_today_are_unfinished_until_the_usual_close(now, volume, last):
    bars = until("2024-05-15", "B", "AB")
    store(bars.assign(volume=np.where(bars.time == "2024-05-15", volume, 1000 + bars.index % 7)))
    assert last_bars(f"2024-05-15 {now}", data={"timezone": NEW_YORK}) == {"A": last, "B": last}


@pytest.mark.unsanitized
def test_prices_set_a_day_ahead_are_bars_unless_they_follow_a_gap():
    bars = until("2024-05-16 23:00", "h", "AB")
    store(bars.query("symbol == 'A' or not '2024-05-15 10' < time < '2024-05-16 20'"))
    assert last_bars("2024-05-15 12:00:00") == {
        "A": "2024-05-16 23:00:00",
        "B": "2024-05-15 09:00:00",
    }


def hourly_sessions(hours, zone):
    """Bars of half a year, and each one's session, whose hours count from its date's midnight."""
    dates = pd.bdate_range("2023-01-02", "2023-06-30").repeat(len(hours))
    times = (dates + pd.to_timedelta(np.resize(hours, len(dates)), "h")).tz_localize(zone)
    return prices("A", times=times.tz_convert(None).astype(str)), dates.strftime("%Y-%m-%d")


def resampled_closes(span, zone):
    train(data={"resample": span, "timezone": zone}, lookback=2, horizon=1, **UNTRAINED)
    rows = json.loads(tft("predict", "run", "--from", "2000-01-01", "--json").stdout)
    return {row["origin"]: row["origin_value"] for row in rows}


@pytest.mark.parametrize(
    ("hours", "market", "zone"),
    [
        (range(-6, 17), NEW_YORK, NEW_YORK),  # futures, from Sunday evening
        (range(-7, 17), NEW_YORK, NEW_YORK),  # currencies, with no pause
        (range(10, 16), "Australia/Sydney", "UTC"),  # shares, on another zone's clock
        (range(4, 21), NEW_YORK, "UTC"),  # extended hours, until Saturday
        ([*range(9, 15), *range(21, 26)], "Asia/Shanghai", "Asia/Shanghai"),  # a night session
        (range(1, 23), "Europe/Athens", "Europe/Athens"),  # a pause at midnight
    ],
)
def test_a_session_over_midnight_is_one_day(hours, market, zone):
    bars, sessions = hourly_sessions(list(hours), market)
    store(bars)
    assert resampled_closes("1d", zone) == pytest.approx(
        bars.groupby(sessions).close.last().to_dict()
    )
    assert list(predict().time.unique()) == ["2023-07-03"]


def test_no_hour_makes_a_sixth_day_when_the_market_keeps_another_clock():
    bars, sessions = hourly_sessions(list(range(-7, 17)), NEW_YORK)
    store(bars)
    assert list(resampled_closes("1d", "UTC")) == list(sessions.unique())


def test_finer_bars_join_older_ones_of_the_resampled_span():
    old = pd.date_range("2024-01-01", "2024-02-29 23:00", freq="h")
    new = pd.date_range("2024-03-01", "2024-03-15 10:15", freq="15min")
    bars = prices("A", times=old.append(new).astype(str))
    store(bars)
    hours = bars.groupby(bars.time.str[:13] + ":00:00").close.last()
    assert resampled_closes("1h", "UTC") == pytest.approx(hours[:-1].to_dict())


def test_a_backtests_fold_takes_in_a_session_that_ends_after_midnight():
    store(hourly_sessions(list(range(4, 21)), NEW_YORK)[0])
    changes = {"data": {"resample": "1d"}, "lookback": 2, "horizon": 1}
    tft(
        "backtest",
        job(**changes, **UNTRAINED),
        "--out",
        "past",
        "--from",
        "2023-06-20",
        "--folds",
        1,
    )
    assert pd.read_csv("past/forecasts.csv").origin.max() == "2023-06-30"
