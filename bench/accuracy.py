"""The paper's volatility benchmark, as the mean of three seeds: accuracy.py FILE

FILE is a CSV of the Oxford-Man realized library with symbol, time, rv5 and close_to_close.
"""

import math
import shutil
import sqlite3
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from common import ROOT, table, tft

LAST_DAY = "2019-06-28"
FIRST_ORIGIN = 252  # the paper's test windows lie wholly within the rows from 2018 on
HORIZON = 5


def outcomes_of(database: Path) -> dict[tuple[str, str], list[float]]:
    series = defaultdict(list)
    query = "SELECT symbol, time, rv5 FROM bars WHERE time BETWEEN '2018' AND ? ORDER BY time"
    for symbol, day, variance in sqlite3.connect(database).execute(query, [LAST_DAY]):
        series[symbol].append((day, math.log(variance) if variance and variance > 0 else math.nan))
    return {
        (symbol, rows[i][0]): [level for _, level in rows[i + 1 : i + 1 + HORIZON]]
        for symbol, rows in series.items()
        for i in range(FIRST_ORIGIN - 1, len(rows) - HORIZON)
    }


def q_risks(folder: Path, *options: str) -> list[float]:
    outcomes = outcomes_of(folder / "volatility.db")
    loss, size = {0.5: 0.0, 0.9: 0.0}, {0.5: 0.0, 0.9: 0.0}
    for row in tft("predict", folder / "run", "--from", "2018-12-01", "--to", LAST_DAY, *options):
        outcome = outcomes.get((row["symbol"], row["origin"]), [math.nan] * HORIZON)[
            row["step"] - 1
        ]
        if row["quantile"] in loss and row["value"] and not math.isnan(outcome):
            miss = outcome - math.log(row["value"])
            loss[row["quantile"]] += miss * (row["quantile"] - (miss < 0))
            size[row["quantile"]] += abs(outcome)
    return [2 * loss[q] / size[q] for q in loss]


def run(folder: Path, seed: int) -> list[float]:
    report = tft(
        "train",
        folder / "volatility.json",
        "--out",
        folder / "run",
        "--as-of",
        LAST_DAY,
        "--set",
        f"training.seed={seed}",
    )
    return [
        *q_risks(folder),
        1 - report["test"]["skill"],
        report["test"]["coverage"],
        report["training"]["seconds"],
    ]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(ROOT / "config/examples/volatility.json", folder)
        tft("import", sys.argv[1], "--database", folder / "volatility.db")
        means = map(statistics.mean, zip(*(run(folder, seed) for seed in (1, 2, 3)), strict=True))
        rows.append(["tft", *(f"{x:.{n}f}" for x, n in zip(means, (5, 5, 4, 3, 0), strict=True))])
        rows.append(["HAR", *(f"{x:.5f}" for x in q_risks(folder, "--baseline")), "1", "", ""])
        print(len(outcomes_of(folder / "volatility.db")), "origins\n")
    table(
        ["", "P50 q-risk", "P90 q-risk", "Test loss over HAR's", "10-90% coverage", "Seconds"], rows
    )


if __name__ == "__main__":
    main()
