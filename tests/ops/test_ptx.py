"""The module's compiled kernels, as the emulator runs them, and the faults that it finds."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD, start, tft

pytestmark = pytest.mark.usefixtures("emulated")
SELFTEST = ["selftest", "--device", "cuda"]
BARRIER = b"bar.sync 0;"


@pytest.fixture
def module():
    return (BUILD / "lib/tft-cuda-emulated.so").read_bytes()


def first_failure(module):
    """What the self-test says of a changed module, up to the first check that fails."""
    Path("changed.so").write_bytes(module)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    said = ""
    with start("tft", *SELFTEST, env={"TFT_CUDA_MODULE": "changed.so"}, **options) as test:
        while "FAILED" not in said and (line := test.stdout.readline()):
            said += line
        test.kill()
    assert "FAILED" in said
    return said


def barriers(module):
    """Where the copies of each __syncthreads() lie, by its file and line."""
    places = {}
    for found in re.finditer(re.escape(BARRIER), module):
        line = module.rindex(b".loc\t", 0, found.start())
        file, number = module[line : line + 40].split()[1:3]
        path = re.compile(rb'\.file\t%b "([^"]*)"' % file).search(module, line)[1]
        name = f"{Path(path.decode()).name}:{number.decode()}"
        places.setdefault(name, []).append(found.start())
    return places


def without(module, places):
    changed = bytearray(module)
    for place in places:
        changed[place : place + len(BARRIER)] = b" " * len(BARRIER)
    return changed


def test_the_selftest_passes_in_every_precision_and_says_it_is_emulated():
    done = tft(*SELFTEST, "--json")
    result = json.loads(done.stdout)
    errors = {c["precision"]: c["error"] for c in result["checks"] if c["name"] == "gemm"}
    assert "emulated" in result["device"] and result["failed"] == 0
    assert errors["fp32"] < errors["tf32"] / 10
    assert done.stderr.count(" ok\n") == len(result["checks"])


def test_the_real_module_holds_the_same_ptx_and_it_has_no_atomics(module):
    texts = re.findall(rb"\n\.version [^\0]*\.entry[^\0]*", module)
    real = (BUILD / "lib/tft-cuda.so").read_bytes()
    assert texts and all(text in real for text in texts)
    assert not any(re.search(rb"\s(atom|red)\.", text) for text in texts)


def test_removing_a_barrier_fails_the_selftest(module):
    (places,) = (places for name, places in barriers(module).items() if "launch.cuh" in name)
    assert "in SumTerms, a thread read shared memory" in first_failure(without(module, places))


@pytest.mark.soak
def test_every_barrier_is_needed(module):
    every = barriers(module)
    assert len(every) > 5
    for name, places in every.items():
        assert re.search("a race|had not written", first_failure(without(module, places))), name


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"%ctaid.x;", b"0       ;", "a race"),  # every block does the work of the first
        (b"%tid.x;", b"0     ;", "a race"),
        (b"ld.global.u32", b"ld.global.u64", "misaligned"),
        (b"st.global.u32", b"st.shared.u32", "out of bounds"),
        (b"cvta.to.global", b"cvta.to.shared", "does not know this instruction"),
    ],
)
def test_a_faulty_kernel_is_named_with_its_line(module, old, new, words):
    said = first_failure(module.replace(old, new))
    assert re.search(rf"emulator: in Copy, .*{words}.* \(\w+\.\w+:\d+, ", said)


@pytest.mark.parametrize(
    ("env", "why"),
    [
        ({"EMULATOR_ABORT": "launch"}, "signal 6"),
        ({"EMULATOR_FAIL": "cudaStreamSynchronize"}, "cudaStreamSynchronize failed"),  # it sticks
    ],
)
def test_the_selftest_prints_each_check_and_outlives_a_bad_one(env, why):
    lines = tft(*SELFTEST, status=1, env=env).stdout.splitlines()[2:]
    assert len(lines) > 20 and lines[-1].startswith("steps of daily")
    assert all(why in line or line.endswith(" ok") for line in lines) and why in lines[-1]
