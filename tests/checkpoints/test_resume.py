import json
import os
import pty
import signal
import subprocess
import termios
from pathlib import Path

import numpy as np
import pytest
from hold import training_held
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from support import job, metadata, predict, refusal, sql, tensors, tft, train

SOME = {"max_steps": 200, "patience": 999, "threads": 2, "refit": True}
AGAIN = ["train", "job.json", "--out", "run"]


def checkpoints():
    return sorted(Path("run/checkpoints").glob("*.safetensors"))


def interrupt(how=signal.SIGTERM, step=20):
    with training_held(step, "--resume") as worker:
        worker.send_signal(how)
    return worker.returncode


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("how", "status"), [(signal.SIGTERM, 75), (signal.SIGINT, 75), (signal.SIGKILL, -9)]
)
def test_a_resumed_run_ends_with_the_same_bytes(market, how, status):
    train(training=SOME, out="whole")
    assert interrupt(how, 20) == status and interrupt(how, 70) == status
    assert len(checkpoints()) in (2, 3) and not Path("run/model.safetensors").exists()
    sql(
        "INSERT INTO bars VALUES ('A', '2021-07-14', 5)"
    )  # a bar that comes meanwhile changes nothing
    assert "resuming from step" in tft(*AGAIN, "--resume").stderr
    assert tensors() == tensors("whole/model.safetensors")


def test_a_run_stopped_in_its_refit_ends_with_the_same_bytes(market):
    settings = {"training": SOME, "target": {"kind": "value", "anchor": False}}
    assert train(**settings, out="whole")["training"]["refitted"]
    interrupt(step=206)
    assert "of refitting" in tft(*AGAIN, "--resume").stderr
    assert tensors() == tensors("whole/model.safetensors")


@pytest.mark.parametrize(("step", "phase"), [(230, "joining"), (700, "refitting")])
def test_an_ensemble_that_is_stopped_ends_with_the_same_bytes(market, step, phase):
    settings = {
        "training": SOME | {"threads": 1},
        "model": {"ensemble": 3},
        "target": {"kind": "value", "anchor": False},
    }
    assert train(**settings, out="whole")["training"]["ensemble"] == 3
    interrupt(step=step)
    assert f"of {phase}" in tft(*AGAIN, "--resume").stderr
    assert tensors() == tensors("whole/model.safetensors")


def test_an_unfinished_run_is_not_lost_by_mistake(market):
    job(training=SOME)
    with training_held(20) as worker:
        assert "in use by another tft" in refusal(*AGAIN, status=1)
        worker.terminate()
    kept = checkpoints()
    assert "unfinished run" in refusal(*AGAIN)
    assert "the job has changed" in refusal(*AGAIN, "--resume", "--set", "training.seed=2")
    sql("UPDATE bars SET close = 99 WHERE time = '2020-02-03'")
    assert "the data has changed" in refusal(*AGAIN, "--resume")
    assert checkpoints() == kept
    assert "beginning again" in tft(*AGAIN, "--resume", "--restart").stderr


def test_a_damaged_checkpoint_gives_way_to_the_one_before(market):
    train(training=SOME, out="whole")
    interrupt()
    os.truncate(checkpoints()[-1], 5000)
    assert "using the checkpoint before" in tft(*AGAIN, "--resume").stderr
    assert tensors() == tensors("whole/model.safetensors")
    for path in checkpoints():
        path.write_bytes(path.read_bytes()[:-1] + b"\x01")
    assert "is damaged" in refusal(*AGAIN, "--resume")


def resave(weights, **changes):
    with safe_open("run/model.safetensors", "np") as file:
        save_file(weights, "copy", file.metadata() | changes)


def test_python_opens_the_model_and_may_save_it_again(market):
    train()
    weights = load_file("run/model.safetensors")
    assert (
        weights["encoder.weight_ih"].shape == (32, 8) and metadata("job")["training"]["seed"] == 1
    )
    resave(weights)
    assert predict(model="copy").equals(predict())
    resave({name: value.astype(np.float16) for name, value in weights.items()}, checksum="none")
    assert np.allclose(predict(model="copy").value, predict().value, rtol=1e-4)
    resave(weights | {"head.bias": weights["head.bias"] + 1})
    assert "is damaged" in refusal("predict", "copy")
    resave(weights | {"head.bias": weights["head.bias"] * np.nan}, checksum="none")
    assert "not finite" in refusal("predict", "copy")
    resave(weights, format_version="99")
    assert "upgrade tftd" in refusal("predict", "copy")


def test_patience_and_a_time_limit_each_end_a_run(market):
    tired = train(training={"max_steps": 10**6, "patience": 2})["training"]
    assert tired["steps"] - tired["best_step"] in range(2 * 49, 3 * 49)
    timed = train(training={"max_steps": 10**9, "patience": 10**6, "max_time": "2s"})["training"]
    assert 0 < timed["steps"] < 10**6


def test_a_terminal_gets_a_bar_and_a_pipe_plain_lines(market):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    worker = subprocess.Popen(
        ["tft", "train", job(), "--out", "run", "--json"], stderr=theirs, stdout=subprocess.PIPE
    )
    assert json.loads(worker.communicate()[0])["verdict"]
    shown = os.read(ours, 1 << 16).decode()
    assert "\r[#####" in shown and "left, validation" in shown and "windows/s" in shown
    assert "\r" not in tft("train", "job.json", "--out", "run").stderr
