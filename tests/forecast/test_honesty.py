"""No look-ahead, and forecasts that mean what they say."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import (
    job,
    metadata,
    predict,
    prices,
    refusal,
    sql,
    start,
    statuses,
    store,
    tensors,
    tft,
    train,
)

CUT = "2023-03-15"
RICH = {
    "observed": ["market", {"column": "volume", "transform": "return"}, "mood"],
    "known": ["day_of_week", "time_index"],
}


def rich_market(times=None):
    rng = np.random.default_rng(0)
    frame = prices("ABCD", days=1000, times=times).sample(frac=0.97, random_state=0).sort_index()
    frame = frame.assign(
        volume=rng.lognormal(9, 1, len(frame)), mood=rng.choice(["up", "down"], len(frame))
    )
    frame.loc[rng.random(len(frame)) < 0.01, ["close", "volume"]] = None
    return frame


@pytest.mark.parametrize("kind", ["price", "volatility", "value"])
def test_garbage_after_the_as_of_time_changes_no_byte(kind):
    store(rich_market())
    settings = RICH | {"target": {"kind": kind, "column": "close"}, "training": {"refit": True}}
    train("--as-of", CUT, **settings)
    model, forecasts = Path("run/model.safetensors").read_bytes(), predict("--as-of", CUT)
    sql(
        "UPDATE bars SET close = random(), volume = 'x' || random(), mood = 7 WHERE time > ?",
        CUT,
    )
    sql("INSERT INTO bars (symbol, time, close) VALUES ('E', '2023-04-03', 1)")
    train("--as-of", CUT, **settings)
    assert Path("run/model.safetensors").read_bytes() == model
    assert predict("--as-of", CUT).equals(forecasts)


def test_validation_and_test_dates_do_not_reach_the_fit():
    store(rich_market())
    cut = train(**RICH, target={"kind": "value"})["data"]["split"]["validation"]["from"]
    fit = metadata("fit")
    sql("UPDATE bars SET close = close * 3, volume = volume * 9, mood = 'new' WHERE time >= ?", cut)
    train(**RICH, target={"kind": "value"})
    assert metadata("fit") == fit


@pytest.mark.parametrize("kind", ["price", "value"])
def test_a_bounded_read_equals_a_full_one_bit_for_bit(kind):
    days = pd.bdate_range("2010-01-01", periods=2600).strftime("%Y-%m-%d")
    store(rich_market(days), "plain.db", indexed=False)
    store(rich_market(days))
    train(**RICH, target={"kind": kind})
    assert predict().equals(predict("--database", "plain.db"))
    # A full read would refuse these twins, and so only a bounded one can still agree.
    sql("INSERT INTO bars SELECT * FROM bars WHERE time < '2010-02-01'")
    assert "two rows" in refusal("check", "job.json")
    assert predict().equals(predict("--database", "plain.db"))


@pytest.mark.parametrize("warm", [False, True])
def test_a_backtest_equals_live_runs_on_a_database_cut_at_each_time(warm):
    store(rich_market())
    job(**RICH, training={"warm_start": warm, "refit": True}, data={"history": "3y"})
    report = json.loads(
        tft(
            "backtest", "job.json", "--out", "test", "--from", CUT, "--every", "120d", "--json"
        ).stdout
    )
    walked = pd.read_csv("test/forecasts.csv")
    assert [fold["warm"] for fold in report["folds"]] == [False, warm] and "in_sample" not in set(
        walked.status
    )
    for fold in report["folds"]:
        store(rich_market().query(f"time <= '{fold['from']}'"))
        tft("train", "job.json", "--out", "run")
        live = predict().query(f"origin == '{fold['from']}'").drop(columns="status")
        assert len(live) >= 27
        assert (
            walked.query(f"origin == '{fold['from']}'")[live.columns].values.tolist()
            == live.values.tolist()
        )


def test_a_backtest_scores_the_baseline_where_tftd_would_have_served_it(market):
    job(target={"anchor": False}, training={"max_steps": 0, "calibrate": "never"})
    report = json.loads(tft("backtest", "job.json", "--out", "test", "--folds", 1, "--json").stdout)
    walked = pd.read_csv("test/forecasts.csv")
    served = predict("--baseline", "--from", walked.origin.min(), model="test/folds/0001")
    assert report["folds"][0]["served"] == "baseline" and walked[served.columns].equals(served)
    assert report["test"]["loss"]["model"] == report["test"]["loss"]["baseline"] > 0


def test_a_symbol_that_a_model_could_not_store_is_refused(market):
    sql("UPDATE bars SET symbol = CAST(x'4e45e9' AS TEXT) WHERE symbol = 'B'")
    assert "is not UTF-8" in refusal("train", job(), "--out", "run")


def test_an_interrupted_backtest_goes_on(market):
    job(training={"max_steps": 300})
    tft("backtest", "job.json", "--out", "whole", "--folds", 3)
    worker = start(
        "tft", "backtest", "job.json", "--out", "test", "--folds", 3, stderr=subprocess.PIPE
    )
    while "fold 2 of 3" not in worker.stderr.readline():
        pass
    worker.send_signal(signal.SIGTERM)
    worker.communicate()
    assert worker.returncode == 75
    assert (
        "another job" in tft("backtest", "job.json", "--out", "test", "--folds", 2, status=2).stderr
    )
    assert "fold 1 of 3" not in tft("backtest", "job.json", "--out", "test", "--folds", 3).stderr
    assert Path("test/forecasts.csv").read_text() == Path("whole/forecasts.csv").read_text()


def test_a_ramp_lines_up_with_time_exactly():
    days = pd.date_range("2020-01-01", periods=300)
    store(
        pd.DataFrame(
            {"symbol": "A", "time": days.strftime("%Y-%m-%d"), "close": np.arange(300.0) - 50}
        )
    )
    train(target={"kind": "value"})
    forecasts = predict()
    assert np.allclose(
        forecasts.value, (pd.to_datetime(forecasts.time) - days[0]).dt.days - 50, atol=1e-3
    )


def test_a_symbol_in_other_units_gets_forecasts_in_those_units(market):
    train()
    before = predict()
    sql("UPDATE bars SET close = close * 100 WHERE symbol = 'B'")
    train()
    assert np.allclose(
        predict().value, before.value * np.where(before.symbol == "B", 100, 1), rtol=1e-6
    )


def test_step_zero_is_the_regression(market):
    test = train(training={"max_steps": 0})["test"]
    rivals = {rival["name"]: rival for rival in test["rivals"]}
    assert list(rivals) == ["EWMA", "regression", "garch"]
    assert rivals["regression"]["loss"] == test["loss"]["model"] != rivals["EWMA"]["loss"]
    assert set(predict("--baseline").status) == {"baseline"}


def test_quantiles_never_cross(market):
    train(
        quantiles=[0.48, 0.49, 0.5, 0.51, 0.52],
        target={"anchor": False},
        training={"max_steps": 1, "calibrate": "always"},
    )
    assert (np.diff(predict("--from", "2021-01-01").value.to_numpy().reshape(-1, 5)) >= 0).all()


def test_outcomes_that_were_trained_on_are_labelled(market):
    through = train()["training"]["trained_through"]
    forecasts = predict("--from", "2020-12-01")
    assert ((forecasts.status == "in_sample") == (forecasts.time <= through)).all()
    assert set(forecasts.status) == {"in_sample", "ok"}


def test_a_refit_trains_on_everything_but_is_scored_as_before(market):
    settings = {"target": {"kind": "value", "anchor": False}}
    plain = train(**settings, out="plain")
    refit = train(**settings, training={"refit": True})
    assert (
        refit["test"] == plain["test"] and refit["training"]["trained_through"] == market.time.max()
    )
    before, after = tensors("plain/model.safetensors"), tensors()
    assert after["before_refit.head.weight"] == before["head.weight"] != after["head.weight"]


def test_a_warm_start_keeps_what_it_had_and_adds_what_is_new():
    frame = prices("ABZ", days=600).assign(volume=lambda f: f.close * 2)
    settings = {"observed": ["volume"], "target": {"kind": "value", "anchor": False}}
    store(frame.query("symbol != 'A' and time < '2021-10'"))
    train(**settings, training={"refit": True}, out="old")
    store(frame)
    report = train("--parent", "old", **settings, training={"max_steps": 0})
    old, new = metadata("fit", "old/model.safetensors")["symbols"], metadata("fit")["symbols"]
    assert [s["symbol"] for s in new] == ["B", "Z", "A"] and [s["scalers"] for s in new[:2]] == [
        s["scalers"] for s in old
    ]
    rows = tensors("old/model.safetensors")["before_refit.embed.static.0.table"]
    assert tensors()["embed.static.0.table"] == rows + rows[:32]
    assert report["training"]["ancestry"][0]["model"] == "old" and set(
        statuses(predict()).values()
    ) == {"ok"}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"target": {"kind": "value"}}, "the target"),
        ({"observed": []}, "the inputs"),
        ({"quantiles": [0.5]}, "the quantiles"),
        ({"model": {"hidden": 16}}, "the shape"),
        ({"split": {"validation": 0.4}}, "has seen the dates"),
    ],
)
def test_a_warm_start_goes_cold_and_says_why(market, changes, reason):
    train()
    assert reason in train(training={"warm_start": True}, **changes)["training"]["cold_start"]


def test_a_read_by_index_misses_no_symbol():
    store(prices(["$SPX", "#1", "7203", "^GSPC"]))
    train()
    assert set(predict().symbol) == {"$SPX", "#1", "7203", "^GSPC"}


def test_csv_is_safe_in_a_spreadsheet_and_json_keeps_the_name():
    store(prices(["=SUM(A1)", 'a,"b', "x\x1b[2J"]))
    train()
    assert set(predict().symbol) == {"'=SUM(A1)", 'a,"b', "x\x1b[2J"}
    assert json.loads(tft("predict", "run", "--json").stdout)[0]["symbol"] == "=SUM(A1)"
    assert "\x1b" not in tft("predict", "run").stdout + tft("check", "job.json").stdout


@pytest.mark.parametrize("words", [["backtest"], ["train", "--as-of", "2021-06-01"]])
def test_a_column_filled_afterwards_is_not_known_in_the_past_either(market, words):
    store(market.assign(move=market.close.pct_change()))
    assert "no value after the last bar" in refusal(*words, job(known=["move"]), "--out", "run")


def test_a_known_input_is_not_carried_into_the_future(market):
    store(market.assign(event=market.index % 7))
    for symbol in "ABC":
        for day in (14, 15, 16):
            event = None if (symbol, day) == ("B", 15) else 1
            sql("INSERT INTO bars VALUES (?, ?, NULL, ?)", symbol, f"2021-07-{day}", event)
    train(known=["event"])
    assert statuses(predict()) == {"A": "ok", "B": "baseline", "C": "ok"}


def test_a_late_symbol_is_stale_and_not_in_sample_after_a_refit(market):
    sql("DELETE FROM bars WHERE symbol = 'B' AND time > '2021-07-01'")
    assert train(target={"anchor": False}, training={"refit": True})["training"]["refitted"]
    assert set(predict("--symbol", "B").status) == {"stale"}
    assert set(predict("--as-of", "2021-06-01").status) == {"in_sample"}


def test_a_refit_is_tried_even_if_a_warm_model_was_best_at_once_and_dropped_if_it_is_worse(market):
    train()
    useless = {"warm_start": True, "refit": True, "learning_rate": 10, "average": 0}
    training = train(training=useless)["training"]
    assert (training["best_step"], training["refitted"]) == (0, False)
    assert "did worse" in training["refit_skipped"]


def test_predict_warns_of_a_worse_model_and_of_old_data(market):
    train(target={"anchor": False}, training={"max_steps": 0, "calibrate": "never"})
    warnings = tft("predict", "run").stderr
    assert "worse than EWMA" in warnings and "newest bar is from 2021-07-13" in warnings
