import platform
from pathlib import Path

import pytest
from compare import worst_error
from support import BUILD, ROOT, run, tft

GOLDEN = sorted((ROOT / "tests/model/golden").glob("*.safetensors"))


def assert_golden(*words, env=None):
    assert len(GOLDEN) == 2
    for case in GOLDEN:
        tft("gradients", case, "out", *words, env=env)
        assert worst_error(case, Path("out")) < 5e-4


@pytest.mark.threaded
@pytest.mark.parametrize("threads", [1, 2, 3])
def test_outputs_and_gradients_are_neuralforecasts(threads):
    assert_golden("--threads", threads)


@pytest.mark.parametrize(
    ("variant", "flag"), [("sse2", "sse2"), ("avx2", "avx2"), ("avx512", "avx512dq")]
)
def test_each_instruction_set_is_right(variant, flag):
    if flag not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this processor has no {flag}")
    assert_golden(env={"TFT_CPU": variant})
    assert f"cpu ({variant}," in tft("selftest", "--device", "cpu", env={"TFT_CPU": variant}).stdout


def test_the_emulated_gpu_is_right_in_either_order_of_threads(emulated):
    assert_golden("--device", "cuda")
    forwards = Path("out").read_bytes()
    assert_golden("--device", "cuda", env={"EMULATOR_REVERSE": "1"})
    assert Path("out").read_bytes() == forwards


@pytest.mark.unsanitized
@pytest.mark.skipif(platform.machine() != "x86_64", reason="on Arm the other tests run NEON")
def test_neon_gives_the_same_results_under_qemu():
    """The network needs only the C library, so it is built alone for both processors."""
    shared = [
        f
        for d in ("ops", "ops/cpu", "model")
        for f in (ROOT / d).glob("*.c")
        if f.name != "op_cases.c"
    ]
    shared += [
        ROOT / f"base/{name}.c" for name in ("error", "date", "system", "text", "file", "log")
    ]
    shared += [
        ROOT / name
        for name in (
            "forecast/diagnose/workload.c",
            "forecast/source.c",
            "tests/model/glib_alone.c",
            "tests/model/steps_alone.c",
        )
    ]
    kernels = list((ROOT / "ops/cpu/kernels").glob("*.c"))
    run(
        "aarch64-linux-gnu-gcc",
        "-O1",
        "-ffunction-sections",
        "-Wl,--gc-sections",
        "-idirafter/usr/include",
        *run("pkg-config", "--cflags", "glib-2.0").stdout.split(),
        "-D_GNU_SOURCE",
        "-DVARIANT=neon",
        f"-I{ROOT}",
        f"-I{BUILD}/generated",
        *shared,
        *kernels,
        "-lm",
        "-o",
        "arm",
    )
    arm = run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "arm").stdout.splitlines()
    own = run("steps_alone").stdout.splitlines()
    assert "neon" in arm[0] and len(arm) == 4
    assert [float(x) for line in arm[1:] for x in line.split()] == pytest.approx(
        [float(x) for line in own[1:] for x in line.split()], rel=1e-4
    )
