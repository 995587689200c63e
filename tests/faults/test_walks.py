"""Allocations, writes, fsyncs and renames fail in turn. The program must then give the right
result or a message: never a crash, a wrong result, or damage to what was there."""

import itertools
import json
import shutil
from pathlib import Path

import pytest
from service import SOAK, stored
from support import job, predict, prices, shim, sql, store, tensors, tft, train, wait_for

pytestmark = [pytest.mark.unsanitized, pytest.mark.longer_in_soak]
# Every failed allocation ends the program in the same way, so a sample of them says enough.
STRIDES = {} if SOAK else {"memory": 17}
# Before 2.76, GLib has an allocator of small blocks that prints its own message and aborts.
PLAIN_GLIB = {"G_SLICE": "always-malloc"}
TINY = {
    "lookback": 2,
    "horizon": 1,
    "model": {"hidden": 4, "heads": 1},
    "observed": [],
    "known": [],
    "target": {"kind": "value", "anchor": False},
    "training": {"max_steps": 1, "batch": 4, "refit": True},
}


def walk(kind, *command, least):
    """Yields each run in which the fault struck."""
    for n in itertools.count(step=STRIDES.get(kind, 1)):
        Path("struck").unlink(missing_ok=True)
        done = tft(*command, env=shim(f"{kind}:{n}") | PLAIN_GLIB, status=None)
        if not Path("struck").exists():
            assert n >= least and done.returncode == 0
            return
        assert done.returncode in (0, 1, 2), (n, done.returncode, done.stderr)
        assert done.returncode == 0 or len(done.stderr.splitlines()[-1]) > len("tft: "), (
            n,
            done.stderr,
        )
        yield done


@pytest.fixture
def tiny():
    store(prices("AB", days=60))
    return train(**TINY)


@pytest.mark.parametrize(("kind", "least"), [("memory", 300), ("disk", 100)])
def test_training(tiny, kind, least):
    def results(folder):
        report = json.loads(Path(folder, "report.json").read_text())
        return tensors(f"{folder}/model.safetensors"), report["test"]

    words = ["train", "job.json", "--restart", "--set", "training.seed=2", "--out"]
    tft(*words, "new")
    shutil.copytree("run", "old")
    old, new = results("old"), results("new")
    assert old[0] != new[0] and old[1] != new[1]
    for done in walk(kind, *words, "run", least=least):
        # The model is written first, so a new report never stands beside the old model.
        assert results("run") in [old, (new[0], old[1]), new][2 * (done.returncode == 0) :]
        assert kind == "memory" or (done.returncode == 1 and "No space left" in done.stderr)
        assert not list(Path("run").rglob("*.tmp"))
        shutil.copytree("old", "run", dirs_exist_ok=True)


def test_prediction(tiny):
    good = tft("predict", "run", "--json").stdout
    for done in walk("memory", "predict", "run", "--json", least=200):
        assert done.returncode != 0 or done.stdout == good


@pytest.mark.parametrize(
    "command", [["explain", "run"], ["init", "--database", "market.db"]], ids=lambda c: c[0]
)
def test_other_commands(tiny, command):
    good = tft(*command).stdout
    for done in walk("memory", *command, least=100):
        assert done.returncode != 0 or done.stdout == good


@pytest.mark.parametrize(("kind", "least"), [("memory", 200), ("disk", 8), ("full", 8)])
def test_importing(kind, least):
    frame = prices("AB", days=20)
    frame[:30].to_csv("old.csv", index=False)
    frame[25:].assign(close=frame.close / 2, note="x, y").to_csv("new.csv", index=False)
    states = []
    for name in ("old", "new"):
        tft("import", f"{name}.csv", "--database", "market.db")
        shutil.copy("market.db", f"{name}.db")
        states.append(sql("SELECT * FROM bars"))
    shutil.copy("old.db", "market.db")
    for done in walk(kind, "import", "new.csv", "--database", "market.db", least=least):
        assert sql("PRAGMA integrity_check") == [("ok",)]
        assert sql("SELECT * FROM bars") in states[done.returncode == 0 :]
        shutil.copy("old.db", "market.db")


def test_a_disk_that_fills_during_a_checkpoint_leaves_the_one_before(market):
    train(training={"checkpoint_every": "0s"}, out="whole")
    assert (
        "No space left"
        in tft(
            "train",
            job(training={"checkpoint_every": "0s"}),
            "--out",
            "run",
            env=shim("full:5000"),
            status=1,
        ).stderr
    )
    assert "resuming from step" in tft("train", "job.json", "--out", "run", "--resume").stderr
    assert predict().equals(predict(model="whole"))


def test_a_disk_that_fills_during_a_publication_loses_nothing(daemon):
    daemon.add_job(schedule={"forecast_every": "1s"})
    daemon.start(env=shim("flag:0", "tftd")).train()
    Path("full").touch()
    sql("INSERT INTO bars SELECT symbol, '2021-07-14', close FROM bars WHERE time = '2021-07-13'")
    assert "full" in wait_for(lambda: daemon.get("jobs/fx")["publication_error"])
    assert (
        "could not be saved" in daemon.ctl("unpin", "fx", status=1).stderr
        and daemon.request("/healthz")[0] == 503
    )
    assert stored("SELECT count(*) FROM forecasts") == [(27,)]
    Path("full").unlink()
    wait_for(
        lambda: (
            stored("SELECT count(*) FROM forecasts") == [(54,)]
            and daemon.request("/healthz")[0] == 200
        )
    )
    assert stored("PRAGMA integrity_check") == [("ok",)]
