"""The state folders that each release wrote. They are never made again."""

import itertools
import json
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from service import stored
from support import shim, wait_for

FORMAT1 = Path(__file__).with_name("format1")
FORMAT2 = Path(__file__).with_name("format2")
CASES = FORMAT1 / "cases"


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


def columns_of(*tables):
    listing = "SELECT group_concat(name) FROM pragma_table_info(?) WHERE name != 'summary'"
    return {table: stored(listing, table)[0][0] for table in tables}


def rows(columns):
    return {table: stored(f"SELECT {names} FROM {table}") for table, names in columns.items()}


@pytest.mark.unsanitized
def test_a_migration_that_is_killed_at_any_write_loses_no_row(daemon):
    shutil.copytree(CASES / "service/state", "state")
    columns = columns_of("runs", "publications", "forecasts", "scores", "history")
    before = rows(columns)
    for write in itertools.count(step=5):
        shutil.rmtree("state")
        shutil.copytree(CASES / "service/state", "state")
        process = daemon.start(env=shim(f"kill:{write}", "tftd"), wait=False).process
        wait_for(lambda p=process: p.poll() or daemon.ctl("status", status=None).returncode == 0)
        assert rows(columns) == before
        if not process.poll():
            break
        assert stored("PRAGMA user_version") in ([(1,)], [(3,)])
    daemon.stop(signal.SIGKILL)
    assert write > 10 and stored("PRAGMA user_version") == [(3,)]
    assert len(daemon.start().ask("models", "fx")) == 3 and rows(columns) == before


def test_the_documented_tables_read_as_they_did(daemon):
    shutil.copytree(FORMAT2 / "state", "state")
    tables = ["publications", "forecasts", "risk", "scores", "risk_scores"]
    everything = dict.fromkeys([*tables, "latest_forecasts", "latest_risk"], "*")
    before = rows(everything), columns_of(*everything)
    assert all(before[0].values())
    daemon.start()
    assert stored("PRAGMA user_version") == [(3,)]
    assert (rows(everything), columns_of(*everything)) == before


def test_a_state_with_risk_opens_whole(daemon):
    shutil.copytree(FORMAT2 / "state", "state")
    daemon.start()
    for command, rows in json.loads((FORMAT2 / "answers.json").read_text()).items():
        now = daemon.ask(command, "fx")
        assert rows and all(old.items() <= new.items() for old, new in zip(rows, now, strict=True))
