"""The Python package, against the command line."""

import json
import os
import signal
import subprocess
import sys
import termios
from pathlib import Path

import nbformat
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient
from support import ROOT, SMALL, predict, prices, run, sql, start, tft, train, wait_for

import tftd

JOB = {key: value for key, value in SMALL.items() if key != "data"}
pytestmark = pytest.mark.filterwarnings("ignore:the newest bar")


def dated(frame):
    return frame.assign(time=pd.to_datetime(frame.time))


def two_levels(frame):
    return (
        dated(frame)
        .rename(columns={"close": "Close", "time": "Date"})
        .pivot(index="Date", columns="symbol")
    )


SHAPES = {
    "long": lambda frame: frame,
    "shuffled": lambda frame: dated(frame).sample(frac=1, random_state=0),
    "indexed": lambda frame: dated(frame).set_index(["symbol", "time"]),
    "fields first": two_levels,
    "symbols first": lambda frame: two_levels(frame).swaplevel(axis=1),
    "zoned days": lambda frame: two_levels(frame).tz_localize("Asia/Tokyo"),
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list")).with_columns(
        pl.col("time").str.to_date()
    ),
    "wide": lambda frame: two_levels(frame)["Close"],
    "nullable": lambda frame: dated(frame).convert_dtypes().assign(note=pd.array([None, 1] * 600)),
    "objects": lambda frame: frame.assign(
        time=dated(frame).time.dt.tz_localize("Asia/Tokyo").astype(object)
    ),
    "path": lambda _: Path("market.db"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_command_lines_forecasts_to_the_last_digit(market, shape):
    report = train()
    model = tftd.train(SHAPES[shape](market), **JOB)
    found = model.predict()
    wanted = json.loads(tft("predict", "run", "--json", "--exact").stdout)
    assert model.report["test"] == report["test"] and report["verdict"] in repr(model)
    assert isinstance(found, pl.DataFrame if shape == "polars" else pd.DataFrame)
    assert list(found.columns) == list(predict())
    assert list(found["value"]) == [row["value"] for row in wanted] != list(predict().value)
    assert [str(time)[:10] for time in found["time"]] == [row["time"] for row in wanted]


HOURS = pd.date_range("2024-03-01", periods=400, freq="h", tz="America/New_York")


@pytest.mark.parametrize(
    "symbols",
    [
        pd.Series([7, 10**15 + 1, -3]),
        pd.Series(["=1", "'=1", 'N,"A\n'], dtype="category"),
        pd.Series(["NA", "007", "é"]),
    ],
    ids=["integers", "categories", "texts"],
)
@pytest.mark.parametrize(
    "times", [HOURS, HOURS.tz_convert(None).as_unit("s")], ids=["zoned", "naive"]
)
@pytest.mark.parametrize("library", [pd, pl])
def test_symbols_and_times_come_back_as_they_went_in(symbols, times, library):
    frame = prices(times=times).rename(columns={"time": "ds", "close": "y"})
    frame["unique_id"] = symbols.repeat(len(times)).reset_index(drop=True)
    frame = frame.drop(columns="symbol")
    if library is pl:
        frame = pl.DataFrame(frame.to_dict("list"))
        frame = frame.cast({"unique_id": pl.Categorical}) if symbols.dtype == "category" else frame
    model = tftd.train(frame, **JOB)
    found = model.predict(as_of=times[-4])
    assert (found["symbol"].dtype, found["time"].dtype) == (
        frame["unique_id"].dtype,
        frame["ds"].dtype,
    )
    assert set(found["symbol"]) == set(symbols) and set(found["time"]) == set(times[-3:])
    assert model.report["job"]["data"]["timezone"] == str(times.tz or "UTC")
    assert set(model.predict(symbols=[symbols[1]])["symbol"]) == {symbols[1]}


def test_dates_and_times_without_a_zone_are_local():
    hours = pd.date_range("2024-01-01", periods=24 * 200, freq="h", tz="America/New_York")
    model = tftd.train(prices(times=hours), data={"resample": "1d"}, **JOB)
    assert set(model.predict(as_of="2024-07-03").origin) == {
        pd.Timestamp("2024-07-03", tz=hours.tz)
    }
    with pytest.raises(tftd.Error, match="symbols is empty"):
        model.predict(symbols=[])


def test_a_saved_model_forecasts_from_newer_data(market):
    one = dated(market).query("symbol == 'A'").set_index("time").close.rename_axis(None)
    with tftd.train(one[:-9], risk={}, **JOB) as model:
        model.save("saved")
        newer = model.risk(one)
    loaded = tftd.load("saved")
    assert loaded.risk(one).equals(newer) and set(newer.origin) == {one.index[-1]}
    assert loaded.explain(one)["windows"] > 1 and len(loaded.plot(data=one).collections) == 1
    with pytest.raises(tftd.Error, match="is gone; give it a frame"):
        loaded.predict()


def test_a_backtest_gives_frames(market):
    past = tftd.backtest(dated(market), folds=2, risk={}, **JOB)
    known = past.forecasts.query("step == 1").rename(columns={"time": "then"})
    assert (
        known.merge(dated(market), left_on=["symbol", "origin"], right_on=["symbol", "time"]).eval(
            "close == origin_value"
        )
    ).all()
    assert set(past.risk.fold) == {1, 2} and len(past.report["folds"]) == 2


@pytest.mark.parametrize(
    ("change", "job", "words"),
    [
        (lambda f: f, {"horizn": 2}, '^there is no key "horizn".*horizon'),
        (lambda f: f[:5], {}, "^there is too little history"),
        (lambda f: f.drop(columns="time"), {}, "no column of times"),
        (lambda f: f.assign(time=f.index), {}, "are numbers"),
        (lambda f: f.assign(Close=1), {}, "two columns"),
        (lambda f: pd.concat([f, f]), {}, "two rows at 2020-01-01"),
        (lambda f: f.values, {}, "must be a data frame"),
    ],
)
def test_a_failure_is_one_sentence(market, change, job, words):
    with pytest.raises(tftd.Error, match=words):
        tftd.train(change(market), **job)


@pytest.mark.parametrize(
    ("program", "words"), [("/absent", "cannot run"), ("true", "is not tft 1.1")]
)
def test_a_missing_or_other_program_says_how_to_get_one(market, monkeypatch, program, words):
    monkeypatch.setenv("TFT", program)
    with pytest.raises(tftd.Error, match=f"{words}.*platform wheel"):
        tftd.train(market)


def test_the_package_has_the_programs_version():
    assert tft("--version").stdout == f"tft {tftd.__version__}\n"


def test_the_package_holds_no_link_which_pip_could_not_build_from_a_checkout():
    assert not [path for path in (ROOT / "python").rglob("*") if path.is_symlink()]


def test_a_terminal_shows_progress_and_an_interrupt_leaves_nothing_behind(market):
    market.to_csv("bars.csv", index=False)
    Path("temporary").mkdir()
    script = """if True:
        import os, pandas, signal, tftd
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            endless = {"max_steps": 10**6, "patience": 10**6}
            tftd.train(pandas.read_csv("bars.csv"), training=endless)
        except KeyboardInterrupt:
            print(os.listdir("temporary"), open(f"/proc/self/task/{os.getpid()}/children").read())
    """
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    python = start(
        sys.executable,
        "-c",
        script,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={"TMPDIR": "temporary"},
    )
    os.close(terminal)
    wait_for(lambda: b"/1000000" in os.read(screen, 1000))
    python.send_signal(signal.SIGINT)
    assert python.communicate()[0].strip() == "[]"
    os.close(screen)


def test_the_client_covers_every_route(daemon, monkeypatch):
    daemon.add_job("a b?", risk={})
    client, called = tftd.Client(daemon.start().socket), set()
    call = client._call
    monkeypatch.setattr(client, "_call", lambda *w, **o: called.add(w) or call(*w, **o))
    job = "a b?"
    client.wait(client.start(job)["id"])
    sql("INSERT INTO bars SELECT symbol, '2021-07-14', close FROM bars WHERE time = '2021-07-13'")
    client.wait(client.start(job, {"training.seed": 2})["id"])
    assert list(client.forecast(job).value) == pytest.approx(
        [row["value"] for row in daemon.ask("forecast", job)]
    )
    assert len(client.risk(job, symbol="A")) == 6 and len(client.history(job)) > 50
    assert len(client.scores(job, by="symbol")) == 3 and len(client.exceptions(job)) == 6
    assert client.compare(1, 2)["differences"] == [{"key": "training.seed", "a": 1, "b": 2}]
    assert client.health() and client.metrics() and client.status() and client.gpus() is not None
    assert client.jobs() == client.reload() and client.job(job)["check"] == client.check(job)
    assert len(client.models(job)) == len(client.runs(job)) == 2
    assert client.report(1)["verdict"] in client.log(1)
    assert client.promote(2)["pinned"] and client.rollback(job) and not client.unpin(job)["pinned"]
    for refused in (lambda: client.stop(1), lambda: client.stop(job), lambda: client.resume(1)):
        with pytest.raises(tftd.Error, match=r"ended already|no run to stop|succeeded"):
            refused()
    assert client.publish(job)["publication"]
    for refused in (lambda: client.book(job), client.test_notices):
        with pytest.raises(tftd.Error, match=r"no such book|no notify.url"):
            refused()
    names = {job: "{job}", 1: "{run}", 2: "{run}"}
    paths = {"".join(f"/{names.get(part, part)}" for part in words[1:]) for words in called}
    assert paths == set(json.loads((ROOT / "docs/openapi.json").read_text())["paths"])
    with pytest.raises(tftd.Error, match="cannot reach tftd"):
        tftd.Client("absent").status()


@pytest.mark.unsanitized
def test_the_examples_work(daemon):
    daemon.start().train()
    printed = run(
        sys.executable,
        ROOT / "examples/read_forecasts.py",
        "fx",
        env={"TFTD_SOCKET": daemon.socket},
    )
    assert "2021-07-16 ok" in printed.stdout


@pytest.mark.unsanitized
def test_the_notebook_runs_and_shows_progress_a_verdict_and_a_chart():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": ROOT / "examples"}}).execute()
    shown = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert all(words in shown for words in ("training: ", "<b>tftd.Model</b>", "image/png"))
