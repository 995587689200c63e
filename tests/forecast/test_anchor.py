"""The regression, shared series and online calibration, and what they may not see."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import check, predict, prices, sql, statuses, store, tensors, tft, train

FEAR = {"observed": ["market", "bar", {"symbol": "VIX"}]}


def whole_bars(symbols="ABCD", days=700):
    """With a series VIX that tells the size of the next day's range."""
    rng = np.random.default_rng(0)
    frame, fear = prices(symbols, days), np.exp(rng.normal(0, 0.5, days))
    spread = 0.01 * np.tile(np.roll(fear, 1), len(symbols)) * rng.lognormal(0, 0.2, len(frame))
    frame = frame.assign(
        open=frame.close,
        high=frame.close * (1 + spread),
        low=frame.close / (1 + spread),
        volume=rng.lognormal(9, 1, len(frame)),
    )
    return pd.concat([frame, prices(["VIX"], days).assign(close=20 * fear)])


def test_a_shared_series_is_an_input_and_no_target():
    store(whole_bars())
    settings = {"target": {"kind": "volatility"}, "training": {"max_steps": 0}}
    assert train(**settings, data={"exclude": ["V*"]})["test"]["by_step"][0]["skill"] < 0.15
    assert train(**settings, **FEAR)["test"]["by_step"][0]["skill"] > 0.5
    assert statuses(predict()) == dict.fromkeys("ABCD", "ok")
    assert list(check(**FEAR, data={"symbols": ["[AB]", "VIX"]})["symbols"]) == ["A", "B", "VIX"]
    sql("DELETE FROM bars WHERE symbol = 'VIX' AND time > '2022-08-01'")
    assert statuses(predict()) == dict.fromkeys("ABCD", "stale")


@pytest.mark.parametrize("kind", ["price", "volatility", "realized_volatility", "value"])
def test_a_forecast_is_the_same_alone_in_a_range_and_whatever_comes_later(kind):
    store(whole_bars())
    train("--as-of", "2022-03-01", target={"kind": kind}, **FEAR)
    ranged = predict("--from", "2021-09-01")
    for origin in ("2022-07-06", "2022-03-01", "2021-12-01"):
        wanted = ranged.query("origin == @origin").reset_index(drop=True)
        sql(
            "UPDATE bars SET close = abs(random() % 99) + 1, high = 200, volume = 1 WHERE time > ?",
            origin,
        )
        assert predict("--as-of", origin).equals(wanted)
        assert list(predict("--as-of", origin, "--symbol", "C").value) == list(
            wanted.query("symbol == 'C'").value
        )


@pytest.mark.threaded
def test_threads_that_share_the_symbols_change_no_byte():
    store(whole_bars([f"S{i}" for i in range(50)]))
    for threads in (1, 2):
        train("--threads", threads, out=f"run{threads}", training={"max_steps": 0}, **FEAR)
    assert (
        Path("run1/model.safetensors").read_bytes() == Path("run2/model.safetensors").read_bytes()
    )


def test_a_band_is_mended_after_training_by_the_outcomes_that_came_since():
    frame, rng = prices("ABCDEF", days=1200), np.random.default_rng(0)
    spiky, even = rng.standard_t(2.5, len(frame)) / 2, rng.choice([-1, 1], len(frame))
    frame["close"] = np.where(frame.time > "2022-01", even + spiky / 9, spiky)
    store(frame)
    covered = {}
    for how in ("never", "auto"):
        train("--as-of", "2022-01-01", target={"kind": "value"}, training={"calibrate": how})
        rows = predict("--from", "2024-01-01").merge(frame)
        below = (rows.close < rows.value).groupby(rows["quantile"]).mean()
        covered[how] = below[0.9] - below[0.1]
    assert abs(covered["auto"] - 0.8) < 0.05 < 0.1 < abs(covered["never"] - 0.8)


def values(levels):
    store(prices("A", days=len(levels)).assign(close=levels))
    train(target={"kind": "value"})
    return predict().query("step == 1").value.to_numpy()


def test_a_value_is_forecast_where_it_now_stands():
    noise = np.random.default_rng(1).normal(0, 0.02, 900)
    low, median, high = values(np.interp(range(900), [650, 820], [1, 9]) + noise)
    assert median == pytest.approx(9, abs=0.05) and high - low < 0.25


def test_a_value_that_was_never_negative_is_not_forecast_so():
    counts = np.random.default_rng(1).poisson(0.7, 600) * 100.0
    assert values(counts).min() >= 0 > values(counts - 50).min()


@pytest.mark.parametrize("kind", ["price", "value"])
def test_a_tick_that_reverses_is_named_and_moves_no_band(kind):
    store(prices("ABCDEFGH"))

    def width():
        return predict("--symbol", "A").query("step == 1").value.diff().sum()

    train(target={"kind": kind}, training={"max_steps": 0})
    clean = width()
    sql(
        "UPDATE bars SET close = close * 100 "
        "WHERE symbol = 'A' AND time IN ('2020-06-03', '2021-05-19')"
    )
    assert "A jumps at 2020-06-03" in tft("train", "job.json", "--out", "run").stderr
    assert width() == pytest.approx(clean, rel=0.15)


def test_symbols_stamped_at_other_hours_share_their_dates(market):
    same = train(training={"max_steps": 0}, observed=[], known=[])["test"]
    store(
        market.assign(
            time=market.time + market.symbol.map({"A": " 06:00", "B": " 15:00", "C": " 21:00"})
        )
    )
    apart = train(training={"max_steps": 0}, observed=[], known=[])["test"]
    assert apart["diebold_mariano"]["lags"] == same["diebold_mariano"]["lags"]
    assert apart["baseline_sharpe"] == pytest.approx(same["baseline_sharpe"], rel=0.25)


def test_a_default_run_sets_aside_a_network_that_adds_nothing():
    store(prices("ABCDEFGH", days=2000))
    report = train(training={"max_steps": None, "learning_rate": 1e-5})
    assert 500 <= report["training"]["steps"] < 700 < report["training"]["total_steps"]
    assert report["training"]["best_step"] == 0 and not any(tensors()["head.weight"])
    assert report["test"]["loss"]["model"] == pytest.approx(report["test"]["loss"]["regression"])
