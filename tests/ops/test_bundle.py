"""The GPU bundle and its ./check, on the emulated device."""

import json
from pathlib import Path

import pytest
from support import BUILD, ROOT, run

pytestmark = [pytest.mark.usefixtures("emulated"), pytest.mark.unsanitized]


@pytest.fixture(autouse=True)
def bundle(in_own_folder, emulated):
    run(ROOT / "tools/make_bundle.sh", BUILD, "made")
    Path("made").rename("moved")


def check(*words, status=0, **env):
    printed = run("moved/check", "--quick", *words, status=status, env={"OUT": "out"} | env).stdout
    assert printed == Path("out/results.md").read_text()
    rows = [line[2:-2].split(" | ") for line in printed.splitlines()[2:]]
    return {name: (result, figures) for name, result, figures, _ in rows}


def test_the_bundle_checks_gradients_wherever_it_is_put():
    assert check("gradients")["gradients"][0] == "ok"


@pytest.mark.soak
def test_the_bundle_is_small_and_runs_wherever_it_is_put():
    rows = check("daily", "training", "gradients")
    assert {name for name, (result, _) in rows.items() if result != "ok"} == {
        "PyTorch eager daily",
        "PyTorch graphed daily",
    }
    assert "standard LSTM" in rows["standard LSTM daily"][1] and "fp32" in rows["fp32 daily"][1]
    assert "cudnnRNNForward" in Path("out/profile-daily.json").read_text()
    assert sum(f.stat().st_size for f in Path("moved").rglob("*") if "cuda" not in f.name) < 20e6


@pytest.mark.soak
def test_the_check_runs_to_its_end_when_a_library_call_fails():
    rows = check(status=1, EMULATOR_FAIL="cublasGemmStridedBatchedEx")
    for name in ("selftest", "speed daily", "training"):
        assert rows[name][0] == "FAILED" and "cublasGemmStridedBatchedEx" in rows[name][1]
    checks = json.loads(Path("out/selftest.json").read_text())["checks"]
    assert [c["name"] for c in checks if not c["passed"]] == ["batched gemm"]
    assert checks[-1]["name"] == "steps of daily"
    assert list(rows)[-1] == "CPU wide" and rows["CPU wide"][0] == "ok"


@pytest.mark.soak
def test_the_check_keeps_to_its_time():
    Path("moved/bin/tft").write_text("#!/bin/sh\nsleep 1000\n")
    rows = check("--seconds=2", status=1)
    assert rows.pop("selftest") == ("FAILED", "TimeoutError: it ran out of time")
    assert set(rows.values()) == {("skipped", "no time is left")}
