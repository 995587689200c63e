"""What the benchmarks share."""

import json
import os
import sqlite3
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
os.environ["PATH"] = f"{ROOT / 'build/bin'}:{os.environ['PATH']}"


class Workload(NamedTuple):
    """As in forecast/diagnose/workload.c. A known input of 0 categories is a real."""

    hidden: int
    heads: int
    lookback: int
    horizon: int
    batch: int
    observed: int
    known: tuple[int, ...]


SYMBOLS = 31
WORKLOADS = {
    "daily": Workload(32, 4, 64, 5, 128, 6, (7, 12)),
    "volatility": Workload(160, 1, 252, 5, 64, 2, (0, 7, 31, 53, 12)),
    "wide": Workload(256, 8, 60, 10, 32, 10, (24, 7)),
    "electricity": Workload(128, 4, 168, 24, 1024, 1, (0, 0, 0)),
}


def output(*command: object, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        check=False,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr[-2000:]}")
    return done.stdout


def tft(*words: object) -> Any:
    return json.loads(output("tft", *words, "--json"))


def table(heading: list[str], rows: list[list[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def random_bars(path: Path, symbols: int, days: int) -> None:
    """Daily random prices in a table like that of `tft import`."""
    with sqlite3.connect(path) as db:
        db.executescript(f"""
            CREATE TABLE bars (symbol TEXT, time TEXT, close REAL,
                PRIMARY KEY (symbol, time)) WITHOUT ROWID;
            WITH RECURSIVE n(i) AS
                (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {symbols * days})
            INSERT INTO bars SELECT printf('S%04d', i / {days}),
                date('1990-01-01', (i % {days}) || ' days'), 100 + random() / 1e19 FROM n""")
    db.close()


def job_for(name: str, folder: Path, days: int = 1500) -> Path:
    """A job on random bars whose network has the workload's shape."""
    w = WORKLOADS[name]
    if not (folder / "market.db").exists():
        random_bars(folder / "market.db", SYMBOLS, days)
    day = "CAST(julianday(time) AS INTEGER)"
    observed = {f"x{i}": f"close * {day} % {97 + i}" for i in range(w.observed - 1)}
    known = {
        f"k{i}": f"'c' || ({day} % {n - 1})" if n else f"{day} % 89" for i, n in enumerate(w.known)
    }
    columns = ", ".join(f"{sql} AS {column}" for column, sql in (observed | known).items())
    close = f"iif(time < (SELECT date(max(time), '-{w.horizon} days') FROM bars), close, NULL)"
    job = {
        "data": {
            "database": "market.db",
            "query": f"SELECT symbol, time, {close} AS close, {columns} FROM bars",
        },
        "target": {"anchor": False},
        "observed": list(observed),
        "known": list(known),
        "lookback": w.lookback,
        "horizon": w.horizon,
        "split": {"validation": "16d", "test": "30d"},
        "model": {"hidden": w.hidden, "heads": w.heads},
        "training": {"batch": w.batch},
    }
    (folder / f"{name}.json").write_text(json.dumps(job))
    return folder / f"{name}.json"
