"""A run with all of the machine's memory, and one with little: memory.py JOB|SYMBOLS [MB]

The second has `ulimit -d`, and this script holds the rest of the free memory meanwhile, so that
scratch files are really paged. The machine must have no swap, and nothing else to do.
"""

import mmap
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import output, table
from runs import job_of


def available_bytes() -> int:
    return 1024 * int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0])


def seconds_of(job: Path, out: Path, limit: int | None = None) -> float:
    started = time.perf_counter()
    prefix = ["prlimit", f"--data={limit}"] if limit else []
    command = [*prefix, "tft", "train", str(job), "--out", str(out), "--device", "cpu"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def seconds_within(job: Path, out: Path, limit: int) -> float:
    Path("/proc/self/oom_score_adj").write_text("1000")  # if anything is killed, let it be this
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE
    with mmap.mmap(-1, available_bytes() - limit, flags=flags):
        print(f"{available_bytes() / 1e6:,.0f} MB are left", flush=True)
        return seconds_of(job, out, limit)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    megabytes = int(sys.argv[2]) if len(sys.argv) > 2 else 2000
    with tempfile.TemporaryDirectory() as name:
        job, roomy, tight = job_of(sys.argv[1], Path(name)), Path(name, "a"), Path(name, "b")
        seconds = [seconds_of(job, roomy), seconds_within(job, tight, megabytes * 10**6)]
        forecasts = {
            output("tft", "predict", run, "--format=csv", "--exact") for run in (roomy, tight)
        }
    table(["", "All memory", f"{megabytes:,} MB"], [["Seconds", *(f"{x:.0f}" for x in seconds)]])
    print("Their forecasts are the same." if len(forecasts) == 1 else "Their forecasts DIFFER.")


if __name__ == "__main__":
    main()
