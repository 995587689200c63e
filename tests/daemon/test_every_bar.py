"""A job that publishes at every bar, from a worker that stays."""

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
    def __init__(self, daemon, symbols=12):
        self.daemon, self.rng, self.now = daemon, np.random.default_rng(0), 0
        self.closes = {f"S{i}": 100.0 for i in range(symbols)}
        self.times = pd.date_range("2023-01-02", periods=HISTORY + 3000, freq="min").astype(str)
        rows = [row for _ in range(HISTORY) for row in self.next_rows()]
        store(pd.DataFrame(rows, columns=["symbol", "time", "close"]))
        daemon.add_job(risk={}, schedule={"forecast_every": "bar"})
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
        exact = tft("predict", model, "--format", "csv", "--exact").stdout.splitlines()[1:]
        values = stored("SELECT value FROM latest_forecasts ORDER BY symbol, step, quantile")
        header = tft("predict", model, "--format", "csv").stdout
        column = header.splitlines()[0].split(",").index("value")
        return [(float(line.split(",")[column]),) for line in exact] == values and (
            self.daemon.ctl("forecast", "fx", "--format", "csv").stdout == header
        )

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
        print("resident bytes of the worker and tftd:", np.median(sizes[100:200], axis=0), early, late)
        assert (late < 1.1 * early).all()


def test_one_worker_serves_every_bar_and_leaves_the_database_free(daemon):
    market = Market(daemon, symbols=2)
    market.add()
    worker = market.worker()
    for _ in range(3):
        market.add()
    assert market.worker() == worker
    wait_for(lambda: not any("market" in os.readlink(f) for f in Path(f"/proc/{worker}/fd").iterdir()))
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
