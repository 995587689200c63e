"""Frames as notebooks hold them: their times, their names, and the frames that go with them."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dateutil import tz
from support import SMALL, prices

import tftd

JOB = {key: value for key, value in SMALL.items() if key != "data"}
QUICK = JOB | {"training": JOB["training"] | {"max_steps": 0}}
HOURS = pd.date_range("2024-03-20", periods=400, freq="h", tz="UTC")
DAYS = pd.date_range(end="2024-04-25", periods=400)


def series(times):
    return pd.DataFrame({"ds": times, "y": prices("A", len(times)).close})


def arrow(times, kind):
    return pd.Series(times).astype(f"{kind}[pyarrow]")


def dateutil_zone(name):
    try:
        return pd.Timestamp("2024-01-01", tz=tz.gettz(name)).tz
    except AttributeError:  # pandas before 3.1 cannot use the zones of dateutil 4
        return name


TIMES = {
    "arrow": arrow(HOURS.tz_convert(None), "timestamp[ns]"),
    "arrow zoned": arrow(HOURS, "timestamp[us, tz=Europe/Berlin]"),
    "arrow dates": arrow(DAYS.date, "date32"),
    "dateutil": HOURS.tz_convert(dateutil_zone("Europe/Berlin")),
    "dateutil days": DAYS.tz_localize(dateutil_zone("Asia/Tokyo")),
    "offset": HOURS.tz_convert(dt.timezone(dt.timedelta(hours=10))),
    "odd offset": HOURS.tz_convert(dt.timezone(dt.timedelta(hours=5.5))),
    "months": pd.period_range("1990-01", periods=400, freq="M"),
    "quarters": pd.period_range("1920Q1", periods=400, freq="Q"),
    "dates": DAYS.date,
    "no midnight": (DAYS + pd.Timedelta(days=2)).tz_localize(
        "Africa/Cairo", nonexistent="shift_forward"
    ),
}


@pytest.mark.parametrize("kind", TIMES)
def test_any_type_of_time_comes_back_as_it_went_in(kind):
    frame = series(TIMES[kind])
    found = tftd.train(frame[:-3], **QUICK).predict(wide=True)
    assert found.ds.dtype == frame.ds.dtype and list(found.ds) == list(frame.ds[-3:])
    assert set(found.origin) == {frame.ds.iloc[-4]}


@pytest.mark.parametrize(
    ("kind", "zone"),
    [("dateutil", "Europe/Berlin"), ("offset", "Etc/GMT-10"), ("odd offset", "UTC")],
)
def test_a_time_with_no_zone_is_in_the_frames(kind, zone):
    model = tftd.train(series(TIMES[kind]), **QUICK)
    assert model.report["job"]["data"]["timezone"] == zone
    assert model.predict(as_of="2024-04-03 12:45").origin[0].hour == 12


def test_polars_reaches_a_day_with_no_midnight():
    days = pl.Series(list(DAYS[-300:].date)).cast(pl.Datetime).dt.replace_time_zone("UTC")
    days = days.dt.replace_time_zone("Africa/Cairo", ambiguous="earliest")
    frame = pl.DataFrame({"ds": days, "y": list(prices("A", 300).close)})
    found = tftd.train(frame, **QUICK).predict(wide=True)
    assert [f"{time:%d %H}" for time in found["ds"]] == ["26 01", "27 00", "28 00"]


@pytest.mark.parametrize("names", [("Price", "Volume"), ("Schlusskurs", "Stück"), ("c", "v")])
def test_the_importers_names_of_fields_are_no_symbols(names):
    close = prices("A").close
    frame = pd.DataFrame({names[0]: list(close), names[1]: 1e6 + close.index % 9}, index=DAYS)
    model = tftd.train(frame, **QUICK)
    assert model.report["job"]["observed"] == ["bar"]
    assert model.predict(frame, wide=True).q50.tolist() == pytest.approx([close.iloc[-1]] * 3, 0.02)


@pytest.mark.parametrize("shape", ["wide", "fields first", "symbols first"])
def test_a_ticker_may_be_called_low(shape):
    tickers = ["HD", "LOW", "OPEN"]
    frame = prices(tickers).rename(columns={"close": "Close"}).pivot(index="time", columns="symbol")
    frame = {"wide": frame.Close, "fields first": frame}.get(shape, frame.swaplevel(axis=1))
    assert sorted(set(tftd.train(frame, **QUICK).predict(frame).symbol)) == tickers


@pytest.mark.parametrize("name", ["PERMNO", "bidding_zone"])
def test_the_importers_names_of_symbols_part_rows_of_one_time(market, name):
    found = tftd.train(market.rename(columns={"symbol": name}), **QUICK).predict(wide=True)
    assert set(found[name]) == set("ABC")


def shops(library=pd):
    """Sales that follow a known price, their last three days, and what describes each shop."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"unique_id": np.repeat([7, 8, 9], 400), "ds": np.tile(DAYS, 3)})
    frame["price"] = rng.uniform(1, 2, len(frame))
    frame["y"] = 100 - 20 * frame.price + rng.normal(0, 1, len(frame))
    regions = pd.DataFrame({"unique_id": [9, 8, 7], "region": ["north", "south", "north"]})
    parts = frame[frame.ds < DAYS[-3]], frame[frame.ds >= DAYS[-3]], regions
    return [part if library is pd else pl.DataFrame(part.to_dict("list")) for part in parts]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_wide_forecast_joins_the_frame_with_no_renaming(library):
    past, future, regions = shops(library)
    model = tftd.train(past, known=["price"], static_data=regions, **JOB)
    assert [item["column"] for item in model.report["job"]["static"]] == ["symbol", "region"]
    wide = model.predict(future_data=future, wide=True)
    assert list(wide.columns)[:2] == ["unique_id", "ds"] and set(wide["status"]) == {"ok"}
    joined = (wide.merge if library is pd else wide.join)(future, on=["unique_id", "ds"])
    assert len(joined) == 9
    rows = zip(wide["q10"], wide["q50"], wide["q90"], strict=True)
    assert [value for row in rows for value in row] == list(
        model.predict(future_data=future)["value"]
    )


def test_future_and_static_frames_equal_rows_and_columns_of_the_frame():
    past, future, regions = shops()
    whole = pd.concat([past, future.drop(columns="y")]).merge(regions)
    model = tftd.train(past, known=["price"], static_data=regions, future_data=future, **JOB)
    expected = model.predict(whole)
    assert model.predict().equals(expected)
    assert model.predict(past, future_data=pd.concat([past, future])).equals(expected)
    cheap = pd.DataFrame({"ds": DAYS[-3:].astype(str), "price": 1.0})
    changed = model.predict(future_data=cheap)
    assert not changed.equals(expected) and model.predict().equals(expected)
    assert changed.equals(model.predict(future_data=future.assign(price=1.0)))
    model.save("saved")
    with pytest.raises(tftd.Error, match='no column "region"; give it in static_data'):
        tftd.load("saved").predict(past, future_data=future)
    by_index = regions.set_index("unique_id").region.rename_axis(None).take([0, 2, 1])
    assert (
        tftd.load("saved").predict(past, future_data=future, static_data=by_index).equals(expected)
    )


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        (lambda _, f, r: {"future_data": f.drop(columns="price")}, "has no column price"),
        (lambda p, f, r: {"future_data": p}, "no row after a symbol's last bar"),
        (lambda _, f, r: {"future_data": pd.concat([f, f])}, "several rows for one symbol"),
        (lambda _, f, r: {"future_data": f.assign(ds="soon")[:1]}, "text that is no time"),
        (lambda _, f, r: {"static_data": r[1:]}, "no row for 9"),
        (lambda _, f, r: {"static_data": pd.concat([r, r])}, "several rows for 9"),
        (
            lambda _, f, r: {"static_data": r[["region"]].reset_index(drop=True)},
            "call it unique_id",
        ),
        (lambda _, f, r: {"static_data": r.assign(y=1)}, "both have y"),
        (lambda _, f, r: {"static_df": r}, "another library's keyword; use static_data="),
        (lambda _, f, r: {"static": r}, "static takes no frame"),
        (lambda _, f, r: {"h": 3}, "use horizon="),
    ],
)
def test_a_frame_or_keyword_that_does_not_fit_is_named(keywords, words):
    parts = shops()
    with pytest.raises(tftd.Error, match=words):
        tftd.train(parts[0], known=["price"], **keywords(*parts))


def test_a_peers_keyword_of_predict_names_ours(market):
    with pytest.raises(tftd.Error, match="futr_df is another library's keyword; use future_data="):
        tftd.train(market, **QUICK).predict(futr_df=market)


def test_one_cause_gives_one_warning_and_an_old_frame_none():
    frame = prices("ABCDEFGH")
    model = tftd.train(frame, **QUICK)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(frame.groupby("symbol").tail(5))
    texts = [str(warning.message) for warning in caught if warning.filename == __file__]
    assert len(texts) == len(caught) and not any("newest bar" in text for text in texts)
    assert sum(text.endswith("likewise B, C, D, E, F and 2 more") for text in texts) == 1
