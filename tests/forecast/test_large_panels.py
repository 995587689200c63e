"""Panels with more origins than a report needs, and with more bars than memory holds."""

import resource
from pathlib import Path

import pandas as pd
import pytest
from support import job, predict, prices, refusal, statuses, store, tft, train

SYMBOLS = [f"S{i:03}" for i in range(300)]
LIGHT = {"observed": [], "horizon": 1, "training": {"max_steps": 3}}


def test_a_report_scores_a_spread_of_symbols_and_says_so():
    store(prices(SYMBOLS, days=1200), indexed=False)
    report = train(**LIGHT, split={"validation": 0.4, "test": 0.4})
    assert report["verdict"].endswith("scored on 150 of 300 symbols")
    assert report["scored_symbols"] == 150 and report["test"]["windows"] < 150 * 480
    assert len(forecasts := predict()) == 3 * 300 and set(statuses(forecasts).values()) == {"ok"}


@pytest.mark.unsanitized
def test_a_large_universe_is_learned_from_a_spread_and_forecast_whole():
    symbols = [f"S{i:03}" for i in range(800)]
    store(bars := prices(symbols, times=pd.bdate_range("2005-01-03", periods=4000).astype(str)))
    report = train(horizon=1, training={"max_steps": 3})
    assert 400 <= report["studied_symbols"] <= 448 and report["job"]["static"] == []
    assert len({symbol["windows"]["training"] for symbol in report["data"]["symbols"]}) == 1
    forecasts = predict("--from", "2020-04-01")
    assert set(forecasts.status) == {"ok"} and forecasts.symbol.nunique() == 800
    upper = forecasts[forecasts["quantile"] == 0.9].merge(bars)
    inside = (upper.close < upper.value).groupby(upper.symbol.str[1:].astype(int) % 2).mean()
    assert inside.between(0.87, 0.93).all()  # of those that were studied, and of the others


@pytest.mark.unsanitized
def test_columns_that_do_not_fit_go_to_scratch_files_and_change_nothing():
    store(prices(SYMBOLS, times=pd.bdate_range("2005-01-03", periods=3500).astype(str)))
    Path("scratch").mkdir()
    words = ["train", job(**LIGHT), "--restart", "--out"]
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (100 << 20,) * 2)}
    assert "scratch" not in tft(*words, "roomy").stderr
    assert "scratch files" in tft(*words, "run", env={"TMPDIR": "scratch"}, **small).stderr
    assert predict().equals(predict(model="roomy")) and not [*Path("scratch").iterdir()]
    assert "/proc has 0 MB" in refusal(*words, "run", status=1, env={"TMPDIR": "/proc"}, **small)
