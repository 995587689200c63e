"""Runs with --no-publish: their queue, their keys, and comparing them."""

import json
import signal

import pytest
from hold import EVERY_STEP, Hold
from service import LONG, WORSE, add_day, stored
from support import sql, tensors, tft, train, wait_for


def queue(daemon, *assignments):
    words = [f"--set={assignment}" for assignment in assignments]
    return daemon.ask("start", "fx", "--no-publish", *words)["id"]


@pytest.mark.sanitized
def test_ten_experiments_end_in_order_across_a_kill_and_change_nothing(daemon):
    hold = Hold(80)  # which only the fourth reaches
    daemon.start("--set", "keep.runs=10", env=hold.env).train()
    served = stored("SELECT * FROM forecasts"), daemon.get("jobs/fx")["model"]
    longer = ["training.max_steps=100", "training.patience=99", "training.checkpoint_every=0s"]
    ids = [queue(daemon, f"training.seed={i}", *longer * (i == 3)) for i in range(10)]
    with hold:
        assert daemon.get(f"runs/{ids[-1]}")["progress"]["activity"] == "waiting for its turn"
        daemon.stop(signal.SIGKILL)
    daemon.start("--set", "keep.runs=10").ended(ids[-1])
    daemon.stop()
    ended = stored("SELECT id, state FROM runs WHERE experiment ORDER BY ended_at")
    assert ended == [(run, "succeeded") for run in ids]
    daemon.start()
    assert (stored("SELECT * FROM forecasts"), daemon.get("jobs/fx")["model"]) == served
    assert "resuming from step" in daemon.ctl("logs", ids[3]).stdout


def test_an_experiment_gives_way_to_a_scheduled_run_and_loses_nothing(daemon):
    longer = {"max_steps": 100, "patience": 999}
    train(training=longer)
    hold = Hold(50)
    daemon.start(env=hold.env)
    words = [f"--set=training.{key}={value}" for key, value in longer.items()]
    daemon.ctl("start", "fx", "--no-publish", EVERY_STEP, *words)
    with hold:
        daemon.add_job(schedule={"every": "1s"})
        daemon.ctl("reload")
        wait_for(lambda: "giving way to the scheduled run 2" in daemon.ctl("logs", 1).stdout)
    assert (daemon.ended(1)["state"], daemon.ended(1)["restarts"]) == ("succeeded", 0)
    assert daemon.ended(2)["state"] == "succeeded"
    assert "resuming from step" in daemon.ctl("logs", 1).stdout
    assert tensors("state/runs/1/model.safetensors") == tensors()


def test_waiting_experiments_let_a_run_by_hand_go_first_and_can_be_stopped(daemon):
    daemon.start()
    queue(daemon, *(f"training.{key}={value}" for key, value in LONG.items()))
    daemon.training(1)
    waiting, dropped = queue(daemon), queue(daemon)
    by_hand = daemon.ask("start", "fx")["id"]
    assert daemon.ask("stop", dropped)["state"] == "stopped"
    wait_for(lambda: "device" in daemon.get(f"runs/{by_hand}")["progress"]["activity"])
    daemon.ctl("stop", 1)
    daemon.ended(waiting)
    daemon.stop()
    assert stored("SELECT id FROM runs WHERE started_at ORDER BY started_at") == [(1,), (4,), (2,)]


def test_an_experiment_may_change_what_is_forecast_but_names_no_path_or_query(daemon):
    daemon.start("--set", "keep.runs=1").train()
    changes = {"observed": [], "horizon": 2, "split.test": 0.2, "target.kind": "value"}
    run = daemon.ended(queue(daemon, *(f"{k}={json.dumps(v)}" for k, v in changes.items())))
    report = daemon.get("runs/2/report")
    assert run["changes"] == changes and report["job"]["horizon"] == 2
    assert run["validation_loss"] == pytest.approx(report["validation"]["loss"]["model"])
    assert daemon.get("runs/2")["curve"] == report["training"]["history"]
    line = daemon.ctl("runs").stdout.splitlines()[1]
    assert "horizon=2 split.test=0.2" in line and f"{run['validation_loss']:#.5g}" in line
    for key in ("data.database", "data.query", "data.table", "schedule.launcher", "risk.positions"):
        daemon.ctl("start", "fx", "--no-publish", "--set", f"{key}=x", status=2)
    daemon.ctl("start", "fx", "--no-publish", "--set", 'data={"query": "x"}', status=2)
    assert "--no-publish" in daemon.ctl("start", "fx", "--set", "horizon=2", status=2).stderr
    assert [run["id"] for run in daemon.get("runs")] == [2, 1]


def test_several_runs_are_compared_on_validation_dates_unless_asked(daemon):
    daemon.add_job(known=["day_of_week"])
    daemon.start().train()
    daemon.train("--no-publish", *WORSE)
    daemon.train("--no-publish", '--set=known=["month"]', "--set=training.refit=true")
    reports = [daemon.get(f"runs/{run}/report") for run in (1, 2, 3)]
    answer = daemon.ask("compare", 1, 2, 3)
    losses = [answer["a"]["loss"], *(pair["b"]["loss"] for pair in answer["pairs"])]
    assert losses == pytest.approx([report["validation"]["loss"]["model"] for report in reports])
    assert answer["outcome"] == "worse"
    assert {"key": "target.anchor", "a": True, "b": False} in answer["differences"]
    assert "known +month -day_of_week" in daemon.ctl("compare", 1, 2, 3).stdout

    on_test = daemon.ask("compare", 1, 2, "--on", "test")
    alone = json.loads(tft("compare", "state/runs/1", "state/runs/2", "--json").stdout)
    assert on_test["skill"] == pytest.approx(alone["skill"])
    assert on_test["a"]["loss"] == pytest.approx(reports[0]["test"]["loss"]["model"])

    sql("UPDATE bars SET close = 1 WHERE time >= ?", reports[0]["data"]["split"]["test"]["from"])
    add_day("2021-07-14")
    assert daemon.ask("compare", 1, 2, 3) == answer
