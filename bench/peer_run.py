"""neuralforecast's TFT on the range volatility of daily bars, from start to test loss.

peer_run.py DATABASE VALIDATION TEST. It has tft's default width, lookback, batch and steps, and
sees each symbol's own log range.
"""

import logging
import sqlite3
import sys
import time
import warnings

import numpy as np
import pandas as pd
from common import table
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import MQLoss
from neuralforecast.models import TFT

HORIZON = 5
QUANTILES = [0.1, 0.5, 0.9]


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    started = time.perf_counter()
    database, validation, test = sys.argv[1:]
    bars = pd.read_sql(
        "SELECT * FROM bars WHERE high > low ORDER BY time", sqlite3.connect(database)
    )
    dates = bars.time.unique()
    frame = pd.DataFrame(
        {
            "unique_id": bars.symbol,
            "ds": bars.groupby("symbol").cumcount(),
            "y": np.log(np.log(bars.high / bars.low) / np.sqrt(4 * np.log(2))),
        }
    )
    network = TFT(
        h=HORIZON,
        input_size=16,
        hidden_size=32,
        loss=MQLoss(quantiles=QUANTILES),
        max_steps=1500,
        windows_batch_size=128,
        val_check_steps=1500,
        num_lr_decays=3,
        enable_progress_bar=False,
        logger=False,
    )
    rows = NeuralForecast([network], freq=1).cross_validation(
        frame,
        n_windows=None,
        val_size=int(((dates >= validation) & (dates < test)).sum()),
        test_size=int((dates >= test).sum()),
    )
    misses = rows.y.to_numpy()[:, None] - np.sort(rows.filter(like="TFT").to_numpy())
    loss = (misses * (np.array(QUANTILES) - (misses < 0))).mean()
    table(["Seconds", "Test loss"], [[f"{time.perf_counter() - started:.0f}", f"{loss:.5g}"]])


if __name__ == "__main__":
    main()
