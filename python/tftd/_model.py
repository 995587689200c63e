"""Training a model, and forecasting with it."""

import csv
import json
import shutil
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypedDict, TypeVar, Unpack

from . import _program as program
from ._error import Error
from ._plot import draw_fan
from ._source import Json, Source
from ._work import Work

T = TypeVar("T")
FILE = "model.safetensors"


class Origins(TypedDict, total=False):
    """Each symbol's last bar, unless `as_of`, or `start` and perhaps `end`, say otherwise."""

    symbols: Iterable[object] | None
    as_of: object
    start: object
    end: object


def _read_json(stream: IO[str]) -> Any:
    return json.loads(stream.read() or "null")


def _read_csv(stream: IO[str]) -> list[list[str]]:
    return list(csv.reader(stream))


class Model(Work):
    """`data` is a frame or a database's path. Left out, it is what the model was trained on."""

    KEPT = (FILE, *Work.KEPT)

    def _source_of(self, data: Any) -> Source:
        if data is not None:
            return Source(data, self.report["job"])
        if not (self._source.database or Path(self.report["job"]["data"]["database"]).exists()):
            raise Error(
                "the data that this model was trained on is gone; give it a frame or a path"
            )
        return self._source

    def _ask(
        self, words: list[str], source: Source, origins: Origins, read: Callable[[IO[str]], T]
    ) -> T:
        if unknown := origins.keys() - Origins.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        chosen = origins.get("symbols")
        symbols = [chosen] if isinstance(chosen, str) else None if chosen is None else list(chosen)
        if symbols == []:
            raise Error("symbols is empty; leave it out to forecast them all")
        options = program.options(
            database=source.database,
            symbol=symbols,
            as_of=source.times.text(origins.get("as_of")),
            to=source.times.text(origins.get("end")),
            **{"from": source.times.text(origins.get("start"), ends=False)},
        )
        return program.run([*words, self._folder, *options], read)

    def _table(self, command: str, data: Any, baseline: bool, origins: Origins) -> Any:
        source = self._source_of(data)
        words = [command, *program.options(format="csv", exact=True, baseline=baseline)]
        try:
            return source.frame(self._ask(words, source, origins, _read_csv))
        finally:
            if source is not self._source:
                source.close()

    def predict(
        self, data: Any = None, *, baseline: bool = False, **origins: Unpack[Origins]
    ) -> Any:
        """A frame of symbol, origin, step, time, quantile, value and status."""
        return self._table("predict", data, baseline, origins)

    def risk(self, data: Any = None, *, baseline: bool = False, **origins: Unpack[Origins]) -> Any:
        """A frame of symbol, origin, step, time, level, var, es and status."""
        return self._table("risk", data, baseline, origins)

    def explain(self, data: Any = None, **origins: Unpack[Origins]) -> Json:
        """The inputs and lags that the forecasts rest on."""
        return dict(self._ask(["explain", "--json"], self._source_of(data), origins, _read_json))

    def plot(self, symbol: object = None, data: Any = None, *, axes: Any = None) -> Any:
        """Draws a symbol's last bars and its forecast, and returns matplotlib's axes."""
        source = self._source_of(data)
        chosen: Origins = {"symbols": None if symbol is None else [symbol]}
        rows = self._ask(["predict", "--json"], source, chosen, _read_json)
        name = rows[0]["symbol"]

        def past_from(start: object) -> Any:
            origins: Origins = {"symbols": [name], "start": start}
            return self._ask(["predict", "--json", "--baseline"], source, origins, _read_json)

        return draw_fan([row for row in rows if row["symbol"] == name], past_from, axes)


def train(data: Any, /, *, as_of: object = None, **job: Any) -> Model:
    """Trains on a frame or a database's path. The other keywords are the keys of a job."""
    return Model._make(data, job, "train", lambda times: program.options(as_of=times.text(as_of)))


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
