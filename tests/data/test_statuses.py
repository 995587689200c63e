"""A forecast is `ok` only if nothing is known to be wrong with it."""

import numpy as np
import pandas as pd
import pytest
from support import job, predict, prices, sql, statuses, store, tft, train


def notes():
    return tft("check", "job.json").stdout


def test_an_input_whose_feed_died_makes_its_symbol_stale(market):
    store(
        market.assign(
            rate=np.where((market.symbol == "C") & (market.time > "2021-06-15"), None, market.close)
        )
    )
    train(observed=["rate"])
    assert statuses(predict()) == {"A": "ok", "B": "ok", "C": "stale"}
    assert "input has stopped" in notes()


def test_a_halted_bar_is_suspect(market):
    spread = np.random.default_rng(0).lognormal(-4.5, 0.3, len(market))
    store(market.assign(high=market.close * (1 + spread), low=market.close))
    sql("UPDATE bars SET high = low + 0.01 WHERE symbol = 'A' AND time = '2021-07-13'")
    train(target={"kind": "volatility"})
    assert statuses(predict()) == {"A": "suspect", "B": "ok", "C": "ok"} and "halt" in notes()


def test_a_weekly_series_among_daily_ones_is_irregular():
    frame = prices(days=900)
    store(frame[(frame.symbol != "C") | (frame.index % 5 == 4)])
    train()
    assert statuses(predict())["C"] == "irregular" and "another pace" in notes()


def test_a_short_history_says_so():
    store(prices("A", days=70))
    train()
    assert statuses(predict()) == {"A": "short_history"}
    assert "too few windows" in tft("predict", "run").stderr


def test_a_constant_value_is_stale(market):
    sql("UPDATE bars SET close = 5 WHERE symbol = 'B'")
    train(target={"kind": "value"})
    assert statuses(predict()) == {"A": "ok", "B": "stale", "C": "ok"}


def test_the_first_days_of_a_month_are_no_monthly_bar():
    ends = list(pd.date_range("2005-01-31", "2023-04-30", freq="ME").strftime("%Y-%m-%d"))
    store(prices(times=[*ends, "2023-05-04"]))
    train()
    assert set(predict().origin) == {"2023-04-30"} and "unfinished" in notes()


def test_holidays_that_came_every_year_are_skipped():
    days = pd.bdate_range("2015-01-01", "2024-03-27")
    fridays = pd.date_range("2015", "2025", freq=pd.offsets.Easter()) - pd.Timedelta(days=2)
    store(prices("A", times=days.difference(fridays).strftime("%Y-%m-%d")))
    train()
    assert list(predict().time.unique()) == ["2024-03-28", "2024-04-01", "2024-04-02"]


def test_an_aggregate_in_a_query_sees_no_later_row(market):
    query = "SELECT symbol, time, close / avg(close) OVER (PARTITION BY symbol) AS close FROM bars"
    train("--as-of", "2021-05-03", data={"query": query})
    before = predict("--as-of", "2021-06-01")
    sql("UPDATE bars SET close = 1e6 WHERE time > '2021-06-01'")
    assert predict("--as-of", "2021-06-01").equals(before)


def test_a_repeated_symbol_keeps_every_value(market):
    train()
    assert set(predict("--symbol", "C", "--symbol", "A").symbol) == {"A", "C"}


@pytest.mark.parametrize(("value", "words"), [(7, "hardly ever changes"), (-7, "no price")])
def test_a_useless_target_is_refused_for_its_true_cause(market, value, words):
    sql("UPDATE bars SET close = ?", value)
    assert words in tft("check", job(), status=2).stderr


@pytest.mark.parametrize(
    ("deleted", "status"), [("symbol != 'A'", "stale"), ("time < '2021-06-01'", "short_history")]
)
def test_a_part_of_the_table_that_was_trained_on_is_not_ok(market, deleted, status):
    train()
    sql(f"DELETE FROM bars WHERE {deleted}")
    assert statuses(predict())["A"] == status


def test_a_basket_with_other_weights_is_new_whatever_its_name(market):
    train(data={"baskets": {"book": {"A": 0.1, "B": 0.1}}})
    renamed, reweighted = (
        predict("--symbol", name, f'--set=data.baskets={{"{name}": {{"B": 1, "C": 2}}}}')
        for name in ("other", "book")
    )
    assert statuses(reweighted) == {"book": "new_symbol"}
    assert reweighted.value.tolist() == renamed.value.tolist()
