"""A model of each kind of job, written by f52c365 with the forecasts that it gave."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from service import stored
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


def test_a_state_with_runs_a_pin_and_scores_opens_whole(daemon):
    shutil.copytree(CASES / "service/state", "state")
    shutil.copy(CASES / "service/market.db", ".")
    then = json.loads((CASES / "service/answers.json").read_text())
    columns = "job, symbol, origin, step, publication, time, outcome, loss, covered"
    scores = stored(f"SELECT {columns} FROM scores")
    daemon.start()
    now = {
        "models": daemon.ask("models", "fx"),
        "forecast": daemon.ask("forecast", "fx"),
        "publication": [daemon.get("jobs/fx")["publication"]],
    }
    for key, rows in (then | {"publication": [then["publication"]]}).items():
        assert all(old.items() <= new.items() for old, new in zip(rows, now[key], strict=True))
    assert "run 2 is pinned" in daemon.train()["message"]
    assert daemon.ask("rollback", "fx")["publication"]["model"] == 3
    rescored = stored(f"SELECT {columns} FROM scores")
    assert len(scores) == 8 and rescored == [pytest.approx(row) for row in scores]
