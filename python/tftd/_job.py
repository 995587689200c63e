"""A job's keys, as keywords give them."""

import json
from collections.abc import Iterable
from typing import Any

from ._error import Error, KeywordError

Json = dict[str, Any]
ROLES = ("static", "observed", "known")

# What to write here for the keywords of neuralforecast, darts, pytorch-forecasting and gluonts.
PEERS = {
    "future_data=": "futr_df future_df X_df future_covariates",
    "static_data=": "static_df static_covariates static_features",
    "the first argument": "df series",
    "observed=[...], with those columns in the frame": "past_covariates",
    "horizon=": "h n output_chunk_length max_prediction_length prediction_length forecast_horizon",
    "lookback=": "input_size input_chunk_length max_encoder_length context_length",
    "known=": "futr_exog_list time_varying_known_reals time_varying_known_categoricals",
    "observed=": "hist_exog_list time_varying_unknown_reals time_varying_unknown_categoricals",
    "static=": "stat_exog_list static_reals static_categoricals",
    'data={"symbol": ...}': "id_col group_ids",
    'data={"time": ...}': "time_col time_idx",
    'target={"column": ...}': "target_col",
    "quantiles=, which training fixes": "level loss likelihood",
    'split={"validation": ...}': "val_size val_df val_series",
    'split={"test": ...}': "test_size",
    'model={"hidden": ...}': "hidden_size hidden_dim",
    'model={"heads": ...}': "n_head num_heads num_attention_heads attention_head_size",
    'model={"dropout": ...}': "dropout",
    'training={"max_steps": ...}': "max_steps",
    'training={"epochs": ...}': "epochs n_epochs max_epochs",
    'training={"batch": ...}': "batch_size windows_batch_size",
    'training={"learning_rate": ...}': "learning_rate lr",
    'training={"patience": ...}': "early_stop_patience_steps",
    'training={"seed": ...}': "random_seed random_state",
    'training={"device": ...}': "accelerator devices",
    "folds= of backtest()": "n_windows",
    "every= of backtest()": "step_size stride",
    "trials= of tune()": "n_trials",
    "paths= of simulate()": "num_samples",
    "nothing, since the times show it": "freq",
    "nothing, since each series is scaled for you": "scaler_type local_scaler_type",
    "report['training']['history'], or tune() to prune": "callbacks",
}
_OURS = {theirs: ours for ours, words in PEERS.items() for theirs in words.split()}


def refuse_peers(keywords: Iterable[str]) -> None:
    for keyword in keywords:
        if keyword in _OURS:
            raise KeywordError(f"{keyword} is another library's keyword; use {_OURS[keyword]}")


def check(job: Json) -> None:
    """What must hold before the frame is looked at. The program checks the rest."""
    refuse_peers(job)
    for key in ("data", "target"):
        if not isinstance(job.get(key, {}), dict):
            raise Error(f"{key} is a section of the job; give it as a dict")
    for key, value in job.items():
        if hasattr(value, "columns"):
            raise Error(
                f"{key} takes no frame; give one as the first argument, future_data or static_data"
            )


def _as_json(value: Any) -> Any:
    """numpy's numbers and arrays, pandas' series, and dates."""
    if hasattr(value, "columns"):
        raise Error("a job's keys take no frame; give names, numbers, lists and dicts")
    if hasattr(value, "to_dict") and value.dtype.kind in "if":
        return value.to_dict()
    return value.tolist() if hasattr(value, "tolist") else str(value).removesuffix(" 00:00:00")


def to_text(job: Json) -> str:
    return json.dumps(job, default=_as_json)


def inputs(job: Json, *roles: str) -> list[str]:
    """The names of the inputs in these roles, but for those of other tables."""
    plain = json.loads(to_text(job))
    items = [item for role in roles if isinstance(plain.get(role), list) for item in plain[role]]
    names = [
        item.get("column") if isinstance(item, dict) and "table" not in item else item
        for item in items
    ]
    return [name for name in names if isinstance(name, str)]


def columns(job: Json) -> set[str]:
    """Every column that the job names, but in a query."""
    target = job.get("target", {})
    named = (target.get("column"), target.get("adjusted"), *inputs(job, *ROLES))
    return {name for name in named if isinstance(name, str)}


def with_keys(job: Json, keys: Json) -> Json:
    """`keys` are dotted, such as "model.hidden"."""
    result = dict(job)
    for key, value in keys.items():
        section, _, name = key.rpartition(".")
        if section:
            result[section] = {**result.get(section, {}), name: value}
        else:
            result[name] = value
    return result


def has_key(job: Json, key: str) -> bool:
    section, _, name = key.rpartition(".")
    return name in (job.get(section, {}) if section else job)
