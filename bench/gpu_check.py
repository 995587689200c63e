"""The GPU bundle's check: all that can be learnt from a card in nine minutes, most valuable first.

Each result is printed, and written to the folder in OUT if that is set, as soon as it is known.
"""

import argparse
import glob
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gpu_parts as parts
from common import WORKLOADS
from gpu_parts import HERE, Part, Skipped, Trial

ALL_SECONDS = 540
VARIANTS = {
    "without graphs": partial(parts.speed, env={"TFT_CUDA_GRAPHS": "off"}),
    "standard LSTM": partial(parts.speed, env={"TFT_CUDA_LSTM": "standard"}),
    "fp32": partial(parts.speed, precision="fp32"),
    "bf16": partial(parts.speed, precision="bf16"),
}


def plan() -> list[tuple[str, int, Part]]:
    """Each part's name, time limit and function."""
    chief = ["electricity", "daily"]
    rest = [name for name in WORKLOADS if name not in chief]

    def each(label: str, seconds: int, part: Part, names: list[str]) -> list[tuple[str, int, Part]]:
        return [(f"{label} {name}", seconds, partial(part, workload=name)) for name in names]

    return [
        ("selftest", 60, parts.selftest),
        *each("speed", 25, parts.speed, chief),
        *each("profile", 25, parts.profile, chief),
        ("gradients", 20, parts.gradients),
        ("training", 60, parts.training),
        ("auto", 60, parts.auto),
        ("training large", 45, parts.training_large),
        *each("PyTorch eager", 40, partial(parts.pytorch, mode="eager"), chief),
        *each("PyTorch graphed", 40, partial(parts.pytorch, mode="graphed"), chief),
        *(row for label, part in VARIANTS.items() for row in each(label, 25, part, chief)),
        *each("CPU", 30, partial(parts.speed, device="cpu"), chief),
        *each("speed", 25, parts.speed, rest),
        *each("profile", 25, parts.profile, rest),
        ("selftest full", 120, partial(parts.selftest, full=True)),
        ("sanitizer", 60, parts.sanitizer),
        *each("PyTorch graphed", 40, partial(parts.pytorch, mode="graphed"), rest),
        *each("CPU", 30, partial(parts.speed, device="cpu"), rest),
    ]


def find_libraries() -> None:
    """Ours come first; NVIDIA's may be the system's or pip's."""
    pips = [folder for place in sys.path for folder in glob.glob(f"{place}/nvidia/*/lib")]
    others = [*pips, "/usr/local/cuda/lib64", *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    os.environ["LD_LIBRARY_PATH"] = ":".join([str(HERE / "lib/private"), *others])
    os.environ["PATH"] = f"{HERE / 'bin'}:{os.environ['PATH']}"


def attempt(part: Part, trial: Trial) -> tuple[str, str]:
    try:
        return "ok", part(trial)
    except Skipped as reason:
        return "skipped", str(reason)
    except Exception as error:  # whatever one part meets, the others must still run
        return "FAILED", " ".join(f"{type(error).__name__}: {error}".split())[:600]


def report(out: Path, *cells: str) -> None:
    line = f"| {' | '.join(cells)} |"
    print(line, flush=True)
    with (out / "results.md").open("a") as file:
        print(line, file=file)


def run(options: argparse.Namespace, out: Path) -> bool:
    end = time.monotonic() + options.seconds
    passed = True
    report(out, "Part", "Result", "Figures", "Seconds")
    report(out, *["---"] * 4)
    for name, seconds, part in plan():
        if options.words and not any(word in name for word in options.words):
            continue
        started = time.monotonic()
        limit = end if options.quick else min(started + seconds, end)
        trial = Trial(out / name.replace(" ", "-"), limit, options.quick)
        result = attempt(part, trial) if started < end else ("skipped", "no time is left")
        report(out, name, *result, f"{time.monotonic() - started:.0f}")
        passed &= result[0] != "FAILED"
    return passed


def main() -> int:
    parser = argparse.ArgumentParser("check", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the parts with one of these in the name")
    parser.add_argument("--seconds", type=float, default=ALL_SECONDS, help="the limit for all")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, for the emulated device")
    options = parser.parse_args()
    find_libraries()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(os.environ.get("OUT") or folder).resolve()
        out.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder  # so that the card is judged anew
        return int(not run(options, out))


if __name__ == "__main__":
    sys.exit(main())
