"""The parts of the GPU bundle's check. Each returns its figures, or raises."""

import ctypes
import importlib.util
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare import floats_of, worst_error

HERE = Path(__file__).resolve().parent
GPU = ["--device", "cuda"]
STOPPED = 75
TINY = {"lookback": 4, "horizon": 2, "model.hidden": 4, "model.heads": 1, "training.batch": 8}

Part = Callable[..., str]


class Skipped(Exception):
    pass


@dataclass
class Trial:
    """One part's means: where its files go, and when its commands are killed."""

    stem: Path
    deadline: float
    quick: bool

    @contextmanager
    def start(
        self, *command: object, env: dict[str, str] | None = None
    ) -> Iterator["subprocess.Popen[str]"]:
        with self.stem.with_suffix(".log").open("a") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | (env or {}),
                start_new_session=True,
            )

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(self.deadline - time.monotonic(), kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            kill()
            process.wait()

    def failure(self, process: "subprocess.Popen[str]") -> Exception:
        if time.monotonic() >= self.deadline:
            return TimeoutError("it ran out of time")
        said = self.stem.with_suffix(".log").read_text().splitlines()
        return RuntimeError(f"status {process.returncode}: {said[-1] if said else ''}")

    def output(self, *command: object, env: dict[str, str] | None = None) -> str:
        with self.start(*command, env=env) as process:
            text = process.communicate()[0]
        if process.returncode:
            raise self.failure(process)
        return text

    def keep(self, text: str) -> Any:
        self.stem.with_suffix(".json").write_text(text)
        return json.loads(text)


def settings(keys: dict[str, Any]) -> list[str]:
    return [f"--set={key}={value}" for key, value in keys.items()]


def selftest(trial: Trial, full: bool = False) -> str:
    if full and trial.quick:
        raise Skipped("--quick")
    with trial.start("tft", "selftest", *GPU, "--json", *["--full"] * full) as process:
        text = process.communicate()[0]
    if not text:
        raise trial.failure(process)
    result = trial.keep(text)
    failed = [
        f"{check['name']} in {check['precision']}: {check.get('failure') or check['error']}"
        for check in result["checks"]
        if not check["passed"]
    ]
    if failed:
        raise RuntimeError(f"{len(failed)} of {len(result['checks'])} checks; {'; '.join(failed)}")
    return f"{len(result['checks'])} checks on {result['device']}"


def gradients(trial: Trial) -> str:
    errors = []
    for case in (HERE / "golden").iterdir():
        trial.output("tft", "gradients", case, "out", *GPU)
        errors.append(worst_error(case, Path("out")))
    if max(errors) > 1e-3:
        raise RuntimeError(f"relative errors of {errors}")
    return f"relative error {max(errors):.1e} against neuralforecast"


def sanitizer(trial: Trial) -> str:
    if trial.quick or not shutil.which("compute-sanitizer"):
        raise Skipped("no compute-sanitizer, or --quick")
    command = ["tft", "gradients", HERE / "golden/mixed.safetensors", "out", *GPU]
    return "; ".join(
        trial.output("compute-sanitizer", *tool, "--error-exitcode", 1, *command).splitlines()[-1]
        for tool in (["--tool=memcheck"], ["--tool=racecheck", "--kernel-name=kns=run_grid"])
    )


def bench(trial: Trial, workload: str, *words: str, env: dict[str, str] | None = None) -> Any:
    size = ["--duration=1ms", *settings(TINY)] if trial.quick else ["--duration=1.5s"]
    return trial.keep(trial.output("tft", "bench", workload, *size, *words, "--json", env=env))


def speed(
    trial: Trial,
    workload: str,
    device: str = "cuda",
    precision: str = "tf32",
    env: dict[str, str] | None = None,
) -> str:
    words = [f"--device={device}", f"--set=training.precision={precision}"]
    result = bench(trial, workload, *words, env=env)
    rates = {name: f"{rate:,.0f}" for name, rate in result["training"].items()}
    text = "{median} windows/s ({lowest} to {highest}) on {on}".format(**rates, on=result["device"])
    if device == "cpu":
        return text
    return f"{text}, {result['lstm']} LSTM, {result['launches']} launches"


def profile(trial: Trial, workload: str) -> str:
    kernels = bench(trial, workload, *GPU, "--profile")["step"]["kernels"]
    kernels.sort(key=lambda kernel: -kernel["seconds"])
    chief = [
        f"{k['op']}/{k['kernel']} {k['seconds'] * 1e3:.2f} at "
        f"{k['bytes'] / k['seconds'] / 1e9:.0f} GB/s"
        for k in kernels[:6]
    ]
    return f"{sum(k['seconds'] for k in kernels) * 1e3:.2f} ms in launches: {', '.join(chief)}"


def pytorch(trial: Trial, workload: str, mode: str) -> str:
    if trial.quick or not importlib.util.find_spec("torch"):
        raise Skipped("no PyTorch, or --quick")
    theirs = {"LD_LIBRARY_PATH": os.environ["LD_LIBRARY_PATH"].partition(":")[2]}
    rate = trial.output(sys.executable, HERE / "torch_tft.py", workload, "cuda", mode, env=theirs)
    return f"{float(rate):,.0f} windows/s"


def utilisation() -> int | None:
    """The first GPU's, in percent, from NVML."""
    with suppress(OSError):
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
        device, rates = ctypes.c_void_p(), (ctypes.c_uint * 2)()
        if not (
            nvml.nvmlInit_v2()
            or nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))
            or nvml.nvmlDeviceGetUtilizationRates(device, rates)
        ):
            return int(rates[0])
    return None


def train_command(trial: Trial, keys: dict[str, Any]) -> list[str]:
    if not Path("job.json").exists():
        trial.output("tft", "import", HERE / "ecb.csv", "--database", "ecb.db")
        Path("job.json").write_text('{"data": {"database": "ecb.db"}}')
    keys = TINY | {"data.history": "1y", "training.max_steps": 60} if trial.quick else keys
    return ["tft", "train", "job.json", *settings(keys), *GPU]


def train_watched(trial: Trial, command: list[str], out: str, stop: bool = False) -> str:
    """Trains, and returns the utilisation that was seen meanwhile."""
    busy = []
    with trial.start(*command, "--out", out, "--events") as process:
        assert process.stdout
        for event in map(json.loads, process.stdout):
            if event.get("activity") == "training" and event["step"] > 0:
                busy.append(utilisation())
                if stop:
                    process.send_signal(signal.SIGTERM)
        process.wait()
    if process.returncode != (STOPPED if stop else 0):
        raise trial.failure(process)
    known = [share for share in busy if share is not None]
    if not known:
        return "utilisation unknown"
    return f"utilisation {statistics.median(known):.0f}% (median of {len(known)})"


def summary(trial: Trial, out: str) -> str:
    report = trial.keep(Path(out, "report.json").read_text())
    return f"{report['training']['windows_per_second']:,.0f} windows/s, {report['verdict']}"


def training(trial: Trial) -> str:
    """The default job on the bundled data, whole and with a stop."""
    command = train_command(trial, {"training.max_steps": 3000})
    busy = train_watched(trial, command, "whole")
    figures = f"{busy}, {summary(trial, 'whole')}"
    train_watched(trial, command, "resumed", stop=True)
    trial.output(*command, "--out", "resumed", "--resume")
    if floats_of(Path("whole/model.safetensors")) != floats_of(Path("resumed/model.safetensors")):
        raise RuntimeError(f"a run that stopped and resumed differs from the whole one ({figures})")
    return f"{figures}; a resumed run has the same bytes"


def auto(trial: Trial) -> str:
    """What a user who sets nothing gets."""
    trial.output(*train_command(trial, {}), "--device", "auto", "--out", "auto")
    training = trial.keep(Path("auto/report.json").read_text())["training"]
    if training["device_fallback"]:
        raise RuntimeError(training["device_fallback"])
    return f"{training['seconds']:.1f} s on {training['device']}"


def training_large(trial: Trial) -> str:
    """The bundled data, through a network of the size of `electricity`."""
    keys = {"lookback": 168, "horizon": 24, "model.hidden": 128, "training.batch": 1024}
    command = train_command(trial, keys | {"training.max_steps": 600})
    return f"{train_watched(trial, command, 'large')}, {summary(trial, 'large')}"
