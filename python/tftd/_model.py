"""Training a model, and forecasting with it."""

import csv
import itertools
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypedDict, TypeVar, Unpack

from . import _job as jobs
from . import _positions
from . import _program as program
from ._additions import Keys
from ._error import Error, KeywordError
from ._job import Json
from ._plot import draw_fan
from ._source import Source
from ._work import Work, prepare

T = TypeVar("T")
FILE = "model.safetensors"


class Request(TypedDict, total=False):
    """From each symbol's last bar, unless `as_of`, or `start` and perhaps `end`, say otherwise."""

    symbols: Iterable[object] | None
    as_of: object
    start: object
    end: object
    future_data: Any
    static_data: Any


def _read_csv(stream: IO[str]) -> list[list[str]]:
    return list(csv.reader(stream))


def _widen(rows: list[list[str]]) -> list[list[str]]:
    """From a row for each quantile, to a column for each: q10, q50 and so on."""
    heading, *body = rows
    level, value = heading.index("quantile"), heading.index("value")

    def others(row: list[str]) -> list[str]:
        return [cell for i, cell in enumerate(row) if i not in (level, value)]

    levels = dict.fromkeys(row[level] for row in body)
    steps = itertools.groupby(body, others)
    return [
        [*others(heading), *(f"q{100 * float(text):g}" for text in levels)],
        *([*key, *(row[value] for row in step)] for key, step in steps),
    ]


class Model(Work):
    """`data` is a frame or a database's path. Left out, it is what the model was trained on."""

    NEEDED = (FILE, *Work.NEEDED)

    @contextmanager
    def _reading(self, data: Any, request: Request) -> Iterator[Source]:
        jobs.refuse_peers(request)
        if unknown := request.keys() - Request.__optional_keys__:
            raise KeywordError(f"unexpected keyword argument {unknown.pop()!r}")
        self._files()
        job = self.report["job"]
        future, static = request.get("future_data"), request.get("static_data")
        if data is None and not (self._source.database or Path(job["data"]["database"]).exists()):
            raise Error(
                "the data that this model was trained on is gone; give it a frame or a path"
            )
        if data is None and future is None and static is None:
            yield self._source
            return
        with self._source.copy() if data is None else Source(data, job) as source:
            if static is not None:
                source.add_static(static, job)
            elif data is not None:
                source.inherit_static(self._source)
            if future is not None:
                source.add_future(future, job)
            yield source

    def _ask(
        self, words: list[str], source: Source, request: Request, read: Callable[[IO[str]], T]
    ) -> T:
        chosen = request.get("symbols")
        symbols = None
        if chosen is not None:
            symbols = [chosen] if isinstance(chosen, str) else list(chosen)
        if symbols == []:
            raise Error("symbols is empty; leave it out to forecast them all")
        options = program.options(
            database=source.database,
            symbol=symbols,
            as_of=source.times.text(request.get("as_of")),
            to=source.times.text(request.get("end")),
            **{"from": source.times.text(request.get("start"), ends=False)},
        )
        unsaid = ("the newest bar is from",) if source.is_frame else ()  # its owner knows its age
        try:
            return program.run([*words, self._folder, *options], read, unsaid=unsaid)
        except Error as error:
            if source.is_frame and "in the job's static" in str(error):
                raise Error(f"{str(error).partition(';')[0]}; give it in static_data") from None
            raise

    def _rows(self, command: str, source: Source, request: Request, **more: object) -> Any:
        words = [command, *program.options(format="csv", exact=True, **more)]
        return self._ask(words, source, request, _read_csv)

    def predict(
        self,
        data: Any = None,
        *,
        wide: bool = False,
        baseline: bool = False,
        **request: Unpack[Request],
    ) -> Any:
        """A frame of symbol, origin, step, time, quantile, value and status. A `wide` one has a
        column for each quantile, such as q50, and the data's own names for symbols and times."""
        with self._reading(data, request) as source:
            rows = self._rows("predict", source, request, baseline=baseline)
        if not wide:
            return source.frame(rows)
        stored = self.report["job"]["data"]
        return source.frame(
            _widen(rows), source.names or Keys(stored.get("symbol"), stored["time"])
        )

    def risk(self, data: Any = None, *, baseline: bool = False, **request: Unpack[Request]) -> Any:
        """A frame of symbol, origin, step, time, level, var, es and status."""
        with self._reading(data, request) as source:
            return source.frame(self._rows("risk", source, request, baseline=baseline))

    def simulate(
        self,
        data: Any = None,
        *,
        paths: int | None = None,
        baseline: bool = False,
        **request: Unpack[Request],
    ) -> Any:
        """Joint draws: a frame of path, symbol, origin, step, time, value and status."""
        with self._reading(data, request) as source:
            rows = self._rows("simulate", source, request, paths=paths, baseline=baseline)
            return source.frame(rows)

    def book(
        self,
        positions: Any = None,
        data: Any = None,
        *,
        baseline: bool = False,
        **request: Unpack[Request],
    ) -> Any:
        """VaR and ES in money: a frame of book, origin, step, time, level, symbol, value, var, es
        and status. The row with no symbol is the book's, and the others sum to it. `positions` is a
        frame, a dict from symbols to money, or a file's path; left out, they are the job's."""
        with (
            self._reading(data, request) as source,
            tempfile.TemporaryDirectory(prefix="tftd-") as folder,
        ):
            file = positions
            if not isinstance(positions, str | PathLike | None):
                file = Path(folder, "positions.csv")
                _positions.write(file, positions, source)
            try:
                rows = self._rows("book", source, request, positions=file, baseline=baseline)
            except Error as error:
                raise Error(str(error).replace(f"{folder}/positions.csv", "positions")) from None
            return source.frame(rows)

    def explain(self, data: Any = None, **request: Unpack[Request]) -> Json:
        """What each input is worth, and the terms, inputs and lags that the forecasts rest on."""
        with self._reading(data, request) as source:
            return dict(self._ask(["explain", "--json"], source, request, program.read_json))

    def plot(
        self,
        symbol: object = None,
        data: Any = None,
        *,
        axes: Any = None,
        future_data: Any = None,
        static_data: Any = None,
    ) -> Any:
        """Draws a symbol's last bars and its forecast, and returns matplotlib's axes."""
        request: Request = {
            "symbols": None if symbol is None else [symbol],
            "future_data": future_data,
            "static_data": static_data,
        }
        with self._reading(data, request) as source:
            rows = self._ask(["predict", "--json"], source, request, program.read_json)
            name = rows[0]["symbol"]

            def past_from(start: object) -> Any:
                past: Request = {"symbols": [name], "start": start}
                return self._ask(
                    ["predict", "--json", "--baseline"], source, past, program.read_json
                )

            return draw_fan([row for row in rows if row["symbol"] == name], past_from, axes)


def train(
    data: Any,
    /,
    *,
    as_of: object = None,
    static_data: Any = None,
    future_data: Any = None,
    **job: Any,
) -> Model:
    """Trains on a frame or a database's path. `static_data` has a row for each symbol, and
    `future_data` the known inputs after the last bar. The other keywords are the keys of a job."""
    source, whole = prepare(data, job, static_data, future_data)
    return Model._make(source, whole, "train", lambda t: program.options(as_of=t.text(as_of)))


def load(folder: str | PathLike[str]) -> Model:
    """Opens a folder that Model.save(), `tft train` or tftd wrote."""
    model = Model(Source(None, {}))
    try:
        for name in (FILE, "report.json"):
            shutil.copy(Path(folder, name), model._folder)
        if Path(folder, "report.html").exists():
            shutil.copy(Path(folder, "report.html"), model._folder)
        model.report = json.loads((model._folder / "report.json").read_bytes())
    except (OSError, ValueError) as cause:
        model.close()
        raise Error(f"{folder} holds no saved model ({cause}); check the path") from None
    return model
