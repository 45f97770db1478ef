"""How a target becomes the numbers that trees fit, and their sums become predictions."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from catgrid.trees.settings import ABSOLUTE, LOGISTIC, MEAN, SOFTMAX, SQUARED

FLOOR = 1e-15  # the least probability that a logarithm is taken of


@dataclass(frozen=True, eq=False)
class Objective:
    """A raw score is `start + unit * trees`, where a forest's trees are averaged."""

    loss: int
    n_classes: int  # 0 for regression; two classes share one output
    start: np.ndarray
    unit: float = 1.0
    absolute: bool = False  # whether `error` is absolute; only boosting can also fit that

    @classmethod
    def of(
        cls, y: np.ndarray, weight: np.ndarray, n_classes: int, boosted: bool, absolute: bool
    ) -> Objective:
        if not n_classes:
            loss = (ABSOLUTE if absolute else SQUARED) if boosted else MEAN
            centre = np.average(y, weights=weight)
            if loss == ABSOLUTE:
                centre = np.quantile(y, 0.5, weights=weight, method="inverted_cdf")
            unit = np.ldexp(1.0, np.frexp(np.abs(y - centre).max())[1])  # keeps float32 in range
            return cls(loss, 0, np.array([centre]), float(unit), absolute)
        if not boosted or n_classes == 1:
            return cls(MEAN, n_classes, np.zeros(n_classes if n_classes > 2 else 1))
        prior = np.log(np.maximum(np.bincount(y, weight, n_classes) / weight.sum(), FLOOR))
        if n_classes == 2:
            return cls(LOGISTIC, 2, np.diff(prior))
        return cls(SOFTMAX, n_classes, prior)

    def standardised(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The kernel's target, and its first scores."""
        return (y, self.start) if self.n_classes else ((y - self.start) / self.unit, np.zeros(1))

    def predictions(self, sums: np.ndarray, n_trees: int) -> np.ndarray:
        """Values, or (rows, classes) probabilities, from the (outputs, rows) sums of the leaves.

        It overwrites `sums`, since fresh memory would cost more than the arithmetic.
        """
        found = self._linked(sums, n_trees)
        return np.ascontiguousarray(found.T) if self.n_classes else found[0]

    def errors(
        self, sums: np.ndarray, n_trees: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> np.ndarray:
        """By stage, the weighted mean squared or absolute error, or log loss.

        It overwrites `sums`, which is (stages, outputs, rows).
        """
        found = self._linked(sums, n_trees[:, None, None]).reshape(len(sums), -1)
        if self.n_classes:
            own = found.take(y * len(y) + np.arange(len(y)), axis=1)
            losses = -np.log(np.maximum(own, FLOOR, out=own), out=own)
        else:
            losses = (np.abs if self.absolute else np.square)(found - y)
        return (losses * weight).sum(axis=1) / weight.sum()

    def _linked(self, sums: np.ndarray, n_trees: int | np.ndarray) -> np.ndarray:
        """The last axis is the rows, and the one before it the value or the classes."""
        raw = np.multiply(sums, self.unit / n_trees if self.loss == MEAN else self.unit, out=sums)
        raw += self.start[:, None]
        if not self.n_classes:
            return raw
        if self.loss == LOGISTIC:
            odds = np.exp(raw.clip(-700, 700, out=raw), out=raw)
            total = 1 + odds
            return np.concatenate([1 / total, np.divide(odds, total, out=odds)], axis=-2)
        if self.n_classes <= 2:
            share = raw.clip(0, 1)
            return np.concatenate([1 - share, share][: self.n_classes], axis=-2)
        if self.loss == SOFTMAX:
            raw -= raw.max(axis=-2, keepdims=True)
            np.exp(raw, out=raw)
        # `sum` would add a lone row's classes in another order.
        raw /= reduce(np.add, raw.swapaxes(0, -2))[..., None, :]
        return raw
