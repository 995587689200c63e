"""What a step asks of a GPU, counted on the emulated one."""

import json
from collections import Counter
from pathlib import Path

import pytest
from support import refusal, run, tft

pytestmark = pytest.mark.usefixtures("emulated")
TABLE_KERNELS = ["AddRows", "MixWeightsBackward", "Scatter"]
TINY = ["lookback=4", "model.hidden=8", "training.batch=4"]


def bench(workload, *words, keys=(), env=None):
    sets = [f"--set={key}" for key in keys]
    done = tft("bench", workload, "--device", "cuda", "--json", *sets, *words, env=env)
    return json.loads(done.stdout)


def instructions(workload):
    """Millions for each kernel in one step, from a sample of each launch's blocks."""
    run("one_step", workload, env={"EMULATOR_INSTRUCTIONS": "counts", "EMULATOR_SAMPLE": "8"})
    totals = Counter()
    for kernel, count in map(str.split, Path("counts").read_text().splitlines()):
        totals[kernel] += int(count) / 1e6
    return totals


@pytest.mark.parametrize(
    ("workload", "launches", "megabytes", "in_tables", "in_all"),
    [
        ("daily", 168, 186, 16, 39),
        ("volatility", 166, 1572, 86, 225),
        ("wide", 170, 1023, 24, 240),
        ("electricity", 183, 14997, 400, 1030),
    ],
)
def test_a_workload_keeps_to_its_budget(workload, launches, megabytes, in_tables, in_all):
    result = bench(workload)
    assert 0 < result["launches"] <= launches and 0 < result["bytes"] <= megabytes * 1e6
    assert result["training"]["median"] is None
    counts = instructions(workload)
    assert all(counts[kernel] > 0 for kernel in TABLE_KERNELS)
    assert sum(counts[kernel] for kernel in TABLE_KERNELS) <= in_tables and counts.total() <= in_all


def test_launches_do_not_grow_with_the_inputs():
    few, many = (
        bench("daily", keys=["observed=" + json.dumps([f"x{i}" for i in range(count)])])
        for count in (5, 60)
    )
    assert many["parameters"] > 3 * few["parameters"] and many["launches"] <= few["launches"]


def test_the_count_is_that_of_the_graph_and_the_profile_adds_up_to_it():
    timed = bench("daily", "--duration=1ms", keys=TINY, env={"EMULATOR_GRAPHS": "graphs"})
    assert timed["launches"] == int(Path("graphs").read_text()) and timed["batch"] == 4
    split = bench("daily", "--profile", "--duration=1ms", keys=TINY)["step"]
    for rows in (split["ops"].values(), split["kernels"]):
        assert sum(row["launches"] for row in rows) == timed["launches"]
        assert sum(row["bytes"] for row in rows) == timed["bytes"]
    assert all(row["seconds"] > 0 for row in split["kernels"])


@pytest.mark.parametrize(
    ("key", "words"),
    [("training.epochs=3", "means nothing to a workload"), ("model.heads=5", "multiple of")],
)
def test_a_key_that_a_workload_cannot_take_is_refused(key, words):
    assert words in refusal("bench", "daily", "--set", key)
