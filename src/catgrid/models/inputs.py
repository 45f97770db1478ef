"""Prepares a network's inputs, and the linear fit that it starts from."""

import numpy as np

from catgrid.design import Coded, Design, Target

SOFT_LIMIT = 4.0  # standard deviations
RIDGE = 0.01  # per row, on standardised inputs
FEW_LEVELS = 20
EVIDENCE = 3.0  # standard normal deviations
SMALLEST_HOLDOUT = 20

Parts = tuple[np.ndarray, np.ndarray]  # the rows to fit, and the rows to watch


class Scaler:
    """Clips to the training range, standardises, softens outliers and flags missing values."""

    def __init__(self, numeric: np.ndarray) -> None:
        missing = np.isnan(numeric)
        filled = np.where(missing.all(axis=0), 0, numeric)
        self.low, self.high = np.nanmin(filled, axis=0), np.nanmax(filled, axis=0)
        self.mean = np.nanmean(filled, axis=0, dtype=np.float64).astype(np.float32)
        spread = np.sqrt(np.nanmean(np.square(filled - self.mean, dtype=np.float64), axis=0))
        self.scale = np.where(spread > 0, spread, 1).astype(np.float32)
        # Columns of one source tend to be missing together, and need one flag between them.
        patterns = {np.packbits(missing[:, j]).tobytes(): j for j in np.flatnonzero(missing.any(0))}
        self.flagged = sorted(patterns.values())

    def __call__(self, numeric: np.ndarray) -> np.ndarray:
        z = (np.clip(numeric, self.low, self.high) - self.mean) / self.scale
        z /= np.sqrt(1 + np.square(z / SOFT_LIMIT))
        return np.hstack([np.nan_to_num(z, copy=False), np.isnan(numeric[:, self.flagged])])


def holdout(target: Target) -> Parts | None:
    """The training rows in two parts, with the task's gap between them, if there are enough."""
    if target.holdout is None or target.holdout.sum() < SMALLEST_HOLDOUT:
        return None
    fitted = ~target.holdout
    if target.known is not None and target.time is not None:
        fitted &= target.known <= target.time[target.holdout].min()
    enough = fitted.sum() >= SMALLEST_HOLDOUT
    return (np.flatnonzero(fitted), np.flatnonzero(target.holdout)) if enough else None


def ridge(numeric: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and intercepts of a weighted linear fit to the target's columns."""
    values = target.columns()
    weight = np.ones(len(values)) if target.weight is None else target.weight
    share = (weight / weight.sum()).astype(np.float32)
    centre, mean = share @ numeric, share @ values
    weighted = (numeric - centre).T * share
    gram = (weighted @ (numeric - centre)).astype(np.float64) + RIDGE * np.eye(len(centre))
    slopes = np.linalg.solve(gram, weighted @ (values - mean).astype(np.float32))
    return slopes, mean - centre @ slopes


def informative(X: Design, target: Target) -> list[bool]:
    """Whether each category's levels differ by more than chance, given the numeric columns.

    A table for one that does not could only memorise its rows' targets, and trees that reuse the
    table would then trust it over the real signals. With time, the differences must also last
    into the holdout. Small tables are harmless, and always pass.
    """
    if all(column.n_levels <= FEW_LEVELS for column in X.coded):
        return [True] * len(X.coded)
    slopes, intercepts = ridge(X.numeric, target)
    residual = target.columns() - X.numeric @ slopes.astype(np.float32) - intercepts
    residual -= residual.mean(axis=0)
    parts = holdout(target) if target.time is not None else None
    return [
        column.n_levels <= FEW_LEVELS
        or (_differs(column, residual) and (parts is None or _lasts(column, residual, parts)))
        for column in X.coded
    ]


def _differs(column: Coded, residual: np.ndarray) -> bool:
    sums, counts = column.totals(residual)
    between = (np.square(sums).sum(axis=1) / np.maximum(counts, 1)).sum()
    rows, levels = len(residual), np.count_nonzero(counts)
    # Under chance the share between levels has this mean and, by its beta law, this spread.
    chance = (levels - 1) / max(rows - 1, 1)
    spread = np.sqrt(2 * chance * (1 - chance) / (rows + 1) / max(residual.shape[1] - 1, 1))
    return bool(
        levels < rows and between > (chance + EVIDENCE * spread) * np.square(residual).sum()
    )


def _lasts(column: Coded, residual: np.ndarray, parts: Parts) -> bool:
    (before, counts), (after, _) = (
        column.totals(residual - residual[rows].mean(axis=0), rows) for rows in parts
    )
    agreement = (before / (counts[:, None] + 1) * after).sum(axis=1)
    return bool(agreement.sum() > np.sqrt(np.square(agreement).sum()))
