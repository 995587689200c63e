import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from hold import EVERY_STEP, Hold, training_held
from support import BUILD, job, losses, run, start, tensors, tft, train

pytestmark = pytest.mark.unsanitized  # Open MPI leaks by design
UNEVEN = {"batch": 17, "max_steps": 40}
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]


def ranks(count, *words, **options):
    return run(*MPIRUN, "-n", count, "tft", *words, **options)


def pid_of_rank(launcher, rank):
    pids = run("pgrep", "-P", launcher.pid).stdout.split()
    wanted = f"OMPI_COMM_WORLD_RANK={rank}".encode()
    return next(
        int(p) for p in pids if wanted in Path(f"/proc/{p}/environ").read_bytes().split(b"\0")
    )


@pytest.mark.parametrize("count", [2, 3, 5])
def test_ranks_follow_one_process_and_only_the_first_reports(market, count):
    alone = train(training=UNEVEN, model={"hidden": 16}, out="alone")
    done = ranks(count, "train", "job.json", "--out", "run", "--json")
    assert losses(json.loads(done.stdout)) == pytest.approx(losses(alone), rel=1e-4)
    assert done.stderr.count("training windows") == 1


def test_ranks_on_gpus_sum_through_nccl(market, emulated):
    alone = train(training=UNEVEN | {"precision": "fp32", "max_steps": 4}, out="alone")
    done = ranks(
        2,
        "train",
        "job.json",
        "--out",
        "run",
        "--json",
        "--device",
        "cuda",
        env={"EMULATOR_CALLS": "calls"},
    )
    assert losses(json.loads(done.stdout)) == pytest.approx(losses(alone), rel=1e-4)
    assert Path("calls").read_text().count("ncclAllReduce") == 2
    failed = ranks(
        2,
        "train",
        "job.json",
        "--out",
        "other",
        "--device",
        "cuda",
        env={"EMULATOR_FAIL": "ncclAllReduce"},
        status=1,
    )
    assert "ncclAllReduce failed" in failed.stderr


@pytest.mark.parametrize(
    ("how", "words"),
    [
        (signal.SIGKILL, "process rank 1"),
        (signal.SIGSTOP, "rank 1 on"),
        (signal.SIGTERM, "stopped at step"),
    ],
)
def test_a_lost_rank_ends_the_run_and_it_resumes_on_another_number(market, how, words):
    alone = train(training=UNEVEN | {"max_steps": 150}, out="alone")
    patience = {"TFT_RANK_TIMEOUT": "6s" if how == signal.SIGSTOP else "2m"}
    with training_held(20, launcher=[*MPIRUN, "-n", 3], env=patience) as launcher:
        os.kill(pid_of_rank(launcher, 1), how)
    assert words in launcher.output and launcher.returncode != 0
    done = ranks(2, "train", "job.json", "--out", "run", "--resume", "--json")
    assert "resuming from step" in done.stderr
    assert losses(json.loads(done.stdout)) == pytest.approx(losses(alone), rel=5e-3)


@pytest.mark.parametrize(
    ("flags", "what"), [("--set training.seed=2", "job"), ("--as-of 2021-05-01", "data")]
)
def test_ranks_refuse_to_differ(market, flags, what):
    # A shell tells the ranks apart, as Debian 13's mpirun crashes on "program : program".
    script = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || set -- "$@" {flags}; exec tft "$@"'
    done = run(*MPIRUN, "-n", 2, "sh", "-c", script, "sh", "train", job(), "--out", "run", status=2)
    assert f"rank 1: its {what} is not rank 0's" in done.stderr
    assert not Path("run/model.safetensors").exists()


def test_without_the_module_ranks_refuse_to_train_copies(market):
    done = ranks(2, "train", job(), "--out", "run", env={"TFT_MPI_MODULE": "absent.so"}, status=1)
    assert "without MPI" in done.stderr and not Path("run").exists()


def test_a_backtest_spreads_its_folds(market):
    tft("backtest", job(), "--out", "alone", "--folds", 3)
    done = ranks(2, "backtest", "job.json", "--out", "run", "--folds", 3)
    assert "fold 1 of 3" in done.stderr and "fold 2 of 3" not in done.stderr
    assert Path("run/forecasts.csv").read_text() == Path("alone/forecasts.csv").read_text()


def test_tftd_trains_through_a_named_launcher(daemon):
    Path("tftd.json").write_text(json.dumps({"launchers": {"two": [*MPIRUN, "-n", "2"]}}))
    daemon.add_job(schedule={"launcher": "two"})
    daemon.add_job("other", schedule={"launcher": "absent"})
    hold = Hold(10)
    daemon.start("--config", "tftd.json", env=hold.env).ctl("start", "fx", EVERY_STEP)
    with hold:
        launcher = daemon.training(1, past=-1)["pid"]
        assert len(run("pgrep", "-P", launcher, "tft").stdout.split()) == 2
        assert daemon.ask("stop", "fx")["state"] == "stopped"
    assert daemon.ask("resume", 1, "--wait")["state"] == "succeeded"
    assert "resuming from step" in daemon.ctl("logs", 1).stdout
    assert "no launcher" in daemon.ctl("start", "other", status=2).stderr
    assert (
        "not a tuning key"
        in daemon.ctl("start", "fx", "--set", "schedule.launcher=two", status=2).stderr
    )


def test_two_network_namespaces_train_together_over_tcp(market):
    if subprocess.run(["unshare", "--net", "--mount", "--uts", "true"], check=False).returncode:
        pytest.skip("making network namespaces needs root")
    train(training=UNEVEN, out="alone")
    script = Path(__file__).with_name("two_hosts.sh")
    launcher = start(
        "unshare", "--net", "--mount", script, BUILD / "bin/tft", stdout=subprocess.PIPE
    )
    sent = int(launcher.communicate()[0].split()[-1])
    assert launcher.returncode == 0
    reports = [json.loads(Path(f"{out}/report.json").read_text()) for out in ("run", "alone")]
    assert losses(reports[0]) == pytest.approx(losses(reports[1]), rel=1e-4)
    assert sent > 40 * sum(map(len, tensors().values())) / 4


@pytest.mark.parametrize(
    ("env", "words"),
    [
        pytest.param(
            {"EMULATOR_MACHINE": "mute", "TFT_RANK_TIMEOUT": "3s"},
            "NCCL gave no answer",
            marks=pytest.mark.soak,
        ),
        ({"EMULATOR_FAIL": "cudaStreamQuery:50"}, "cudaStreamQuery failed"),
    ],
)
def test_trouble_among_gpus_ends_the_run(market, emulated, env, words):
    done = ranks(2, "train", job(), "--out", "run", "--device", "cuda", env=env, status=1)
    assert words in done.stderr and not Path("run/model.safetensors").exists()


@pytest.mark.soak
def test_eight_ranks_share_the_traffic_of_a_sum_evenly(market):
    alone = train(model={"hidden": 32}, training={"max_steps": 20}, out="alone")
    counting = {
        "OMPI_MCA_pml_monitoring_enable": "1",
        "OMPI_MCA_pml_monitoring_enable_output": "3",
        "OMPI_MCA_pml_monitoring_filename": "sent",
    }
    done = ranks(8, "train", "job.json", "--out", "run", "--json", env=counting)
    assert losses(json.loads(done.stdout)) == pytest.approx(losses(alone), rel=1e-4)
    sent = [
        sum(int(line.split()[3]) for line in path.read_text().splitlines() if line[:2] == "E\t")
        for path in Path().glob("sent.*.prof")
    ]
    assert len(sent) == 8 and max(sent) < 1.1 * min(sent)
