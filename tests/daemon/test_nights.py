"""What tftd does with a job: schedules, promotion, publications and retention."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hold import EVERY_STEP, Hold
from service import LONG, WORSE, add_day, set_clock, stored
from support import predict, prices, sql, store, tft, wait_for

EVERY = {"every": "1s"}


def has_waited_for_bars(daemon, run_id):
    return "more for new bars" in daemon.request(f"/v1/runs/{run_id}/log")[1]


def publications():
    return stored("SELECT DISTINCT model, origin, status FROM forecasts ORDER BY publication")


@pytest.mark.threaded
def test_a_run_publishes_what_tft_would_predict(daemon):
    run = daemon.start().train()
    assert (run["id"], run["job"], run["state"], run["step"]) == (1, "fx", "succeeded", 30)
    assert (
        daemon.ctl("forecast", "fx", "--format", "csv").stdout
        == tft("predict", "state/runs/1", "--format", "csv").stdout
    )
    assert [row[0] for row in stored("SELECT value FROM latest_forecasts")] == pytest.approx(
        list(predict(model="state/runs/1").value)
    )
    assert len(daemon.ask("forecast", "fx", "--symbol", "B")) == 9
    for words, expected in [
        (["status"], "EWMA"),
        (["show", 1], "Verdict"),
        (["logs", 1], "training windows"),
        (["show", "fx"], "Verdict"),
        (["logs", "fx"], "training windows"),
        (["models", "fx"], "current"),
        (["watch"], "succeeded"),
        (["jobs"], "2021-07-13"),
        (["forecast", "fx"], "50%"),
    ]:
        assert expected in daemon.ctl(*words).stdout
    assert not Path("state/runs/1/checkpoints").exists()


@pytest.mark.threaded
def test_a_night_skips_unchanged_data_and_publishes_before_it_trains(daemon):
    daemon.add_job(schedule=EVERY, training={"warm_start": True})
    daemon.start()
    assert [daemon.ended(i)["state"] for i in (1, 2)] == ["succeeded", "skipped"]
    assert daemon.get("jobs/fx")["last_success_at"] == daemon.ended(1)["ended_at"]
    sql("INSERT INTO bars SELECT symbol, '2021-07-14', close FROM bars WHERE time = '2021-07-13'")
    newest = wait_for(lambda: daemon.get("jobs/fx/models")[:-1])[0]["run"]
    assert publications() == [
        (1, "2021-07-13", "ok"),
        (1, "2021-07-14", "ok"),
        (newest, "2021-07-14", "ok"),
    ]
    assert "starting warm" in daemon.ctl("logs", newest).stdout
    assert "never train on the last" in daemon.log()


def test_a_run_by_hand_always_trains_and_a_failed_training_costs_nothing(daemon):
    daemon.start()
    assert [daemon.train()["state"] for _ in range(2)] == ["succeeded"] * 2
    add_day("2021-07-14")
    daemon.add_job(schedule=EVERY, observed=["absent"])
    daemon.ctl("reload")
    assert 'no column "absent"' in daemon.ended(3)["message"]
    assert publications()[-1] == (2, "2021-07-14", "ok")


def test_a_due_job_waits_for_nearly_every_symbol(daemon):
    daemon.start().train()
    add_day("2021-07-14", "A")
    daemon.add_job(schedule=EVERY | {"wait": "1h"})
    daemon.ctl("reload")
    wait_for(lambda: has_waited_for_bars(daemon, 2))
    assert [run["progress"]["activity"] for run in daemon.get("runs")[:-1]] == ["waiting for data"]
    add_day("2021-07-14", "BC")
    assert daemon.ended(2)["state"] == "succeeded"


def test_a_wait_that_runs_out_goes_on_with_what_there_is(daemon):
    daemon.start().train()
    add_day("2021-07-14", "A")
    daemon.add_job(schedule=EVERY | {"wait": "1s"})
    daemon.ctl("reload")
    assert daemon.ended(2)["state"] == "succeeded"
    assert stored("SELECT DISTINCT status FROM latest_forecasts WHERE symbol = 'B'") == [("stale",)]


@pytest.mark.unsanitized
def test_the_schedule_follows_a_clock_that_jumps(daemon):
    daemon.add_job(schedule={"at": "02:30", "timezone": "America/New_York"})
    daemon.start(env=set_clock("2025-03-08 12:00:00"))
    assert daemon.get("jobs/fx")["next_run_at"] == 1741505400 and daemon.get("runs") == []
    set_clock("2025-03-20 12:00:00")
    assert daemon.ended(1)["trigger"] == "schedule"
    daemon.take_steps()
    assert len(daemon.get("runs")) == 1 and daemon.get("jobs/fx")["next_run_at"] == 1742538600


def test_a_worse_candidate_leaves_a_sound_model_serving_and_else_its_baseline(daemon):
    assert "the baseline is published" in daemon.start().train(*WORSE)["message"]
    assert publications() == [(1, "2021-07-13", "baseline")]
    assert "the baseline is served" in daemon.ctl("check", status=1).stdout
    daemon.train()
    assert "run 2 goes on serving" in daemon.train(*WORSE)["message"]
    assert publications()[-1] == (2, "2021-07-13", "ok")
    assert [model["current"] for model in daemon.ask("models", "fx")] == [False, True, False]


def test_promote_and_rollback_pin_and_republish(daemon):
    daemon.start()
    assert "no earlier model" in daemon.ctl("rollback", "fx", status=1).stderr
    for seed in (1, 2):
        daemon.train("--set", f"training.seed={seed}")
    assert daemon.ask("rollback", "fx")["publication"]["model"] == 1
    daemon.stop()
    assert "run 1 is pinned" in daemon.start().train()["message"]
    assert daemon.ask("promote", 3)["publication"]["model"] == 3
    assert not daemon.ask("unpin", "fx")["pinned"]
    daemon.train()
    assert [row[0] for row in stored("SELECT model FROM publications")] == [1, 2, 1, 3, 4]


def test_publishing_does_not_wait_for_training_and_outcomes_are_scored(daemon):
    daemon.add_job(schedule={"forecast_every": "1s"})
    daemon.start().train()
    daemon.ctl("start", "fx", *(f"--set=training.{key}={value}" for key, value in LONG.items()))
    daemon.training(2)
    sql(
        "INSERT INTO bars SELECT symbol, '2021-07-14', close * iif(symbol = 'A', 1.2, 1) "
        "FROM bars WHERE time = '2021-07-13'"
    )
    live = wait_for(lambda: (p := daemon.get("jobs/fx")["publication"])["outcomes"] and p)
    rows = stored(
        "SELECT value, origin_value * iif(symbol = 'A', 1.2, 1), quantile "
        "FROM forecasts WHERE publication = 1 AND step = 1"
    )
    losses = [np.log(outcome / value) * (q - (outcome < value)) for value, outcome, q in rows]
    assert (live["outcomes"], live["coverage"], live["loss"]) == pytest.approx(
        (3, 2 / 3, np.mean(losses))
    )
    assert daemon.metrics()['tftd_live_coverage_ratio{name="fx"}'] == pytest.approx(2 / 3)


def test_runs_queue_for_the_device_and_a_job_has_one_at_a_time(daemon):
    daemon.add_job("slow", training=LONG, schedule=EVERY)
    daemon.start()
    wait_for(lambda: daemon.get("runs"))
    daemon.training(1)
    daemon.ctl("start", "fx")
    wait_for(lambda: daemon.get("runs/2")["progress"]["activity"] == "waiting for the device")
    assert "already has run 1" in daemon.ctl("start", "slow", status=1).stderr
    wait_for(lambda: daemon.get("jobs/slow")["next_run_at"] < daemon.get("status")["now"])
    daemon.take_steps()
    assert [run["state"] for run in daemon.ask("runs")] == ["queued", "running"]
    daemon.ctl("stop", 1)
    assert daemon.ended(2)["state"] == "succeeded"


def test_retention_keeps_a_model_while_its_publications_last(daemon):
    daemon.start("--set", "keep.runs=1", "--set", "keep.publications=1h")
    for seed in range(5):
        daemon.train("--set", f"training.seed={seed}")
        stored("UPDATE published SET published_at = '2020-01-01 00:00:00'")
        stored("UPDATE published SET newest = '2020-01-01' WHERE publication = 1 AND ?", seed == 2)
    daemon.stop()
    assert sorted(path.name for path in Path("state/runs").iterdir()) == ["4", "5"]
    assert stored("SELECT id FROM runs") == [(4,), (5,)]
    assert stored("SELECT DISTINCT model FROM forecasts ORDER BY 1") == [(2,), (3,), (4,), (5,)]
    assert sorted(path.stem for path in Path("state/models").iterdir()) == ["2", "3"]
    daemon.start("--set", "keep.runs=1", "--set", "keep.megabytes=0").train()
    daemon.stop()
    assert not list(Path("state/models").iterdir())


def test_a_reader_holds_up_no_publication(daemon):
    daemon.start().train()
    with closing(sqlite3.connect("file:state/tftd.db?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM forecasts").fetchone() == (27,)
        assert daemon.train()["state"] == "succeeded"
        assert reader.execute("SELECT count(*) FROM forecasts").fetchone() == (27,)


@pytest.mark.parametrize(
    ("change", "words"),
    [("PRAGMA user_version = 99", "upgrade tftd"), ("PRAGMA application_id = 5", "not tftd's")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(daemon, change, words):
    daemon.start().stop()
    stored(change)
    before = Path("state/tftd.db").read_bytes()
    assert daemon.start(wait=False).process.wait() == 2 and words in daemon.log()
    assert Path("state/tftd.db").read_bytes() == before
    daemon.process = None


def test_odd_names_stay_text(daemon):
    name = "a b'\"\\%;--\x1b[31m"
    store(prices(["x');DROP TABLE forecasts;--", "\x1b[2J"]))
    daemon.add_job(name)
    daemon.start().train(name=name)
    assert {row["symbol"] for row in daemon.ask("forecast", name)} == {
        "x');DROP TABLE forecasts;--",
        "\x1b[2J",
    }
    assert (
        "\x1b"
        not in daemon.ctl("status").stdout + daemon.ctl("forecast", name).stdout + daemon.log()
    )
    assert 'name="a b\'\\"\\\\%;--' in daemon.request("/metrics")[1]


def test_a_late_bar_does_not_pass_for_the_next_one(daemon):
    daemon.start().train()
    daemon.add_job(schedule=EVERY | {"wait": "1s"})
    daemon.ctl("reload")
    assert daemon.ended(2)["state"] == "skipped"
    daemon.add_job()
    daemon.ctl("reload")
    wait_for(lambda: not daemon.get("jobs/fx")["active_run"])
    add_day("2021-07-14")
    daemon.add_job(schedule=EVERY | {"wait": "1h"})
    daemon.ctl("reload")
    waiting = wait_for(lambda: daemon.get("jobs/fx")["active_run"])["id"]
    wait_for(lambda: has_waited_for_bars(daemon, waiting))
    assert daemon.get("jobs/fx")["active_run"]["id"] == waiting
    add_day(time.strftime("%Y-%m-%d", time.gmtime()))
    assert daemon.ended(waiting)["state"] == "succeeded"


def test_a_resumed_run_does_not_displace_a_newer_model(daemon):
    hold = Hold(10)
    daemon.start(env=hold.env).ctl("start", "fx", EVERY_STEP)
    with hold:
        daemon.ctl("stop", 1)
    daemon.train()
    assert "run 2 is newer" in daemon.ask("resume", 1, "--wait")["message"]
    assert daemon.get("jobs/fx")["model"]["run"] == 2


def test_a_rolled_back_model_is_not_the_fallback(daemon):
    daemon.start()
    for seed in (1, 2):
        daemon.train("--set", f"training.seed={seed}")
    Path("state/runs/1/model.safetensors").write_text("damaged")
    add_day("2021-07-14")
    assert "could not publish" in daemon.ctl("rollback", "fx", status=1).stderr
    assert publications()[-1] == (2, "2021-07-13", "ok")


def test_a_revised_outcome_is_scored_again(daemon):
    daemon.add_job(schedule={"forecast_every": "1s"})
    daemon.start().train()
    add_day("2021-07-14")
    wait_for(lambda: stored("SELECT 1 FROM scores WHERE symbol = 'C'"))
    sql("UPDATE bars SET close = 1 WHERE time = '2021-07-14'")
    assert wait_for(lambda: stored("SELECT covered FROM scores WHERE outcome < 2")) == [(0,)] * 3


def test_a_mistyped_job_or_symbol_is_an_error(daemon):
    daemon.start().train()
    assert "no job" in daemon.ctl("runs", "xf", status=2).stderr
    assert "no forecast for" in daemon.ctl("forecast", "fx", "--symbol", "Z", status=2).stderr


def test_publications_slower_than_their_interval_do_not_starve_training(daemon):
    daemon.start().train()
    daemon.stop()
    add_day("2021-07-14")
    daemon.add_job(schedule=EVERY | {"forecast_every": "1s"})
    daemon.start_wrapped('[ "$1" != publish ] || { sleep 1.5; touch market.db; }')
    assert daemon.ended(2)["state"] == "succeeded"
