"""VaR, expected shortfall and their backtests, against known truths and scipy."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ROOT, job, predict, prices, refusal, run, sql, store, tft, train

FREEDOM = 5


def risk(*words):
    return pd.read_csv(io.StringIO(tft("risk", "run", "--format", "csv", *words).stdout))


def garch_market(symbols, days):
    """GJR-GARCH with Student's t errors. `sigma` is the true deviation of the next return."""
    rng = np.random.default_rng(0)
    shocks = rng.standard_t(FREEDOM, (days, symbols)) * np.sqrt(1 - 2 / FREEDOM)
    variance, moves, sigmas = np.full(symbols, 1e-4), [], []
    for shock in shocks:
        moves.append(move := np.sqrt(variance) * shock)
        variance = 2e-6 + (0.03 + 0.08 * (move < 0)) * move**2 + 0.91 * variance
        sigmas.append(np.sqrt(variance))
    times = pd.bdate_range("2005-01-03", periods=days).strftime("%Y-%m-%d")
    return pd.DataFrame(
        {
            "symbol": np.tile([f"S{i}" for i in range(symbols)], days),
            "time": times.repeat(symbols),
            "close": 100 * np.exp(np.cumsum(moves, axis=0)).ravel(),
            "sigma": np.ravel(sigmas),
        }
    )


@pytest.mark.parametrize(("side", "sign"), [("long", -1), ("short", 1)])
def test_var_and_es_are_near_the_truth_on_simulated_returns(side, sign):
    market = garch_market(10, 3000)
    store(market.drop(columns="sigma"))
    start = train(horizon=1, risk={"side": side})["data"]["split"]["test"]["from"]
    found = risk("--from", start).merge(market.rename(columns={"time": "origin"}))
    for level, rows in found.groupby("level"):
        beyond = level + (1 - level) * np.r_[0, (np.arange(400) + 0.5) / 400]
        shocks = stats.t.ppf(beyond, FREEDOM) * np.sqrt(1 - 2 / FREEDOM)
        losses = sign * np.expm1(sign * np.outer(rows.sigma, shocks))
        assert rows["var"].mean() == pytest.approx(losses[:, 0].mean(), rel=0.07)
        assert rows.es.mean() == pytest.approx(losses[:, 1:].mean(), rel=0.07)


def test_var_is_the_quantile_and_nothing_falls_as_the_level_or_step_rises(market):
    train(risk={})
    found = risk("--from", "2021-04-01")
    assert list(found) == ["symbol", "origin", "step", "time", "level", "var", "es", "status"]
    cube = found[["var", "es"]].to_numpy().reshape(-1, 3, 2, 2)
    assert all((np.diff(cube, axis=axis) >= 0).all() for axis in (1, 2, 3))
    low = predict().query("quantile == 0.01 and step == 1").value.to_numpy()
    last = market.groupby("symbol").close.last().to_numpy()
    assert list(risk().query("level == 0.99 and step == 1")["var"]) == pytest.approx(1 - low / last)


def test_later_data_changes_no_risk_figure(market):
    train("--as-of", "2021-05-03", risk={})
    before = risk("--as-of", "2021-06-01")
    sql("UPDATE bars SET close = abs(random() % 999) + 1 WHERE time > '2021-06-01'")
    assert risk("--as-of", "2021-06-01").equals(before)
    ranged = risk("--from", "2021-05-20").query("origin == '2021-06-01'")
    assert ranged.reset_index(drop=True).equals(before)


def statistics_of(rows, level):
    hits = rows.exception.to_numpy().astype(int)
    count, total = hits.sum(), len(hits)
    ratio = stats.binom.logpmf(count, total, count / total) - stats.binom.logpmf(
        count, total, 1 - level
    )
    table = pd.crosstab(hits[:-1], hits[1:])
    clustered = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    return {
        "observations": total,
        "exceptions": count,
        "kupiec_p": stats.chi2.sf(2 * ratio, 1),
        "christoffersen_p": clustered.pvalue,
        "es_z": 1 - (hits * rows.loss / rows.es).mean() / (1 - level),
    }


def zones_of(rows, row):
    """Basel's, from the 250 days up to each date of the row's period."""
    counts = rows.set_index("origin").exception.rolling(250).sum().dropna()
    counts = counts[counts.index.str.startswith(str(row["year"] or ""))]
    if (row["step"], row["level"]) != (1, 0.99) or counts.empty:
        return {"zone": None}
    zones = pd.cut(stats.binom.cdf(counts, 250, 0.01), [0, 0.95, 0.9999, 1], labels=False)
    names = np.array(["green", "yellow", "red"])[zones]
    return {
        "zone": names[-1],
        "zone_exceptions": counts.iloc[-1],
        "worst_zone": names[counts.argmax()],
        "worst_exceptions": counts.max(),
        "worst_through": counts[::-1].idxmax(),
    }


def test_a_backtests_statistics_match_scipy():
    store(garch_market(3, 1600).drop(columns="sigma"))
    job(risk={"steps": [1, 3], "levels": [0.9, 0.99]})
    words = ["--out", "test", "--from", "2008-01-01", "--every", "1y", "--json"]
    report = json.loads(tft("backtest", "job.json", *words).stdout)
    assert [fold["from"] for fold in report["folds"]] == [
        "2008-01-01",
        "2009-01-01",
        "2010-01-01",
        "2011-01-03",
    ]
    assert [rival["name"] for rival in report["risk_rivals"]] == ["EWMA", "garch", "historical"]
    walked = pd.read_csv("test/risk.csv")
    assert list(walked)[-4:] == ["status", "loss", "exception", "fold"]
    assert len(report["risk"]) == 3 * 2 * 2 * 5
    for row in report["risk"]:
        own = walked.query(
            "symbol == @row['symbol'] and level == @row['level'] and step == @row['step']"
        )
        own = own[:: row["step"]].dropna()
        in_period = own[own.origin.str.startswith(str(row["year"] or ""))]
        expected = statistics_of(in_period, row["level"]) | zones_of(own, row)
        assert {key: row[key] for key in expected} == pytest.approx(expected, abs=1e-6)

    forecasts = pd.read_csv("test/forecasts.csv").dropna()
    assert list(forecasts)[-4:] == ["origin_value", "outcome", "baseline", "fold"]
    for fold, rows in forecasts.groupby("fold"):
        misses = np.log(rows[["value", "baseline"]].rdiv(rows.outcome, axis=0))
        model, baseline = (misses * (misses < 0).rsub(rows["quantile"], axis=0)).mean()
        assert report["folds"][fold - 1]["skill"] == pytest.approx(1 - model / baseline, abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"risk": {}, "target": {"kind": "value"}}, "risk is for target.kind price"),
        ({"risk": {"steps": [10]}}, "past the horizon"),
        ({"risk": {"levels": [99]}}, "risk.levels"),
        (
            {"data": {"baskets": {"book": {"A": 0.5, "Z": 0.5}}}},
            "has Z, of which there are no bars",
        ),
        ({"data": {"resample": "1h"}}, "make it longer"),
    ],
)
def test_a_job_that_makes_no_sense_is_refused(market, changes, words):
    assert words in refusal("check", job(**changes))


def origin_values(symbol):
    rows = json.loads(tft("predict", "run", "--from", "2000-01-01", "--json").stdout)
    return pd.DataFrame(rows).query("symbol == @symbol").groupby("origin").origin_value.first()


def test_a_basket_is_rebalanced_and_never_reweighted(market):
    sql("DELETE FROM bars WHERE symbol = 'B' AND time IN ('2021-03-03', '2021-07-13')")
    train(data={"baskets": {"book": {"A": 1.5, "B": -0.5}}}, risk={})
    closes = market.pivot(index="time", columns="symbol", values="close").drop(
        ["2021-03-03", "2021-07-13"]
    )
    expected = 100 * (1 + (closes.pct_change() @ [1.5, -0.5, 0]).fillna(0)).cumprod()
    assert origin_values("book").to_dict() == pytest.approx(expected.to_dict())
    assert set(risk("--symbol", "book").status) == {"stale"}


def test_resampled_bars_equal_those_of_pandas_across_clock_changes_and_half_days():
    zone = "America/New_York"
    times = pd.date_range("2023-01-02", "2023-12-30", freq="30min", tz=zone)
    times = times[(times.dayofweek < 5) & (times.hour >= 9) & (times.hour < 22)]
    times = times[(times.strftime("%m-%d") != "11-24") | (times.hour < 13)]
    bars = prices("A", times=times.tz_convert(None).astype(str)).set_index(times)
    bars = bars.assign(open=bars.close * 1.001, high=bars.close * 1.01, low=bars.close / 1.01)
    store(bars)
    days = bars.groupby(times.strftime("%Y-%m-%d"))
    moves = np.log(bars.close / days.close.shift().fillna(bars.open))
    expected = days.agg({"open": "first", "high": "max", "low": "min", "close": "last"})
    expected["realized_variance"] = (moves**2).groupby(times.strftime("%Y-%m-%d")).sum()
    for column in expected:
        train(
            data={"resample": "1d", "timezone": zone},
            target={"kind": "value", "column": column},
            training={"max_steps": 0},
        )
        assert origin_values("A").to_dict() == pytest.approx(expected[column].to_dict())
    assert set(predict("--as-of", "2023-12-20 18:00:00").origin) == {"2023-12-19"}
    sql("DELETE FROM bars WHERE time > '2023-12-20 18:00:00'")
    assert set(predict().origin) == {"2023-12-19"}


def test_a_level_that_the_history_cannot_show_is_not_ok(market):
    train(risk={"levels": [0.999]})
    assert set(risk().status) == {"short_history"}


def test_realized_volatility_is_that_of_the_next_bars_annualised(market):
    job(target={"kind": "realized_volatility"})
    report = json.loads(tft("backtest", "job.json", "--out", "test", "--folds", 1, "--json").stdout)
    found = pd.read_csv("test/forecasts.csv").query(
        "symbol == 'A' and step == 3 and quantile == 0.5"
    )
    squares = np.log(market.query("symbol == 'A'").set_index("time").close).diff() ** 2
    expected = np.sqrt(252 * squares.rolling(3).mean()).shift(-3)[found.origin]
    assert list(found.outcome) == pytest.approx(list(expected), nan_ok=True)
    medians = pd.read_csv("test/forecasts.csv").query("quantile == 0.5").dropna()
    ratio = (medians.outcome / medians.value) ** 2
    assert report["test"]["qlike"]["model"] == pytest.approx((ratio - np.log(ratio) - 1).mean())


@pytest.mark.unsanitized
def test_the_walk_through_of_the_manual_works(daemon, monkeypatch):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/risk.md").read_text(), re.DOTALL)
    Path("downloads").mkdir()
    for symbol, bars in prices(["SPY", "TLT"], days=1100).groupby("symbol"):
        bars[["time", "close"]].to_csv(f"downloads/{symbol}.csv", index=False)
    Path("market.db").unlink()
    Path("jobs/fx.json").unlink()
    example = json.loads((ROOT / "config/examples/risk.json").read_text())
    Path("config/examples").mkdir(parents=True)
    Path("config/examples/risk.json").write_text(
        json.dumps(example | {"training": {"max_steps": 20}})
    )
    monkeypatch.setenv("TFTD_SOCKET", daemon.start().socket)
    script = "".join(blocks).replace("/etc/tftd/jobs", "jobs").replace("sudo ", "")
    printed = run("bash", "-ec", script).stdout
    assert re.search(r"\nSPY,2024-03-19,10,2024-04-02,0.99,0.\d+,0.\d+,ok", printed)
    assert re.search(r"\npension,2024-03-19,10,2024-04-02,0.99,,([\d.]+,){3}ok", printed)
