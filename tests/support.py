"""Running the real programs, and making data for them."""

import copy
import csv
import io
import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open
from safetensors.numpy import load_file

ROOT = Path(__file__).parents[1]
BUILD = ROOT / os.environ.get("TFTD_BUILD", "build")
SANITIZED = "TFTD_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
PATIENCE = int(os.environ.get("PATIENCE", 400 if SANITIZED else 120))
os.environ["PATH"] = f"{BUILD / 'bin'}:{ROOT / 'build/prometheus/usr/bin'}:{os.environ['PATH']}"
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"

SMALL = {
    "data": {"database": "market.db"},
    "lookback": 8,
    "horizon": 3,
    "model": {"hidden": 8, "heads": 2, "dropout": 0.1},
    "training": {
        "max_steps": 30,
        "batch": 16,
        "device": "cpu",
        "threads": 1,
        "learning_rate": 0.01,
    },
}


def run(*command, status=0, env=None, **options):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=PATIENCE,
        text=True,
        errors="replace",
        check=False,
        **options,
    )
    assert status is None or done.returncode == status, done.stderr
    return done


def tft(*words, **options):
    return run("tft", *words, **options)


def start(*command, env=None, **options):
    return subprocess.Popen(
        list(map(str, command)), env=os.environ | (env or {}), text=True, **options
    )


def refusal(*words, status=2, **options):
    """The last line of a command that must fail, and print no result."""
    done = tft(*words, status=status, **options)
    assert done.stdout == ""
    return done.stderr.splitlines()[-1]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def shim(fault, program="tft"):
    """The environment in which that program meets a fault of faults/shim.c."""
    here = Path().resolve()
    return {
        "LD_PRELOAD": str(BUILD / "tests/libshim.so"),
        "FAULT": fault,
        "G_SLICE": "always-malloc",  # as GLib does from 2.76; its older allocator aborts
        "FAULT_PROGRAM": program,
        "FAULT_MARK": f"{here}/struck",
        "FAULT_FLAG": f"{here}/full",
    }


def prices(symbols="ABC", days=400, seed=0, times=None):
    """Random walks on weekdays, or at `times`, whose volatility drifts."""
    rng = np.random.default_rng(seed)
    if times is None:
        times = pd.bdate_range("2020-01-01", periods=days).strftime("%Y-%m-%d")
    frames = []
    for symbol in symbols:
        size = 0.01 * np.exp(0.4 * np.sin(np.arange(len(times)) / 40 + rng.uniform(0, 6)))
        close = 100 * np.exp(np.cumsum(rng.normal(0, size)))
        frames.append(pd.DataFrame({"symbol": symbol, "time": times, "close": close}))
    return pd.concat(frames, ignore_index=True)


def store(frame, database="market.db", table="bars", indexed=True):
    with closing(sqlite3.connect(database)) as db:
        frame.to_sql(table, db, index=False, if_exists="replace")
        if indexed:
            db.execute(f"CREATE INDEX by_key ON {table} (symbol, time)")


def sql(query, *values, database="market.db"):
    with closing(sqlite3.connect(database, timeout=PATIENCE)) as db, db:
        return db.execute(query, values).fetchall()


def job(path="job.json", **changes):
    """SMALL, with each section updated and each other key replaced."""
    document = copy.deepcopy(SMALL)
    for key, value in changes.items():
        document[key] = document.get(key, {}) | value if isinstance(value, dict) else value
    Path(path).write_text(json.dumps(document))
    return path


def train(*words, out="run", env=None, **changes):
    return json.loads(tft("train", job(**changes), "--out", out, "--json", *words, env=env).stdout)


def check(*words, **changes):
    survey = json.loads(tft("check", job(**changes), "--json", *words).stdout)
    return survey | {"symbols": {symbol["symbol"]: symbol for symbol in survey["symbols"]}}


def predict(*words, model="run", env=None):
    text = tft("predict", model, "--format", "csv", *words, env=env).stdout
    return pd.read_csv(io.StringIO(text), quoting=csv.QUOTE_MINIMAL)


def losses(report):
    return [
        point[key]
        for point in report["training"]["history"][1:]
        for key in ("loss", "validation_loss")
    ]


def statuses(forecasts):
    return dict(zip(forecasts.symbol, forecasts.status, strict=True))


def tensors(path="run/model.safetensors"):
    return {name: value.tobytes() for name, value in load_file(path).items()}


def metadata(key, path="run/model.safetensors"):
    with safe_open(path, "np") as file:
        return json.loads(file.metadata()[key])
