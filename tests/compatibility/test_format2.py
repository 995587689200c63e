"""Models, a checkpoint and a state of format 2, on format 1's bars. They are never made again."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import predict, tft

FORMAT2 = Path(__file__).with_name("format2")
DAILY, HOURLY = (FORMAT2.with_name("format1") / "cases" / f"{n}.db" for n in ("daily", "hourly"))


def assert_same(found, path, tolerance=1e-5):
    pd.testing.assert_frame_equal(found, pd.read_csv(path), rtol=tolerance, atol=tolerance / 1000)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FORMAT2.glob("*/job.json")))
def test_a_model_gives_its_stored_forecasts(name):
    source = ["--database", HOURLY if name.startswith(("hourly", "resampled")) else DAILY]
    # One resampled bar has a twenty-fifth of the usual volume, which the screen now leaves out.
    tolerance = 0.01 if name == "resampled" else 1e-5
    assert_same(predict(*source, model=FORMAT2 / name), FORMAT2 / name / "forecasts.csv", tolerance)
    origins = pd.read_csv(FORMAT2 / name / "past.csv").origin
    past = predict(*source, "--from", origins.min(), "--to", origins.max(), model=FORMAT2 / name)
    assert_same(past, FORMAT2 / name / "past.csv", tolerance)


def test_a_model_gives_its_stored_risk():
    printed = tft("risk", FORMAT2 / "risk", "--database", DAILY, "--format", "csv").stdout
    assert_same(pd.read_csv(io.StringIO(printed)), FORMAT2 / "risk/risk.csv")


def test_a_checkpoint_goes_on_to_the_same_model():
    shutil.copytree(FORMAT2 / "range/checkpoints", "run/checkpoints")
    assert (
        "resuming from step"
        in tft("train", FORMAT2 / "range/job.json", "--out", "run", "--resume").stderr
    )
    assert_same(predict(), FORMAT2 / "range/forecasts.csv", 1e-3)
