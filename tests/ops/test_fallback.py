"""Under "auto", a GPU that misbehaves costs nothing but time. The GPU here is the emulated one."""

import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from hold import EVERY_STEP, training_held
from service import is_alive
from support import job, predict, refusal, tensors, tft, train, wait_for

pytestmark = pytest.mark.usefixtures("emulated")
AUTO = {"device": "auto", "max_steps": 6}
FAST = {"EMULATOR_MACHINE": "fast"}  # or the CPU would win, and most faults would never be met
NO_GRAPH = "using the GPU without a graph, as"
STANDARD = "using the GPU without a graph, and with the standard LSTM, as"
FP32 = "using the GPU in fp32"
CPU = "using the CPU, as"
IMPATIENT = {"TFT_CUDA_TIMEOUT": "1s"}  # a true call that outlasts it only brings the CPU sooner


def machine(name):
    return {"EMULATOR_MACHINE": f"fast,{name}"}


def attempt(env, *words, out="run", **keys):
    """The report's `training`, and the log."""
    command = ["train", job(training=AUTO | keys), "--out", out, "--json", *words]
    done = tft(*command, env=FAST | env)
    return json.loads(done.stdout)["training"], done.stderr


def assert_forecasts_are_the_cpus():
    train(training=AUTO | {"device": "cpu"}, out="cpu")
    assert np.allclose(predict().value, predict(model="cpu").value, rtol=1e-4)


@pytest.mark.parametrize(
    ("env", "taken", "why"),
    [
        (machine("idle-graphs"), NO_GRAPH, "does not agree"),
        (machine("miscalculating-persistent"), STANDARD, "does not agree"),
        (machine("miscalculating-tf32"), FP32, "does not agree"),
        (machine("miscalculating"), CPU, "in gemm"),
        (machine("miscalculating-inference"), CPU, "in forecasts"),
        (machine("mixed-cudnn"), CPU, "of different versions"),
        ({"EMULATOR_FAIL": "cudaMalloc:12"}, CPU, "cudaMalloc failed"),
        ({"EMULATOR_FAIL": "cudaStreamSynchronize:9"}, CPU, "cudaStreamSynchronize failed"),
        ({"EMULATOR_ABORT": "cudaGraphInstantiate"}, NO_GRAPH, "signal 6"),
        ({"EMULATOR_ABORT": "cudnnCreate"}, CPU, "signal 6"),
        ({"EMULATOR_HANG": "cudnnCreate"} | IMPATIENT, CPU, "no answer for 1 seconds"),
        ({"EMULATOR_HANG": "launch"} | IMPATIENT, CPU, "no answer for 1 seconds"),
    ],
)
def test_a_bad_gpu_is_stepped_down_and_the_reason_is_given(market, env, taken, why):
    training, log = attempt(env)
    assert training["device_fallback"].startswith(taken) and why in training["device_fallback"]
    assert training["device_fallback"] in log and log.count("no answer") <= 2
    assert training["device"].startswith("cpu") == (taken == CPU)
    assert_forecasts_are_the_cpus()


@pytest.mark.sanitized
def test_a_sound_gpu_is_used_whole_and_a_slow_one_is_no_fault(market):
    fast, slow = (attempt({"EMULATOR_MACHINE": name}, out=name)[0] for name in ("fast", "slow"))
    assert fast["device"].startswith("cuda") and slow["device"].startswith("cpu")
    assert fast["device_fallback"] is None and slow["device_fallback"] is None


@pytest.mark.parametrize("fault", ["FAIL", "ABORT", "HANG"])
def test_a_failure_in_mid_run_goes_on_from_the_checkpoint_on_the_cpu(market, fault):
    # The trial launches its graphs seven times, and the run's first step has none.
    env = {f"EMULATOR_{fault}": "cudaGraphLaunch:12", "TFT_CUDA_TIMEOUT": "5s"}
    training, log = attempt(env, EVERY_STEP)
    assert training["device_fallback"].startswith(f"{CPU} the GPU failed in training")
    assert "resuming from step 5 " in log and training["steps"] == 6
    assert_forecasts_are_the_cpus()


@pytest.mark.parametrize("call", ["cudnnCreate", "cudaGraphLaunch:12"])
def test_going_on_never_takes_up_an_earlier_runs_checkpoint(market, call):
    train(training=AUTO | {"device": "cpu"})
    first = tensors()
    _, log = attempt({"EMULATOR_ABORT": call})
    assert "resuming" not in log and tensors() == first


def test_a_backtest_goes_on_after_a_failure_in_a_later_fold(market):
    command = ["backtest", job(training=AUTO), "--out", "past", "--folds", 2]
    tft(*command, env=FAST | {"EMULATOR_ABORT": "cudaGraphLaunch:15"})
    folds = sorted(Path("past").glob("*/**/report.json"))
    devices = [json.loads(fold.read_text())["training"]["device"][:3] for fold in folds]
    assert devices == ["cud", "cpu"]


@pytest.mark.parametrize(
    "name", ["miscalculating", pytest.param("miscalculating-tf32", marks=pytest.mark.soak)]
)
def test_a_fault_is_remembered_for_a_while(market, name):
    first, _ = attempt(machine(name), out="first")
    again, log = attempt(machine(name))
    assert log.count("trying cuda") == 1 and "as in an earlier run" in log
    assert again["device_fallback"] == first["device_fallback"]
    assert tensors() == tensors("first/model.safetensors")
    (record,) = Path("cache/tftd/cards").iterdir()
    record.write_text(re.sub(r"expires=\d+", "expires=1", record.read_text()))
    assert "earlier run" not in attempt(machine(name), out="later")[1]


def test_a_timing_is_kept_for_the_same_shape_only_and_a_spoilt_record_does_no_harm(market):
    def check(batch):
        return tft("check", job(training=AUTO | {"batch": batch}), env=FAST).stderr

    logs = [check(batch) for batch in (4, 4, 5)]
    assert ["earlier run" in log for log in logs] == [False, True, False]
    for record in Path("cache/tftd/cards").iterdir():
        record.write_text("[card]\nrung=99\nreason=x\n")
    assert "using the GPU" in check(4)


def test_forecasting_under_auto_never_touches_the_gpu(market):
    train()
    assert predict("--device", "auto", env={"EMULATOR_ABORT": "cudnnCreate"}).equals(predict())


def test_bad_input_is_not_blamed_on_the_gpu(market):
    done = tft("train", job(lookback=5000, training=AUTO), "--out", "run", status=2, env=FAST)
    assert "too little history" in done.stderr and "using the" not in done.stderr
    assert "must be a span" in refusal(
        "train", "job.json", "--out", "run", env={"TFT_CUDA_TIMEOUT": "soon"}
    )


def test_the_process_on_the_gpu_dies_with_the_command(market):
    job(training=AUTO)
    with training_held(3, env=FAST) as worker:
        child = int(Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text())
        worker.send_signal(signal.SIGKILL)
        wait_for(lambda: not is_alive(child))


def test_tftd_publishes_from_a_host_whose_gpu_aborts(daemon):
    daemon.add_job(training=AUTO)
    daemon.start(env=FAST | {"EMULATOR_ABORT": "cudaGraphLaunch:12"}).train()
    assert "A,20" in daemon.ctl("forecast", "fx", "--format", "csv").stdout
    assert "the GPU failed in training" in "".join(daemon.ask("logs", 1))


@pytest.mark.skipif(os.path.exists("/proc/driver/nvidia"), reason="this host has a card")
def test_a_host_without_a_card_hears_nothing_of_gpus(market, monkeypatch):
    monkeypatch.delenv("TFT_CUDA_MODULE")
    training, log = attempt({})
    assert "GPU" not in log and training["device_fallback"] is None
