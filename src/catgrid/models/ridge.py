"""Ridge regression that learns a penalty for each block of columns: a linear mixed model.

A block's penalty is the variance of the noise over that of the block's effects. Both are found by
MacKay's updates of the marginal likelihood. These need traces of an inverse matrix, which are
estimated by fitting, beside the real target, one that is simulated from the present variances.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from catgrid.design import Target
from catgrid.models.basis import Columns

ROUNDS = 4
STEPS = 6  # of conjugate gradients, in a round
LAST_STEPS = 12
FIRST_VARIANCE = 0.3  # of all blocks together, as a share of the target's
PRIOR = 1.0
LEAST_NOISE = 1e-3
MOST_TARGETS = 12
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class Ridges:
    """One fit for each set of weights."""

    slopes: np.ndarray  # (columns, fits, targets); the first column's is the intercept
    penalties: np.ndarray  # (columns, fits)


def row_weights(target: Target) -> np.ndarray:
    weight = np.ones(len(target.y)) if target.weight is None else target.weight
    return (weight / (weight.mean() or 1)).astype(np.float32)


def sketch(target: Target, seed: int) -> np.ndarray:
    """The target's columns. Very many classes are projected at random, which keeps them apart."""
    if target.n_classes <= MOST_TARGETS:
        return target.columns().astype(np.float32)
    points = np.random.default_rng(seed).normal(size=(target.n_classes, MOST_TARGETS))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)[target.y]


def conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray],
    left: np.ndarray,
    diagonal: np.ndarray,
    steps: int,
    sums: str = "ij,ij->j",
) -> np.ndarray:
    """Solve `times(x) = left` roughly. `left` is used up; each column is a system of its own."""
    inverse, solution = 1 / diagonal, np.zeros_like(left)
    direction = left * inverse
    size = np.einsum(sums, left, direction)
    for _ in range(steps):
        change = times(direction)
        length = size / np.maximum(np.einsum(sums, direction, change), TINY)
        solution += length * direction
        left -= length * change
        scaled = left * inverse
        size, before = np.einsum(sums, left, scaled), size
        direction *= size / np.maximum(before, TINY)
        direction += scaled
    return solution


def fit_ridges(X: Columns, values: np.ndarray, weights: np.ndarray, seed: int) -> Ridges:
    """Fit `values` under each column of `weights`. A row of weight 0 has no effect on that fit."""
    rows = np.maximum(weights.sum(axis=0), TINY)
    means = weights.T @ values / rows[:, None]
    centred = (values[:, None] - means) * (weights > 0)[:, :, None]
    spread = np.sqrt(np.einsum("if,ifk->f", weights, centred**2) / rows / values.shape[1])
    solver = _Solver(X, centred / np.where(spread > 0, spread, 1)[:, None], weights, seed)
    for _ in range(ROUNDS):
        solver.solve(STEPS)
        solver.update_variances()
    slopes = solver.solve(LAST_STEPS, simulate=False) * spread[:, None]
    slopes[0] += means
    return Ridges(slopes, solver.penalties)


class _Solver:
    def __init__(self, X: Columns, values: np.ndarray, weights: np.ndarray, seed: int) -> None:
        self.X, self.weights, self.squares = X, weights, X.squares(weights)
        self.starts = np.cumsum(X.widths) - X.widths
        _, fits, self.real = values.shape
        rng, width = np.random.default_rng(seed), X.widths.sum()
        self.signs = rng.choice(np.float32([-1, 1]), (width, 1))
        self.errors = rng.choice(np.float32([-1, 1]), (len(values), 1)) / np.sqrt(weights + 1e-6)
        self.values = np.concatenate([values, values[:, :, :1]], axis=2)
        self.slopes = np.zeros((width, fits, self.real + 1), np.float32)
        self.noise = np.full(fits, 0.5, np.float32)
        sizes = np.add.reduceat(self.squares, self.starts) / np.maximum(weights.sum(axis=0), TINY)
        self.first = FIRST_VARIANCE / len(X.widths) / np.maximum(sizes, 0.1)
        self.variances = self.first

    @property
    def penalties(self) -> np.ndarray:
        return np.repeat(self.noise / self.variances, self.X.widths, axis=0)

    def solve(self, steps: int, simulate: bool = True) -> np.ndarray:
        X, count = self.X, self.real + simulate
        if simulate:
            effects = self.signs * np.repeat(np.sqrt(self.variances), X.widths, axis=0)
            self.values[:, :, -1] = X.times(effects) + self.errors * np.sqrt(self.noise)
        slopes = self.slopes[:, :, :count].reshape(len(self.slopes), -1)
        values = self.values[:, :, :count].reshape(len(self.values), -1)
        weights, penalties, squares = (
            np.repeat(part, count, axis=1) for part in (self.weights, self.penalties, self.squares)
        )
        slopes += conjugate_gradients(
            lambda step: X.totals(weights * X.times(step)) + penalties * step,
            X.totals(weights * (values - X.times(slopes))) - penalties * slopes,
            squares + penalties,
            steps,
        )
        self.slopes = slopes.reshape(len(slopes), -1, count)
        return self.slopes

    def update_variances(self) -> None:
        fitted = self.X.times(self.slopes.reshape(len(self.slopes), -1)).reshape(self.values.shape)
        errors = np.einsum("if,ifk->fk", self.weights, (self.values - fitted) ** 2) + TINY
        sizes = np.add.reduceat(self.slopes**2, self.starts)
        freedom = sizes[:, :, -1] / self.variances
        # A pseudo-effect of the first variance steadies a block that has few effects to go by.
        self.variances = (sizes[:, :, :-1].mean(axis=2) + PRIOR * self.first) / (freedom + PRIOR)
        noise = self.noise * errors[:, :-1].mean(axis=1) / errors[:, -1]
        self.noise = np.clip(noise, LEAST_NOISE, 1)
