"""Paths and books, against the command line."""

import io
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from support import SMALL, prices, tft

import tftd

JOB = {key: value for key, value in SMALL.items() if key != "data"}
HELD = {"A": 1e6, "B": -250_000.125}


@pytest.fixture
def model(market):
    model = tftd.train(market.assign(time=pd.to_datetime(market.time)), risk={}, **JOB)
    model.save("run")
    return model


def printed(command, *words):
    text = tft(command, "run", "--database", "market.db", "--format=csv", "--exact", *words).stdout
    return pd.read_csv(io.StringIO(text), float_precision="round_trip")


def test_paths_are_the_command_lines(model):
    found, wanted = model.simulate(paths=7), printed("simulate", "--paths", 7)
    assert list(found) == list(wanted) and found.time.dtype.kind == "M"
    assert found[["path", "symbol", "value"]].equals(wanted[["path", "symbol", "value"]])


def test_positions_in_any_form_give_the_command_lines_book(model):
    frame = pd.DataFrame({"symbol": list(HELD), "value": list(HELD.values())})
    frame.to_csv("held.csv", index=False)
    wanted = printed("book", "--positions", "held.csv")
    dated = frame.assign(book="book", time=pd.Timestamp("2021-07-13"))
    forms = [HELD, pd.Series(HELD), frame, dated, pl.DataFrame(frame.to_dict("list"))]
    for positions in [*forms, Path("held.csv")]:
        found = model.book(positions)
        assert list(found) == list(wanted) and list(found["var"]) == list(wanted["var"])
        assert list(found.symbol.isna()) == list(wanted.symbol.isna())
    with pytest.raises(tftd.Error, match="positions has no column value"):
        model.book(frame.rename(columns={"value": "shares"}))


def test_a_positions_time_is_in_the_frames_zone():
    hours = pd.date_range("2024-03-01", periods=400, freq="h", tz="Asia/Tokyo")
    model = tftd.train(prices(times=hours), risk={}, **JOB)
    times = hours[[-20, -1]].tz_localize(None)
    found = model.book(pd.DataFrame({"time": times, "symbol": ["A", "B"], "value": 100}))
    assert set(found.symbol.dropna()) == {"B"}
