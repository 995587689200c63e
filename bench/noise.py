"""How often the verdict claims a gain where there is none to have: noise.py [SETS]"""

import datetime
import json
import math
import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from common import table, tft

SIZES = ((1, 260), (3, 260), (2, 500), (5, 1000))  # symbols and bars
SMALL = {
    "known": ["day_of_week", "outlook", "flag"],
    "lookback": 8,
    "model": {"hidden": 16},
    "training": {"max_steps": 200, "batch": 64},
}


def noise(folder: Path, seed: int) -> Path:
    """Independent draws, or a random walk, whose baseline is the true model; and useless inputs."""
    rng = random.Random(seed)
    symbols, bars = SIZES[seed % len(SIZES)]
    kind, memory = [("volatility", 0), ("value", 0), ("value", 1)][seed % 3]
    rows = []
    for symbol in range(symbols):
        level = 0.0
        for day in range(bars):
            level = memory * level + rng.gauss(0, 1)
            date = datetime.date(2015, 1, 1) + datetime.timedelta(day)
            close = math.exp(level) if kind != "value" else level
            rows.append((f"S{symbol}", str(date), close, rng.gauss(0, 1), rng.random() < 0.1))
    with closing(sqlite3.connect(folder / f"{seed}.db")) as db, db:
        db.execute("CREATE TABLE bars (symbol, time, close, outlook, flag)")
        db.executemany("INSERT INTO bars VALUES (?, ?, ?, ?, ?)", rows)
    job = {"data": {"database": f"{seed}.db"}, "target": {"kind": kind, "column": "close"}}
    (folder / "job.json").write_text(json.dumps(job | SMALL))
    return folder / "job.json"


def main() -> None:
    sets = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        reports = [tft("train", noise(folder, i), "--out", folder / str(i)) for i in range(sets)]
    better = sum("% better" in report["verdict"] for report in reports)
    adds = sum("% to the regression" in report["verdict"] for report in reports)
    table(
        ["Sets", "Better than any rival", "The network adds"],
        [[str(sets), str(better), str(adds)]],
    )


if __name__ == "__main__":
    main()
