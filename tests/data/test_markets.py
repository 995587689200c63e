"""What markets really do to their data."""

import time

import numpy as np
import pandas as pd
import pytest
from support import check, job, predict, prices, refusal, sql, statuses, store, tensors, tft, train


def next_times(*words):
    return list(predict(*words).query("symbol == 'A' and quantile == 0.5").time)


def utc(times):
    return times.tz_convert("UTC").strftime("%Y-%m-%d %H:%M:%S")


def test_future_dates_skip_weekends_and_holidays():
    store(prices(times=pd.bdate_range(end="2025-07-02", periods=300).strftime("%Y-%m-%d")))
    train(data={"holidays": ["2025-07-04"]})
    assert next_times() == ["2025-07-03", "2025-07-07", "2025-07-08"]


@pytest.mark.parametrize(
    ("frequency", "expected"),
    [
        ("D", ["2025-02-01", "2025-02-02", "2025-02-03"]),
        ("W-FRI", ["2025-02-07", "2025-02-14", "2025-02-21"]),
        ("ME", ["2025-02-28", "2025-03-31", "2025-04-30"]),
    ],
)
def test_other_calendars_go_on_as_they_went(frequency, expected):
    store(
        prices(
            times=pd.date_range(end="2025-01-31", periods=300, freq=frequency).strftime("%Y-%m-%d")
        )
    )
    train()
    assert next_times() == expected


def test_the_step_after_the_close_is_the_next_open_across_a_clock_change():
    hours = pd.date_range("2024-11-01", "2025-03-07 23:00", freq="h", tz="America/New_York")
    store(prices(times=utc(hours[(hours.weekday < 5) & (hours.hour >= 10) & (hours.hour < 16)])))
    report = train(data={"timezone": "America/New_York"})
    assert next_times("--as-of", "2025-03-07 19:00") == [
        "2025-03-07 20:00:00",
        "2025-03-10 14:00:00",
        "2025-03-10 15:00:00",
    ]
    assert [hour["hour"] for hour in report["test"]["by_hour"]] == list(range(10, 16))


@pytest.mark.parametrize("last", ["2024-11-03 04:00", "2025-03-09 05:00"])
def test_a_market_that_never_closes_repeats_and_drops_no_hour(last):
    hours = pd.date_range(end=last, periods=1200, freq="h", tz="UTC")
    store(prices(times=utc(hours)))
    train(data={"timezone": "America/New_York"})
    assert next_times() == list(utc(hours[-3:] + pd.Timedelta(hours=3)))


def test_a_live_run_ignores_the_bar_that_is_still_open():
    hours = pd.date_range(
        end=pd.Timestamp(int(time.time()) - 60, unit="s", tz="UTC"), periods=600, freq="h"
    )
    store(prices(times=utc(hours)))
    train()
    assert set(predict().origin) == {utc(hours)[-2]}


def test_missing_values_are_masked_or_carried_and_counted():
    frame = prices().assign(volume=lambda f: f.close * 2)
    frame.loc[[50, 51, 300], "close"] = None
    frame.loc[60, "close"] = -36.98
    frame.loc[[70, 71], "volume"] = None
    store(frame)
    report = train(observed=[{"column": "volume", "transform": "log_diff"}])
    symbol = report["data"]["symbols"][0]
    assert (symbol["missing"], symbol["no_logarithm"], symbol["carried"]) == (3, 1, 2)
    assert report["training"]["skipped_steps"] == 0 and predict().value.notna().all()


def test_a_zero_range_is_masked_in_a_range_volatility():
    frame = prices().assign(
        high=lambda f: f.close * np.exp(np.random.default_rng(1).lognormal(-4, 0.2, len(f))),
        low=lambda f: f.close,
    )
    frame.loc[40, "high"] = frame.low[40]
    store(frame)
    assert train(target={"kind": "volatility"})["data"]["symbols"][0]["no_logarithm"] == 1
    assert predict().query("quantile == 0.5").value.mean() == pytest.approx(
        np.exp(-4) / np.sqrt(4 * np.log(2)), rel=0.1
    )


def test_no_window_spans_a_long_gap(market):
    whole = check()["symbols"]["A"]["windows"]["training"]
    sql("DELETE FROM bars WHERE symbol = 'A' AND time BETWEEN '2020-05-01' AND '2020-06-30'")
    symbol = check()["symbols"]["A"]
    assert symbol["gaps"] == 1 and "ends 2020-07-01" in symbol["notes"][0]
    assert symbol["windows"]["training"] == whole - 43 - 22


def test_every_active_symbol_gets_rows_and_a_status(market):
    train(lookback=30)
    last = sorted(set(market.time))
    listed = [
        prices([name], times=last[-days:], seed=days)
        for name, days in [("NEW", 100), ("YOUNG", 25), ("BABY", 5)]
    ]
    others = [prices(["LATE"], times=last[:-2]), prices(["GONE"], times=last[:-60])]
    store(pd.concat([market, *listed, *others]))
    done = tft("predict", "run")
    assert statuses(predict()) == {
        "A": "ok",
        "B": "ok",
        "C": "ok",
        "NEW": "new_symbol",
        "YOUNG": "baseline",
        "BABY": "unavailable",
        "LATE": "stale",
    }
    assert "BABY: no forecast, as it has 5 bars" in done.stderr
    assert predict().value.isna().sum() == 9
    assert "not forecast" in check()["symbols"]["GONE"]["notes"][0]


def test_all_is_stale_when_much_of_the_market_lags(market):
    train()
    sql("DELETE FROM bars WHERE symbol != 'A' AND time = ?", market.time.max())
    assert set(predict().status) == {"stale"}


def test_a_split_is_flagged_unless_the_adjusted_close_is_there(market):
    train()
    expected = predict().query("symbol == 'A'").value
    split = market.assign(adj_close=market.close)
    split.loc[397:399, "close"] /= 2
    store(split)
    assert train()["job"]["target"]["adjusted"] == "adj_close"
    assert np.allclose(predict().query("symbol == 'A'").value, expected / 2, rtol=1e-8)
    store(split.drop(columns="adj_close"))
    assert train()["data"]["symbols"][0]["jumps"] == 1
    assert statuses(predict()) == {"A": "suspect", "B": "ok", "C": "ok"}


def test_a_frozen_feed_and_then_a_spike_harms_nobody_else(market):
    train(observed=[])
    clean = predict().query("symbol != 'A'").value
    market.loc[100:220, "close"] = 100
    market.loc[221, "close"] = 130
    market.loc[370:399, "close"] = 90
    store(market)
    symbol = train(observed=[])["data"]["symbols"][0]
    assert symbol["frozen"] > 100
    assert np.allclose(predict().query("symbol != 'A'").value, clean, rtol=0.01)
    assert statuses(predict())["A"] == "stale" and predict().value.notna().all()


def test_row_order_never_matters_and_a_duplicate_is_named(market):
    market["mood"] = np.random.default_rng(0).choice(["up", "down", "flat"], len(market))
    store(market)
    train(observed=["mood"], out="sorted")
    store(market.sample(frac=1, random_state=1), indexed=False)
    train(observed=["mood"])
    assert tensors() == tensors("sorted/model.safetensors")
    sql("INSERT INTO bars VALUES ('B', '2020-03-02', 1, 'up')")
    assert "loading B: two rows at 2020-03-02" in refusal("check", "job.json")


def test_a_known_column_needs_future_rows_and_takes_their_times(market):
    store(market.assign(event="none"))
    train(known=["event"])
    assert set(statuses(predict()).values()) == {"baseline"}
    for day in ("14", "16", "19"):
        sql("INSERT INTO bars VALUES ('A', ?, NULL, 'none')", f"2021-07-{day}")
    train(known=["event"])
    assert next_times() == ["2021-07-14", "2021-07-16", "2021-07-19"]
    assert statuses(predict()) == {"A": "ok", "B": "baseline", "C": "baseline"}


@pytest.mark.parametrize("seed", range(5))
def test_any_split_cuts_all_symbols_alike_and_no_label_crosses(seed):
    rng = np.random.default_rng(seed)
    frame = prices(days=500).sample(frac=0.9, random_state=seed).sort_values(["symbol", "time"])
    store(frame)
    cuts = [
        [0.2, "150d", "2021-01-04"][rng.integers(3)],
        [0.1, "90d", "2021-08-02"][rng.integers(3)],
    ]
    report = train(split=dict(zip(("validation", "test"), cuts, strict=True)))
    parts = report["data"]["split"]
    ends = [parts["validation"]["from"], parts["test"]["from"], "9999"]
    assert report["training"]["trained_through"] == frame.time[frame.time < ends[0]].max()
    for name, start, end in zip(("validation", "test"), ends, ends[1:], strict=False):
        bars = frame[(frame.time >= start) & (frame.time < end)].groupby("symbol").size()
        assert report[name]["by_quantile"][0]["breaches"]["outcomes"] == sum(3 * bars - 6)


def test_what_is_too_large_is_refused_before_training(market):
    assert "MB; lower" in refusal(
        "check",
        job(training={"batch": 65536, "threads": 1024}, lookback=200, model={"hidden": 2048}),
    )
    assert "parameters and the limit" in refusal(
        "check",
        job(
            model={"hidden": 2048},
            observed=[
                {"column": "close", "transform": t}
                for t in ("none", "log", "diff", "log_diff", "shock", "return")
            ],
            known=["hour", "month", "minute", "day_of_week", "day_of_month", "week_of_year"],
        ),
    )
    store(
        pd.DataFrame(
            {
                "symbol": "A",
                "time": 10**9 + 60 * np.arange(100100),
                "close": 1.0,
                "id": [f"x{i}" for i in range(100100)],
            }
        )
    )
    assert "more than 100000 different texts" in refusal("check", job(observed=["id"]))


def test_a_run_of_listed_holidays_does_not_close_that_weekday():
    mondays = ["2025-06-09", "2025-06-16", "2025-06-23"]
    days = pd.bdate_range(end="2025-06-27", periods=300).strftime("%Y-%m-%d")
    store(prices(times=days[~days.isin(mondays)]))
    train(data={"holidays": mondays})
    assert next_times()[0] == "2025-06-30"


@pytest.mark.parametrize("indexed", [True, False])
def test_a_bar_dated_in_the_future_delists_nobody(market, indexed):
    store(market, indexed=indexed)
    train()
    before = predict()
    sql("INSERT INTO bars VALUES ('A', '2101-07-14', 100)")
    assert predict().equals(before)
    assert "in the future, such as A at 2101-07-14" in tft("predict", "run").stderr
    assert check(data={"history": "400d"})["last"] == "2021-07-13"


def test_bars_without_an_adjusted_close_move_as_their_close_did(market):
    train()
    before = predict()
    adjusted = market.close.where(market.time.between("2020-06-01", "2021-06-30")) * 0.9
    store(market.assign(adj_close=adjusted))
    assert check()["symbols"]["A"]["missing"] == 0
    train()
    assert list(predict().value) == pytest.approx(list(before.value), rel=1e-5)


def test_one_absurd_value_costs_only_its_own_symbol(market):
    train()
    sql("UPDATE bars SET close = 1.7e308 WHERE symbol = 'B' AND time = '2021-07-13'")
    assert statuses(predict()) == {"A": "ok", "B": "suspect", "C": "ok"}
    assert "B: suspect, as it jumped" in tft("predict", "run").stderr


def test_a_new_bar_never_moves_the_validation_dates_back(market):
    days = sorted(set(market.time))[-12:]
    starts = [check("--as-of", day)["split"]["validation"]["from"] for day in days]
    assert starts == sorted(starts)


@pytest.mark.parametrize("key", ["split.test", "split.validation", "data.history"])
def test_minutes_meant_as_months_are_refused(market, key):
    assert "m means minutes" in refusal("check", job(), "--set", f"{key}=6m")


def test_a_split_with_no_test_window_is_refused(market):
    assert "on the test dates" in refusal("check", job(split={"test": "2021-07-13"}))


def test_future_rows_give_a_half_days_end_to_a_job_with_no_known_column():
    hours = pd.bdate_range("2021-01-04", "2021-06-01").repeat(6)
    hours += pd.to_timedelta(np.arange(len(hours)) % 6 + 10, unit="h")
    store(prices(times=hours.strftime("%F %T")))
    sql("DELETE FROM bars WHERE time BETWEEN '2021-05-31 13:00:00' AND '2021-06-01'")
    sql("UPDATE bars SET close = NULL WHERE time > '2021-06-01'")
    train()
    first = predict().iloc[0]
    assert (first.origin, first.time) == ("2021-05-31 12:00:00", "2021-06-01 10:00:00")
