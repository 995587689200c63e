"""Joint paths: their margins are the forecasts', and their dependence is that of past dates."""

import io

import numpy as np
import pandas as pd
import pytest
from support import predict, prices, refusal, sql, store, tft, train

UNTRAINED = {"max_steps": 0}


def simulate(*words):
    return pd.read_csv(io.StringIO(tft("simulate", "run", "--format", "csv", *words).stdout))


def correlated(days=700):
    """A and B have a correlation of 0.8, and C none with either."""
    times = pd.bdate_range("2020-01-01", periods=days).strftime("%Y-%m-%d")
    mixing = np.linalg.cholesky([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])
    moves = 0.01 * np.random.default_rng(0).standard_normal((days, 3)) @ mixing.T
    closes = pd.DataFrame(100 * np.exp(moves.cumsum(axis=0)), times, list("ABC"))
    return closes.rename_axis("time").reset_index().melt("time", None, "symbol", "close")


def correlations(paths):
    return paths.pivot(index="path", columns=["symbol", "step"], values="value").corr()


@pytest.mark.sanitized
@pytest.mark.parametrize("kind", ["price", "value", "volume", "volatility", "realized_volatility"])
def test_each_margin_is_the_published_forecast(kind):
    store(prices())
    train(target={"kind": kind, "column": "close"}, quantiles=[0.02, 0.1, 0.5, 0.9])
    paths = simulate()
    assert list(paths) == ["path", "symbol", "origin", "step", "time", "value", "status"]
    keys = ["symbol", "origin", "step", "time", "status"]
    both = predict().merge(paths, on=keys, suffixes=("", "_drawn"))
    both["below"] = both.value_drawn < both.value
    shares = both.groupby([*keys, "quantile"]).below.agg(["mean", "size"]).reset_index()
    assert list(shares["size"]) == [1000] * 3 * 3 * 4
    assert list(shares["mean"]) == pytest.approx(list(shares["quantile"]), abs=0.002)


def test_symbols_and_steps_move_together_as_they_did():
    store(correlated())
    train(training=UNTRAINED)
    found = correlations(simulate())
    assert found["A", 1]["B", 1] == pytest.approx(0.8, abs=0.05)
    assert found["A", 3]["B", 3] == pytest.approx(0.8, abs=0.07)
    assert found["A", 1]["C", 1] == pytest.approx(0, abs=0.1)
    assert found["A", 1]["A", 3] == pytest.approx(np.sqrt(1 / 3), abs=0.07)


def test_paths_repeat_whatever_else_is_asked_for_or_comes_later(market):
    train("--as-of", "2021-05-03")
    before = simulate("--as-of", "2021-06-01", "--paths", 20, "--exact")
    sql("UPDATE bars SET close = abs(random() % 999) + 1 WHERE time > '2021-06-01'")
    ranged = simulate("--from", "2021-05-20", "--symbol", "B", "--paths", 20, "--exact")
    assert len(before) == 20 * 3 * 3
    assert (ranged.query("origin == '2021-06-01'").to_numpy() == before.query("symbol == 'B'")).all(
        axis=None
    )
    assert "--paths" in refusal("simulate", "run", "--paths", 0)


def test_holidays_and_short_histories_keep_their_dependence_and_the_short_are_named():
    bars = correlated()
    store(bars)
    train(training=UNTRAINED)
    sql("DELETE FROM bars WHERE symbol = 'B' AND time LIKE '%-11'")
    assert correlations(simulate())["A", 1]["B", 1] == pytest.approx(0.8, abs=0.07)
    assert tft("simulate", "run", "--paths", 1).stderr.count("history") == 0

    sql("DELETE FROM bars WHERE symbol = 'B' AND time < ?", bars.time.iloc[-110])
    paths = simulate()
    assert correlations(paths)["A", 1]["B", 1] == pytest.approx(0.8, abs=0.12)
    assert set(paths.query("symbol == 'B'").status) == {"short_history"}
    assert "B: short_history" in tft("simulate", "run", "--paths", 1).stderr

    sql("DELETE FROM bars WHERE symbol = 'B' AND time < ?", bars.time.iloc[-5])
    paths = simulate().set_index("symbol")
    assert set(paths.status["B"]) == {"unavailable"}
    assert paths.value["B"].isna().all()
    assert paths.value["A"].notna().all()


def test_a_days_mean_from_paths_has_an_honest_band():
    """A day's hours share a shock, so neither summed quantiles nor independent hours would do."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2022-01-01", periods=24 * 600, freq="h")
    values = 50 + rng.normal(0, 3, 600).repeat(24) + rng.normal(0, 4, len(times))
    store(pd.DataFrame({"symbol": "P", "time": times.astype(str), "close": values}))
    train(target={"kind": "value"}, horizon=24, origins=["23:00"], training=UNTRAINED)
    paths = simulate("--from", "2023-08-01", "--paths", 200)
    means = paths.groupby(["origin", "path"]).value.mean().groupby("origin")
    width = (means.quantile(0.9) - means.quantile(0.1)).mean()
    assert width == pytest.approx(2 * 1.2816 * np.sqrt(9 + 16 / 24), rel=0.15)
