"""The daemon's routes. docs/openapi.json describes the answers."""

import http.client
import json
import os
import socket
import time
from contextlib import closing
from typing import Any
from urllib.parse import quote, urlencode

from ._error import Error
from ._source import Json, Source
from ._times import Times

USUAL_SOCKET = "/run/tftd/tftd.sock"
POLL_SECONDS = 0.1


class _Connection(http.client.HTTPConnection):
    def __init__(self, path: str, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self.path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self.path)


class Client:
    """Published rows come as frames of `backend`: pandas if it is there, and else polars."""

    def __init__(
        self,
        socket: str | os.PathLike[str] | None = None,
        *,
        backend: str | None = None,
        timeout: float = 600,
    ) -> None:
        self.socket = os.fspath(socket or os.environ.get("TFTD_SOCKET") or USUAL_SOCKET)
        self.timeout = timeout
        self._source = Source(None, {})
        self._source.backend = backend

    def _call(self, method: str, *parts: object, body: Json | None = None, **query: object) -> Any:
        path = "".join(f"/{quote(str(part), safe='')}" for part in parts)
        given = {key: Times().text(value) for key, value in query.items() if value is not None}
        try:
            with closing(_Connection(self.socket, self.timeout)) as connection:
                connection.request(
                    method, f"{path}?{urlencode(given)}", json.dumps(body) if body else None
                )
                reply = connection.getresponse()
                text = reply.read().decode()
        except (OSError, http.client.HTTPException) as cause:
            raise Error(
                f"cannot reach tftd at {self.socket} ({cause}); start it, or name its socket"
            ) from None
        answer = json.loads(text) if "json" in reply.getheader("Content-Type", "") else text
        if reply.status != http.client.OK:
            raise Error(answer["error"] if isinstance(answer, dict) else text.strip())
        return answer

    def _get(self, *parts: object, **query: Any) -> Any:
        return self._call("GET", "v1", *parts, **query)

    def _post(self, *parts: object, **query: Any) -> Json:
        return dict(self._call("POST", "v1", *parts, **query))

    def _frame(self, job: str, route: str, **query: object) -> Any:
        rows = self._get("jobs", job, route, **query)
        if not rows:
            raise Error(f"{job} has published no such {route}")
        return self._source.frame([list(rows[0]), *(list(row.values()) for row in rows)])

    def forecast(self, job: str, *, symbol: object = None, as_of: object = None) -> Any:
        return self._frame(job, "forecast", symbol=symbol, as_of=as_of)

    def risk(self, job: str, *, symbol: object = None, as_of: object = None) -> Any:
        return self._frame(job, "risk", symbol=symbol, as_of=as_of)

    def book(self, job: str, *, book: object = None, as_of: object = None) -> Any:
        """In money. The row without a symbol is the book's, and the others sum to it."""
        return self._frame(job, "book", book=book, as_of=as_of)

    def history(self, job: str, *, symbol: object = None) -> Any:
        return self._frame(job, "history", symbol=symbol)

    def scores(self, job: str, *, by: str | None = None, start: object = None) -> list[Json]:
        return list(self._get("jobs", job, "scores", by=by, **{"from": start}))

    def exceptions(
        self, job: str, *, symbol: object = None, book: object = None, start: object = None
    ) -> list[Json]:
        query = {"symbol": symbol, "book": book, "from": start}
        return list(self._get("jobs", job, "exceptions", **query))

    def check(self, job: str) -> Json:
        return dict(self._get("jobs", job, "check"))

    def health(self) -> str:
        return str(self._call("GET", "healthz"))

    def metrics(self) -> str:
        return str(self._call("GET", "metrics"))

    def status(self) -> Json:
        return dict(self._get("status"))

    def gpus(self) -> list[Json]:
        return list(self._get("gpus"))

    def jobs(self) -> list[Json]:
        return list(self._get("jobs"))

    def job(self, job: str) -> Json:
        return dict(self._get("jobs", job))

    def models(self, job: str) -> list[Json]:
        return list(self._get("jobs", job, "models"))

    def runs(self, job: str | None = None) -> list[Json]:
        return list(self._get("runs", job=job))

    def run(self, run: int) -> Json:
        return dict(self._get("runs", run))

    def log(self, run: int) -> str:
        return str(self._get("runs", run, "log"))

    def report(self, run: int) -> Json:
        return dict(self._get("runs", run, "report"))

    def start(self, job: str, settings: Json | None = None, *, publish: bool = True) -> Json:
        """`settings` are tuning keys, such as {"training.epochs": 5}. With `publish=False` the run
        queues as an experiment, which may also change the inputs, target, horizon and split."""
        assignments = [f"{key}={json.dumps(value)}" for key, value in (settings or {}).items()]
        return self._post("jobs", job, "start", body={"set": assignments, "publish": publish})

    def wait(self, run: int) -> Json:
        """The run, once it has ended. Raises its message if it failed."""
        while (found := self.run(run))["progress"] is not None:
            time.sleep(POLL_SECONDS)
        if found["state"] == "failed":
            raise Error(found["message"])
        return found

    def stop(self, run_or_job: int | str) -> Json:
        return self._post("runs" if isinstance(run_or_job, int) else "jobs", run_or_job, "stop")

    def resume(self, run: int) -> Json:
        return self._post("runs", run, "resume")

    def compare(self, first: int, second: int, *more: int, on: str = "validation") -> Json:
        """Each against the first. `on="test"` takes the dates that none of them has seen."""
        others = ",".join(map(str, (second, *more)))
        return self._post("runs", first, "compare", on=on, **{"with": others})

    def publish(self, job: str) -> Json:
        """The job, once it has published from the model that it serves."""
        return self._post("jobs", job, "publish")

    def test_notices(self) -> Json:
        return self._post("notify", "test")

    def promote(self, run: int) -> Json:
        return self._post("runs", run, "promote")

    def rollback(self, job: str) -> Json:
        return self._post("jobs", job, "rollback")

    def unpin(self, job: str) -> Json:
        return self._post("jobs", job, "unpin")

    def reload(self) -> list[Json]:
        return list(self._call("POST", "v1", "reload"))
