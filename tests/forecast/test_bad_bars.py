"""Bad bars leave an `ok` VaR near the clean one, and real falls raise it."""

import io

import numpy as np
import pandas as pd
import pytest
from support import job, prices, store, tft, train

FIELDS = ["open", "high", "low", "close", "volume"]


def candles(symbols, days):
    frame = prices(symbols, days=days)
    rng = np.random.default_rng(1)
    frame["open"] = frame.groupby("symbol").close.shift().fillna(100)
    reach = np.exp(np.abs(rng.normal(0, 0.005, (2, len(frame)))))
    frame["high"] = frame[["open", "close"]].max(axis=1) * reach[0]
    frame["low"] = frame[["open", "close"]].min(axis=1) / reach[1]
    spread = np.log(frame.high / frame.low)  # volume foretells nothing, but goes with the range
    return frame.assign(volume=1e6 * np.sqrt(spread) * rng.lognormal(0, 0.3, len(frame)))


def var_of(frame, model="run"):
    store(frame)
    rows = pd.read_csv(io.StringIO(tft("risk", model, "--format", "csv").stdout))
    return rows.query("step == 1 and level == 0.99").set_index("symbol")


@pytest.mark.sanitized
def test_a_bad_bar_of_any_kind_never_gives_a_wrong_var_that_is_ok():
    symbols = [f"S{i}" for i in range(12)]
    frame = candles(symbols, 700)
    store(frame)
    train(horizon=1, risk={})
    clean = var_of(frame)
    assert set(clean.status) == {"ok"}
    rng = np.random.default_rng(0)
    served = 0
    for _ in range(40):
        spoiled = frame.copy()
        planted = []
        for index in rng.choice(len(symbols), 3, replace=False):
            last = 700 * (index + 1) - 1 - int(rng.integers(0, rng.choice([3, 30, 120])))
            first = last - int(rng.choice([0, 0, 1, 4, 12]))
            fields = [[f] for f in FIELDS] + [FIELDS[:4]]
            field = fields[rng.integers(len(fields))]
            factor = np.exp(rng.uniform(np.log(2), np.log(rng.choice([4, 1000]))))
            spoiled.loc[first:last, field] *= factor ** rng.choice([-1, 1])
            planted.append((symbols[index], field, first, last, factor))
        found = var_of(spoiled).query("status == 'ok'")
        ratios = found["var"] / clean["var"][found.index]
        assert ratios.between(1 / 1.5, 1.5).all(), (planted, ratios)
        served += sum(symbol in found.index for symbol, *_ in planted)
    assert served > 60  # flagging everything would pass too


@pytest.mark.parametrize("fall", [0.2, 0.45])
def test_a_fall_that_holds_doubles_var_by_the_next_bar_and_at_once_if_vouched_for(fall):
    frame = candles("ABCDEF", 700)
    times = list(frame.time[698:700])
    store(frame)
    train(horizon=1, risk={})
    vouched = job("vouched.json", horizon=1, risk={}, data={"real_jumps": {"A": [times[1]]}})
    tft("train", vouched, "--out", "vouched")
    before = var_of(frame)["var"]["A"]
    for first, model in ((698, "run"), (699, "vouched")):
        fallen = frame.copy()
        fallen.loc[first:699, FIELDS[:4]] *= 1 - fall
        fallen.loc[first, ["open", "high"]] = frame.loc[first, ["open", "high"]]
        assert var_of(fallen, model)["var"]["A"] >= 2 * before
