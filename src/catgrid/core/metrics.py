"""Errors. Predictions are values, or a column of probabilities per class."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

FOR_VALUES = ("rmse", "mae", "rmsle", "rmspe")
SCORES = ("auc", "ap", "accuracy", "balanced_accuracy", "f1")  # their error is 1 less the score
FOR_CLASSES = ("logloss", *SCORES)
ROOTED = ("rmse", "rmsle", "rmspe")
DECIDED = ("f1", "balanced_accuracy")  # the likeliest class is not the best guess under these
SMOOTH = {"ap": "auc", "f1": "auc", "balanced_accuracy": "auc", "accuracy": "logloss"}
SMALLEST_PROBABILITY = 1e-15

#: A score, and its derivative by each row's weight.
Sloped = tuple[float, np.ndarray]


def row_loss(metric: str, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """For a metric that is a mean, or the root of one."""
    if metric == "logloss":
        truth = predicted[np.arange(len(y)), y.astype(np.intp)]
        return -np.log(np.maximum(truth, SMALLEST_PROBABILITY))
    if metric == "accuracy":
        return (predicted.argmax(axis=1) != y).astype(float)
    if metric == "rmsle":
        y, predicted = np.log1p(y), np.log1p(np.maximum(predicted, 0))
    residual = predicted / y - 1 if metric == "rmspe" else predicted - y
    return np.abs(residual) if metric == "mae" else np.square(residual)


def from_mean_loss(metric: str, mean: Any) -> Any:
    return np.sqrt(mean) if metric in ROOTED else mean


def flipped(metric: str, value: Any) -> Any:
    """The error for a metric's value, and the value for an error."""
    return 1 - value if metric in SCORES else value


@dataclass(frozen=True)
class Truth:
    """Rows to score predictions against."""

    metric: str
    y: np.ndarray
    weight: np.ndarray | None = None
    positive: int = 1  # of two classes, the one that ap and f1 are about

    def take(self, rows: np.ndarray | slice) -> Truth:
        return replace(
            self, y=self.y[rows], weight=None if self.weight is None else self.weight[rows]
        )

    def under(self, metric: str) -> Truth:
        return replace(self, metric=metric)

    def smooth(self) -> Truth:
        """Under a like metric that is steady enough to choose rounds and a blend's weights by."""
        metric = SMOOTH.get(self.metric, self.metric)
        return self.under("logloss" if metric == "auc" and not np.ptp(self.y) else metric)

    def mean(self, values: np.ndarray) -> Any:
        return np.average(values, axis=0, weights=self.weight)

    def error(self, predicted: np.ndarray) -> float:
        """Lower is better. It is NaN where a ranking has only one class to rank."""
        return float(from_mean_loss(self.metric, self.row_loss(predicted).mean()))

    def row_loss(self, predicted: np.ndarray) -> np.ndarray:
        """Each row's share of the error, whose plain mean `from_mean_loss` turns into the error.

        With weights, or for a metric that is no mean, it holds to first order: how far the row
        moves the error. That is what a standard error or a jackknife needs.
        """
        weight = np.ones(len(self.y)) if self.weight is None else self.weight
        if self.metric in ("auc", "ap", *DECIDED):
            score = self._ranking if self.metric in ("auc", "ap") else self._guessing
            value, slope = score(predicted, weight)
            return 1 - value - len(weight) * weight * slope
        loss = row_loss(self.metric, self.y, predicted)
        if self.weight is None:
            return loss
        return self.mean(loss) + (loss - self.mean(loss)) * weight / weight.mean()

    def scores(
        self, predicted: np.ndarray, prefix: str = "", decided: np.ndarray | None = None
    ) -> dict[str, float]:
        """The usual metrics for this kind of target, less those that are undefined on these rows.

        The largest column of `decided` is the class that is guessed, if not the likeliest.
        """
        y, guessed = self.y, predicted if decided is None else decided
        if self.metric in FOR_CLASSES:
            given = {m: guessed if m in ("accuracy", *DECIDED) else predicted for m in FOR_CLASSES}
        else:
            defined = ["rmspe"] * bool((y > 0).all()) + ["rmse", "mae"]
            given = dict.fromkeys(defined + ["rmsle"] * bool((y >= 0).all()), predicted)
        found = {name: flipped(name, self.under(name).error(p)) for name, p in given.items()}
        if self.metric in FOR_VALUES:
            found["bias"] = self.mean((predicted - y) / (y if self.metric == "rmspe" else 1))
            if np.ptp(y):
                found["r2"] = 1 - found["rmse"] ** 2 / self.mean(np.square(y - self.mean(y)))
        return {prefix + name: float(v) for name, v in found.items() if not np.isnan(v)}

    def _ranking(self, predicted: np.ndarray, weight: np.ndarray) -> Sloped:
        """Of more than two classes, the mean over each against the rest."""
        present = np.flatnonzero(np.bincount(self.y.astype(np.intp)))
        if len(present) < 2:
            return np.nan, weight
        scored = [self.positive] if predicted.shape[1] == 2 else present.tolist()
        each = [_ranked(self.metric, self.y == k, predicted[:, k], weight) for k in scored]
        return np.mean([value for value, _ in each]).item(), np.mean([s for _, s in each], axis=0)

    def _guessing(self, predicted: np.ndarray, weight: np.ndarray) -> Sloped:
        """The mean over classes of the recall, or of F1."""
        y, guess, classes = self.y.astype(np.intp), predicted.argmax(axis=1), predicted.shape[1]
        sides, right = ([y, guess] if self.metric == "f1" else [y]), y == guess
        totals = np.mean([np.bincount(side, weight, classes) for side in sides], axis=0)
        counts = totals > 0
        if self.metric == "f1" and classes == 2:
            counts &= np.arange(2) == self.positive
        share = np.divide(1, totals * counts.sum(), out=np.zeros(classes), where=counts)
        parts = np.bincount(y, weight * right, classes) * share
        lost = np.divide(parts, totals, out=np.zeros(classes), where=counts)
        return parts.sum(), right * share[y] - np.mean([lost[side] for side in sides], axis=0)


def _ranked(metric: str, positive: np.ndarray, score: np.ndarray, weight: np.ndarray) -> Sloped:
    """AUC or average precision. Scikit-learn's take a second to import, and give no slopes."""
    rank = np.unique(score, return_inverse=True)[1]
    hits, misses = (np.bincount(rank, weight * side) for side in (positive, ~positive))
    found, wrong = (np.cumsum(side[::-1])[::-1] for side in (hits, misses))  # from a rank up
    if metric == "auc":
        beaten, beating = 1 - (wrong - misses / 2) / wrong[0], (found - hits / 2) / found[0]
        value = hits @ beaten / found[0]
        slopes = (beaten - value) / found[0], (beating - value) / wrong[0]
    else:
        precision, part = found / (found + wrong), hits / (found + wrong) / found[0]
        value, fall = hits @ precision / found[0], np.cumsum(part * precision)
        slopes = (precision - value) / found[0] + np.cumsum(part) - fall, -fall
    return value, np.where(positive, slopes[0][rank], slopes[1][rank])
