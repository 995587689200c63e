"""The commands, flags, keys, routes, metrics, fields and columns of each release."""

import json
import re
from pathlib import Path

from service import LONG
from support import ROOT, run, sql, tft


def fields(value, path):
    if isinstance(value, list):
        return {found for item in value for found in fields(item, path)}
    members = (
        value.items()
        if isinstance(value, dict)
        and not path.endswith(("fans", "risk_charts", ".job", ".settings"))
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

    daemon.add_job(risk={})
    daemon.start().train()
    sql("INSERT INTO bars SELECT symbol, '2021-07-14', close FROM bars WHERE time = '2021-07-13'")
    daemon.train()
    names |= fields(daemon.ask("compare", 1, 2), "json tftctl compare")
    daemon.ctl("start", "fx", *(f"--set=training.{key}={value}" for key, value in LONG.items()))
    daemon.training(3, past=200)
    names |= {f"metric {name.split('{')[0]}" for name in daemon.metrics()}
    for words in (
        ["jobs"],
        ["show", 3],
        ["models", "fx"],
        ["forecast", "fx"],
        ["risk", "fx"],
        ["scores", "fx"],
        ["check"],
    ):
        names |= fields(daemon.ask(*words, status=None), f"json tftctl {words[0]}")
    for words in (
        ["check", "jobs/fx.json"],
        ["predict", "state/runs/1"],
        ["risk", "state/runs/1"],
        ["explain", "state/runs/1"],
        ["import", ROOT / "data/example/ecb.csv", "--dry-run"],
    ):
        names |= fields(json.loads(tft(*words, "--json").stdout), f"json tft {words[0]}")
    names |= fields(daemon.get("runs/1/report"), "json report")
    for table in ("forecasts", "latest_forecasts", "scores", "risk", "latest_risk", "risk_scores"):
        names |= {
            f"column {table}.{row[0]}"
            for row in sql("SELECT name FROM pragma_table_info(?)", table, database="state/tftd.db")
        }
    return names


def test_every_name_that_was_offered_still_is(daemon):
    lists = Path(__file__).parent.glob("format*/names.txt")
    names = {name for path in lists for name in path.read_text().splitlines()}
    now = offered(daemon)
    Path("names.txt").write_text(
        "".join(f"{name}\n" for name in sorted(now - names))
    )  # for a release
    assert names - now == set()
