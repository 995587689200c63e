"""The day-ahead benchmark of Lago, Marcjasz, De Schutter and Weron (2021).

Each file is a CSV of hours, perhaps gzipped: a header, and then the time, the price and the
forecasts that are known a day ahead. Its name says which market it is, as NP.csv does.
The last 728 days are forecast from 23:00 of the day before, by a new model every 364 days.
"""

import argparse
import csv
import gzip
import json
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from common import table, tft

HOURS = 24
TEST_HOURS = 728 * HOURS
QUANTILES = (0.1, 0.5, 0.9)
RIVALS = ("regression", "seasonal naive", "HAR")

# The test MAE of the paper's ensemble of networks, by market and the last day of its data.
PUBLISHED = {("NP", "2018-12-24"): 1.683, ("DE", "2017-12-31"): 3.413, ("FR", "2016-12-31"): 3.866}


class Hour(NamedTuple):
    time: str
    price: float
    known: list[float]


def read_hours(path: Path) -> list[Hour]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        rows = [row for row in csv.reader(file) if row][1:]
    hours = [Hour(row[0], float(row[1]), [float(x) for x in row[2:]]) for row in rows]
    if len(hours) < TEST_HOURS * 3 // 2:
        raise ValueError("it must hold three years of hours")
    if not all(hour.time.endswith(" 23:00:00") for hour in hours[::-HOURS]):
        raise ValueError("each day must have 24 rows, the last at a time like 2018-12-24 23:00:00")
    return hours


def write_job(folder: Path, hours: list[Hour]) -> Path:
    known = [f"forecast{i + 1}" for i in range(len(hours[0].known))]
    columns = ["time", "price", *known]
    with closing(sqlite3.connect(folder / "power.db")) as db, db:
        db.execute(f"CREATE TABLE bars ({', '.join(columns)})")
        db.executemany(
            f"INSERT INTO bars VALUES ({', '.join('?' * len(columns))})",
            ((hour.time, hour.price, *hour.known) for hour in hours),
        )
    job = {
        "data": {"database": "power.db"},
        "target": {"column": "price", "kind": "value"},
        "known": ["day_of_week", "hour", *known],
        "horizon": HOURS,
        "origins": ["23:00"],
    }
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def errors_of(path: Path, hours: list[Hour]) -> dict[float, list[float]]:
    """Each test hour's price less each quantile. An hour that was not forecast is an error."""
    with path.open() as file:
        values = {
            (row["origin"], int(row["step"]), float(row["quantile"])): float(row["value"])
            for row in csv.DictReader(file)
            if row["value"]
        }
    errors: dict[float, list[float]] = {q: [] for q in QUANTILES}
    for origin in range(len(hours) - TEST_HOURS - 1, len(hours) - 1, HOURS):
        for step in range(1, HOURS + 1):
            outcome = hours[origin + step]
            for q in QUANTILES:
                if (hours[origin].time, step, q) not in values:
                    raise ValueError(f"there is no forecast of quantile {q} for {outcome.time}")
                errors[q].append(outcome.price - values[hours[origin].time, step, q])
    return errors


def market_of(path: Path, hours: list[Hour]) -> tuple[str, float | None]:
    """Its name, and the published MAE if that is on the same dates."""
    for word in re.split("[^A-Z]+", path.name.upper()):
        if published := PUBLISHED.get((word, hours[-1].time[:10])):
            return word, published
    return path.name.split(".")[0], None


def score(path: Path, options: list[str]) -> list[str]:
    hours = read_hours(path)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = write_job(folder, hours)
        folds = ["--from", hours[-TEST_HOURS - 1].time, "--every", "364d"]
        started = time.monotonic()
        report = tft("backtest", job, "--out", folder / "run", *folds, *options)
        seconds = time.monotonic() - started
        errors = errors_of(folder / "run/forecasts.csv", hours)
    market, published = market_of(path, hours)
    rivals = {rival["name"]: rival for rival in report["test"]["rivals"]}
    mae = statistics.fmean(map(abs, errors[0.5]))
    pinball = statistics.fmean(e * (q - (e < 0)) for q in QUANTILES for e in errors[q])
    inside = [low >= 0 >= high for low, high in zip(errors[0.1], errors[0.9], strict=True)]
    return [
        market,
        f"{mae:.3f}",
        f"{published:.3f}" if published else "",
        f"{mae / published:.3f}" if published else "",
        f"{pinball:.3f}",
        f"{statistics.fmean(inside):.3f}",
        f"{rivals['regression']['skill']:+.1%}",
        *(f"{rivals[rival]['mae']:.3f}" for rival in RIVALS),
        f"{seconds:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench power", description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument("--set", metavar="KEY=VALUE", action="append", default=[])
    given = parser.parse_args()
    rows = []
    for path in given.files:
        try:
            rows.append(score(path, [f"--set={assignment}" for assignment in given.set]))
        except (OSError, ValueError, IndexError, RuntimeError) as error:
            sys.exit(f"{path}: {error}")
    heading = ["Market", "MAE", "Published MAE", "Ratio", "Pinball loss", "10-90% coverage"]
    table([*heading, "The network adds", *(f"MAE of {rival}" for rival in RIVALS), "Seconds"], rows)


if __name__ == "__main__":
    main()
