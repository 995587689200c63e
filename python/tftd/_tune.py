"""Searching a job's keys with Optuna. Each trial reads only the data before the test dates."""

import dataclasses
import datetime as dt
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from . import _job as jobs
from . import _program as program
from ._error import Error
from ._job import Json
from ._source import Source
from ._work import Work, prepare

if TYPE_CHECKING:
    from optuna import Study, Trial

STAGES = 10  # of a training, at which it may be pruned
HELD_BACK = 0.25  # of the validation dates; a training needs some that do not choose its weights

# Each key's usual value, which the first trial has, and how the others draw it.
SPACE: dict[str, tuple[float, Callable[["Trial", str], float]]] = {
    "lookback": (16, lambda trial, key: trial.suggest_int(key, 8, 64, step=8)),
    "model.hidden": (32, lambda trial, key: trial.suggest_int(key, 16, 64, step=16)),
    "model.dropout": (0.0, lambda trial, key: trial.suggest_float(key, 0, 0.4)),
    "training.learning_rate": (
        2e-3,
        lambda trial, key: trial.suggest_float(key, 3e-4, 1e-2, log=True),
    ),
    "training.weight_decay": (
        0.05,
        lambda trial, key: trial.suggest_float(key, 1e-3, 0.5, log=True),
    ),
}


@dataclasses.dataclass(frozen=True)
class Tuning:
    """`job` holds the keywords for train(): those given, and the best of those searched."""

    job: Json
    loss: float
    study: "Study" = dataclasses.field(repr=False)


def _validation_dates(job: Json, as_of: str | None) -> tuple[dt.datetime, dt.datetime]:
    """Their start, and the start of the test dates."""
    with tempfile.TemporaryDirectory(prefix="tftd-") as folder:
        words = program.options(json=True, as_of=as_of)
        split = program.run_job("check", job, Path(folder), words, program.read_json)["split"]
    start, end = (dt.datetime.fromisoformat(split[part]["from"]) for part in ("validation", "test"))
    return start, end


def _watcher(trial: "Trial") -> Callable[[IO[str]], None]:
    import optuna

    def watch(events: IO[str]) -> None:
        reached = 0
        for event in map(json.loads, events):
            if event.get("activity") != "training" or event.get("best_loss") is None:
                continue
            stage = STAGES * event["step"] // max(event["total_steps"], 1)
            if reached < stage < STAGES:
                reached = stage
                trial.report(event["best_loss"], stage)
                if trial.should_prune():
                    raise optuna.TrialPruned

    return watch


def _loss(job: Json, dates: tuple[dt.datetime, dt.datetime], trial: "Trial") -> float:
    """Over all the validation dates, from a training that reads nothing later."""
    start, end = dates
    held_back = end - (end - start) * HELD_BACK
    split = {"validation": f"{start:%F %T}", "test": f"{held_back:%F %T}"}
    blind = jobs.with_keys(job, {"split": split, "training.refit": False})
    options = program.options(as_of=end - dt.timedelta(seconds=1))
    with Work(Source(None, {})) as work:
        work._run(blind, "train", options, _watcher(trial))
    parts = [work.report[part] for part in ("validation", "test")]
    total = sum(part["loss"]["model"] * part["windows"] for part in parts)
    return float(total / sum(part["windows"] for part in parts))


def _search(study: "Study", trials: int, objective: Callable[["Trial"], float]) -> None:
    """A trial that the program refuses, as for too long a lookback, fails alone."""
    import optuna

    refusal = None
    with program.progress_bar(unit="trial", total=trials) as bar:
        for _ in range(trials):
            trial = study.ask()
            try:
                study.tell(trial, objective(trial))
            except optuna.TrialPruned:
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            except BaseException as cause:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                if not isinstance(cause, Error):
                    raise
                refusal = cause
            bar.update()
    if not study.get_trials(states=[optuna.trial.TrialState.COMPLETE]):
        raise Error(f"no trial was completed: {refusal or 'all were pruned'}")


def tune(
    data: Any,
    /,
    *,
    trials: int = 30,
    space: Callable[["Trial"], Json] | None = None,
    study: "Study | None" = None,
    as_of: object = None,
    static_data: Any = None,
    future_data: Any = None,
    **job: Any,
) -> Tuning:
    """Finds the keys with the lowest loss on the validation dates. The other keywords are a job's
    keys, which stay as given. `space` draws dotted keys from a trial, in place of the usual."""
    try:
        import optuna
    except ImportError:
        raise Error("tuning needs Optuna; install it, as with pip install 'tftd[tune]'") from None
    if trials < 1:
        raise Error("trials must be 1 or more")
    source, whole = prepare(data, job, static_data, future_data)
    with source, program.warning_once():
        dates = _validation_dates(whole, source.times.text(as_of))
        free = {key: row for key, row in SPACE.items() if not jobs.has_key(job, key)}
        if study is None:
            study = optuna.create_study(
                sampler=optuna.samplers.TPESampler(seed=job.get("training", {}).get("seed", 1)),
                pruner=optuna.pruners.MedianPruner(n_warmup_steps=STAGES // 3),
            )
        if space is None and not study.trials:
            study.enqueue_trial({key: usual for key, (usual, _) in free.items()})

        def objective(trial: "Trial") -> float:
            keys = space(trial) if space else {key: row[1](trial, key) for key, row in free.items()}
            trial.set_user_attr("keys", keys)
            return _loss(jobs.with_keys(whole, keys), dates, trial)

        _search(study, trials, objective)
    given = {"as_of": as_of, "static_data": static_data, "future_data": future_data}
    best = jobs.with_keys(job, study.best_trial.user_attrs["keys"])
    best |= {keyword: value for keyword, value in given.items() if value is not None}
    return Tuning(job=best, loss=study.best_value, study=study)
