"""What `cmake --install` puts down, and the README's own commands."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import BUILD, ROOT, job, prices, run, store, train

pytestmark = pytest.mark.unsanitized

PROBE = """
export PATH=/opt/tftd/bin:$PATH
trap 'journalctl -o cat -u tftd' EXIT
systemctl start tftd.socket
stat -c 'socket %a %G' /run/tftd/tftd.sock
until tftctl forecast fx; do sleep 0.3; done
systemctl show tftd -p WatchdogTimestampMonotonic -p StatusText
ps -o user= -C tftd | sed 's/^/user /'
cat /run/nvidia-calls
systemctl reload tftd
systemctl restart tftd
systemctl start tft-train@byhand.service tft-train@byhand.timer
tftctl runs byhand
tftctl start private --wait || journalctl -o cat -u tftd -p err | sed 's/^/priority 3: /'
systemctl stop tftd
systemctl show tftd -p Result
"""

# It writes where the daemon may not, and tells whether that has started.
NVIDIA_TOOL = """#!/bin/sh
echo "${0##*/} as $(id -un) with $(pgrep -cx tftd) daemons" >>/run/nvidia-calls
"""


def install(prefix):
    run(
        "cmake",
        "--install",
        BUILD,
        "--prefix",
        prefix,
        env={"DESTDIR": "" if prefix.startswith(os.getcwd()) else os.getcwd()},
    )


@pytest.fixture
def prefix():
    install(f"{os.getcwd()}/prefix")
    return Path("prefix").resolve()


def test_the_units_verify_and_the_service_is_confined(prefix):
    units = prefix / "lib/systemd/system"
    env = {"SYSTEMD_UNIT_PATH": f"{units}:"}
    for unit in (path.name.replace("@", "@fx") for path in units.iterdir()):
        assert (
            run(
                "systemd-analyze", "verify", "--recursive-errors=no", "--man=no", unit, env=env
            ).stderr
            == ""
        )
    assert (
        "Overall exposure"
        in run(
            "systemd-analyze",
            "security",
            "--offline=true",
            "--threshold=30",
            units / "tftd.service",
        ).stdout
    )


def test_a_real_systemd_runs_a_scheduled_job_to_a_forecast():
    groups = run("findmnt", "-nt", "cgroup2", "-o", "TARGET", status=None).stdout.split()
    if os.geteuid() != 0 or not groups or not os.access(groups[0], os.W_OK):
        pytest.skip("booting systemd needs root, and a cgroup2 tree to write in")
    install("/opt/tftd")
    Path("etc/jobs").mkdir(parents=True)
    store(prices(), "etc/jobs/market.db")
    shutil.copy("etc/jobs/market.db", "etc/jobs/private.db")
    Path("etc/jobs/private.db").chmod(0o600)
    job("etc/jobs/fx.json", schedule={"every": "2s"})
    job("etc/jobs/byhand.json")
    job("etc/jobs/private.json", data={"database": "private.db"})
    Path("etc/bin").mkdir()
    for tool in (Path("etc/bin/nvidia-modprobe"), Path("etc/bin/nvidia-smi")):
        tool.write_text(NVIDIA_TOOL)
        tool.chmod(0o755)
    Path("etc/probe").write_text(PROBE)
    run(Path(__file__).with_name("boot.sh"), Path("opt/tftd").resolve(), Path("etc").resolve())
    out = Path("etc/out").read_text()
    for pattern in (
        "socket 660 tftd",
        "2021-07-14 .* ok",
        "WatchdogTimestampMonotonic=[1-9]",
        "StatusText=3 jobs",
        "user tftd",
        "nvidia-modprobe as root with 0 daemons\nnvidia-smi as root with 0 daemons",
        "jobs are reloaded",
        "byhand +succeeded",
        "priority 3: .*Permission denied.*Access to data",
        "Result=success",
    ):
        assert re.search(pattern, out), out


def test_the_man_pages_and_the_completion_know_the_commands(prefix):
    assert ".SH BACKTEST" in run("zcat", prefix / "share/man/man1/tft.1.gz").stdout
    script = f"""source {prefix}/share/bash-completion/completions/tft
        COMP_WORDS=(tft train --res) COMP_CWORD=2; _tftd_complete tft; echo ${{COMPREPLY[@]}}"""
    assert run("bash", "-c", script).stdout == "--resume --restart\n"


def test_the_commands_of_the_readme_work():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    own_data = next(block for block in blocks if "tft import" in block)
    prices(days=200).to_csv("prices.csv", index=False)
    Path("build").symlink_to(BUILD)
    assert re.search(r"\nC +2020-10-06 +5 .* ok", run("bash", "-ec", own_data).stdout)
    offered = run(ROOT / "run", "help").stdout
    assert all(
        f"  {command} " in offered for command in re.findall(r"\./run (\S+)", "".join(blocks))
    )


@pytest.mark.soak
def test_the_pytorch_example_reproduces_the_network(market):
    """./run soak installs PyTorch."""
    train()
    python = ROOT / "build/venv-peers/bin/python"
    done = run(python, ROOT / "examples/pytorch_model.py", "run/model.safetensors")
    assert "difference" in done.stdout
