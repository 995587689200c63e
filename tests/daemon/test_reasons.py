"""Each reason of `tftctl check` is raised by what it names, and by nothing else."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from service import LONG, WORSE, add_day, set_clock, stored
from standin import StandIn
from support import ROOT, prices, shim, sql, store, wait_for


def codes(daemon):
    """The test market is years old."""
    return set(daemon.reasons()) - {"data_stale"}


def test_every_reason_has_a_test_and_is_documented():
    reasons = re.findall(r"\{CODE\((\w+)\)", (ROOT / "daemon/server/check.c").read_text())
    tests = Path(__file__).read_text()
    manual = (ROOT / "docs/operations.md").read_text()
    assert len(reasons) > 10
    assert [code for code in reasons if f'"{code}"' not in tests or f"`{code}`" not in manual] == []


def test_the_reasons_of_a_job_that_comes_to_grief(daemon):
    daemon.start()
    assert codes(daemon) == {"no_forecast"}
    daemon.train(*WORSE)
    assert codes(daemon) == {"baseline_served"}
    daemon.train()
    assert codes(daemon) == set()
    daemon.ctl("start", "fx", "--wait", "--set", "lookback=390", status=2)
    assert codes(daemon) == {"run_failed"}
    daemon.train()
    add_day("2021-07-14", "AB")
    daemon.publish()
    assert codes(daemon) == {"symbols_flagged"}
    add_day("2021-07-14", "C")
    daemon.publish()
    os.rename("market.db", "away.db")
    assert "there is no database" in daemon.ctl("publish", "fx", status=1).stderr
    assert codes(daemon) == {"publication_failed"}
    os.rename("away.db", "market.db")
    wait_for(lambda: not daemon.get("jobs/fx")["publishing"])
    daemon.publish()
    Path("jobs/fx.json").write_text("{")
    daemon.ctl("reload", status=2)
    assert codes(daemon) == {"broken_job"}


@pytest.mark.unsanitized
def test_an_overdue_run_and_bar_are_named_in_the_zone_of_the_schedule(daemon):
    daemon.add_job(schedule={"at": "18:30", "days": "mon-fri", "timezone": "America/New_York"})
    daemon.start(env=set_clock("2021-07-13 23:00:00")).train()
    daemon.ctl("start", "fx", *(f"--set=training.{key}={value}" for key, value in LONG.items()))
    assert daemon.reasons() == {}
    set_clock("2021-07-15 00:00:00")
    reasons = daemon.reasons()
    assert set(reasons) == {"run_missed", "data_stale"}
    assert all("2021-07-14 18:30:00 America/New_York" in text for text in reasons.values())


@pytest.mark.unsanitized
def test_a_disk_that_is_full(daemon):
    daemon.start(env=shim("flag:0", "tftd")).train()
    Path("full").touch()
    daemon.ctl("unpin", "fx", status=1)
    assert codes(daemon) == {"store_failing"}
    Path("full").unlink()
    wait_for(lambda: not codes(daemon))


@pytest.mark.unsanitized
def test_a_disk_that_will_fill_is_named_in_good_time(daemon):
    store(prices([f"S{i}" for i in range(100)], days=200))
    daemon.start(env=shim("room:100", "tftd")).train()
    wait_for(lambda: daemon.get("status")["bytes_a_day"])
    assert codes(daemon) == set()
    Path("full").touch()
    daemon.ctl("reload")
    assert wait_for(lambda: codes(daemon)) == {"disk_filling"}
    assert stored("SELECT count(*) FROM latest_forecasts") == [(900,)]


def test_a_notice_that_cannot_be_delivered(daemon):
    daemon.start('--set=notify.command=["test", "-e", "mended"]').train()
    assert wait_for(lambda: codes(daemon)) == {"notify_failing"}
    Path("mended").touch()
    wait_for(lambda: not codes(daemon))


def test_symbols_fail_the_check_until_they_are_back_or_excluded(daemon):
    market = prices("ABCDEF")
    store(market)
    daemon.start().train()
    sql("DELETE FROM bars WHERE symbol IN ('A', 'B')")
    for day in ("2021-07-14", "2021-07-15", "2021-07-16"):
        add_day(day, "CDEF", factor=1.01)
        daemon.publish()
        assert "A, B;" in daemon.reasons()["symbols_vanished"]
    daemon.stop()
    daemon.add_job(data={"exclude": ["B"]})
    assert "forecast: A;" in daemon.start().reasons()["symbols_vanished"]
    sql("INSERT INTO bars SELECT 'A', time, close FROM bars WHERE symbol = 'C'")
    daemon.publish()
    assert "symbols_vanished" not in daemon.reasons()


def test_a_job_that_chooses_other_symbols_does_not_miss_the_old_ones(daemon):
    daemon.start().train()
    daemon.add_job(data={"query": "SELECT * FROM bars WHERE symbol != 'A'"})
    daemon.ctl("reload")
    daemon.train()
    assert codes(daemon) == set()


def draw(rng, symbols, deviation=0.0078):
    """Returns that fall inside a band of 1% four times in five, and pass 2% once in 200."""
    return dict(zip(symbols, rng.normal(0, deviation, len(symbols)), strict=True))


@pytest.mark.parametrize(
    ("width", "deviation", "expected"),
    [
        (0.01, 0.0078, set()),
        (0.03, 0.0078, {"live_loss", "live_coverage"}),
        (0.01, 0.004, {"live_coverage"}),
        (0.01, 0.014, {"live_coverage", "var_exceptions"}),
    ],
)
def test_live_scores_that_are_off(daemon, width, deviation, expected):
    worker, rng = StandIn(daemon, "ABCDEFGHIJKLMNOPQRST"), np.random.default_rng(0)
    for _ in range(30):
        worker.day(draw(rng, worker.symbols, deviation), width=width)
    assert codes(daemon) == expected


def test_one_bad_day_for_every_symbol_is_no_alarm(daemon):
    worker, rng = StandIn(daemon, "ABCDEFGHIJKLMNOPQRST"), np.random.default_rng(0)
    for day in range(20):
        crash = dict.fromkeys(worker.symbols, -0.05) if day == 10 else {}
        newest = worker.day(draw(rng, worker.symbols) | crash)
    assert newest["var_exceptions"] >= 20 and codes(daemon) == set()


def test_books_that_are_flagged_unreadable_or_often_exceeded(daemon):
    worker, books = StandIn(daemon), {"long": {"A": 300.0}, "hedged": {"A": 300.0, "B": -300.0}}
    worker.day(books=books, book_status="stale")
    assert "hedged is stale" in daemon.reasons()["books_flagged"]
    worker.publish(book_error="two rows for A")
    assert "two rows for A" in daemon.reasons()["books_flagged"]
    worker.publish(books=books)
    assert codes(daemon) == set()
    for _ in range(4):
        worker.day({"A": -0.009, "B": -0.009}, books=books)
    assert "VaR of long was exceeded 4 times" in daemon.reasons()["var_exceptions"]
