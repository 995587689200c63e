"""The CUDA back end, on the emulated device. None of this runs on a GPU."""

import json
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from hold import training_held
from support import (
    BUILD,
    job,
    losses,
    predict,
    refusal,
    run,
    tensors,
    tft,
    train,
)

pytestmark = pytest.mark.usefixtures("emulated")
GPU = {"device": "cuda", "precision": "fp32", "max_steps": 4}
SMALL_CARD_BYTES = 104e6  # what the libraries' room and the margin leave of it


@pytest.mark.sanitized
def test_bf16_is_tf32_and_is_reported_so(market):
    train(training=GPU | {"precision": "tf32"}, out="tf32")
    report = train(training=GPU | {"precision": "bf16"})
    assert tensors() == tensors("tf32/model.safetensors")
    assert report["training"]["device"].endswith("tf32)")


def test_twenty_steps_with_dropout_follow_the_cpu_in_any_order_of_threads(market):
    longer = GPU | {"max_steps": 20}
    cpu = train(training=longer | {"device": "cpu"}, out="cpu")
    gpu = train(training=longer)
    train(training=longer, out="reversed", env={"EMULATOR_REVERSE": "1"})
    assert tensors() == tensors("reversed/model.safetensors")
    assert losses(gpu) == pytest.approx(losses(cpu), rel=1e-4) and len(losses(gpu)) == 4
    assert np.allclose(predict("--device", "cuda").value, predict(model="cpu").value, rtol=1e-5)


@pytest.mark.parametrize("env", [{"TFT_CUDA_GRAPHS": "off"}, {"EMULATOR_MACHINE": "no-capture"}])
def test_steps_without_a_graph_give_the_same_bytes(market, env):
    train(training=GPU, out="graph", env={"EMULATOR_CALLS": "with"})
    train(training=GPU, env=env | {"EMULATOR_CALLS": "without"})
    assert tensors() == tensors("graph/model.safetensors")
    assert (
        "cudaGraphLaunch" in Path("with").read_text()
        and "cudaGraphLaunch" not in Path("without").read_text()
    )


@pytest.mark.parametrize(("first", "second"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_checkpoint_resumes_on_either_device(market, first, second):
    whole = train(training=GPU | {"device": first}, out="whole")
    with training_held(2, "--device", first) as worker:
        worker.send_signal(signal.SIGTERM)
    assert worker.returncode == 75
    resumed = json.loads(
        tft("train", "job.json", "--out", "run", "--resume", "--device", second, "--json").stdout
    )
    assert losses(resumed) == pytest.approx(losses(whole), rel=5e-3)
    assert first != second or tensors() == tensors("whole/model.safetensors")


@pytest.mark.parametrize(("first", "second"), [("no-persistent", ""), ("", "no-persistent")])
def test_a_resumed_run_keeps_its_lstm_or_says_that_it_cannot(market, first, second):
    train(training=GPU, out="whole", env={"EMULATOR_MACHINE": first})
    with training_held(2, env={"EMULATOR_MACHINE": first}) as worker:
        worker.send_signal(signal.SIGTERM)
    assert ("the persistent one is refused" in worker.output) == bool(first)
    done = tft("train", "job.json", "--out", "run", "--resume", env={"EMULATOR_MACHINE": second})
    resumed, whole = (max(Path(out, "checkpoints").iterdir()) for out in ("run", "whole"))
    assert (tensors(resumed) == tensors(whole)) == bool(first)
    assert ("last digits will differ" in done.stderr) == bool(second)


@pytest.mark.soak
def test_each_kind_of_call_that_fails_is_named_and_leaves_no_model(market):
    plain = {"TFT_CUDA_LSTM": "standard"}  # a trial of the other forgives a failure
    train(training=GPU | {"max_steps": 3}, out="good", env=plain | {"EMULATOR_CALLS": "calls"})
    calls = Path("calls").read_text().split()
    later = [
        f"{call}:{n}"
        for call, n in [("launch", 400), ("cudaGraphLaunch", 2), ("cudaStreamSynchronize", 400)]
    ]
    assert len(calls) > 30
    for call in calls + later:
        message = refusal(
            "train",
            "job.json",
            "--out",
            "run",
            "--restart",
            status=1,
            env=plain | {"EMULATOR_FAIL": call},
        )
        assert call.split(":")[0].replace("launch", "the kernel") in message
        assert not Path("run/model.safetensors").exists()


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        ("no-driver", "no NVIDIA driver"),
        ("old-driver", "too old: it has CUDA 11.4"),
        ("no-device", "finds no device"),
        ("other-cudnn", "cuDNN is for CUDA"),
        ("mixed-cudnn", "cuDNN's parts are of different versions"),
    ],
)
def test_without_a_usable_gpu_cuda_fails_and_auto_says_so_once(market, machine, words):
    env = {"EMULATOR_MACHINE": machine}
    assert words in refusal("train", job(), "--out", "run", "--device", "cuda", status=1, env=env)
    assert tft("train", job(), "--out", "run", "--device", "auto", env=env).stderr.count(words) == 1


@pytest.mark.skipif(Path("/proc/driver/nvidia").exists(), reason="this host has a card")
def test_whichever_module_loads_is_taken_and_gets_as_far_as_the_driver(monkeypatch):
    monkeypatch.delenv("TFT_CUDA_MODULE")
    for folder in ("bin", "lib"):
        Path(folder).mkdir()
    shutil.copy(BUILD / "bin/tft", "bin")

    def reason(older, newer):
        shutil.copy(older, "lib/tft-cuda12.so")
        shutil.copy(newer, "lib/tft-cuda.so")
        return run("bin/tft", "selftest", "--device", "cuda", status=1).stderr

    real, unfit = BUILD / "lib/tft-cuda.so", job()
    loaded = r"no NVIDIA driver is installed \(runtime .*, cuBLAS .* and cuDNN 9"
    assert re.search(f"GPU: {loaded}[^;]*; use", reason(real, unfit))
    assert re.search(
        f"with CUDA 12, a library is missing.*with CUDA 13, {loaded}", reason(unfit, real)
    )
    assert "no NVIDIA driver is installed, and with CUDA 12" in reason(unfit, unfit)


def test_other_reasons_for_no_gpu_are_given(market):
    command = ["train", job(training=GPU | {"batch": 30000}), "--out", "run"]
    assert re.search(
        r"needs \d+ MB and cuda:0 .* has \d+ MB",
        refusal(*command, env={"EMULATOR_MACHINE": "small"}),
    )
    assert "no device cuda:7" in refusal(*command, "--device", "cuda:7", status=1)
    assert "is missing" in refusal(*command, status=1, env={"TFT_CUDA_MODULE": "absent.so"})
    assert "library is missing or unfit" in refusal(
        *command, status=1, env={"TFT_CUDA_MODULE": "job.json"}
    )


def test_a_module_of_another_build_is_refused():
    module = (BUILD / "lib/tft-cuda-emulated.so").read_bytes()
    other, count = re.subn(rb"(\d\+)[0-9a-f]{64}", rb"\g<1>" + b"0" * 64, module)
    Path("other.so").write_bytes(other)
    message = refusal("selftest", "--device", "cuda", status=1, env={"TFT_CUDA_MODULE": "other.so"})
    assert count > 0 and "another build" in message


@pytest.mark.parametrize(("machine", "taken"), [("fast", "GPU"), ("slow", "CPU")])
def test_auto_takes_the_faster_device_says_why_and_keeps_it_for_a_resume(market, machine, taken):
    job(training=GPU | {"device": "auto"})
    with training_held(2, env={"EMULATOR_MACHINE": machine}) as worker:
        worker.send_signal(signal.SIGTERM)
    assert re.search(f"using the {taken}, as a step .* ms on cuda.* ms on the CPU", worker.output)
    other = {"EMULATOR_MACHINE": "slow" if machine == "fast" else "fast"}
    done = tft("train", "job.json", "--out", "run", "--resume", "--json", env=other)
    assert json.loads(done.stdout)["training"]["device"].startswith("cpu") == (taken == "CPU")


def test_auto_takes_the_cpu_for_a_job_that_the_gpu_cannot_hold(market):
    large = job(training=GPU | {"batch": 30000, "device": "auto"})
    done = tft("check", large, "--json", env={"EMULATOR_MACHINE": "small"})
    assert json.loads(done.stdout)["device"].startswith("cpu") and "training needs" in done.stderr


@pytest.mark.soak
def test_validation_takes_only_memory_that_is_free(market):
    wide = job(lookback=70, model={"hidden": 64}, training=GPU | {"max_steps": 1})
    needs = [
        json.loads(tft("check", wide, "--json", env={"EMULATOR_MACHINE": machine}).stdout)["memory"]
        for machine in ("", "small")
    ]
    assert needs[0] > SMALL_CARD_BYTES > needs[1]


def test_a_long_run_takes_the_faster_lstm_and_the_next_does_not_time_it_again(market):
    command = ["check", job(training=GPU | {"max_steps": 200})]
    for name in ("first", "second"):
        done = tft(*command, env={"EMULATOR_MACHINE": "slow-persistent", "EMULATOR_GRAPHS": name})
        assert ("with the standard LSTM" in done.stderr) == (name == "first")
    assert (
        len(Path("first").read_text().split()) == 6 and len(Path("second").read_text().split()) == 1
    )
    assert "with the standard LSTM" not in tft(*command).stderr


def test_a_backtest_checks_the_gpu_once(market):
    short = job(training=GPU | {"max_steps": 3})
    tft("backtest", short, "--out", "past", "--folds", 2, env={"EMULATOR_GRAPHS": "graphs"})
    assert len(Path("graphs").read_text().split()) == 1 + 2


@pytest.mark.parametrize(
    ("machine", "precision"),
    [
        ("miscalculating", "fp32"),
        ("miscalculating-tf32", "tf32"),
        ("idle-graphs", "tf32"),
        ("miscalculating-inference", "fp32"),
    ],
)
def test_a_gpu_that_miscalculates_is_caught_before_the_first_step(market, machine, precision):
    message = refusal(
        "train",
        job(training=GPU | {"precision": precision}),
        "--out",
        "run",
        status=1,
        env={"EMULATOR_MACHINE": machine},
    )
    assert "does not agree with the CPU" in message and not Path("run").exists()


@pytest.mark.soak
def test_steps_that_are_not_finite_fail_the_run_as_on_the_cpu(market):
    wild = job(
        training=GPU
        | {"learning_rate": 10, "weight_decay": 10, "max_steps": 200, "average": 0.99999}
    )
    messages = [
        refusal("train", wild, "--out", d, "--device", d, status=1) for d in ("cpu", "cuda")
    ]
    assert "not finite" in messages[0] and messages[0] == messages[1]
