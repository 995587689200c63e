"""What was stored with format 1. The files in format1/ are
never made again: a change that breaks these tests breaks users."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from service import stored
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


def test_the_state_opens_whole_and_goes_on(daemon):
    Path("state/runs/1").mkdir(parents=True)
    for name, place in [
        ("tftd.db", "state"),
        ("model.safetensors", "state/runs/1"),
        ("market.db", "."),
    ]:
        shutil.copy(FORMAT1 / name, place)
    before = stored("SELECT * FROM forecasts")
    assert [r["state"] for r in daemon.start().ask("runs")] == ["succeeded"]
    assert [row["value"] for row in daemon.ask("forecast", "fx")] == pytest.approx(
        list(pd.read_csv(FORMAT1 / "forecasts.csv").value)
    )
    assert daemon.train()["id"] == 2 and daemon.ask("rollback", "fx")["publication"]["model"] == 1
    assert [row[:12] for row in stored("SELECT * FROM forecasts WHERE publication = 1")] == before
