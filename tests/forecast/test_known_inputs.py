"""Day-ahead prices, announced events and volumes, on data whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from support import predict, store, tft, train

DAY_AHEAD = {
    "target": {"kind": "value"},
    "horizon": 24,
    "origins": ["23:00"],
    "known": ["day_of_week", "hour", "wind"],
}


def hours(days):
    return pd.date_range("2021-01-04", periods=24 * days, freq="h")


def power(days=460, bend=0):
    """A daily shape, a drifting level, and a price that falls with the wind; `bend` adds a U."""
    rng = np.random.default_rng(0)
    times = hours(days)
    wind = np.repeat(rng.normal(size=days * 4), 6)
    level = np.cumsum(rng.normal(0, 0.05, len(times)))
    shape = 10 * np.sin(times.hour * np.pi / 12) - 8 * (times.weekday > 4)
    close = 20 + level + shape - 6 * wind + bend * np.abs(wind) + rng.normal(size=len(times))
    return pd.DataFrame({"symbol": "A", "time": times.astype(str), "close": close, "wind": wind})


def rivals_of(report):
    return {rival["name"]: rival for rival in report["test"]["rivals"]}


@pytest.mark.sanitized
def test_the_regression_uses_the_known_inputs_and_leads_the_verdict():
    store(power())
    report = train(**DAY_AHEAD, training={"max_steps": 5})
    rivals = rivals_of(report)
    assert rivals["regression"]["mae"] < 1.4 and rivals["seasonal naive"]["mae"] > 6
    assert report["test"]["best_rival"] == "regression"
    assert "than the regression, the best rival" in report["verdict"].replace(" (p", ",")[:80]
    assert {origin[11:] for origin in predict("--from", "2022-03-20").origin} == {"23:00:00"}


def test_the_network_learns_what_no_linear_term_can():
    store(power(bend=8))
    learn = {"max_steps": 250, "average": 0.9, "patience": 99}
    assert rivals_of(train(**DAY_AHEAD, training=learn))["regression"]["skill"] > 0.1


def test_a_day_ahead_forecast_knows_nothing_of_its_future():
    frame = power()
    later = frame.time > "2022-03-20 23:00:00"
    store(frame[frame.time < "2022-03"])
    train(**DAY_AHEAD)
    store(frame)
    ask = ["predict", "run", "--format", "csv"]
    alone = tft(*ask, "--as-of", "2022-03-20 23:00:00").stdout
    ranged = tft(*ask, "--from", "2022-03-10").stdout
    assert ",ok" in alone and alone.split("\n", 1)[1] in ranged
    frame.loc[later, "close"] *= -3
    frame.loc[frame.time > "2022-03-21 23:00:00", "wind"] = 9
    store(frame)
    assert alone.split("\n", 1)[1] in tft(*ask, "--from", "2022-03-10").stdout


def test_the_regression_follows_a_change_that_comes_after_its_training_dates():
    frame = power(900)
    frame["close"] += 9 * frame.wind * (frame.time > "2022-02")
    store(frame)
    split = {"validation": "2022-01-01", "test": "2023-03-01"}
    learned = rivals_of(train(**DAY_AHEAD, split=split, training={"max_steps": 0}))["regression"]
    assert learned["mae"] < 4  # the first weights are 9 times the wind out: about 7


def test_a_spike_does_not_make_the_next_band_absurd():
    frame = power()
    store(frame)
    train(**DAY_AHEAD)
    frame.loc[frame.time.between("2022-03-20 14", "2022-03-20 22"), "close"] = [
        60, 150, 300, 900, 200, 800, 100, 40
    ]  # fmt: skip
    store(frame)
    assert predict("--as-of", "2022-03-20 23:00:00").value.abs().max() < 900


@pytest.mark.parametrize("kind", ["price", "volatility"])
def test_announced_afternoons_get_bands_that_hold(kind):
    rng = np.random.default_rng(0)
    times = hours(700)
    times = times[(times.weekday < 5) & (times.hour >= 9) & (times.hour < 17)]
    announced = pd.Series(times.date).isin(sorted(set(times.date))[3::12]).to_numpy()
    size = 0.003 * np.where(announced & (times.hour >= 13), 2.5, 1)
    frames = []
    for symbol in "ABCDEF":
        noise = rng.normal(size=len(times))
        close = np.exp(np.cumsum(size * noise)) if kind == "price" else size * np.exp(0.3 * noise)
        frames.append(pd.DataFrame({"symbol": symbol, "time": times.astype(str), "close": close}))
    store(frame := pd.concat(frames))
    days = pd.DataFrame({"date": sorted({str(day) for day in times.date[announced]}), "fomc": 1})
    store(days, table="events", indexed=False)
    report = train(
        target={"kind": kind, "column": "close"},
        horizon=1,
        known=["hour", {"table": "events", "column": "fomc"}],
        split={"test": 0.35},
    )
    bands = predict("--from", report["data"]["split"]["test"]["from"])
    bands = bands.pivot(index=["symbol", "time"], columns="quantile", values="value").reset_index()
    rows = bands.merge(frame)
    rows = rows[rows.time.str[:10].isin(days.date) & (rows.time.str[11:] >= "13")]
    assert 0.75 <= rows.close.between(rows[0.1], rows[0.9]).mean() <= 0.85
    assert "events.fomc" in {flag["input"] for flag in report["test"]["by_flag"]}


@pytest.mark.sanitized
def test_a_volume_is_never_forecast_as_zero():
    rng = np.random.default_rng(0)
    times = hours(60)
    volume = np.round(rng.lognormal(3 + 2 * np.sin(times.hour * np.pi / 12), 1))
    store(pd.DataFrame({"symbol": "A", "time": times.astype(str), "volume": volume}))
    report = train(target={"kind": "volume"})
    assert (volume == 0).any() and (predict("--from", "2021-02-20").value > 0).all()
    assert report["test"]["coverage"] == pytest.approx(0.8, abs=0.06)


def test_a_days_rows_are_enough_for_a_horizon_that_allows_for_the_clocks():
    bars = power(days=200)
    store(bars)
    train(**DAY_AHEAD | {"horizon": 25}, training={"max_steps": 5})
    bars.loc[len(bars) - 24 :, "close"] = np.nan
    store(bars)
    assert set(predict().status) == {"ok"}
    store(bars[:-1])
    assert set(predict().status) == {"baseline"}


def test_the_regression_learns_quiet_eves_of_holidays_and_busy_turns_of_the_month():
    days = pd.bdate_range("2005-01-03", "2020-12-31")
    is_holiday = days.strftime("%m-%d").isin(["01-15", "03-10", "05-20", "07-04", "10-09"])
    is_eve = np.roll(is_holiday, -1)
    starts = days.month != np.roll(days.month, 1)
    noise = np.random.default_rng(0).normal(0, 0.2, len(days))
    bars = pd.DataFrame({"symbol": "A", "time": days.astype(str)})
    store(bars.assign(close=np.exp(noise - 0.5 * is_eve + 0.4 * starts))[~is_holiday])
    train(target={"kind": "volatility", "column": "close"}, training={"max_steps": 0})
    forecasts = predict("--from", "2019-01-01", "--to", "2020-12-01").query("step == 2")
    median = np.log(forecasts[forecasts["quantile"] == 0.5].set_index("time").value)
    assert median[median.index.isin(bars.time[is_eve])].mean() == pytest.approx(-0.5, abs=0.12)
    assert median[median.index.isin(bars.time[starts])].mean() == pytest.approx(0.4, abs=0.12)
