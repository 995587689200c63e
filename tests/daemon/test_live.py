"""Publishing between trainings, and the running totals of the live scores."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from service import add_day, stored
from standin import DAYS, OFFER, StandIn
from support import BUILD, start, tft, wait_for


def before_each_attempt(line):
    """For start_wrapped(), whether a worker is new or has stayed."""
    requests = f'while read -r since; do {line}; echo "$since"; done'
    return f'[ "$1" != publish ] || {{ {line}; {requests} | "{BUILD}/bin/tft" "$@"; exit; }}'


def newest(daemon):
    return daemon.get("jobs/fx")["publication"]["newest"]


def attempts():
    return len(Path("attempts").read_text())


def test_publish_returns_once_the_new_bar_is_published(daemon):
    daemon.start().train()
    add_day("2021-07-14", factor=1.01)
    assert daemon.ask("publish", "fx")["publication"]["newest"] == "2021-07-14"
    expected = tft("predict", "state/runs/1", "--format", "csv").stdout
    assert daemon.ctl("forecast", "fx", "--format", "csv").stdout == expected
    assert daemon.publish()["publication"] == 2
    delays = {k: x for k, x in daemon.metrics().items() if "publication_delay" in k}
    assert delays['tftd_publication_delay_seconds_bucket{name="fx",le="3600"}'] == 1
    assert delays['tftd_publication_delay_seconds_count{name="fx"}'] == 1
    assert delays['tftd_publication_delay_seconds_sum{name="fx"}'] > 0


@pytest.mark.threaded
def test_following_prints_every_publication_once(daemon):
    daemon.start().train()
    words = ["forecast", "fx", "--follow", "--symbol", "B", "--json", "--socket", daemon.socket]
    follower = start("tftctl", *words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    lines = [follower.stdout.readline()]
    for day in DAYS[:3]:
        add_day(day, factor=1.01)
        daemon.publish()
    lines += [follower.stdout.readline() for _ in range(3)]
    daemon.stop()
    assert follower.communicate()[0] == "" and follower.returncode == 1
    seen = [{(row["symbol"], row["origin"]) for row in json.loads(line)} for line in lines]
    assert seen == [{("B", day)} for day in ["2021-07-13", *DAYS[:3]]]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_tick_asks_no_worker_until_there_is_a_commit(daemon, journal):
    """The writer stays open, so in WAL mode its commits change only the log."""
    daemon.add_job(schedule={"forecast_every": "bar"})
    daemon.add_job("witness", schedule={"every": "1s"}, data={"database": "absent.db"})
    with closing(sqlite3.connect("market.db")) as writer:
        writer.execute(f"PRAGMA journal_mode = {journal}")
        writer.execute("SELECT count(*) FROM bars").fetchall()
        daemon.start_wrapped(before_each_attempt("echo >> attempts")).train()
        daemon.publish()
        before, runs = attempts(), len(daemon.get("runs"))
        wait_for(lambda: len(daemon.get("runs")) >= runs + 2)  # a second of ticks, at least
        assert attempts() == before
        add_day("2021-07-14", factor=1.01)
        wait_for(lambda: newest(daemon) == "2021-07-14")


def test_a_tick_waits_a_moment_for_the_rest_of_a_times_bars(daemon):
    rest = "INSERT INTO bars SELECT symbol, '2021-07-14', close FROM bars "
    rest += "WHERE time = '2021-07-13' AND symbol != 'A'"
    Path("rest.py").write_text(
        f"import sqlite3\nwith sqlite3.connect('market.db') as db:\n    db.execute({rest!r})"
    )
    daemon.add_job(schedule={"forecast_every": "bar"})
    # The rest come just before the second look at that time, however slow the machine is.
    daemon.start_wrapped(
        before_each_attempt(
            "[ ! -e second ] || { rm second; python3 rest.py; }; [ ! -e first ] || mv first second"
        )
    )
    daemon.train()
    daemon.publish()
    Path("first").touch()
    add_day("2021-07-14", "A")
    wait_for(lambda: newest(daemon) == "2021-07-14")
    assert stored("SELECT DISTINCT status FROM forecasts") == [("ok",)]
    add_day("2021-07-15", "A")
    wait_for(lambda: newest(daemon) == "2021-07-15")
    assert stored("SELECT DISTINCT status FROM latest_forecasts WHERE symbol = 'B'") == [("stale",)]


def assert_totals_agree_with_the_rows(daemon):
    with closing(sqlite3.connect("state/tftd.db")) as db:
        scores, risk = (pd.read_sql(f"SELECT * FROM {t}", db) for t in ("scores", "risk_scores"))
    for frame in (scores, risk):
        frame["month"], frame["over"] = frame.origin.str[:7], "all"
    for since in (None, "2021-07-20", "2021-08-01", "2021-08-11"):
        for by in ("over", "symbol", "step", "month"):
            query = [f"by={by}"] * (by != "over") + [f"from={since}"] * bool(since)
            found = pd.DataFrame(daemon.get(f"jobs/fx/scores?{'&'.join(query)}")).set_index(by)
            own = scores[scores.origin >= (since or "")].groupby(by)
            counted = risk[(risk.origin >= (since or "")) & ((risk.step == 1) | (by == "step"))]
            expected = {
                "outcomes": own.loss.count(),
                "loss": own.loss.mean(),
                "skill": 1 - own.loss.sum() / own.baseline_loss.sum(),
                "coverage": own.covered.mean(),
                "baseline_coverage": own.baseline_covered.mean(),
                "var_outcomes": counted.groupby(by).exception.count(),
                "exceptions": counted.groupby(by).exception.sum(),
            }
            for key, values in expected.items():
                assert dict(found[key]) == pytest.approx(dict(values)), (since, by, key)
    assert daemon.get("jobs/fx")["publication"]["loss"] == pytest.approx(scores.loss.mean())


@pytest.mark.sanitized
def test_totals_follow_new_revised_and_expired_scores(daemon):
    worker, rng = StandIn(daemon), np.random.default_rng(0)
    for day in range(25):
        worker.day(dict(zip("ABC", rng.normal(0, 0.02, 3), strict=True)), width=0.015)
        if day % 5 == 4:
            worker.moves[worker.today - 1]["B"] = rng.normal(0, 0.03)
            worker.publish(width=0.02)
    assert_totals_agree_with_the_rows(daemon)
    daemon.stop()
    stored("UPDATE published SET published_at = '2020-01-01 00:00:00'")
    daemon.start_wrapped(OFFER, "--set", "keep.publications=20d")
    worker.day()
    assert stored("SELECT min(origin) FROM scores") == [("2021-07-29",)]
    assert stored("SELECT min(period) FROM totals WHERE grain = 'origin'") == [("2021-07-29",)]
    assert_totals_agree_with_the_rows(daemon)


def test_the_zone_is_that_of_the_latest_250_days_across_a_new_year(daemon):
    def zone():
        (row,) = daemon.get("jobs/fx/scores")
        return row["zone"], row["zone_exceptions"], "var_exceptions" in daemon.reasons()

    worker, falls = StandIn(daemon, "A"), {*range(1, 225, 25), 251, 252}
    seen = {}
    for day in range(253):
        worker.day({"A": -0.05 * (day in falls)})
        if day >= 249:
            seen[day] = zone()
    assert seen == {
        249: (None, None, False),
        250: ("yellow", 9, False),
        251: ("yellow", 9, False),
        252: ("red", 10, True),
    }
    steps = daemon.ask("scores", "fx", "--by", "step")
    assert [(row["step"], row["zone"]) for row in steps] == [(1, "red"), (2, None)]
    assert steps[0]["exceptions"] == 11 < steps[1]["exceptions"]
    assert "red" in daemon.ctl("scores", "fx", "--by", "symbol").stdout
    assert len(daemon.get("jobs/fx/exceptions?symbol=A&last=10")) == 19


def test_a_price_that_falls_to_nothing_is_an_exception_and_spoils_no_total(daemon):
    worker = StandIn(daemon)
    worker.day()
    live = worker.day({"A": -np.inf})
    assert stored("SELECT loss, exception FROM risk_scores WHERE symbol = 'A'") == [(1, 1)]
    assert live["var_exceptions"] == 1 and 0 < live["loss"] < 1
