"""Retraining and forecasting through the past."""

import csv
import functools
from typing import Any

from . import _program as program
from ._error import Error
from ._times import Times
from ._work import Work, prepare


class Backtest(Work):
    NEEDED = ("forecasts.csv", *Work.NEEDED)
    OPTIONAL = ("risk.csv", *Work.OPTIONAL)

    def _read(self, name: str) -> Any:
        self._files()
        with (self._folder / name).open(encoding="utf-8", newline="") as file:
            return self._source.frame(csv.reader(file))

    @functools.cached_property
    def forecasts(self) -> Any:
        """The columns of Model.predict(), and origin_value, outcome, baseline and fold."""
        return self._read("forecasts.csv")

    @functools.cached_property
    def risk(self) -> Any:
        """The columns of Model.risk(), and loss, exception and fold."""
        if "risk" not in self.report:
            raise Error("this backtest's job has no risk; add risk={} to it")
        return self._read("risk.csv")


def backtest(
    data: Any,
    /,
    *,
    folds: int | None = None,
    every: str | None = None,
    start: object = None,
    end: object = None,
    static_data: Any = None,
    future_data: Any = None,
    **job: Any,
) -> Backtest:
    """Retrains `folds` times, or at a span such as "1y". The other keywords are a job's keys."""

    def options(times: Times) -> list[str]:
        dates = {"from": times.text(start, ends=False), "to": times.text(end)}
        return program.options(folds=folds, every=every, exact=True, **dates)

    return Backtest._make(*prepare(data, job, static_data, future_data), "backtest", options)
