"""The manual's walk-through for day-ahead prices."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, SMALL, run


def auction(times):
    """Prices that follow the load less the wind, and are at times below zero."""
    random = np.random.default_rng(0)
    hours = np.arange(len(times))
    load = 50 - 10 * np.cos(2 * np.pi * times.hour.to_numpy() / 24) - 5 * (times.dayofweek >= 5)
    wind = np.interp(hours, hours[::12], random.uniform(0, 30, len(hours[::12])))
    price = 2 * (load - wind) - 30 + random.normal(0, 2, len(times))
    columns = {"price": price, "load_forecast": load, "wind_forecast": wind}
    return pd.DataFrame({"time": times.tz_localize(None), **columns})


@pytest.mark.unsanitized
def test_the_walk_through_forecasts_tomorrow_from_its_wind():
    hours = auction(pd.date_range("2023-10-01", "2024-07-01 23:00", freq="h", tz="Europe/Berlin"))
    tomorrow = hours.price[-24:].to_numpy()
    hours.assign(price=hours.price[:-24]).to_csv("power.csv", index=False)
    example = json.loads((ROOT / "config/examples/power.json").read_text())
    Path("config/examples").mkdir(parents=True)
    small = {key: SMALL[key] for key in ("model", "training")}
    Path("config/examples/power.json").write_text(json.dumps(example | small))

    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/power.md").read_text(), re.DOTALL)
    printed = run("bash", "-ec", script).stdout

    medians = re.findall(r"\npower,2024-06-30 21:00:00,\d+,([^,]+),0.5,([^,]+),ok", printed)
    assert [len(medians), medians[0][0]] == [24, "2024-06-30 22:00:00"]
    error = np.abs([float(value) for _, value in medians] - tomorrow).mean()
    assert error < hours.price.diff(24).abs().mean() / 2
    assert len(json.loads(Path("proof/report.json").read_text())["test"]["by_time_of_day"]) == 24
    assert len(pd.read_csv("paths.csv")) == 1000 * 24
