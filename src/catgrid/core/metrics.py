"""Errors. Predictions are values, or a column of probabilities per class."""

from typing import Literal

import numpy as np

SMALLEST_PROBABILITY = 1e-15
SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def row_loss(metric: str, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's share of the error; `from_mean_loss` turns its mean into the metric."""
    if metric == "logloss":
        truth = predicted[np.arange(len(y)), y.astype(np.intp)]
        return -np.log(np.maximum(truth, SMALLEST_PROBABILITY))
    return np.square(predicted / y - 1 if metric == "rmspe" else predicted - y)


def from_mean_loss(metric: str, mean: np.ndarray) -> np.ndarray:
    return mean if metric == "logloss" else np.sqrt(mean)


def error(metric: str, y: np.ndarray, predicted: np.ndarray) -> float:
    return float(from_mean_loss(metric, row_loss(metric, y, predicted).mean()))


def scores(metric: str, y: np.ndarray, predicted: np.ndarray, prefix: str = "") -> dict[str, float]:
    """The usual metrics for this kind of target, less those that are undefined on these rows."""
    found = _classes(y, predicted) if metric == "logloss" else _values(metric, y, predicted)
    return {prefix + name: float(value) for name, value in found.items()}


def _values(metric: str, y: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    residual = predicted - y
    found = {"rmspe": error("rmspe", y, predicted)} if (y > 0).all() else {}
    found |= {"rmse": error("rmse", y, predicted), "mae": np.abs(residual).mean()}
    found["bias"] = (residual / y if metric == "rmspe" else residual).mean()
    if y.var() > 0:
        found["r2"] = 1 - np.square(residual).mean() / y.var()
    return found


def _classes(y: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    found = {
        "logloss": error("logloss", y, predicted),
        "accuracy": (predicted.argmax(axis=1) == y).mean(),
    }
    present = np.unique(y).astype(int)
    if len(present) > 1:
        scored = present[1:] if predicted.shape[1] == 2 else present
        found["auc"] = float(np.mean([_auc(y == k, predicted[:, k]) for k in scored]))
    return found


def _auc(positive: np.ndarray, score: np.ndarray) -> float:
    """The chance that a positive row scores above a negative one; a tie counts half.

    Scikit-learn's takes a second to import, and milliseconds a call to check its input.
    """
    negatives = np.sort(score[~positive])
    below = sum(np.searchsorted(negatives, score[positive], side).sum() for side in SIDES)
    return below / (2 * len(negatives) * positive.sum())
