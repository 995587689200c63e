"""Reads a job's newest forecasts into pandas: read_forecasts.py STATE/tftd.db JOB"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

with closing(sqlite3.connect(f"{Path(sys.argv[1]).resolve().as_uri()}?mode=ro", uri=True)) as db:
    query = "SELECT * FROM latest_forecasts WHERE job = ?"
    rows = pd.read_sql(query, db, params=[sys.argv[2]], parse_dates=["origin", "time"])

print(rows.pivot(index=["symbol", "time", "status"], columns="quantile", values="value"))
