"""A job on minute bars. `delay [SYMBOLS]` gives the time from a commit to its forecast, for a
new model, an old one and during a training, and the cost of idling.
`age [PUBLICATIONS]` gives the cost of each route as publications pile up."""

import http.client
import json
import math
import os
import random
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from common import output, table

HISTORY, OLD, FIRST_MINUTE = 3000, 20_000, 1_700_000_040
ROUTES = ["status", "jobs/j/check", "jobs/j/forecast", "jobs/j/forecast?as_of=2100-01-01"]
ROUTES += ["jobs/j/risk", "jobs/j/history", "jobs/j/scores", "jobs/j/scores?by=symbol"]
ROUTES += ["jobs/j/scores?by=step", "jobs/j/exceptions?symbol=S0&last=250"]

# Copies one publication, with its scores, to each of so many minutes before the first.
AGEING = """
    CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS
        (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {last}) SELECT i FROM n;
    CREATE TEMP TABLE copies AS
        SELECT i, forecast - (i + 1) * {symbols} AS id, datetime(origin, -i || ' minutes') AS at,
            o.*
        FROM n, origins o WHERE publication = 1;
    INSERT INTO published SELECT -i, job, source, datetime(published_at, -i || ' minutes'),
        datetime(newest, -i || ' minutes'), next_due, fingerprint, data_fingerprint, NULL
        FROM n, published WHERE publication = 1;
    INSERT INTO origins SELECT id, -i, symbol_id, at, origin_value, volatility FROM copies;
    INSERT INTO steps SELECT id, step, time, status FROM copies CROSS JOIN steps USING (forecast);
    INSERT INTO quantile_values SELECT id, step, quantile, value, baseline
        FROM copies CROSS JOIN quantile_values USING (forecast);
    INSERT INTO risk_values SELECT id, step, level, var, es
        FROM copies CROSS JOIN risk_values USING (forecast);
    INSERT INTO step_scores SELECT id, step, time, outcome, loss, covered, baseline_loss,
        baseline_covered FROM copies CROSS JOIN step_scores USING (forecast);
    INSERT INTO risk_outcomes SELECT id, step, level, loss, abs(random()) % 100 = 0
        FROM copies CROSS JOIN risk_outcomes USING (forecast)"""


class Desk:
    def __init__(self, folder: Path, symbols: int, schedule: dict[str, str]) -> None:
        self.folder, self.minute, self.closes = folder, 0, [100.0] * symbols
        self.pid = 0
        folder.mkdir(exist_ok=True)
        self.market = sqlite3.connect(folder / "market.db")
        self.market.executescript("""PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE bars (symbol TEXT, time TEXT, close REAL, PRIMARY KEY (symbol, time))
            WITHOUT ROWID""")
        self.add(HISTORY)
        job = {"data": {"database": "market.db"}, "horizon": 2, "risk": {}, "schedule": schedule}
        (folder / "j.json").write_text(json.dumps(job | {"training": {"max_steps": 100}}))

    def add(self, minutes: int = 1) -> str:
        for _ in range(minutes):
            self.minute += 1
            stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(FIRST_MINUTE + 60 * self.minute))
            self.closes = [close * math.exp(random.gauss(0, 0.001)) for close in self.closes]
            rows = [(f"S{i}", stamp, close) for i, close in enumerate(self.closes)]
            self.market.executemany("INSERT INTO bars VALUES (?, ?, ?)", rows)
        self.market.commit()
        return stamp

    @contextmanager
    def serving(self) -> Iterator[None]:
        words = ["--jobs", ".", "--state", "state", "--socket", "s", "--listen", "off"]
        with subprocess.Popen(["tftd", *words], cwd=self.folder, stderr=subprocess.DEVNULL) as own:
            self.pid = own.pid
            try:
                while not (self.folder / "s").exists():
                    time.sleep(0.05)
                yield
            finally:
                own.terminate()

    def train(self) -> None:
        output("tftctl", "--socket", self.folder / "s", "start", "j", "--wait")

    def start_training(self) -> None:
        """One that does not end, and has got as far as its steps."""
        endless = [f"--set=training.{key}=1000000" for key in ("max_steps", "patience")]
        output("tftctl", "--socket", self.folder / "s", "start", "j", "--no-publish", *endless)
        while b'"training"' not in self.ask("jobs/j").partition(b'"activity"')[2][:20]:
            time.sleep(0.2)

    def ask(self, route: str, method: str = "GET") -> bytes:
        with closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(self.folder / "s"))
            connection.request(method, f"/v1/{route}")
            reply = connection.getresponse()
            if reply.status != http.client.OK:
                raise RuntimeError(reply.read())
            return reply.read()

    def publish(self) -> bytes:
        self.add()
        return self.ask("jobs/j/publish", "POST")

    def own_seconds(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def workers(self) -> list[int]:
        threads = Path(f"/proc/{self.pid}/task").iterdir()
        return [int(pid) for own in threads for pid in (own / "children").read_text().split()]

    def workers_seconds(self) -> float:
        """Of those that have ended, and of the one that stays."""
        ticks = Path(f"/proc/{self.pid}/stat").read_text().split()[15:17]
        for pid in self.workers():
            with suppress(FileNotFoundError, ProcessLookupError):
                words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
                if "train" not in words:
                    ticks += Path(f"/proc/{pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def milliseconds_of(self, work: Callable[[], object], times: int) -> float:
        """Of tftd's own CPU time."""
        before = self.own_seconds()
        for _ in range(times):
            work()
        return 1000 * (self.own_seconds() - before) / times


def delay_of(desk: Desk) -> float:
    time.sleep(random.uniform(0.05, 0.1))
    with closing(sqlite3.connect(desk.folder / "state/tftd.db")) as store:
        newest = "SELECT origin FROM latest_forecasts LIMIT 1"
        store.execute(newest).fetchall()
        stamp, started = desk.add(), time.perf_counter()
        while store.execute(newest).fetchall() != [(stamp,)]:
            time.sleep(0.002)
        return 1000 * (time.perf_counter() - started)


def time_bars(desks: list[Desk], bars: int) -> list[list[str]]:
    """In turns, as the machine's speed drifts."""
    before = [(desk.own_seconds(), desk.workers_seconds()) for desk in desks]
    turns = [[delay_of(desk) for desk in desks] for _ in range(bars)]
    rows = []
    for desk, (own, workers), delays in zip(desks, before, zip(*turns, strict=True), strict=True):
        costs = [desk.own_seconds() - own, desk.workers_seconds() - workers]
        figures = [statistics.median(delays), sorted(delays)[math.ceil(0.99 * bars) - 1]]
        rows.append([f"{x:.0f}" for x in figures + [1000 * cost / bars for cost in costs]])
    return rows


def idle_share(desk: Desk, seconds: float) -> float:
    time.sleep(1)
    before = desk.own_seconds() + desk.workers_seconds()
    time.sleep(seconds)
    return (desk.own_seconds() + desk.workers_seconds() - before) / seconds


def measure_delay(folder: Path, symbols: int = 12, bars: int = 100, idle: float = 20) -> None:
    new, old = (Desk(folder / name, symbols, {"forecast_every": "bar"}) for name in ("a", "b"))
    with new.serving(), old.serving():
        old.train()
        old.add(OLD)
        old.publish()
        old.publish()
        new.train()
        rows = time_bars([new, old], bars)
        share = idle_share(new, idle)
        new.start_training()
        rows += time_bars([new], bars)
    names = ["New", f"{OLD:,} bars old", "New, during a training"]
    heading = [f"{symbols} symbols, ms", "Median", "99%", "tftd's CPU", "Workers' CPU"]
    table(heading, [[name, *row] for name, row in zip(names, rows, strict=True)])
    print(f"Idle, it takes {share:.2%} of a core.")


def measure_age(folder: Path, publications: int = 100_000, symbols: int = 3) -> None:
    desk = Desk(folder, symbols, {})
    with desk.serving():
        desk.train()
        for _ in range(3):
            desk.publish()
    columns = []
    for first, last in ((1, 1000), (1001, publications)):
        with closing(sqlite3.connect(folder / "state/tftd.db")) as store:
            script = AGEING.format(first=first, last=last, symbols=symbols)
            store.executescript(f"PRAGMA cache_size = -500000; BEGIN; {script}; COMMIT")
        with desk.serving():
            works: list[Callable[[], object]] = [partial(desk.ask, route) for route in ROUTES]
            columns.append([desk.milliseconds_of(work, 50) for work in [*works, desk.publish]])
    names = [*(f"`{route}`" for route in ROUTES), "Storing a publication"]
    table(
        ["tftd's CPU, ms", "After 1,000", f"After {publications:,}"],
        [[name, f"{a:.2f}", f"{b:.2f}"] for name, a, b in zip(names, *columns, strict=True)],
    )


def main() -> None:
    random.seed(0)
    kind, *numbers = sys.argv[1:] or ["delay"]
    with tempfile.TemporaryDirectory() as folder:
        (measure_age if kind == "age" else measure_delay)(Path(folder), *map(int, numbers))


if __name__ == "__main__":
    main()
