"""Kills, damage and long runs."""

import contextlib
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest
from hold import EVERY_STEP, Hold
from service import SOAK, stored, usage
from support import job, prices, run, sql, start, store, wait_for


def add_a_day():
    sql(
        "INSERT INTO bars SELECT symbol, date(time, '1 day'), close * (1 + random() / 1e21) "
        "FROM bars WHERE time = (SELECT max(time) FROM bars)"
    )


def assert_whole():
    assert stored("PRAGMA integrity_check") == [("ok",)]
    assert set(
        stored(
            "SELECT count(f.value) FROM publications "
            "LEFT JOIN forecasts f USING (publication) GROUP BY publication"
        )
    ) == {(27,)}


@pytest.mark.unsanitized
@pytest.mark.longer_in_soak
def test_kills_lose_no_forecast(daemon):
    rng = random.Random(0)
    daemon.add_job(
        schedule={"every": "1s"},
        training={"max_steps": 150, "checkpoint_every": "5ms", "refit": True, "warm_start": True},
    )
    options = ["--set", "worker.restarts=100", "--set", "worker.backoff=0s"]
    daemon.start(*options).ended(1)
    kills, kept = 0, []
    while kills < (200 if SOAK else 20):
        if kills % 2 == 0:
            add_a_day()
        wait_for(
            lambda: (
                run("pgrep", "-P", daemon.process.pid, status=None).stdout
                or daemon.ctl("start", "fx", status=None) is None
            )
        )
        time.sleep(rng.uniform(0, 0.15))
        workers = run("pgrep", "-P", daemon.process.pid, status=None).stdout.split()
        victims = rng.choice(["worker", "daemon", "both"]) if workers else "daemon"
        for pid in workers * (victims != "daemon"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        if victims != "worker":
            daemon.stop(signal.SIGKILL)
            daemon.start(*options)
        kills += 1
        now = stored("SELECT * FROM forecasts ORDER BY publication, symbol, step, quantile")
        assert now[: len(kept)] == kept
        kept = now
    assert_whole()
    newest = sql("SELECT max(time) FROM bars")
    wait_for(lambda: stored("SELECT DISTINCT origin FROM latest_forecasts") == newest)
    assert len(kept) > 27 * (kills // 20) and all(
        r["message"] for r in daemon.get("runs") if r["ended_at"]
    )


def test_a_damaged_model_gives_way_to_the_one_before(daemon):
    daemon.add_job(schedule={"forecast_every": "1s"})
    daemon.start().train()
    daemon.train()
    os.truncate("state/runs/2/model.safetensors", 4000)
    add_a_day()
    wait_for(
        lambda: stored("SELECT DISTINCT model, origin FROM latest_forecasts") == [(1, "2021-07-14")]
    )
    assert "is damaged" in daemon.get("jobs/fx")["publication_error"]
    assert_whole()


@pytest.mark.parametrize("harm", ["lock", "replace", "delete"])
def test_the_market_database_may_be_harmed_in_mid_run(daemon, harm):
    hold = Hold(80)  # beyond the first run's last checkpoint
    daemon.start(env=hold.env).train()
    daemon.ctl("start", "fx", EVERY_STEP, "--set", "training.max_steps=100")
    with contextlib.closing(sqlite3.connect("market.db")) as db:
        with hold:
            if harm == "lock":
                db.execute("BEGIN EXCLUSIVE")
            elif harm == "replace":
                store(prices().rename(columns={"close": "last"}), "new.db")
                shutil.move("new.db", "market.db")
            else:
                os.unlink("market.db")
        if harm == "lock":
            wait_for(lambda: daemon.get("jobs/fx")["publishing"])
            time.sleep(1)
    expected = {
        "lock": "promoted",
        "replace": 'no column "close"',
        "delete": "there is no database",
    }
    assert expected[harm] in daemon.ended(2)["message"]
    assert daemon.get("jobs/fx")["model"]["run"] == (2 if harm == "lock" else 1)
    assert_whole()


@pytest.mark.soak
def test_five_hundred_epochs_keep_memory_and_descriptors_flat():
    store(prices("A", days=200))
    job(training={"epochs": 2000, "max_steps": None, "patience": 9999, "checkpoint_every": "100ms"})
    worker = start("tft", "train", "job.json", "--out", "run", "--events", stdout=subprocess.PIPE)

    def usage_at(epoch):
        while (json.loads(worker.stdout.readline())["epoch"] or 0) < epoch:
            pass
        return usage(worker.pid)

    before, after = usage_at(700), usage_at(1200)  # by 700 the loss curve has all its points
    worker.kill()
    worker.communicate()
    assert after[0] - before[0] < 5e5 and after[1] <= before[1] + 2


@pytest.mark.soak
def test_three_hundred_runs_under_polling_keep_the_daemon_flat(daemon):
    daemon.add_job(training={"max_steps": 1})
    daemon.start("--set", "keep.runs=5", "--set", "keep.publications=2s")
    finished = threading.Event()

    def poll():
        while not finished.wait(0.01):
            daemon.metrics()
            daemon.get("status")

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        for number in range(1, 301):
            add_a_day()  # publications expire only as the bars move on
            assert (
                daemon.request("/v1/jobs/fx/start", "POST")[0] == 200
                and daemon.ended(number)["state"] == "succeeded"
            )
            if number == 50:
                before = usage(daemon.process.pid)
    finally:
        finished.set()
        poller.join()
    after = usage(daemon.process.pid)
    assert after[0] - before[0] < 1.5e6 and after[1] <= before[1] + 3
    assert len(list(Path("state/runs").iterdir())) <= 6
