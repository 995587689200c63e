"""A private tftd."""

import glob
import http.client
import json
import os
import shutil
import signal
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from support import BUILD, PATIENCE, job, run, sql, start, wait_for

SOAK = "TFTD_SOAK" in os.environ
LONG = {"max_steps": 10**6, "patience": 10**6, "checkpoint_every": "50ms"}
WORSE = [
    "--set",
    "target.anchor=false",
    "--set",
    "training.max_steps=0",
    "--set",
    "training.calibrate=never",
]


def set_clock(text):
    """Sets the clock of the programs that were given the environment that this returns."""
    Path("clock.new").write_text(f"@{text}\n")
    Path("clock.new").rename("clock")
    return {
        "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
        "TZ": "UTC",
        "FAKETIME_TIMESTAMP_FILE": str(Path("clock").resolve()),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }


class UnixConnection(http.client.HTTPConnection):
    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(PATIENCE)
        self.sock.connect(self.host)


class Daemon:
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.socket = f"{self.folder.name}/s"
        self.process = None
        Path("jobs").mkdir()

    def add_job(self, name="fx", **changes):
        job(
            f"jobs/{name}.json",
            **changes | {"data": {"database": "../market.db"} | changes.get("data", {})},
        )

    def start(self, *words, env=None, wait=True):
        command = ["tftd", "--jobs", "jobs", "--state", "state", "--socket", self.socket]
        with open("tftd.log", "a") as log:
            self.process = start(
                *command,
                "--listen",
                "127.0.0.1:0",
                "--set",
                "worker.backoff=50ms",
                *words,
                stderr=log,
                env=env,
            )
        if wait:
            wait_for(
                lambda: (
                    self.process.poll() is not None
                    or self.ctl("status", status=None).returncode == 0
                )
            )
            assert self.process.poll() is None, self.log()
        return self

    def start_wrapped(self, line, *words, env=None):
        """Its workers first run that line of the shell, with tft's arguments."""
        Path("bin").mkdir(exist_ok=True)
        shutil.copy(BUILD / "bin/tftd", "bin")  # it runs the tft that lies beside it
        Path("bin/tft").write_text(f'#!/bin/sh\n{line}\nexec "{BUILD}/bin/tft" "$@"\n')
        Path("bin/tft").chmod(0o755)
        path = f"{Path('bin').resolve()}:{os.environ['PATH']}"
        return self.start(*words, env={"PATH": path} | (env or {}))

    def stop(self, how=signal.SIGTERM):
        process, self.process = self.process, None
        process.send_signal(how)
        assert process.wait(PATIENCE) == (0 if how == signal.SIGTERM else -how), self.log()

    def log(self):
        return Path("tftd.log").read_text()

    def ctl(self, *words, **options):
        return run("tftctl", "--socket", self.socket, *words, **options)

    def ask(self, *words, **options):
        return json.loads(self.ctl(*words, "--json", **options).stdout)

    def request(self, path, method="GET", body=None, tcp=False, host="localhost"):
        connection = (
            http.client.HTTPConnection(self.get("status")["listen"])
            if tcp
            else UnixConnection(self.socket)
        )
        with suppress(BrokenPipeError):  # a refusal may come before the body has gone
            connection.request(method, path, body, {"Host": host})
        reply = connection.getresponse()
        result = reply.status, reply.read().decode()
        connection.close()
        return result

    def get(self, path):
        status, text = self.request(f"/v1/{path}")
        assert status == 200, text
        return json.loads(text)

    def metrics(self):
        lines = self.request("/metrics")[1].splitlines()
        return {
            line.rpartition(" ")[0]: float(line.rpartition(" ")[2])
            for line in lines
            if line[0] != "#"
        }

    def train(self, *words, name="fx"):
        return self.ask("start", name, "--wait", *words)

    def publish(self, name="fx"):
        status, text = self.request(f"/v1/jobs/{name}/publish", "POST")
        assert status == 200, text
        return json.loads(text)["publication"]

    def take_steps(self):
        """Before it acknowledges a change, tftd does all that is due."""
        assert self.request("/v1/jobs/fx/unpin", "POST")[0] == 200

    def reasons(self, name="fx"):
        return {r["code"]: r["text"] for r in self.get(f"jobs/{name}/check")["reasons"]}

    def ended(self, run_id):
        return wait_for(
            lambda: next((r for r in self.get("runs") if r["id"] == run_id and r["ended_at"]), None)
        )

    def training(self, run_id, past=0):
        """The run, once its worker is beyond a step."""

        def look():
            found = self.get(f"runs/{run_id}")
            return found["pid"] and found["progress"].get("step", -1) > past and found

        return wait_for(look)


def stored(query, *values):
    return sql(query, *values, database="state/tftd.db")


def add_day(day, symbols="ABC", factor=1.0):
    """In one commit."""
    sql(
        "INSERT INTO bars SELECT symbol, ?, close * ? FROM (SELECT symbol, close, max(time) "
        "FROM bars GROUP BY symbol) WHERE symbol IN (SELECT value FROM json_each(?))",
        day,
        factor,
        json.dumps(list(symbols)),
    )


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def usage(pid):
    """Resident bytes, and open descriptors."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096, len(
        os.listdir(f"/proc/{pid}/fd")
    )
