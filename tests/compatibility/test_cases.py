"""A model of each kind of job, written by f52c365 with the forecasts that it gave."""

import itertools
import json
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from service import stored
from support import predict, shim, tft, wait_for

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


@pytest.mark.unsanitized
def test_a_migration_that_is_killed_at_any_write_loses_no_row(daemon):
    def rows(columns):
        return {t: stored(f"SELECT {names} FROM {t}") for t, names in columns.items()}

    shutil.copytree(CASES / "service/state", "state")
    listing = "SELECT group_concat(name) FROM pragma_table_info(?)"
    tables = ("runs", "publications", "forecasts", "scores", "history")
    columns = {table: stored(listing, table)[0][0] for table in tables}
    before = rows(columns)
    for write in itertools.count(step=3):
        shutil.rmtree("state")
        shutil.copytree(CASES / "service/state", "state")
        process = daemon.start(env=shim(f"kill:{write}", "tftd"), wait=False).process
        wait_for(lambda p=process: p.poll() or daemon.ctl("status", status=None).returncode == 0)
        assert rows(columns) == before
        if not process.poll():
            break
        assert stored("PRAGMA user_version") in ([(1,)], [(2,)])
    daemon.stop(signal.SIGKILL)
    assert write > 10 and stored("PRAGMA user_version") == [(2,)]
    assert len(daemon.start().ask("models", "fx")) == 3 and rows(columns) == before
