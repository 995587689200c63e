"""The report's figures, against pandas and statsmodels; and what the network can learn."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from support import job, predict, prices, store, tft, train

LEARN = {"max_steps": 500, "batch": 64, "average": 0.95}


def with_outcomes(forecasts, frame):
    by_symbol = frame.groupby("symbol").close
    steps = [frame.assign(step=k, outcome=by_symbol.shift(-k)) for k in (1, 2, 3)]
    rows = (
        forecasts.drop(columns="time")
        .merge(pd.concat(steps).rename(columns={"time": "origin"}))
        .dropna()
    )
    miss = np.log(rows.outcome / rows.value)
    return rows.assign(
        loss=miss * (rows["quantile"] - (miss < 0)),
        breach=(miss < 0) * 1.0,
        size=np.log(rows.outcome / rows.close).abs(),
    )


def mean_test(series, lags, overlap=2):
    """The p-value by statsmodels' HAC variance, with our correction for short samples."""
    weights = np.r_[np.ones(overlap), np.linspace(1, 0, lags - overlap + 2)[:-1]]
    count = len(series)
    fit = sm.OLS(series.to_numpy(), np.ones(count)).fit(
        cov_type="HAC", cov_kwds={"maxlags": lags, "weights_func": lambda _: weights}
    )
    variance = max(fit.bse[0] ** 2 * count, series.var(ddof=0)) / (count - 2 * weights.sum() + 1)
    freedom = int(count / (2 * (weights**2).sum() - 1))
    return 2 * stats.t.sf(abs(series.mean()) / np.sqrt(variance), freedom)


def sharpe(frame, start, *words):
    closes = frame.pivot(index="time", columns="symbol", values="close")
    medians = predict("--from", start, *words).query("quantile == 0.5 and step == 3")
    views = medians.pivot(index="origin", columns="symbol", values="value")
    position = np.sign(views - closes.loc[start:])
    costs = 0.001 * position.diff().fillna(position).abs()
    daily = (position * closes.pct_change().shift(-2) - costs).dropna().mean(axis=1)
    years = (pd.Timestamp(daily.index[-1]) - pd.Timestamp(daily.index[0])).days / 365.25
    return daily.mean() / daily.std() * np.sqrt((len(daily) - 1) / years)


def test_every_statistic_matches_an_independent_implementation():
    frame = prices("ABCDE", days=900)
    store(frame)
    report = train(
        quantiles=[0.05, 0.5, 0.95],
        target={"anchor": False},
        report={"cost": 0.001},
        training={"max_steps": 300},
    )
    test, start = report["test"], report["data"]["split"]["test"]["from"]
    model = with_outcomes(predict("--from", start), frame)
    baseline = with_outcomes(predict("--from", start, "--baseline"), frame)
    assert test["loss"]["model"] == pytest.approx(model.loss.mean(), rel=1e-6)
    assert test["skill"] == pytest.approx(1 - model.loss.mean() / baseline.loss.mean(), abs=1e-6)
    for key in ("quantile", "step", "symbol"):
        groups = model.groupby(key)
        assert [row["q_risk"]["model"] for row in test[f"by_{key}"]] == pytest.approx(
            list(2 * groups.loss.sum() / groups["size"].sum()), rel=1e-6
        )

    lags = test["diebold_mariano"]["lags"]
    p = mean_test((model.loss - baseline.loss).groupby(model.origin).mean(), lags)
    assert lags >= 2 and test["diebold_mariano"]["p"] == pytest.approx(p, rel=1e-3)
    median = model.query("quantile == 0.5")
    p = mean_test(median.groupby("origin").breach.mean() - 0.5, lags)
    assert test["by_quantile"][1]["breaches"]["p"] == pytest.approx(p, rel=1e-3)
    assert test["by_quantile"][0]["breaches"]["rate"] == pytest.approx(
        model.query("quantile == 0.05").breach.mean()
    )

    assert test["sharpe"] == pytest.approx(sharpe(frame, start), rel=1e-6)
    assert test["baseline_sharpe"] == pytest.approx(sharpe(frame, start, "--baseline"), rel=1e-6)
    assert any(point["sharpe"] is not None for point in report["training"]["history"])


def test_the_baselines_are_ewma_and_har():
    frame = prices("A", days=900)
    store(frame)
    cut = train()["data"]["split"]["validation"]["from"]
    level = np.log(frame.close)
    sigma = np.sqrt((level.diff() ** 2).ewm(alpha=0.06).mean())
    scaled = ((level.shift(-2) - level) / sigma)[21:][frame.time.shift(-2) < cut]
    found = predict("--baseline").query("step == 2").value
    assert list(np.log(found / frame.close.iloc[-1])) == pytest.approx(
        list(sigma.iloc[-1] * scaled.quantile([0.1, 0.5, 0.9])), abs=1e-5
    )

    train(target={"kind": "volatility", "column": "close"})
    terms = sm.add_constant(
        pd.concat([level.rolling(n).mean() for n in (1, 5, 22)], axis=1)
    ).to_numpy()
    rows = scaled.index
    fit = sm.OLS(level.shift(-2)[rows].to_numpy(), terms[rows]).fit()
    expected = fit.predict(terms[-1:]) + np.quantile(fit.resid, [0.1, 0.5, 0.9])
    assert list(np.log(predict("--baseline").query("step == 2").value)) == pytest.approx(
        list(expected), abs=1e-6
    )


def test_the_intraday_baseline_follows_the_time_of_day():
    hours = pd.date_range("2023-01-02", periods=24 * 400, freq="h")
    moves = np.random.default_rng(0).normal(0, 0.001, (3, len(hours))) * np.where(
        np.isin(hours.hour, (13, 14)), 4, 1
    )
    store(
        pd.concat(
            pd.DataFrame({"symbol": s, "time": hours.astype(str), "close": np.exp(m.cumsum())})
            for s, m in zip("ABC", moves, strict=True)
        )
    )
    by_hour = train(training={"max_steps": 0}, split={"test": 0.4})["test"]["by_hour"]
    inside = [
        hour["first_step_breaches"][2]["rate"] - hour["first_step_breaches"][0]["rate"]
        for hour in by_hour
    ]
    assert len(inside) == 24 and min(inside) > 0.72 and max(inside) < 0.88


def test_calibration_mends_coverage_where_it_helps():
    frame = prices("ABCDEF", days=1200)
    rng = np.random.default_rng(0)
    spiky, even = rng.standard_t(2.5, len(frame)) / 2, rng.choice([-1, 1], len(frame))
    store(frame.assign(close=np.where(frame.time > "2022-06", even + spiky / 9, spiky)))
    settings = {"target": {"kind": "value"}, "split": {"validation": "2022-06-01", "test": 0.2}}
    never, auto = (train(**settings, training={"calibrate": c}) for c in ("never", "auto"))
    assert abs(never["test"]["coverage"] - 0.8) > 0.1
    assert auto["training"]["calibrated"]
    assert auto["test"]["coverage"] == pytest.approx(0.8, abs=0.05)


def test_noise_is_reported_as_no_skill():
    rng = np.random.default_rng(3)
    store(
        prices("ABCDEF", days=1000).assign(
            close=lambda f: np.exp(rng.normal(0, 0.01, len(f)).cumsum())
        )
    )
    assert train(training=LEARN, target={"kind": "value"})["outcome"] != "better"
    store(prices("ABCDEF", days=1000).assign(close=lambda f: rng.normal(size=len(f))))
    report = train(training=LEARN, target={"kind": "value"})
    assert report["outcome"] != "better" and "% better" not in report["verdict"]


def test_a_noisy_sine_is_learned():
    frame = prices(days=1000)
    store(
        frame.assign(
            close=np.sin(frame.index * 2 * np.pi / 6.5)
            + np.random.default_rng(0).normal(0, 0.1, len(frame))
        )
    )
    alone = {"kind": "value", "anchor": False}  # the regression would find it unaided
    report = train(training=LEARN, target=alone)
    assert report["test"]["skill"] > 0.1 and "% better than HAR (p < 0.001)" in report["verdict"]
    assert train(training={"max_steps": 0}, target=alone)["test"]["skill"] < 0


@pytest.mark.parametrize(
    ("role", "group"), [("observed", "past"), ("known", "future"), ("static", "static")]
)
def test_a_planted_signal_is_learned_and_ranked_first(role, group):
    rng = np.random.default_rng(0)
    frame = prices([f"S{i}" for i in range(12)], days=500)
    for name in ("decoy", "signal", "other"):
        frame[name] = (
            rng.normal(size=12).repeat(500) if role == "static" else rng.normal(size=len(frame))
        )
    push = frame.signal.shift(fill_value=0) if role == "observed" else frame.signal
    frame["close"] = np.exp(
        (0.01 * (push + rng.normal(size=len(frame)))).groupby(frame.symbol).cumsum()
    )
    frame.loc[frame.time > "2021-11-24", "close"] = None
    store(frame)
    report = train(training=LEARN, **{role: ["decoy", "signal", "other"]})
    assert report["outcome"] == "better" and report["test"]["skill"] > 0.04
    overall = json.loads(tft("explain", "run", "--json").stdout)
    assert overall[group][0]["input"] == "signal" and overall[group][0]["importance"] > 0.5
    assert sum(point["weight"] for point in overall["attention"]) == pytest.approx(1, abs=1e-5)
    assert (
        json.loads(
            tft("explain", "run", "--json", "--symbol", "S3", "--as-of", "2021-10-01").stdout
        )["windows"]
        == 1
    )
    assert "signal" in tft("explain", "run").stdout


@pytest.mark.unsanitized
def test_windows_keep_their_labels_when_over_a_million_are_thinned():
    """The regression gives a price no center, so the gain is the network's."""
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2000-01-03", periods=5000).strftime("%Y-%m-%d")
    frame = prices([f"S{i}" for i in range(240)], times=days)
    frame["signal"] = rng.normal(size=len(frame))
    moves = 0.01 * (frame.signal + rng.normal(size=len(frame)))
    frame["close"] = np.exp(moves.groupby(frame.symbol).cumsum()).where(frame.time < days[-1])
    store(frame)
    document = job(
        training=LEARN, horizon=1, known=["signal"], split={"validation": 0.02, "test": 0.02}
    )
    done = tft("train", document, "--out", "run", "--json")
    assert int(re.search(r"(\d+) training windows", done.stderr)[1]) > 1.05 * 2**20
    assert json.loads(done.stdout)["test"]["skill"] > 0.15
