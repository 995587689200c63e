"""Keeping models, tuning them, and importing columnar files."""

import copy
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import optuna
import pandas as pd
import polars as pl
import pytest
from support import SMALL, prices, run, sql, start, tft, wait_for

import tftd

JOB = {key: value for key, value in SMALL.items() if key != "data"}


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pickled_model_forecasts_in_another_process(library):
    hours = pd.date_range("2024-03-01", periods=400, freq="h", tz="Asia/Tokyo")
    with tftd.train(library.DataFrame(prices(times=hours).to_dict("list")), **JOB) as model:
        Path("kept").write_bytes(pickle.dumps((model, model.predict())))
    script = "import pickle; m, f = pickle.load(open('kept', 'rb')); assert m.predict().equals(f)"
    run(sys.executable, "-c", script)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_outlives_its_original_which_then_saves_nothing(market, duplicate):
    with tftd.train(market, **JOB) as model:
        twin, expected = duplicate(model), model.predict()
    assert twin.predict().equals(expected)
    for call in (lambda: model.save("empty"), model.predict, lambda: pickle.dumps(model)):
        with pytest.raises(tftd.Error, match="files are gone"):
            call()
    assert not Path("empty").exists()
    with pytest.raises(tftd.Error, match=r"cannot save in market\.db"):
        twin.save("market.db")


def test_a_pickled_backtest_keeps_its_forecasts(market):
    with tftd.backtest(market, folds=1, **JOB) as past:
        kept, expected = pickle.dumps(past), past.forecasts
    assert pickle.loads(kept).forecasts.equals(expected)


def test_tuning_sees_no_test_date_and_keeps_the_given_keys(market):
    job = {key: value for key, value in JOB.items() if key != "lookback"}
    found = tftd.tune(market, trials=3, **job)
    model = tftd.train(market, **found.job)
    assert found.job["model"]["hidden"] == 8 and found.loss == min(
        t.value for t in found.study.trials
    )
    assert model.report["job"]["lookback"] == found.study.best_params["lookback"]

    def losses_with_other_prices_from(part):
        is_later = market.time >= model.report["data"]["split"][part]["from"]
        other = market.assign(close=market.close.where(~is_later, prices(seed=1).close))
        return [trial.value for trial in tftd.tune(other, trials=3, **job).study.trials]

    losses = [trial.value for trial in found.study.trials]
    assert losses_with_other_prices_from("test") == losses and len(set(losses)) == 3
    assert losses_with_other_prices_from("validation") != losses


def test_a_pruned_or_refused_trial_ends_alone(market):
    class AfterTheFirst(optuna.pruners.BasePruner):
        def prune(self, study, trial):
            return trial.number > 0

    keys = [{}, {"training.max_steps": 3000, "training.patience": 3000}, {"lookback": 390}]
    study = optuna.create_study(pruner=AfterTheFirst())
    given = JOB | {"as_of": "2021-07-01"}
    found = tftd.tune(market, trials=3, study=study, space=lambda t: keys[t.number], **given)
    assert found.job == given
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED", "FAIL"]
    with pytest.raises(tftd.Error, match=r"no trial was completed: .*too little history"):
        tftd.tune(market, trials=1, space=lambda _: keys[2], **JOB)


def test_an_interrupted_search_leaves_nothing_behind(market):
    market.to_csv("bars.csv", index=False)
    Path("temporary").mkdir()
    script = """if True:
        import os, pandas, signal, tftd
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            endless = {"max_steps": 10**6, "patience": 10**6, "threads": 1}
            tftd.tune(pandas.read_csv("bars.csv"), training=endless)
        except KeyboardInterrupt:
            print(os.listdir("temporary"), open(f"/proc/self/task/{os.getpid()}/children").read())
    """
    python = start(
        sys.executable, "-c", script, stdout=subprocess.PIPE, env={"TMPDIR": "temporary"}
    )
    wait_for(lambda: list(Path("temporary").glob("*/unfinished")))
    python.send_signal(signal.SIGINT)
    assert python.communicate()[0].strip() == "[]"


def bring(*words, status=0):
    return run(
        sys.executable, "-m", "tftd", "import", *words, "--database", "new.db", status=status
    )


def stored(database, table="bars"):
    return sql(f"SELECT * FROM {table} ORDER BY 1, 2", database=database)


def dated(frame):
    return frame.assign(time=pd.to_datetime(frame.time))


WRITERS = {
    "parquet": lambda f: dated(f).astype({"symbol": "category"}).to_parquet("all"),
    "feather": lambda f: dated(f).assign(tags=[[1]] * len(f)).to_feather("all"),
    "polars": lambda f: pl.DataFrame(f.to_dict("list")).write_ipc("all"),
    "shuffled": lambda f: f.sample(frac=1, random_state=0).to_parquet("all"),
    "partitions": lambda f: f.to_parquet("all", partition_cols=["symbol"]),
    "two levels": lambda f: dated(f).pivot(index="time", columns="symbol").to_parquet("all"),
    "periods": lambda f: f.assign(time=pd.PeriodIndex(f.time, freq="D")).to_parquet("all"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_a_columnar_file_is_stored_as_its_csv_would_be(form):
    frame = prices(["AA", "BB"], days=30).eval("close = close / 100").round(3)
    frame.to_csv("bars.csv", index=False)
    tft("import", "bars.csv", "--decimal", "point", "--database", "plain.db")
    WRITERS[form](frame)
    assert "tftd-" not in bring("all").stdout
    assert stored("new.db") == stored("plain.db")


def test_a_file_gives_its_name_every_digit_and_its_zone():
    hours = pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Berlin")
    close = prices("A", 60).close.set_axis(hours)
    close.to_frame("Price").to_parquet("DAX.parquet")
    assert "DAX.parquet" in bring("DAX.parquet").stdout
    rows = sql("SELECT symbol, time, close FROM bars", database="new.db")
    assert rows == [("DAX", f"{t.tz_convert(None)}", value) for t, value in close.items()]
    assert stored("new.db", "tft_zones") == [("DAX", "Europe/Berlin")]


def test_a_damaged_file_is_named_and_nothing_is_stored(market):
    market.to_parquet("sound.parquet")
    Path("cut.parquet").write_bytes(Path("sound.parquet").read_bytes()[:-99])
    assert "cannot read cut.parquet" in bring("sound.parquet", "cut.parquet", status=2).stderr
    assert not Path("new.db").exists()


def test_a_csv_beside_it_keeps_its_own_decimal_mark():
    days = ["2024-01-15", "2024-01-16"]
    pd.DataFrame({"date": days, "close": [1.081, 1.082]}).to_parquet("EUR.parquet")
    Path("DAX.csv").write_text("Datum;Schluss\n15.01.2024;1,081\n16.01.2024;1,5\n")
    bring("EUR.parquet", "DAX.csv")
    closes = sql("SELECT close FROM bars ORDER BY symbol, time", database="new.db")
    assert closes == [(1.081,), (1.5,), (1.081,), (1.082,)]
