"""Prepares a network's inputs."""

import numpy as np

from catgrid.design import Design, Target

FEW_LEVELS = 20
SOFT_LIMIT = 4.0  # standard deviations
EVIDENCE = 3.0  # standard normal deviations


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


def informative(X: Design, target: Target) -> list[bool]:
    """Whether each category's levels differ by more than chance, given the numeric columns.

    A table for one that does not could only memorise its rows' targets, and trees that reuse the
    table would then trust it over the real signals. Small tables are harmless, and always pass.
    """
    if all(column.n_levels <= FEW_LEVELS for column in X.coded):
        return [True] * len(X.coded)
    values = target.columns()
    values = (values - values.mean(axis=0)).astype(np.float32)
    inputs = X.numeric - X.numeric.mean(axis=0)
    gram = (inputs.T @ inputs).astype(np.float64) + np.eye(inputs.shape[1])
    residual = values - inputs @ np.linalg.solve(gram, inputs.T @ values).astype(np.float32)
    total = np.square(residual, dtype=np.float64).sum()
    passes = []
    for column in X.coded:
        sums, counts = column.totals(residual)
        between = (np.square(sums).sum(axis=1) / np.maximum(counts, 1)).sum()
        levels = np.count_nonzero(counts)
        # Under chance the share between levels has this mean and, by its beta law, this spread.
        chance = (levels - 1) / max(len(X) - 1, 1)
        spread = np.sqrt(2 * chance * (1 - chance) / (len(X) + 1) / max(target.n_classes - 1, 1))
        beats = levels < len(X) and between > (chance + EVIDENCE * spread) * total
        passes.append(bool(levels <= FEW_LEVELS or beats))
    return passes
