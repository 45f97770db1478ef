"""Ridge and logistic regression on sparse columns, with penalties that they choose themselves."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from catgrid.core.settings import Positive, Whole
from catgrid.design import Design, Target
from catgrid.models.base import Model, Watch
from catgrid.models.basis import Basis, Columns
from catgrid.models.inputs import holdout
from catgrid.models.loss import best_constant, row_weights
from catgrid.models.ridge import conjugate_gradients, fit_ridges, sketch

FACTORS = (1.0, 0.25, 4.0, 16.0)
NEWTON_STEPS = 6
STEPS = 12  # of conjugate gradients, in each
TOLERANCE = 1e-3
CORNER = 0.1  # of the mean absolute residual; within it, absolute error is rounded off


@dataclass(kw_only=True)
class Linear(Model):
    """Each category, and each number's curve, learns a penalty of its own from the training rows.

    `penalty` multiplies them all. By default it is chosen on the target's `holdout`, which follows
    time and groups as the penalties do not. `curves` is the most numbers that get one.
    """

    penalty: Positive | None = None
    curves: Whole = 100

    def warm_up(self) -> None:
        from catgrid.models.products import product

        product(sparse.csr_array(np.ones((1, 1))), np.ones((1, 1)))

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        X, values = X.looked_up(), sketch(target, self.seed)
        basis = Basis.fit(X.numeric, self.curves // values.shape[1])
        columns, weight = basis.columns(X), row_weights(target)[:, None]
        ridge = fit_ridges(columns, values, weight, self.seed)
        penalties = ridge.penalties
        residuals = values - columns.times(ridge.slopes[:, 0])
        size = float((weight * np.abs(residuals)).mean()) + 1e-12 if target.absolute else 0.0
        if target.n_classes:
            # An effect on a probability is one on the log odds, times the indicator's variance.
            left = (weight * residuals**2).sum(axis=1).mean()
            penalties = penalties * max(float(left), 0.01) / _outputs(target)
        self.penalty_ = self.penalty or _choose(columns, target, size, penalties)
        slopes = _Problem(columns, target, size).solve(penalties * self.penalty_)
        self.fitted = Slopes(basis, slopes, target.n_classes)
        self.levels = sum(column.n_levels for column in X.coded)

    def function(self) -> Slopes:
        return self.fitted

    def table_size(self) -> int:
        return int(self.levels * self.fitted.slopes.shape[1])


@dataclass(frozen=True)
class Slopes:
    basis: Basis
    slopes: np.ndarray  # (columns, outputs); of two classes, only the second has scores
    n_classes: int

    def predict(self, X: Design) -> np.ndarray:
        scores = self.basis.columns(X.looked_up()).predict(self.slopes).astype(np.float64)
        return softmax(_all_classes(scores), axis=1) if self.n_classes else scores[:, 0]


def _outputs(target: Target) -> int:
    return target.n_classes if target.n_classes > 2 else 1


def _all_classes(scores: np.ndarray) -> np.ndarray:
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def _choose(X: Columns, target: Target, size: float, penalties: np.ndarray) -> float:
    """The factor with the least held-out loss; any but 1 must win by a standard error."""
    if (parts := holdout(target)) is None:
        return 1.0
    fitted, held = (_Problem(X.take(rows), target.take(rows), size) for rows in parts)
    first = fitted.solve(penalties)
    usual = held.losses(held.X.times(first))
    changes = [0.0]
    for factor in FACTORS[1:]:
        change = held.losses(held.X.times(fitted.solve(penalties * factor, first))) - usual
        changes.append(change.mean() + change.std() / len(change) ** 0.5)
    return FACTORS[int(np.argmin(changes))]


class _Problem:
    """A penalised loss, minimised by Newton's method, or by reweighted least squares."""

    def __init__(self, X: Columns, target: Target, size: float) -> None:
        """`size` is a typical residual, by which absolute error suits squared error's penalties."""
        self.size = size
        self.X, self.target, self.weight = X, target, row_weights(target)[:, None]
        self.values = target.columns().astype(np.float32)
        self.start = np.zeros((X.widths.sum(), _outputs(target)), np.float32)
        if target.n_classes:
            logs = np.log(np.bincount(target.y, self.weight[:, 0], target.n_classes) + 0.5)
            self.start[0] = (logs - logs[0])[-_outputs(target) :]
        elif target.absolute:
            self.start[0] = best_constant(target)
        else:
            self.start[0] = (self.weight * self.values).mean()

    def losses(self, scores: np.ndarray) -> np.ndarray:
        if self.target.absolute:
            return (self.weight * self.size * self._distances(scores))[:, 0]
        if not self.target.n_classes:
            return (self.weight * (scores - self.values) ** 2)[:, 0] / 2
        logs = log_softmax(_all_classes(scores), axis=1)
        return -self.weight[:, 0] * logs[np.arange(len(logs)), self.target.y]

    def _distances(self, scores: np.ndarray) -> np.ndarray:
        return np.hypot(scores - self.values, CORNER * self.size)

    def solve(self, penalties: np.ndarray, first: np.ndarray | None = None) -> np.ndarray:
        def cost(slopes: np.ndarray, scores: np.ndarray) -> float:
            penalty = (penalties * (slopes - self.start) ** 2).sum(dtype=np.float64) / 2
            return float(self.losses(scores).sum(dtype=np.float64) + penalty)

        slopes = self.start if first is None else first
        now = cost(slopes, scores := self.X.times(slopes))
        for _ in range(NEWTON_STEPS):
            step, before = self._step(slopes, scores, penalties), now
            change = self.X.times(step)
            for length in (1, 0.3, 0.1, 0):
                if (now := cost(slopes + length * step, scores + length * change)) <= before:
                    break
            slopes, scores = slopes + length * step, scores + length * change
            if before - now <= TOLERANCE * now:
                break
        return slopes

    def _step(self, slopes: np.ndarray, scores: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        X, outputs = self.X, scores.shape[1]
        weight = self.weight
        if self.target.absolute:
            weight = weight * self.size / self._distances(scores)
        fitted, bend = scores, weight
        if self.target.n_classes:
            fitted = softmax(_all_classes(scores), axis=1)[:, -outputs:]
            bend = self.weight * fitted * (1 - fitted)

        def curvature(step: np.ndarray) -> np.ndarray:
            change = X.times(step)
            if outputs == 1:
                return X.totals(bend * change) + penalties * step
            change -= np.einsum("ik,ik->i", fitted, change)[:, None]
            return X.totals(self.weight * fitted * change) + penalties * step

        descent = X.totals(weight * (self.values - fitted)) - penalties * (slopes - self.start)
        return conjugate_gradients(curvature, descent, X.squares(bend) + penalties, STEPS, "ij,ij")
