"""A publication that goes on from a bookmark equals one that starts from the model."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from service import SOAK
from support import metadata, sql, start, store, tft, train

TRAINED, HOURS = 1700, 12000
JOBS = {
    "price": {"target": {"kind": "price"}, "risk": {}},
    "value that drifts": {"target": {"kind": "value"}, "known": ["hour", "load"], "horizon": 3},
    "a shared series": {
        "observed": [{"symbol": "B", "column": "load"}],
        "data": {"symbols": ["?", "B"]},
    },
    "two origins a day": {"target": {"kind": "value"}, "origins": ["05:00", "17:00"]},
}


class Feed:
    """Bars whose response to `load` drifts. All but the last symbol are trained on."""

    def __init__(self, changes, times=None, symbols="ABC", ahead=3):
        self.ahead = ahead
        self.rng, self.now = np.random.default_rng(0), TRAINED
        self.times = (
            pd.date_range("2021-01-01", periods=HOURS, freq="h") if times is None else times
        )
        self.times = self.times[:HOURS].astype(str)
        load = self.rng.normal(size=(len(symbols), HOURS))
        noise = self.rng.normal(size=(len(symbols), HOURS))
        closes = 100 + noise + load * np.linspace(0, 8, HOURS) + noise.cumsum(axis=1) / 10
        self.closes, self.load = (dict(zip(symbols, x, strict=True)) for x in (closes, load))
        store(pd.concat(self.rows(symbol, 0, TRAINED) for symbol in symbols[:-1]))
        self.report = train(**changes)

    def rows(self, symbol, first, end):
        columns = {"time": self.times, "close": self.closes[symbol], "load": self.load[symbol]}
        frame = pd.DataFrame({k: x[first : end + self.ahead] for k, x in columns.items()})
        frame.loc[end - first :, "close"] = np.nan
        return frame.assign(symbol=symbol, kind=np.where(frame.load > 1, "high", "low"))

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


def handed_over():
    with closing(sqlite3.connect("out.db")) as db:
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in ("forecasts", "risk")]


def published(*words):
    tft("publish", "run", "--out", "out.db", *words)
    return handed_over()


def resumed(*words):
    return published("--bookmarks", "bookmarks", *words)


def bookmarks():
    return sorted(Path("bookmarks").glob("*.safetensors"))


def place(bookmark):
    return pd.Timestamp(metadata("place", bookmark)["through"], unit="s")


@pytest.fixture
def staying():
    """Publishes, each time from the same process."""
    workers = []

    def publish(since=""):
        if workers:
            print(since, file=workers[0].stdin, flush=True)
        else:
            words = ["publish", "run", "--out", "out.db", "--bookmarks", "bookmarks", "--stay"]
            workers.append(start("tft", *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert "written" in workers[0].stdout.readline()
        return handed_over()

    yield publish
    workers[0].communicate()
    assert workers[0].returncode == 0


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
            bookmarks()[-1].write_bytes(bookmarks()[-1].read_bytes()[:-9] + bytes(9))
        assert resumed("--no-scan") == published(), turn
        places |= set(map(place, bookmarks()))
    assert len(places) > rounds / 6


def test_only_a_scan_reads_old_rows_and_it_finds_their_revisions():
    feed = Feed(JOBS["price"])
    feed.add(100)
    resumed()
    feed.add(3000)
    before = resumed()
    written = bookmarks()
    assert resumed() == before and bookmarks() == written
    assert '"revised":false' in tft("scan", "run", "--bookmarks", "bookmarks").stdout
    feed.revise(2900, count=50)
    assert resumed("--no-scan") == before != published()
    assert '"revised":true' in tft("scan", "run", "--bookmarks", "bookmarks").stdout
    assert resumed() == published() == resumed("--no-scan")


def test_a_revision_is_replayed_from_the_last_bookmark_before_it():
    feed = Feed(JOBS["price"], ahead=0)
    for _ in range(23):
        feed.add(5)
        resumed()
    before = {path: path.stat().st_mtime_ns for path in bookmarks()}
    assert [int(path.stem[5:]) for path in before] == [8, 16, 20, 22, 23]
    feed.revise(15)
    assert resumed("--no-scan") == published()
    kept = [path for path in bookmarks() if before.get(path) == path.stat().st_mtime_ns]
    assert kept == [*before][:3]


@pytest.mark.sanitized
@pytest.mark.parametrize("words", [(), ("--baseline",)])
def test_bookmarks_go_on_without_a_symbol_that_has_stopped(words):
    feed = Feed(JOBS["price"], symbols="ABCD", ahead=0)
    for count, symbols in [(30, "ABC"), (10, "AC"), (10, "AC"), (40, "AC"), (1, "AC"), (9, "AC")]:
        feed.add(count, symbols)
        assert resumed("--no-scan", *words) == published(*words)
    assert str(place(bookmarks()[-1])) == feed.times[feed.now - 5]
    assert next(row[7] for row in handed_over()[0] if row[0] == "B") in ("stale", "baseline")
    for count, back in [(1, 0), (1, 0), (1, 80), (1, 0)]:  # it comes back, and then is back-filled
        feed.add(count, "ABC", back=back)
        assert resumed("--no-scan", *words) == published(*words)


def test_a_feed_that_is_always_late_does_not_use_up_the_bookmarks():
    feed = Feed(JOBS["price"], ahead=0)
    feed.add(100)
    feed.add(40, "A")
    for _ in range(12):
        feed.add(1, "A")
        feed.now -= 41
        feed.add(1, "B")
        feed.now += 40
        assert resumed("--no-scan") == published()
    assert str(place(bookmarks()[-2])) >= feed.times[feed.now - 48]


STAYING = {
    "price": (JOBS["price"], 0),
    "value with texts": (
        {"target": {"kind": "value"}, "known": ["load"], "observed": ["market", "kind"]},
        3,
    ),
    "resampled": ({"data": {"resample": "2h"}, "target": {"kind": "price"}}, 0),
    "baskets": ({"data": {"baskets": {"pair": {"A": 0.5, "B": 0.5}}}, "risk": {}}, 0),
}


@pytest.mark.parametrize(
    "name", [pytest.param("price", marks=pytest.mark.sanitized), *[*STAYING][1:]]
)
def test_a_worker_that_stays_gives_what_a_new_one_does(name, staying):
    symbols = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"  # so many that their older rows come from memory
    changes, ahead = STAYING[name]
    feed = Feed(changes, symbols=symbols, ahead=ahead)
    feed.add(300, symbols[:-1])
    for turn in range(10):
        if turn == 4:
            feed.add(0, symbols[-1], back=500)
        feed.add([1, 2, 20][turn % 3], symbols[turn in (5, 6) : None if turn >= 4 else -1])
        if turn % 3 == 1:
            feed.revise([2, 7, 90][turn // 3])
        if turn == 8:  # as after a split
            sql("UPDATE bars SET close = close / 2 WHERE symbol = 'C'")
        assert staying() == published(), turn


def test_a_worker_that_stays_reads_only_new_rows_until_the_file_is_another(staying):
    feed = Feed(JOBS["price"], symbols="ABCDEFGHIJKLMNOPQRSTUVWXYZ", ahead=0)
    feed.add(20, "ABCDEFGHIJKLMNOPQRSTUVWXY")
    before = staying()
    feed.revise(400)
    assert staying() == before != published()
    Path("copy.db").write_bytes(Path("market.db").read_bytes())
    Path("copy.db").rename("market.db")
    assert staying() == published()


def test_a_worker_hands_an_outcome_over_until_it_is_stored_and_again_if_revised(staying):
    def outcomes(since):
        staying(feed.times[since])
        return sql("SELECT DISTINCT time FROM outcomes WHERE symbol = 'A'", database="out.db")

    feed = Feed(JOBS["price"], ahead=0)
    staying()
    feed.add(1)
    first = outcomes(TRAINED - 1)
    feed.add(1)
    assert outcomes(TRAINED - 1) == [*first, (feed.times[TRAINED + 1],)]  # the last was not stored
    assert outcomes(TRAINED + 1) == []
    feed.revise(1)
    assert outcomes(TRAINED + 1) == [(feed.times[TRAINED + 1],)]


@pytest.mark.parametrize(
    "changes",
    [
        {"data": {"resample": "2h"}},
        {"data": {"baskets": {"pair": {"A": 1, "B": -0.5}}}},
        {"observed": [{"symbol": "C", "column": "close"}]},
    ],
)
def test_built_and_shared_bars_are_those_of_the_whole_table_without_reading_it(changes):
    feed = Feed(changes, symbols="ABCD", ahead=0)
    feed.add(9000, "ABC")
    sql("DELETE FROM bars WHERE symbol = 'A' AND rowid % 3 = 0")
    sql("DELETE FROM bars WHERE symbol = 'B' AND rowid % 4 = 0 AND time < ?", feed.times[10690])
    with_index = published()
    sql("DROP INDEX by_key")
    assert with_index == published() == resumed()
    sql("CREATE INDEX by_key ON bars (symbol, time)")
    feed.add(2, "ABC")
    expected = published()
    sql("INSERT INTO bars SELECT * FROM bars WHERE symbol = 'C' AND time = ?", feed.times[2000])
    assert resumed("--no-scan") == expected  # which would refuse that pair of rows, had it read it


def test_a_symbol_that_returns_after_months_has_kept_its_calibration():
    feed = Feed(JOBS["price"])
    for count, symbols in ((30, "AB"), (20, "AB"), (900, "A"), (10, "A"), (60, "AB")):
        feed.add(count, symbols)
        assert resumed("--no-scan") == published()


def test_fine_bars_keep_their_weeks_pattern_without_reading_it():
    minutes = pd.date_range("2021-01-04", periods=60 * 24 * 50, freq="min")
    is_open = (minutes.day_of_week < 5) & (minutes.hour >= 8) & (minutes.hour < 16)
    feed = Feed(
        JOBS["price"], minutes[is_open & ((minutes.day_of_week != 4) | (minutes.hour < 15))]
    )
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
