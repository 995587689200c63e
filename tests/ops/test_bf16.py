"""`training.precision` on the CPU."""

import json
from pathlib import Path

import pytest
from hold import training_held
from support import losses, tensors, tft, train

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
FP32 = {"device": "cpu", "precision": "fp32", "max_steps": 30, "learning_rate": 0.001}
BF16 = FP32 | {"precision": "bf16"}
# With no anchor the network has everything to learn.
WIDE = {"model": {"hidden": 80}, "target": {"kind": "value", "anchor": False}}
needs_bf16 = pytest.mark.skipif("avx512_bf16" not in FLAGS, reason="needs AVX512-BF16")


@pytest.mark.skipif("avx2" not in FLAGS, reason="needs AVX2")
def test_with_avx2_bf16_is_fp32_and_is_reported_so(market):
    train(**WIDE, training=FP32, out="fp32", env={"TFT_CPU": "avx2"})
    report = train(**WIDE, training=BF16, env={"TFT_CPU": "avx2"})
    assert tensors() == tensors("fp32/model.safetensors")
    assert "bf16" not in report["training"]["device"]


@needs_bf16
def test_the_selftest_checks_bf16():
    result = json.loads(tft("selftest", "--device", "cpu", "--json").stdout)
    errors = {c["precision"]: c["error"] for c in result["checks"] if c["name"] == "lstm"}
    assert result["failed"] == 0 and errors["fp32"] < errors["bf16"] / 10


@needs_bf16
def test_bf16_learns_what_fp32_does(market):
    exact = train(**WIDE, training=FP32, out="fp32")
    rounded = train(**WIDE, training=BF16)
    assert "bf16" in rounded["training"]["device"] and losses(rounded) != losses(exact)
    assert losses(rounded) == pytest.approx(losses(exact), rel=5e-3)


@needs_bf16
def test_a_run_in_bf16_resumes_to_the_same_bytes(market):
    train(**WIDE, training=BF16, out="whole")
    with training_held(15) as worker:
        worker.kill()
    assert "resuming from step" in tft("train", "job.json", "--out", "run", "--resume").stderr
    assert tensors() == tensors("whole/model.safetensors")
