"""Databases that other programs own."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import check, job, predict, prices, refusal, run, sql, store, tft, train


def like_vnpy(frame):
    daily = frame.assign(datetime=frame.time + " 00:00:00", exchange="NYSE", interval="d")
    hourly = daily[:50].assign(datetime=frame.time + " 00:00:00", interval="1h", close=1.0)
    table = pd.concat([daily, hourly]).drop(columns="time").rename(columns={"close": "close_price"})
    store(table.assign(open_interest=0), table="dbbardata", indexed=False)


def like_pyalgotrade(frame):
    store(
        pd.DataFrame({"instrument_id": [1, 2, 3], "name": list("ABC")}),
        table="instrument",
        indexed=False,
    )
    table = {
        "instrument_id": frame.symbol.map(ord) - 64,
        "frequency": 86400,
        "timestamp": epochs(frame),
        "close": frame.close,
        "adj_close": None,
    }
    store(pd.DataFrame(table), table="bar", indexed=False)


def like_gekko(frame):
    for symbol, own in frame.groupby("symbol"):
        table = pd.DataFrame(
            {"id": range(len(own)), "start": epochs(own), "close": own.close, "trades": 5}
        )
        store(table, table=f"candles_USD_{symbol}", indexed=False)


def like_pandas(frame):
    table = {
        "index": frame.index,
        "Date": frame.time + " 00:00:00.000000",
        "Ticker": frame.symbol,
        "Close": frame.close.map(repr),
    }
    store(pd.DataFrame(table).sample(frac=1, random_state=0), table="my prices", indexed=False)


def epochs(frame):
    return pd.to_datetime(frame.time).astype("datetime64[s]").astype("int64")


def starter():
    done = tft("init", "--database", "market.db")
    Path("job.json").write_text(done.stdout)
    tft("train", "job.json", "--out", "run", "--set", "training.max_steps=5", "--threads", 1)
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("make", [like_vnpy, like_pyalgotrade, like_gekko, like_pandas])
def test_init_writes_a_job_that_trains_and_changes_no_byte(make):
    store(prices())
    starter()
    expected = predict("--baseline")
    Path("market.db").unlink()
    make(prices())
    before = Path("market.db").read_bytes()
    assert "as a price: it is a close" in starter()[1]
    found = predict("--baseline")
    assert list(found.symbol.str[-1]) == list(expected.symbol) and list(found.time) == list(
        expected.time
    )
    assert np.allclose(found.value, expected.value, rtol=1e-9)
    assert Path("market.db").read_bytes() == before


@pytest.mark.parametrize(
    ("column", "shift", "kind"),
    [("rv5", 0, "volatility"), ("spread", 0, "value"), ("close", -100, "value")],
)
def test_init_chooses_the_kind_for_a_single_series(column, shift, kind):
    frame = prices("A")
    store(
        pd.DataFrame({"day": epochs(frame) * 1000, column: frame.close + shift}),
        table="series",
        indexed=False,
    )
    document, reasons = starter()
    assert document["target"] == {"column": column, "kind": kind} and f"as a {kind}" in reasons
    assert set(predict().symbol) == {"series"}


def test_a_view_or_a_join_supplies_inputs(market):
    sql("CREATE TABLE sectors AS SELECT 'A' AS symbol, 'tech' AS sector UNION SELECT 'B', 'oil'")
    query = "SELECT * FROM bars LEFT JOIN sectors USING (symbol)"
    sql(f"CREATE VIEW joined AS {query}")
    for data in ({"query": query + " -- why\n;"}, {"table": "joined"}):
        assert check(data=data, static=["sector"])["inputs"][0] == {
            "name": "sector",
            "role": "static",
            "type": "category",
            "categories": 2,
        }


@pytest.mark.parametrize(
    "query",
    ["DELETE FROM bars RETURNING *", "SELECT * FROM bars); DROP TABLE bars; --", "ATTACH 'x' AS x"],
)
def test_a_query_can_only_read(market, query):
    before = Path("market.db").read_bytes()
    assert "data.query must be one SELECT" in refusal("check", job(data={"query": query}))
    assert Path("market.db").read_bytes() == before and not Path("x").exists()


def test_a_writer_is_neither_blocked_nor_seen_before_it_commits(market):
    with closing(sqlite3.connect("market.db", timeout=0)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("DELETE FROM bars WHERE symbol = 'C'")
        assert train()["data"]["bars"] == 1200
        writer.commit()
    assert check()["bars"] == 800


@pytest.mark.parametrize(
    "form", [lambda f: f.time, epochs, lambda f: f.time.str.replace("-", "").astype(int)]
)
def test_history_keeps_a_trailing_span_in_any_form_of_time(form):
    store(prices().assign(time=form))
    survey = check("--as-of", "2021-06-30", data={"history": "300d"})
    assert (survey["first"], survey["last"]) == ("2020-09-04", "2021-06-30")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"data": {"database": "absent.db"}}, "no database"),
        ({"data": {"database": "job.json"}}, "not a SQLite database"),
        ({"data": {"table": "bar"}}, "one of bars"),
        ({"data": {"time": "date"}}, 'no column "date"; in the job\'s data.time'),
        ({"data": {"time": "close"}}, "two rows at"),
        ({"target": {"column": "symbol"}}, "holds text"),
        ({"target": {"kind": "volatility"}}, "no high and low"),
        ({"observed": ["volume"]}, 'no column "volume"'),
        ({"known": ["close"]}, "is the target"),
        ({"lookback": 390}, "too little history"),
        ({"split": {"test": "2030-01-01"}}, "no test dates"),
    ],
)
def test_bad_input_gets_one_sentence_and_makes_nothing(market, changes, words):
    assert words in refusal("train", job(**changes), "--out", "run")
    assert sorted(p.name for p in Path().iterdir()) == ["job.json", "market.db"]


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs to act as another user")
NOBODY = 65534


@as_root
@pytest.mark.parametrize("command", [("check", "job.json"), ("init", "--database", "market.db")])
def test_reading_anothers_wal_database_leaves_no_file_that_would_lock_them_out(market, command):
    job()
    sql("PRAGMA journal_mode = WAL")
    os.chown("market.db", NOBODY, NOBODY)
    tft(*command)
    assert [path.name for path in Path().glob("market.db*")] == ["market.db"]


@as_root
def test_a_link_to_anothers_wal_database_shows_its_latest_commits(market):
    Path("link.db").symlink_to("market.db")
    with closing(sqlite3.connect("market.db")) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("DELETE FROM bars WHERE symbol = 'C'")
        writer.commit()
        os.chown("market.db", NOBODY, NOBODY)
        assert check(data={"database": "link.db"})["bars"] == 800


@pytest.mark.parametrize("command", [("check", "job.json"), ("init", "--database", "ro/market.db")])
def test_ones_own_wal_database_is_read_in_a_folder_that_cannot_be_written(market, command):
    job(data={"database": "ro/market.db"})
    sql("PRAGMA journal_mode = WAL")
    Path("ro").mkdir()
    Path("market.db").rename("ro/market.db")
    Path("ro").chmod(0o555)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    run(*bound_by_modes, "tft", *command)
    assert [path.name for path in Path("ro").iterdir()] == ["market.db"]
    Path("ro").chmod(0o755)
