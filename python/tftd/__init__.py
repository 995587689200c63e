"""Quantile forecasts, VaR and backtests from a data frame, by the Temporal Fusion Transformer."""

from ._backtest import Backtest, backtest
from ._client import Client
from ._error import Error
from ._model import Model, load, train
from ._tune import Tuning, tune

__version__ = "1.2.0"
__all__ = ["Backtest", "Client", "Error", "Model", "Tuning", "backtest", "load", "train", "tune"]
