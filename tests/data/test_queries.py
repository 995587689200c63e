"""A query or view that looks ahead is refused, and one that does not passes in silence."""

import pandas as pd
import pytest
from support import job, predict, prices, refusal, sql, store, tft, train

BY_SYMBOL = "OVER (PARTITION BY symbol ORDER BY time {})"
NEXT = f"SELECT *, lead(close) {BY_SYMBOL.format('')} / close AS x FROM bars"
NEXT_DAY = (
    "SELECT a.*, b.close AS x FROM bars a {} JOIN bars b "
    "ON b.symbol = a.symbol AND b.time = date(a.time, '+1 day')"
)


def mean(frame, source="bars"):
    return f"SELECT *, close / avg(close) {BY_SYMBOL.format(frame)} AS x FROM {source}"


def complaints(done):
    return [line for line in done.stderr.splitlines() if "query" in line]


LOOKING_AHEAD = {
    "lead": NEXT,
    "centred mean": mean("ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING"),
    "qualified table": mean("ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING", "main.bars"),
    "mean of all": "SELECT *, close / avg(close) OVER (PARTITION BY symbol) AS x FROM bars",
    "month's high": "SELECT *, sum(close) OVER (PARTITION BY symbol, substr(time, 1, 7)) AS x "
    "FROM bars",
    "left join": NEXT_DAY.format("LEFT"),
    "inner join": NEXT_DAY.format(""),
    "subquery": "SELECT *, (SELECT close FROM bars b WHERE b.symbol = a.symbol AND b.time > a.time "
    "ORDER BY b.time LIMIT 1) AS x FROM bars a",
    "last rows dropped": f"SELECT * FROM ({NEXT}) WHERE x NOTNULL",
    "by rowid": "SELECT *, lead(close) OVER (PARTITION BY symbol ORDER BY rowid) AS x FROM bars",
    "a label": f"SELECT symbol, time, close, iif(x > 1, 'up', 'down') AS x FROM ({mean('DESC')})",
    "smoothed target": "SELECT symbol, time, 1 AS x, avg(close) "
    f"{BY_SYMBOL.format('ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING')} AS close FROM bars",
}

HARMLESS = {
    "trailing mean": mean("ROWS 4 PRECEDING"),
    "mean of one date": "SELECT *, close / avg(close) OVER (PARTITION BY time) AS x FROM bars",
    "unused lead": f"SELECT symbol, time, close, close AS x, x AS y FROM ({NEXT})",
    "earlier stamps": "SELECT symbol, date(time, '-1 day') AS time, close, x "
    f"FROM ({mean('ROWS 4 PRECEDING')})",
    "weekly bars": "SELECT symbol, min(time) AS time, avg(close) AS close, sum(close) AS x "
    "FROM bars GROUP BY symbol, date(time, 'weekday 0')",
    "rebased prices": "SELECT symbol, time, close / avg(close) OVER (PARTITION BY symbol) AS close,"
    " length(symbol) AS x FROM bars",
    "long histories": "SELECT *, close AS x FROM bars WHERE symbol IN "
    "(SELECT symbol FROM bars GROUP BY 1 HAVING count(*) > 300)",
}


@pytest.mark.parametrize("query", LOOKING_AHEAD.values(), ids=LOOKING_AHEAD)
def test_a_query_that_looks_ahead_is_refused(market, query):
    words = refusal("check", job(data={"query": query}, observed=["x"]))
    assert "data.query looks ahead" in words and "depends on later rows" in words


@pytest.mark.parametrize("query", HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_query_raises_no_warning(query):
    store(prices(days=700))
    for words in ([], ["--as-of", "2022-06-01"]):
        assert not complaints(tft("check", job(data={"query": query}, observed=["x"]), *words))


def test_every_command_refuses_a_view_once_it_looks_ahead(market):
    sql(f"CREATE VIEW inner_view AS {mean('ROWS 4 PRECEDING')}")
    sql("CREATE VIEW features AS SELECT * FROM main.inner_view")
    train(data={"table": "features"}, observed=["x"])
    assert not tft("predict", "run", "--from", "2021-06-01").stderr.count("features")
    sql("DROP VIEW inner_view")
    sql(f"CREATE VIEW inner_view AS {NEXT}")
    for command in (
        ["train", "job.json", "--out", "other"],
        ["backtest", "job.json", "--out", "other"],
        ["predict", "run"],
        ["predict", "run", "--as-of", "2021-06-01"],
        ["predict", "run", "--from", "2021-06-01"],
    ):
        assert "the table features looks ahead: x of A" in refusal(*command)


def test_times_under_another_name_are_cut_too(market):
    store(market.rename(columns={"time": "trade_date"}), table="quotes", indexed=False)
    query = NEXT.replace("bars", "(SELECT symbol, trade_date AS time, close FROM quotes)")
    assert "looks ahead" in refusal("check", job(data={"query": query}, observed=["x"]))


def test_a_shared_series_may_not_look_ahead(market):
    shared = {"symbol": "C", "column": "x"}
    assert "x of C" in refusal("check", job(data={"query": NEXT}, observed=[shared]))


def test_days_that_end_after_midnight_do_not_look_ahead():
    store(prices("A", times=pd.date_range("2020", periods=1200, freq="6h").astype(str)))
    query = (
        "SELECT symbol, date(time, '-5 hours') AS time, avg(close) AS close, sum(close) AS x "
        "FROM bars GROUP BY 1, 2"
    )
    assert not complaints(tft("check", job(data={"query": query}, observed=["x"])))


def test_a_known_column_may_read_later_rows(market):
    later = "SELECT symbol, date(time, '+28 days'), NULL FROM bars WHERE time > '2021-06-15'"
    sql(f"INSERT INTO bars {later}")
    query = (
        f"SELECT *, julianday(lead(time) {BY_SYMBOL.format('')}) - julianday(time) AS x FROM bars"
    )
    train(data={"query": query}, known=["x"])
    assert set(predict().status) == {"ok"}
    assert not complaints(tft("predict", "run", "--as-of", "2021-06-01"))


def test_a_query_that_cannot_be_tested_says_so(market):
    query = mean("ROWS 4 PRECEDING").replace("close /", "random() /")
    assert "calls random()" in tft("check", job(data={"query": query}, observed=["x"])).stderr
