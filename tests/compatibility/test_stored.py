"""Models and checkpoints of formats 2 and 3, on format 1's bars. They are never made again."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import predict, tft

HERE = Path(__file__).parent
DAILY, HOURLY = (HERE / "format1/cases" / f"{name}.db" for name in ("daily", "hourly"))
MODELS = sorted(str(path.parent.relative_to(HERE)) for path in HERE.glob("format[23]/*/job.json"))


def assert_same(found, path, tolerance=1e-5):
    pd.testing.assert_frame_equal(found, pd.read_csv(path), rtol=tolerance, atol=tolerance / 1000)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_stored_forecasts(name):
    model = HERE / name
    source = ["--database", HOURLY if model.name.startswith(("hourly", "resampled")) else DAILY]
    # One of these bars has a twenty-fifth of the usual volume, which the screen now leaves out.
    tolerance = 0.01 if name == "format2/resampled" else 1e-5
    assert_same(predict(*source, model=model), model / "forecasts.csv", tolerance)
    origins = pd.read_csv(model / "past.csv").origin
    past = predict(*source, "--from", origins.min(), "--to", origins.max(), model=model)
    assert_same(past, model / "past.csv", tolerance)


@pytest.mark.parametrize("name", ["format2/risk", "format3/risk"])
def test_a_model_gives_its_stored_risk(name):
    printed = tft("risk", HERE / name, "--database", DAILY, "--format", "csv").stdout
    assert_same(pd.read_csv(io.StringIO(printed)), HERE / name / "risk.csv")


@pytest.mark.parametrize("name", ["format2/range", "format3/hourly_value"])
def test_a_checkpoint_goes_on_to_the_same_model(name):
    shutil.copytree(HERE / name / "checkpoints", "run/checkpoints")
    done = tft("train", HERE / name / "job.json", "--out", "run", "--resume")
    assert "resuming from step" in done.stderr
    assert_same(predict(), HERE / name / "forecasts.csv", 1e-3)
