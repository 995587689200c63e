"""A model of each kind of job, written by f52c365 with the forecasts that it gave."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import predict, tft

CASES = Path(__file__).with_name("format1") / "cases"
NAMES = sorted(path.parent.name for path in CASES.glob("*/job.json"))


def database_of(name):
    return CASES / ("hourly.db" if name.startswith("hourly") else "daily.db")


def assert_same(forecasts, path, tolerance=1e-5):
    """Processors differ in the last digits."""
    wanted = pd.read_csv(path)
    pd.testing.assert_frame_equal(forecasts, wanted, rtol=tolerance, atol=tolerance / 1000)


@pytest.mark.parametrize("name", NAMES)
def test_a_model_gives_its_stored_forecasts(name):
    source = ["--database", database_of(name)]
    assert_same(predict(*source, model=CASES / name), CASES / name / "forecasts.csv")
    origins = pd.read_csv(CASES / name / "past.csv").origin
    past = predict(*source, "--from", origins.min(), "--to", origins.max(), model=CASES / name)
    assert_same(past, CASES / name / "past.csv")


def test_a_checkpoint_in_mid_run_goes_on_through_its_refit():
    shutil.copytree(CASES / "refit/checkpoints", "run/checkpoints")
    done = tft("train", CASES / "refit/job.json", "--out", "run", "--resume")
    assert "resuming from step 16" in done.stderr
    assert_same(predict(), CASES / "refit/forecasts.csv", 1e-3)
