"""Books of dated positions: their VaR, ES and contributions, against known truths."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import job, refusal, sql, store, tft, train

COLUMNS = ["book", "origin", "step", "time", "level", "symbol", "value", "var", "es", "status"]
SYMBOLS = list("ABCDEF")
FREEDOM = 5
SIZES = np.linspace(0.006, 0.016, len(SYMBOLS))
MIXING = np.linalg.cholesky(0.5 + 0.5 * np.eye(len(SYMBOLS)))
RISK = {"positions": "positions", "steps": [1, 3]}
UNTRAINED = {"max_steps": 0}


def moves(rng, *shape):
    """Log returns of a multivariate Student's t."""
    normal = rng.standard_normal((*shape, len(SYMBOLS))) @ MIXING.T
    return SIZES * normal * np.sqrt((FREEDOM - 2) / rng.chisquare(FREEDOM, (*shape, 1)))


def closes_of(days, seed=0):
    times = pd.bdate_range(end="2024-06-28", periods=days).strftime("%Y-%m-%d")
    levels = moves(np.random.default_rng(seed), days).cumsum(axis=0)
    return pd.DataFrame(100 * np.exp(levels), times, SYMBOLS)


def store_closes(closes):
    bars = closes.rename_axis("time").reset_index().melt("time", None, "symbol", "close")
    store(bars.dropna())


def hold(*snapshots):
    """Each is (book, time, {symbol: value})."""
    rows = [(b, t, s, v) for b, t, values in snapshots for s, v in values.items()]
    frame = pd.DataFrame(rows, columns=["book", "time", "symbol", "value"])
    store(frame, table="positions", indexed=False)


def what_if(**books):
    rows = [(b, s, v) for b, values in books.items() for s, v in values.items()]
    pd.DataFrame(rows, columns=["book", "symbol", "value"]).to_csv("what_if.csv", index=False)
    return "--positions", "what_if.csv"


def book(*words):
    return pd.read_csv(io.StringIO(tft("book", "run", "--format", "csv", *words).stdout))


def totals(*words):
    rows = book(*words)
    return rows[rows.symbol.isna()]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("books")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        closes = closes_of(900)
        store_closes(closes.assign(TWIN=closes.A))
        train(risk={"steps": [1, 3]}, data={"baskets": {"MIX": {"A": 0.7, "B": 0.3}}})
    return folder


@pytest.fixture
def desk(trained):
    """A model that was trained with no positions, and the words that give it a table of them."""
    shutil.copytree(trained, ".", dirs_exist_ok=True)
    hold(("main", "2024-01-02", {"A": 1e6, "B": -4e5, "C": 2e5}))
    return "--database", "market.db", "--set", "risk.positions=positions"


def test_var_and_es_are_near_the_truth_at_one_step_and_at_ten():
    closes = closes_of(12000)  # in 4,000 days the sample's own tails are off by some 5%
    store_closes(closes)
    train(horizon=10, risk={"steps": [1, 10]}, training=UNTRAINED)
    books = {"long": [3, 1, 2, 1, 1, 2], "mixed": [3, -2, 2, -1, 1, -2], "short": [0, -1] * 3}
    file = what_if(**{name: dict(zip(SYMBOLS, v, strict=True)) for name, v in books.items()})
    found = totals(*file, "--from", closes.index[-3000], "--symbol", "A")
    paths = np.expm1(moves(np.random.default_rng(1), 200_000, 10).cumsum(axis=1))
    for (name, step, level), rows in found.groupby(["book", "step", "level"]):
        losses = -paths[:, step - 1] @ books[name]
        var = np.quantile(losses, level)
        assert rows["var"].mean() == pytest.approx(var, rel=0.07), (name, step, level)
        assert rows.es.mean() == pytest.approx(losses[losses > var].mean(), rel=0.07)


@pytest.mark.sanitized
def test_contributions_sum_to_the_book_and_nothing_falls_as_the_level_or_step_rises(desk):
    rows = book(*desk, "--from", "2024-06-01")
    assert list(rows) == COLUMNS
    assert set(rows.status) == {"ok"}
    cube = rows[["value", "var", "es"]].to_numpy().reshape(-1, 2, 2, 4, 3)
    assert cube[..., 0, :] == pytest.approx(cube[..., 1:, :].sum(axis=-2))
    assert all((np.diff(cube[..., 0, 1:], axis=axis) > 0).all() for axis in (1, 2, 3))


def test_a_contribution_is_what_a_little_more_of_the_holding_adds(desk):
    values = {"A": 1e6, "C": 8e5, "E": -2e5}
    more = {symbol: values | {symbol: 1.05 * value} for symbol, value in values.items()}
    rows = book(*desk, *what_if(base=values, **more)).query("step == 3 and level == 0.975")
    whole = rows[rows.symbol.isna()].set_index("book").es
    parts = rows.query("book == 'base'").dropna().set_index("symbol").es
    added = (whole[parts.index] - whole.base) / 0.05
    assert list(parts) == pytest.approx(list(added), abs=0.12 * whole.base)
    assert parts.E < 0


def test_a_book_of_one_holding_has_the_symbols_published_risk(desk):
    found = totals(*desk, *what_if(alone={"C": 5e5}))
    own = json.loads(tft("risk", "run", *desk[:2], "--symbol", "C", "--json").stdout)
    expected = 5e5 * pd.DataFrame(own)[["var", "es"]].to_numpy()
    assert found[["var", "es"]].to_numpy() == pytest.approx(expected, rel=1e-6)


def test_a_perfect_hedge_has_no_risk(desk):
    file = what_if(twins={"A": 1e6, "TWIN": -1e6}, basket={"MIX": 1e6, "A": -7e5, "B": -3e5})
    rows = book(*desk, *file)
    assert set(rows.status) == {"ok"}
    assert (rows.query("book == 'twins'")[["var", "es"]] == 0).all(axis=None)
    assert (totals(*desk, *file)[["var", "es"]] < 50).all(axis=None)


def test_holdings_move_with_their_prices_until_the_next_rows_replace_them_all(desk):
    hold(("main", "2021-03-06", {"A": 1e6, "B": -4e5}), ("main", "2024-06-27 17:30", {"C": 5.0}))
    closes = closes_of(900)
    rows = book(*desk, "--from", "2024-06-26").query("step == 1 and level == 0.99").dropna()
    assert rows.set_index(["origin", "symbol"]).value.to_dict() == pytest.approx(
        {
            ("2024-06-26", "A"): 1e6 * closes.A["2024-06-26"] / closes.A["2021-03-05"],
            ("2024-06-26", "B"): -4e5 * closes.B["2024-06-26"] / closes.B["2021-03-05"],
            ("2024-06-27", "C"): 5,
            ("2024-06-28", "C"): 5 * closes.C["2024-06-28"] / closes.C["2024-06-27"],
        }
    )


@pytest.mark.parametrize(
    ("pace", "zone", "position", "first"),
    [
        ("h", "UTC", "2024-06-28 18:40:00", "2024-06-28 18:00:00"),
        ("D", "America/New_York", "2024-06-27", "2024-06-27 20:00:00"),
    ],
)
def test_a_position_belongs_to_the_bar_that_it_falls_in(pace, zone, position, first):
    times = pd.date_range(end="2024-06-28 20:00", periods=400, freq=pace).astype(str)
    store_closes(closes_of(400).set_axis(times))
    hold(("main", position, {"A": 1000}))
    train(data={"timezone": zone}, risk=RISK, training=UNTRAINED)
    row = totals("--from", "2024-06-20").iloc[0]
    assert (row.origin, row.value, row.status) == (first, 1000, "ok")


def test_later_bars_and_positions_and_other_books_change_no_byte(desk):
    def lines(*words):
        text = tft("book", "run", *desk, "--format", "csv", "--exact", *words).stdout
        return [line for line in text.splitlines() if line.startswith('"main",2024-05-15')]

    before = lines("--as-of", "2024-05-15")
    assert len(before) == 16
    sql("UPDATE bars SET close = close * (1 + abs(random() % 9)) WHERE time > '2024-05-15'")
    sql("INSERT INTO positions VALUES ('main', '2024-05-16', 'D', 1), ('b', '2022-01-03', 'E', 1)")
    assert lines("--from", "2024-02-01") == before
    sql("INSERT INTO positions VALUES ('main', '2024-05-16', 'D', NULL)")
    assert lines("--as-of", "2024-05-15") == before
    sql("DELETE FROM bars WHERE time > '2024-05-15'")
    sql("DELETE FROM positions WHERE time > '2024-05-15'")
    assert lines() == before


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ("INSERT INTO positions VALUES ('main', '2024-01-02', 'ZZZ', 1)", "unavailable", "ZZZ"),
        ("DELETE FROM bars WHERE symbol = 'C' AND time > '2024-04-01'", "unavailable", "holds C"),
        ("DELETE FROM bars WHERE symbol = 'C' AND time < '2024-01-09'", "unavailable", "no price"),
        ("DELETE FROM bars WHERE symbol = 'C' AND time > '2024-06-24'", "stale", ""),
        (
            "UPDATE bars SET close = close / 2 WHERE symbol = 'C' AND time > '2024-06-27'",
            "suspect",
            "",
        ),
        (
            "UPDATE bars SET close = close / 2 WHERE symbol = 'C' AND time > '2024-01-09'",
            "suspect",
            "",
        ),
    ],
)
def test_a_book_takes_the_worst_status_of_its_holdings(desk, change, status, words):
    sql("INSERT INTO positions VALUES ('other', '2024-01-02', 'D', 1)")
    sql(change)
    for when in [], ["--from", "2024-06-28"]:
        done = tft("book", "run", *desk, "--json", *when)
        rows = pd.DataFrame(json.loads(done.stdout)).query("symbol.isna()").set_index("book")
        assert set(rows.status["main"]) == {status}
        assert set(rows.status["other"]) == {"ok"}
        assert rows["var"]["main"].isna().all() == (status == "unavailable")
        assert words in done.stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            "INSERT INTO positions VALUES ('main', '2024-01-02', 'B', 1)",
            "two rows of B at 2024-01-02",
        ),
        ("UPDATE positions SET value = '1,000' WHERE symbol = 'B'", "value of B in main"),
        ("UPDATE positions SET value = NULL WHERE symbol = 'B'", "value of B in main"),
        ("UPDATE positions SET symbol = NULL WHERE symbol = 'B'", "has no symbol"),
        ("UPDATE positions SET book = NULL WHERE symbol = 'B'", "has no book"),
        ("UPDATE positions SET time = 'soon' WHERE symbol = 'B'", 'the time "soon"'),
        ("UPDATE positions SET time = '2024-07-01'", "begin at 2024-07-01"),
        ("DELETE FROM positions", "no positions"),
        ("ALTER TABLE positions RENAME COLUMN value TO shares", "no such column: value"),
        ("DROP TABLE positions", "no such table"),
    ],
)
def test_positions_that_cannot_be_right_are_refused(desk, change, words):
    sql(change)
    assert words in refusal("book", "run", *desk)


def test_a_file_as_a_spreadsheet_saves_it_gives_what_the_table_does(desk):
    rows = [
        "Book;Date;Ticker;Value",
        "main;28.06.2024;B;-400.000,50",
        "main;28.06.2024;A;1.000.000,00",
    ]
    Path("saved.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    hold(("main", "2024-06-28", {"A": 1e6, "B": -400000.5}))
    assert book(*desk[:2], "--positions", "saved.csv").equals(book(*desk))
    Path("twice.csv").write_text("symbol,value\nA,1\nA,2\n")
    assert "two rows of A" in refusal("book", "run", *desk, "--positions", "twice.csv")


def test_books_and_holdings_can_be_chosen_and_their_names_stay_text(desk):
    file = what_if(**{"=cmd": {"A": 1, "B": 2}, "other": {"B": 1, "ZZZ": 0}})
    rows = book(*desk, *file, "--book", "=cmd", "--symbol", "B")
    assert set(rows.book) == {"'=cmd"}
    assert set(rows.symbol.dropna()) == {"B"}
    assert set(book(*desk, *file).status) == {"ok"}
    assert "no book nil" in refusal("book", "run", *desk, *file, "--book", "nil")
    assert "no book holds F" in refusal("book", "run", *desk, *file, "--symbol", "F")
    assert "--positions" in refusal("book", "run", *desk[:2])


def test_a_short_history_is_named_and_keeps_its_tie_to_a_relative():
    closes = closes_of(900)
    closes["NEW"] = closes.A * np.exp(np.random.default_rng(2).normal(0, 0.001, 900).cumsum())
    store_closes(closes)
    train(risk={"steps": [1]}, training=UNTRAINED)
    file = what_if(pair={"NEW": 1, "A": -1}, spread={"NEW": 1, "B": 1, "C": 1})
    whole = totals(*file)["var"]
    sql("DELETE FROM bars WHERE symbol = 'NEW' AND time < ?", closes.index[-200])
    assert list(totals(*file)["var"]) == pytest.approx(list(whole), rel=0.2)
    assert "NEW has the history for" in tft("book", "run", *file).stderr
    sql("DELETE FROM bars WHERE symbol = 'NEW' AND time < ?", closes.index[-90])
    assert set(totals(*file).status) == {"short_history"}


def test_a_short_position_in_a_skewed_symbol_sees_the_other_tail():
    closes = closes_of(1500)
    spikes = 0.01 * (np.random.default_rng(5).exponential(size=1500) - 1)
    store_closes(closes.assign(FEAR=100 * np.exp(spikes.cumsum())))
    train(risk={"steps": [1], "levels": [0.99]}, training=UNTRAINED)
    found = totals(*what_if(short={"FEAR": -1}), "--from", closes.index[-200])
    assert found["var"].mean() == pytest.approx(np.expm1(0.01 * (np.log(100) - 1)), rel=0.2)


def test_a_market_that_follows_another_adds_up_over_several_steps():
    closes = closes_of(1500)
    store_closes(closes.assign(EAST=closes.A.shift()))
    train(horizon=10, risk={"steps": [1, 10], "levels": [0.99]}, training=UNTRAINED)
    file = what_if(both={"A": 1, "EAST": 1}, double={"A": 2})
    var = totals(*file, "--from", closes.index[-200]).groupby(["book", "step"])["var"].mean()
    assert var["both", 1] / var["double", 1] == pytest.approx(np.sqrt(0.5), abs=0.1)
    assert var["both", 10] / var["double", 10] == pytest.approx(np.sqrt(0.95), abs=0.1)


def test_a_book_keeps_to_the_calendar_of_its_own_holdings():
    closes = closes_of(900)
    store_closes(closes)
    train(risk={"steps": [1]}, training=UNTRAINED)
    file = what_if(shares={"A": 1, "B": 1})
    alone = totals(*file)
    days = pd.date_range(closes.index[0], "2024-06-30").strftime("%Y-%m-%d")
    coin = np.exp(np.random.default_rng(3).normal(0, 0.01, len(days)).cumsum())
    store_closes(closes.reindex(days).assign(COIN=coin))
    beside = totals(*file)
    assert list(beside.origin) == list(alone.origin)
    assert list(beside["var"]) == pytest.approx(list(alone["var"]), rel=0.03)
    both = totals(*what_if(both={"A": 1, "COIN": 1}), "--from", "2024-06-29")
    assert set(both.origin) == {"2024-06-29", "2024-06-30"}
    assert both["var"].notna().all()


def test_a_backtest_scores_the_holdings_of_each_day():
    closes = closes_of(900)
    store_closes(closes)
    held = pd.DataFrame(
        np.random.default_rng(4).normal(0, 1e5, closes.shape), closes.index, SYMBOLS
    )
    hold(*[("daily", time, values.to_dict()) for time, values in held.iterrows()])
    job(risk=RISK, training=UNTRAINED)
    words = ["--out", "test", "--from", closes.index[-300], "--folds", 2, "--json"]
    report = json.loads(tft("backtest", "job.json", *words).stdout)
    walked = pd.read_csv("test/books.csv")
    assert list(walked) == [*COLUMNS, "loss", "exception", "fold"]
    for row in (row for row in report["books"] if row["year"] is None):
        own = walked.query("step == @row['step'] and level == @row['level']")
        losses = -(held * (closes.shift(-row["step"]) / closes - 1)).sum(axis=1, skipna=False)
        assert list(own.loss) == pytest.approx(list(losses[-300:]), nan_ok=True)
        counted = own[:: row["step"]].dropna(subset="loss")
        assert row["observations"] == len(counted)
        assert row["exceptions"] == (counted.loss > counted["var"]).sum()
        assert (row["zone"] is not None) == ((row["step"], row["level"]) == (1, 0.99))
    assert [len(rival["books"]) for rival in report["book_rivals"]] == [len(report["books"])] * 2
    assert len(report["book_charts"]["daily"]) == 250


def test_a_trainings_report_has_the_figures_that_the_command_gives():
    store_closes(closes_of(600))
    hold(("main", "2024-01-02", {"A": 1e6, "B": -4e5}))
    (latest,) = train(risk=RISK)["book_latest"]
    rows = book().query("step == 1 and level == 0.99")
    shown = [latest, *latest["contributions"]]
    assert [row["var"] for row in shown] == pytest.approx(list(rows["var"]), rel=1e-5)
    sql("DROP TABLE positions")
    assert "no such table" in refusal("check", "job.json")


def test_a_publication_has_the_books_and_survives_bad_positions(desk):
    def publish():
        tft("publish", "run", *desk, "--out", "handover.db")
        about = sql("SELECT fingerprint, book_error FROM about", database="handover.db")[0]
        return *about, sql("SELECT symbol, var FROM book_risk", database="handover.db")

    first, error, rows = publish()
    assert error is None
    assert [symbol for symbol, _ in rows[:4]] == [None, "A", "B", "C"]
    assert [var for _, var in rows] == pytest.approx(list(book(*desk)["var"]))
    sql("INSERT INTO positions VALUES ('main', '2024-06-28', 'D', 1)")
    assert publish()[0] != first
    sql("INSERT INTO positions VALUES ('main', '2024-06-28', 'D', 2)")
    _, error, rows = publish()
    assert "two rows of D" in error
    assert not rows
    assert sql("SELECT count(*) FROM risk", database="handover.db")[0][0] > 0
