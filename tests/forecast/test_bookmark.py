"""A publication that goes on from a bookmark equals one that starts from the model."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from service import SOAK
from support import metadata, sql, store, tft, train

TRAINED, HOURS = 1700, 12000
JOBS = {
    "price": {"target": {"kind": "price"}, "risk": {}},
    "value that drifts": {"target": {"kind": "value"}, "known": ["hour", "load"], "horizon": 3},
    "two origins a day": {"target": {"kind": "value"}, "origins": ["05:00", "17:00"]},
}


class Feed:
    """Bars of A, B and C, whose response to `load` drifts."""

    def __init__(self, changes, times=None):
        self.rng, self.now = np.random.default_rng(0), TRAINED
        self.times = (
            pd.date_range("2021-01-01", periods=HOURS, freq="h") if times is None else times
        )
        self.times = self.times[:HOURS].astype(str)
        load = self.rng.normal(size=(3, HOURS))
        noise = self.rng.normal(size=(3, HOURS))
        closes = 100 + noise + load * np.linspace(0, 8, HOURS) + noise.cumsum(axis=1) / 10
        self.closes, self.load = (dict(zip("ABC", x, strict=True)) for x in (closes, load))
        store(pd.concat(self.rows(symbol, 0, TRAINED) for symbol in "AB"))
        self.report = train(**changes)

    def rows(self, symbol, first, end):
        columns = {"time": self.times, "close": self.closes[symbol], "load": self.load[symbol]}
        frame = pd.DataFrame({name: x[first : end + 3] for name, x in columns.items()})
        frame.loc[end - first :, "close"] = np.nan
        return frame.assign(symbol=symbol)

    def add(self, count, symbols="AB", back=0):
        first, self.now = self.now - back, self.now + count
        with closing(sqlite3.connect("market.db")) as db:
            for symbol in symbols:
                query = "DELETE FROM bars WHERE symbol = ? AND time >= ?"
                db.execute(query, (symbol, self.times[first]))
                self.rows(symbol, first, self.now).to_sql(
                    "bars", db, index=False, if_exists="append"
                )

    def revise(self, back, count=1):
        span = self.times[self.now - back], self.times[self.now - back + count - 1]
        sql(
            "UPDATE bars SET close = close + 1.5 WHERE symbol = 'A' AND time BETWEEN ? AND ?", *span
        )


def published(*words):
    tft("publish", "run", "--out", "out.db", *words)
    with closing(sqlite3.connect("out.db")) as db:
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in ("forecasts", "risk")]


def resumed(*words):
    return published("--bookmark", "bookmark", *words)


@pytest.mark.longer_in_soak
@pytest.mark.parametrize("name", [pytest.param("price", marks=pytest.mark.sanitized), *[*JOBS][1:]])
def test_every_publication_equals_a_fresh_start(name):
    feed, symbols, places = Feed(JOBS[name]), "AB", set()
    assert feed.report["training"]["regression_learns"] or name != "value that drifts"
    rounds = 700 if SOAK else 30
    for turn in range(rounds):
        if turn == 8:  # a symbol that was not trained on comes, with its history
            symbols = "ABC"
            feed.add(0, "C", back=feed.now)
        is_late = turn % 7 == 6
        feed.add(int(feed.rng.choice([1, 1, 2, 15])), symbols[is_late:], back=turn % 2 * 2)
        if turn % 3 == 2:
            feed.revise(int(feed.rng.choice([1, 3, 5, 6, 9, 200])))
        if turn % 13 == 12:
            Path("bookmark").write_bytes(Path("bookmark").read_bytes()[:-9] + bytes(9))
        assert resumed("--no-scan") == published(), turn
        if Path("bookmark").exists():
            places.add(metadata("tracking", "bookmark")["through"])
    assert len(places) > rounds / 6


def test_only_a_scan_reads_old_rows_and_it_finds_their_revisions():
    feed = Feed(JOBS["price"])
    feed.add(100)
    resumed()
    feed.add(3000)
    before = resumed()
    written = Path("bookmark").stat().st_ino
    assert resumed() == before and Path("bookmark").stat().st_ino == written
    feed.revise(2900, count=50)
    assert resumed("--no-scan") == before != published()
    assert resumed() == published() == resumed("--no-scan")


def test_a_symbol_that_returns_after_months_has_kept_its_calibration():
    feed = Feed(JOBS["price"])
    for count, symbols in ((30, "AB"), (20, "AB"), (900, "A"), (10, "A"), (60, "AB")):
        feed.add(count, symbols)
        assert resumed("--no-scan") == published()


def test_fine_bars_keep_their_weeks_pattern_without_reading_it():
    minutes = pd.date_range("2021-01-04", periods=60 * 24 * 50, freq="min")
    is_open = (minutes.weekday < 5) & (minutes.hour >= 8) & (minutes.hour < 16)
    feed = Feed(JOBS["price"], minutes[is_open & ((minutes.weekday != 4) | (minutes.hour < 15))])
    week = 4 * 480 + 420
    for count in (4 * week - TRAINED - 30, 10, 10, 9, 1, 1, 478):  # over a Friday's early close
        feed.add(count)
        assert resumed("--no-scan") == published(), feed.now


def test_a_table_that_loses_its_future_rows_is_replayed_by_its_calendar():
    days = pd.bdate_range("1970-01-01", periods=HOURS + 400)
    feed = Feed(
        {"target": {"kind": "volatility", "column": "close"}}, days.delete(slice(1, None, 37))
    )
    feed.add(400)
    resumed()
    sql("DELETE FROM bars WHERE close ISNULL")
    assert resumed("--no-scan") == published()
