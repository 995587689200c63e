"""Searches hyperparameters with Optuna, on validation dates: search.py DATABASE TRIALS [STEPS]"""

import json
import sys

import optuna

import tftd


def validation_loss(trial: optuna.Trial) -> float:
    with tftd.train(
        sys.argv[1],
        model={
            "hidden": trial.suggest_int("model.hidden", 16, 64, step=16),
            "dropout": trial.suggest_float("model.dropout", 0, 0.3),
        },
        training={
            "learning_rate": trial.suggest_float("training.learning_rate", 3e-4, 1e-2, log=True),
            "max_steps": int(sys.argv[3]) if len(sys.argv) > 3 else None,
        },
    ) as model:
        return float(model.report["validation"]["loss"]["model"])


study = optuna.create_study()
study.optimize(validation_loss, n_trials=int(sys.argv[2]))
print(json.dumps(study.best_params))
