"""Test loss against time, for tft, neuralforecast's TFT and LightGBM, each from start to forecasts.

frontier.py ranges FILE VALIDATION TEST   daily bars: symbol, time, open, high, low, close, volume
frontier.py power FILE                    hours: time, price, and forecasts known a day ahead
"""

import io
import json
import logging
import sqlite3
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from common import output
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import MQLoss
from neuralforecast.models import TFT

QUANTILES = [0.1, 0.5, 0.9]
KEY = ["symbol", "origin", "step"]
HOURS, YEAR = 24, 364 * 24


class Task(NamedTuple):
    bars: pd.DataFrame  # as tft gets them
    job: dict[str, Any]
    series: pd.DataFrame  # symbol, time, y and the inputs, in order of time
    observed: list[str]
    known: list[str]
    lookback: int  # neuralforecast's
    batch: int
    stride: int  # from one test origin to the next
    terms: Callable[[pd.DataFrame, int], pd.DataFrame]  # LightGBM's, with y's center and scale


def range_terms(series: pd.DataFrame, step: int) -> pd.DataFrame:
    def decayed(column: str, half_life: float) -> pd.Series:
        return by_symbol[column].transform(lambda x: x.ewm(halflife=half_life).mean())

    by_symbol = series.groupby("symbol")
    terms = pd.DataFrame({"center": decayed("y", 10), "scale": 1.0})
    for half_life in (0.1, 1, 3, 30, 120):
        terms[f"y{half_life}"] = decayed("y", half_life) - terms.center
        terms[f"move{half_life}"] = decayed("move", half_life) / np.exp(terms.center)
        for name in (f"y{half_life}", f"move{half_life}"):
            terms[f"market_{name}"] = terms[name].groupby(series.time).transform("mean")
    terms["volume"] = series.volume - decayed("volume", 20)
    terms["place"] = series.place
    return terms.join(by_symbol[["weekday", "day", "month", "days_to_next"]].shift(-step))


def ranges(path: str, validation: str, test: str) -> Task:
    bars = pd.read_csv(path)
    b = bars[bars.high > bars.low].sort_values(["symbol", "time"], ignore_index=True)
    dates = pd.to_datetime(b.time)
    series = b[["symbol", "time"]].assign(
        y=np.log(np.log(b.high / b.low) / np.sqrt(4 * np.log(2))),
        move=np.log(b.get("adj_close", b.close)).groupby(b.symbol).diff().fillna(0),
        place=(b.close - b.low) / (b.high - b.low),
        volume=np.log1p(b.volume),
        weekday=dates.dt.day_of_week,
        day=dates.dt.day,
        month=dates.dt.month,
        days_to_next=-dates.groupby(b.symbol).diff(-1).dt.days.fillna(-1),
    )
    series["market"] = series.groupby("time").y.transform("mean")
    split = {"validation": validation, "test": test}
    job = {"target": {"kind": "volatility"}, "horizon": 5, "split": split}
    observed, known = ["move", "place", "volume", "market"], ["weekday", "day", "days_to_next"]
    return Task(bars, job, series, observed, known, 16, 128, 1, range_terms)


def power_terms(series: pd.DataFrame, step: int) -> pd.DataFrame:
    week = series.y.rolling(7 * HOURS)
    terms = pd.DataFrame({"center": week.median(), "scale": week.std()})
    for back in (0, HOURS - step, 2 * HOURS - step, 3 * HOURS - step, 7 * HOURS - step):
        terms[f"y{len(terms.columns)}"] = (series.y.shift(back) - terms.center) / terms.scale
    for name in ("mean", "min", "max"):
        terms[name] = (series.y.rolling(HOURS).agg(name) - terms.center) / terms.scale
    for name in series.columns.drop(["symbol", "time", "y"]):
        terms[name] = series[name].shift(-step)
        terms[f"{name}_day"] = terms[name] - series[name].shift(HOURS - step)
        terms[f"{name}_week"] = terms[name] - series[name].rolling(7 * HOURS).mean()
    return terms


def power(path: str) -> Task:
    bars = pd.read_csv(path).assign(symbol="power")
    times, forecasts = pd.to_datetime(bars.time), [*bars.columns[2:-1]]
    series = bars.rename(columns={"price": "y"})
    series = series.assign(weekday=times.dt.day_of_week, hour=times.dt.hour)
    split = {"validation": bars.time.iloc[-3 * YEAR - 1], "test": bars.time.iloc[-2 * YEAR - 1]}
    job = {
        "target": {"column": "price", "kind": "value"},
        "known": ["day_of_week", "hour", *forecasts],
        "horizon": HOURS,
        "origins": ["23:00"],
        "split": split,
    }
    known = [*forecasts, "weekday", "hour"]
    return Task(bars, job, series, [], known, 7 * HOURS, 32, HOURS, power_terms)


def by_tft(task: Task, *settings: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with closing(sqlite3.connect(folder / "bars.db")) as db:
            task.bars.to_sql("bars", db, index=False)
        (folder / "job.json").write_text(json.dumps(task.job | {"data": {"database": "bars.db"}}))
        options = [f"--set={setting}" for setting in settings]
        output("tft", "train", folder / "job.json", "--out", folder / "run", *options)
        test = task.job["split"]["test"]
        text = output("tft", "predict", folder / "run", "--from", test, "--format", "csv")
    values = pd.read_csv(io.StringIO(text)).pivot(index=KEY, columns="quantile", values="value")
    return np.log(values) if task.job["target"]["kind"] == "volatility" else values


def by_neuralforecast(task: Task, steps: int) -> pd.DataFrame:
    frame = task.series.assign(ds=task.series.groupby("symbol").cumcount())
    times, split = frame.time.drop_duplicates(), task.job["split"]
    network = TFT(
        h=task.job["horizon"],
        input_size=task.lookback,
        hidden_size=32,
        hist_exog_list=task.observed or None,
        futr_exog_list=task.known,
        loss=MQLoss(quantiles=QUANTILES),
        max_steps=steps,
        learning_rate=0.003,
        num_lr_decays=3,
        windows_batch_size=task.batch,
        val_check_steps=steps,
        inference_windows_batch_size=256,
        enable_progress_bar=False,
        logger=False,
    )
    rows = NeuralForecast([network], freq=1).cross_validation(
        frame.drop(columns="time"),
        id_col="symbol",
        n_windows=None,
        step_size=task.stride,
        test_size=int((times > split["test"]).sum()),
    )
    origins = frame[["symbol", "ds", "time"]].rename(columns={"ds": "cutoff", "time": "origin"})
    rows = rows.merge(origins).assign(step=lambda r: r.ds - r.cutoff).set_index(KEY)
    return rows.filter(like="TFT").set_axis(QUANTILES, axis=1)


def cases_of(task: Task) -> pd.DataFrame:
    """A row for each origin and step, with its outcome and that outcome's time."""
    series = task.series
    parts = []
    for step in range(1, task.job["horizon"] + 1):
        ahead = series.groupby("symbol")[["time", "y"]].shift(-step)
        parts.append(ahead.assign(symbol=series.symbol, origin=series.time, step=step))
    return pd.concat(parts)


def from_origins(cases: pd.DataFrame, task: Task) -> pd.Series:
    return cases.origin.str.endswith("23:00:00") | (task.stride == 1)


def outcomes_of(task: Task) -> pd.Series:
    """From the test origins that have their whole horizon."""
    cases = cases_of(task).dropna()
    is_whole = cases.groupby(["symbol", "origin"]).y.transform("size") == task.job["horizon"]
    is_origin = from_origins(cases, task)
    is_test = cases.origin >= task.job["split"]["test"]
    return cases[is_whole & is_origin & is_test].set_index(KEY).y


def by_lightgbm(task: Task, trees: int) -> pd.DataFrame:
    cases = cases_of(task).reset_index(drop=True)
    steps = range(1, task.job["horizon"] + 1)
    terms = pd.concat((task.terms(task.series, step) for step in steps), ignore_index=True)
    x = terms.drop(columns=["center", "scale"]).assign(step=cases.step)
    y = (cases.y - terms.center) / terms.scale
    is_origin = from_origins(cases, task)
    is_training = is_origin & y.notna() & (cases.time < task.job["split"]["test"])
    is_test = is_origin & (cases.origin >= task.job["split"]["test"])
    forecasts = cases.loc[is_test, KEY]
    for q in QUANTILES:
        settings = {"objective": "quantile", "alpha": q, "learning_rate": 15 / trees}
        settings |= {"min_data_in_leaf": 100, "feature_fraction": 0.6, "verbose": -1}
        model = lightgbm.train(settings, lightgbm.Dataset(x[is_training], y[is_training]), trees)
        forecasts[q] = terms.center[is_test] + terms.scale[is_test] * model.predict(x[is_test])
    return forecasts.set_index(KEY)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    task = ranges(*sys.argv[2:]) if sys.argv[1] == "ranges" else power(sys.argv[2])
    entrants: dict[str, Callable[[], pd.DataFrame]] = {
        "tft, with no steps": partial(by_tft, task, "training.max_steps=0"),
        "tft, by default": partial(by_tft, task),
        "LightGBM, 100 trees": partial(by_lightgbm, task, 100),
        "neuralforecast, 300 steps": partial(by_neuralforecast, task, 300),
        "LightGBM, 500 trees": partial(by_lightgbm, task, 500),
        "neuralforecast, 1,500 steps": partial(by_neuralforecast, task, 1500),
    }
    outcomes = outcomes_of(task)
    print(f"| {len(outcomes):,} outcomes | Seconds | Test loss |\n| --- | --- | --- |")
    for name, entrant in entrants.items():  # the last take many minutes, so rows come one by one
        started = time.perf_counter()
        forecasts = entrant()
        seconds = time.perf_counter() - started
        misses = outcomes.to_numpy()[:, None] - np.sort(forecasts.loc[outcomes.index].to_numpy())
        loss = (misses * (np.array(QUANTILES) - (misses < 0))).mean()
        print(f"| {name} | {seconds:.1f} | {loss:.4g} |", flush=True)


if __name__ == "__main__":
    main()
