"""What was stored with format 1. The files in format1/ are
never made again: a change that breaks these tests breaks users."""

import shutil
from pathlib import Path

import pandas as pd
from support import predict, tft

FORMAT1 = Path(__file__).with_name("format1")


def assert_same(forecasts, name, tolerance):
    pd.testing.assert_frame_equal(forecasts, pd.read_csv(FORMAT1 / name), rtol=tolerance, atol=0)


def test_the_model_and_the_imported_bars_give_the_same_forecasts():
    assert_same(
        predict("--database", FORMAT1 / "market.db", model=FORMAT1 / "model.safetensors"),
        "forecasts.csv",
        1e-5,
    )
    shutil.copy(FORMAT1 / "market.db", ".")
    assert (
        "1 added"
        in tft(
            "import", "-", "--database", "market.db", input="symbol,time,close\nA,2030-01-01,1\n"
        ).stdout
    )


def test_the_checkpoint_resumes_with_its_job_to_the_same_model():
    shutil.copytree(FORMAT1 / "checkpoints", "run/checkpoints")
    assert (
        "resuming from step"
        in tft("train", FORMAT1 / "job.json", "--out", "run", "--resume").stderr
    )
    assert_same(predict(), "forecasts.csv", 1e-3)
