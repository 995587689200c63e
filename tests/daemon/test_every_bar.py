"""A job that publishes at every bar, from a worker that stays."""

import io
import os
import signal
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from service import SOAK, is_alive, stored, usage
from support import PATIENCE, sql, store, tft, wait_for

HISTORY = 1900


class Market:
    def __init__(self, daemon, symbols=12, **changes):
        self.daemon, self.rng, self.now = daemon, np.random.default_rng(0), 0
        self.closes = {f"S{i}": 100.0 for i in range(symbols)}
        self.times = pd.date_range("2023-01-02", periods=HISTORY + 3000, freq="min").astype(str)
        rows = [row for _ in range(HISTORY) for row in self.next_rows()]
        store(pd.DataFrame(rows, columns=["symbol", "time", "close"]))
        daemon.add_job(**{"risk": {}, "schedule": {"forecast_every": "bar"}} | changes)
        daemon.start().train()

    def next_rows(self):
        for symbol in self.closes:
            self.closes[symbol] *= np.exp(self.rng.normal(0, 0.001))
        self.now += 1
        return [(symbol, self.times[self.now - 1], close) for symbol, close in self.closes.items()]

    def add(self, absent=(), revised=0):
        """One commit, which may also revise the bar of S0 that is so many before."""
        rows = [row for row in self.next_rows() if row[0] not in absent]
        with closing(sqlite3.connect("market.db", timeout=PATIENCE)) as db, db:
            db.executemany("INSERT INTO bars VALUES (?, ?, ?)", rows)
            if revised:
                db.execute(*self.revision(revised))
        wait_for(lambda: self.publication()["newest"] == self.times[self.now - 1])

    def revision(self, back):
        query = "UPDATE bars SET close = close * 1.004 WHERE symbol = 'S0' AND time = ?"
        return query, (self.times[self.now - 1 - back],)

    def publication(self):
        return self.daemon.get("jobs/fx")["publication"]

    def is_as_predicted(self):
        model = f"state/runs/{self.publication()['model']}"
        text = tft("predict", model, "--format", "csv", "--exact").stdout
        expected = pd.read_csv(io.StringIO(text))
        served = pd.DataFrame(self.daemon.get("jobs/fx/forecast"))
        return served[expected.columns].equals(expected)

    def workers(self):
        found = []
        for thread in Path(f"/proc/{self.daemon.process.pid}/task").iterdir():
            for pid in (thread / "children").read_text().split():
                with suppress(FileNotFoundError, ProcessLookupError):
                    if "--stay" in Path(f"/proc/{pid}/cmdline").read_text():
                        found.append(int(pid))
        return found

    def worker(self):
        return wait_for(lambda: (found := self.workers()) and len(found) == 1 and found[0])


@pytest.mark.longer_in_soak
@pytest.mark.threaded
def test_each_publication_is_that_of_predict_through_revisions_gaps_kills_and_a_promotion(daemon):
    market, bars, sizes = Market(daemon), 2000 if SOAK else 30, []
    for bar in range(bars):
        if bar == bars // 2:
            daemon.train("--set", "training.seed=2")
            daemon.ctl("promote", "2")
            assert market.publication()["model"] == 2
        if bar % 400 == 8:
            os.kill(market.worker(), signal.SIGKILL)
        if bar % 700 == 12:
            daemon.stop(signal.SIGKILL)
            daemon.start()
        if bar % 250 == 4:
            market.now += 3  # no symbol has these minutes
        absent = ["S3"] if 18 <= bar % 300 < (60 if SOAK else 22) else []
        market.add(absent, revised=bar % 3 == 0 and int(market.rng.choice([1, 2, 4, 6, 15])))
        assert market.is_as_predicted(), bar
        sizes.append((usage(market.worker())[0], usage(daemon.process.pid)[0]))
    assert "error" not in daemon.log() and "cannot" not in daemon.log()
    if SOAK:  # neither process is restarted over these bars
        early, late = np.median(sizes[1650:1750], axis=0), np.median(sizes[1900:], axis=0)
        print(
            "resident bytes of the worker and tftd:", np.median(sizes[100:200], axis=0), early, late
        )
        assert (late < 1.1 * early).all()


def test_one_worker_serves_every_bar_and_leaves_the_database_free(daemon):
    market = Market(daemon, symbols=2)
    market.add()
    worker = market.worker()
    for _ in range(3):
        market.add()
    assert market.worker() == worker
    wait_for(
        lambda: not any("market" in os.readlink(f) for f in Path(f"/proc/{worker}/fd").iterdir())
    )
    daemon.add_job(risk={})
    daemon.ctl("reload")
    wait_for(lambda: not is_alive(worker))


def test_a_worker_that_hangs_is_replaced_and_one_that_rests_is_not(daemon):
    market = Market(daemon, symbols=2)
    daemon.stop()
    daemon.add_job("witness", schedule={"every": "1s"}, data={"database": "absent.db"})
    daemon.start("--set", "worker.hang_timeout=3s")
    market.add()
    worker, runs = market.worker(), len(daemon.get("runs"))
    wait_for(lambda: len(daemon.get("runs")) >= runs + 5)  # four seconds, at least
    assert is_alive(worker)
    os.kill(worker, signal.SIGSTOP)
    market.add()
    assert not is_alive(worker) and market.is_as_predicted()


def test_a_scan_in_the_background_finds_an_old_revision(daemon):
    market = Market(daemon, symbols=40)
    market.add()
    query, values = market.revision(300)
    sql(query, *values)
    wait_for(lambda: "earlier bars have been revised" in daemon.log())
    wait_for(market.is_as_predicted)


def test_a_scan_that_fails_is_made_up_for(daemon):
    market = Market(daemon, symbols=40)
    daemon.stop()
    daemon.start_wrapped('[ "$1" != scan ] || exit 1')
    market.add()
    market.add()
    query, values = market.revision(300)
    sql(query, *values)
    wait_for(market.is_as_predicted)
    assert "cannot scan" in daemon.log()


def test_a_book_is_scored_when_one_holdings_bar_comes_late(daemon):
    sql("CREATE TABLE held (book, time, symbol, value)")
    for symbol, value in (("S0", 100), ("S1", 50)):
        sql("INSERT INTO held VALUES ('desk', '2023-01-03', ?, ?)", symbol, value)
    market = Market(daemon, symbols=2, risk={"positions": "held", "steps": [1]})
    market.add()
    market.add()
    market.add(absent=["S1"])
    origin, late = market.times[market.now - 2 : market.now]
    sql("INSERT INTO bars VALUES ('S1', ?, ?)", late, market.closes["S1"])
    wait_for(lambda: stored("SELECT 1 FROM book_scores WHERE origin = ?", origin))


def test_an_outcome_that_comes_with_its_origin_is_scored(daemon):
    clocks = [f"{minute // 60:02}:{minute % 60:02}" for minute in range(0, 1440, 60)]
    market = Market(daemon, symbols=2, origins=clocks, risk=None, horizon=3)
    for end in (1922, 1923):  # the origin at 08:00 comes with the bar after it
        rows = [row for _ in range(end - market.now) for row in market.next_rows()]
        with closing(sqlite3.connect("market.db", timeout=PATIENCE)) as db, db:
            db.executemany("INSERT INTO bars VALUES (?, ?, ?)", rows)
        wait_for(lambda: market.publication()["newest"] >= market.times[1921])
    steps = "SELECT step FROM scores WHERE symbol = 'S0' AND origin = ? ORDER BY step"
    wait_for(lambda: stored(steps, market.times[1920]) == [(1,), (2,)])
