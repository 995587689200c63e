"""What `tft explain` says that inputs are worth, and of the regression's terms."""

import json

import numpy as np
import pytest
from support import prices, sql, store, tft, train

NOISE = [f"noise{i}" for i in range(10)]


def explain(*words):
    return json.loads(tft("explain", "run", "--json", *words).stdout)


def significant(worth):
    return [row["input"] for row in worth["inputs"] if row["significant"]]


def plant(seed, push=0.5):
    """Prices whose volatility is moved by yesterday's signal, beside ten inputs of noise."""
    rng = np.random.default_rng(seed)
    frame = prices("ABCD", days=1000)
    for name in ["signal", *NOISE]:
        frame[name] = rng.normal(size=len(frame))
    returns = 0.01 * np.exp(push * frame.signal.shift(fill_value=0)) * rng.normal(size=len(frame))
    frame["close"] = np.exp(returns.groupby(frame.symbol).cumsum())
    store(frame)
    return {"horizon": 1, "observed": rng.permutation(["signal", *NOISE]).tolist()}


@pytest.mark.parametrize("seed", range(3))
def test_a_useful_input_is_worth_more_than_ten_of_noise(seed):
    report = train(**plant(seed))
    explanation = explain()
    worth = explanation["worth"]
    assert significant(worth) == ["signal"] and worth["inputs"][0]["input"] == "signal"
    rises = [row["rise"] for row in worth["inputs"]]
    assert rises == sorted(rises, reverse=True)
    assert report["data"]["split"]["validation"]["from"] == worth["from"]
    assert worth["to"] < report["data"]["split"]["test"]["from"]
    for terms in (explanation["terms"], report["explanation"]["terms"]):
        assert terms[0]["term"].endswith("@signal") and terms[0]["scale"] > 0
        assert not any(term["center"] for term in terms)


def test_the_loss_rises_as_it_does_in_a_training_without_the_input():
    rng = np.random.default_rng(0)
    frame = prices("ABCD", days=1000)
    frame["push"] = rng.normal(size=len(frame))
    frame["close"] = 50 - frame.push + rng.normal(size=len(frame))
    frame.loc[frame.time == frame.time.max(), "close"] = None
    store(frame)
    keys = {"horizon": 1, "target": {"kind": "value"}, "training": {"calibrate": "never"}}
    loss = train(known=["push"], **keys)["validation"]["loss"]["model"]
    explanation = explain()
    assert explanation["worth"]["loss"] == pytest.approx(loss, rel=1e-3)
    rises = {row["input"]: row["rise"] for row in explanation["worth"]["inputs"]}
    for name, rest in (("push", {"known": []}), ("market", {"known": ["push"], "observed": []})):
        without = train(out=name, **keys, **rest)["validation"]["loss"]["model"]
        assert rises[name] == pytest.approx(without / loss - 1, rel=0.2, abs=0.005)
    centers = {term["term"]: term["center"] for term in explanation["terms"]}
    assert centers["known@push"] < -0.1
    text = tft("explain", "run").stdout.splitlines()
    assert text[1].split()[:2] == ["push", "known"] and text[1].split()[-1] == "yes"


def test_an_input_that_comes_from_the_calendar_has_a_worth():
    rng = np.random.default_rng(0)
    frame = prices("ABCD", days=1000)
    is_wild = np.tile(np.arange(1000) % 5 == 0, 4)
    returns = np.where(is_wild, 0.04, 0.01) * rng.normal(size=len(frame))
    frame["close"] = np.exp(returns.reshape(4, -1).cumsum(axis=1).ravel())
    store(frame)
    train(horizon=1, known=["month", "day_of_week"])
    assert significant(explain()["worth"]) == ["day_of_week"]


def test_worth_needs_the_validation_dates_and_no_time():
    report = train(**plant(0))
    whole = explain()
    assert explain("--symbol", "A")["worth"]["windows"] * 4 == whole["worth"]["windows"]
    at_one_time = explain("--as-of", "2023-10-02")
    assert at_one_time["worth"] is None and at_one_time["terms"] == whole["terms"]
    sql("DELETE FROM bars WHERE time < ?", report["data"]["split"]["test"]["from"])
    assert explain()["worth"] is None
    assert "@signal" in tft("explain", "run").stdout
