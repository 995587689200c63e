"""What was stored with format 1, and the names that were offered then. The files in format1/ are
never made again: a change that breaks these tests breaks users."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from service import LONG, stored
from support import ROOT, predict, run, sql, tft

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


def fields(value, path):
    if isinstance(value, list):
        return {found for item in value for found in fields(item, path)}
    members = (
        value.items()
        if isinstance(value, dict) and not path.endswith(("fans", ".job", ".settings"))
        else []
    )
    return {path}.union(*(fields(member, f"{path}.{key}") for key, member in members))


def offered(daemon):
    names = {
        f"tftd {flag}"
        for flag in re.findall(r"^  (--\S+)", run("tftd", "--help").stdout, re.MULTILINE)
    }
    for program in ("tft", "tftctl"):
        for command in re.findall(r"^  ([a-z]+)", run(program, "--help").stdout, re.MULTILINE):
            names |= {
                f"{program} {command} {flag}"
                for flag in re.findall(
                    r"^  (--\S+)", run(program, command, "--help").stdout, re.MULTILINE
                )
            }
    for name, key in json.loads(tft("schema").stdout)["properties"].items():
        names |= {f"key {name}.{member}".rstrip(".") for member in key.get("properties", [""])}
    routes = json.loads((ROOT / "docs/openapi.json").read_text())["paths"]
    names |= {f"route {method} {path}" for path, methods in routes.items() for method in methods}

    daemon.start().train()
    daemon.ctl("start", "fx", *(f"--set=training.{key}={value}" for key, value in LONG.items()))
    daemon.training(2, past=200)
    names |= {f"metric {name.split('{')[0]}" for name in daemon.metrics()}
    for words in (["jobs"], ["show", 2], ["models", "fx"], ["forecast", "fx"]):
        names |= fields(daemon.ask(*words), f"json tftctl {words[0]}")
    for words in (
        ["check", "jobs/fx.json"],
        ["predict", "state/runs/1"],
        ["explain", "state/runs/1"],
        ["import", ROOT / "data/example/ecb.csv", "--dry-run"],
    ):
        names |= fields(json.loads(tft(*words, "--json").stdout), f"json tft {words[0]}")
    names |= fields(daemon.get("runs/1/report"), "json report")
    for table in ("forecasts", "latest_forecasts", "scores"):
        names |= {
            f"column {table}.{row[0]}"
            for row in sql("SELECT name FROM pragma_table_info(?)", table, database="state/tftd.db")
        }
    return names


def test_every_name_that_was_offered_still_is(daemon):
    assert set((FORMAT1 / "names.txt").read_text().splitlines()) - offered(daemon) == set()
