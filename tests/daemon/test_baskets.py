"""Weights and holdings that change under a model, and under forecasts that are yet to be scored."""

import io
import math

import pandas as pd
import pytest
from service import add_day, stored
from standin import DAYS, StandIn
from support import sql, tft, wait_for

OLD, NEW = {"book": {"A": 0.1}}, {"book": {"B": 1.0}}
BOOK_VAR = "SELECT var FROM latest_risk WHERE symbol = 'book' AND step = 1 AND level = 0.99"


def reweigh(daemon, baskets):
    daemon.add_job(risk={}, data={"baskets": baskets})
    if daemon.process:
        daemon.ctl("reload")


def settle(daemon):
    wait_for(lambda: not daemon.get("jobs/fx")["publishing"])


@pytest.mark.parametrize("while_down", [False, True])
def test_new_weights_replace_the_old_book_at_once_even_under_a_pin(daemon, while_down):
    reweigh(daemon, OLD)
    daemon.start().train()
    daemon.ctl("promote", 1)
    ((before,),) = stored(BOOK_VAR)
    if while_down:
        daemon.stop()
    reweigh(daemon, NEW)
    settle(daemon.start() if while_down else daemon)
    assert stored(BOOK_VAR)[0][0] > 3 * before


@pytest.mark.parametrize("later", [NEW, None])
def test_a_forecast_is_scored_on_the_weights_that_it_was_made_with(daemon, later):
    def losses():
        settle(daemon)
        rows = "SELECT origin, step, loss FROM risk_scores WHERE symbol = 'book' AND level = 0.99"
        return {(origin[-2:], step): loss for origin, step, loss in stored(rows)}

    reweigh(daemon, OLD)
    daemon.start().train()
    add_day("2021-07-14", "A", 0.99)
    add_day("2021-07-14", "BC", 0.98)
    daemon.publish()
    assert losses() == pytest.approx({("13", 1): 0.001}, abs=1e-6)
    add_day("2021-07-15", "A", 0.98)
    add_day("2021-07-15", "BC", 1.01)
    reweigh(daemon, later)
    daemon.train()
    expected = {("13", 1): 0.001, ("13", 2): 1 - 0.999 * 0.998, ("14", 1): 0.002}
    assert losses() == pytest.approx(expected, abs=1e-6)
    assert "symbols_vanished" not in daemon.reasons()


def test_a_book_is_stored_served_and_scored_on_its_own_holdings(daemon):
    worker = StandIn(daemon)
    worker.day(books={"desk": {"A": 1000.0, "B": -400.0}})
    printed = daemon.ctl("book", "fx", "--format", "csv").stdout.splitlines()
    assert printed[:3] == [
        "book,origin,step,time,level,symbol,value,var,es,status",
        f"desk,{DAYS[0]},1,{DAYS[1]},0.99,,600,2,2,ok",
        f"desk,{DAYS[0]},1,{DAYS[1]},0.99,A,1000,1,1,ok",
    ]
    worker.day({"A": math.log(0.99), "B": math.log(1.01)}, books={"desk": {"C": 50.0}})
    worker.day({"C": math.log(1.1)}, books={"desk": {"C": 50.0}})
    assert stored("SELECT origin, step, round(loss, 6), exception FROM book_scores") == [
        (DAYS[0], 1, 14, 1),
        (DAYS[0], 2, 14, 1),
        (DAYS[1], 1, -5, 0),
    ]
    assert stored("SELECT DISTINCT symbol FROM latest_book_risk") == [(None,), ("C",)]
    (row,) = daemon.ask("scores", "fx", "--by", "book")
    assert (row["book"], row["exceptions"], row["var_outcomes"]) == ("desk", 1, 2)
    assert [r["origin"] for r in daemon.get("jobs/fx/exceptions?book=desk&last=1")] == [DAYS[1]]
    assert "desk" in daemon.ctl("scores", "fx", "--by", "book").stdout
    assert "no book" in daemon.ctl("book", "fx", "--book", "other", status=2).stderr


def test_positions_need_no_training_and_a_commit_of_them_alone_is_published(daemon):
    def hold(day, **values):
        rows = [("desk", day, symbol, value) for symbol, value in values.items()]
        marks = ", ".join(["(?, ?, ?, ?)"] * len(rows))
        sql(f"INSERT INTO positions VALUES {marks}", *(cell for row in rows for cell in row))

    def held():
        return dict(stored("SELECT symbol, value FROM latest_book_risk WHERE symbol NOTNULL"))

    daemon.add_job(risk={})
    daemon.start().train()
    sql("CREATE TABLE positions (book, time, symbol, value)")
    hold("2021-07-13", A=1000.0, B=-400.0)
    daemon.add_job(risk={"positions": "positions"}, schedule={"forecast_every": "bar"})
    daemon.ctl("reload")
    assert wait_for(held) == {"A": 1000, "B": -400}
    words = ["--set", "risk.positions=positions", "--format", "csv"]
    alone = pd.read_csv(io.StringIO(tft("book", "state/runs/1", *words).stdout))
    served = pd.read_csv(io.StringIO(daemon.ctl("book", "fx", "--format", "csv").stdout))
    pd.testing.assert_frame_equal(served, alone)

    add_day("2021-07-14", factor=0.99)
    wait_for(lambda: stored("SELECT 1 FROM book_scores"))
    hold("2021-07-14", C=50.0)
    wait_for(lambda: held() == {"C": 50})
    assert stored("SELECT DISTINCT origin, round(loss, 3) FROM book_scores") == [("2021-07-13", 6)]

    hold("2021-07-14", C=70.0)
    assert "positions cannot be used" in wait_for(lambda: daemon.reasons().get("books_flagged"))
