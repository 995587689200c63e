"""This build and another, in turns: runs.py OTHER_TFT JOB... | runs.py OTHER_TFT steps

Each job is trained from start to exit. A number in place of a job stands for that many symbols of
5,000 random daily closes, with the default job. `steps` compares `tft bench`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import output, random_bars, table

STEP_ROUNDS = 7


def whole_run(program: str, job: Path, out: Path) -> list[str]:
    started = time.perf_counter()
    command = [program, "train", str(job), "--out", str(out), "--restart", "--device", "cpu"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        raise RuntimeError(f"{command} failed")
    loss = json.loads((out / "report.json").read_text())["test"]["loss"]["model"]
    return [f"{seconds:.1f}", f"{usage.ru_maxrss * 1024 / 1e6:,.0f}", f"{loss:.5g}"]


def job_of(name: str, folder: Path) -> Path:
    if not name.isdigit():
        return Path(name)
    random_bars(folder / f"{name}.db", int(name), 5000)
    (folder / "job.json").write_text(json.dumps({"data": {"database": f"{name}.db"}}))
    return folder / "job.json"


def steps(other: str, workload: str) -> list[str]:
    def bench(program: str, *options: object) -> tuple[float, float]:
        words = ["bench", workload, "--device", "cpu", "--duration", "0.3s", "--json", *options]
        result = json.loads(output(program, *words))
        return result["training"]["median"], result["peak_memory"] / 1e6

    variants = [("--threads", "1"), ("--set", "training.precision=bf16")]
    turns = [
        (*bench(other), *bench("tft"), *(bench("tft", *words)[0] for words in variants))
        for _ in range(STEP_ROUNDS)
    ]
    medians = map(statistics.median, zip(*turns, strict=True))
    theirs, their_memory, ours, memory, alone, rounded = medians
    return [
        workload,
        f"{ours:,.0f}",
        f"{ours / theirs:.2f}",
        f"{memory:.0f}, {their_memory:.0f}",
        f"{ours / alone:.2f}",
        f"{rounded / ours:.2f}",
    ]


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    other, *names = sys.argv[1:]
    if names == ["steps"]:
        heading = [
            "",
            "Windows a second",
            "Over the other",
            "Peak MB, and the other's",
            "Over one thread",
            "bf16 over fp32",
        ]
        table(heading, [steps(other, workload) for workload in ("daily", "volatility", "wide")])
        return
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            job = job_of(name, Path(folder))
            rows += [[name, p, *whole_run(p, job, Path(folder, "run"))] for p in (other, "tft")]
    table(["Job", "Program", "Seconds", "Peak MB", "Test loss"], rows)


if __name__ == "__main__":
    main()
