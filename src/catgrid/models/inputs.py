"""Prepares a network's inputs, and the linear fit that it starts from."""

import numpy as np

from catgrid.design import Design, Target

LIMIT = 6.0  # standard deviations
RIDGE = 0.01  # per row, on standardised inputs
TEMPER = 3.0
SMALLEST_HOLDOUT = 3
SAMPLE = 20_000  # rows, for medians

Parts = tuple[np.ndarray, np.ndarray]  # the rows to fit, and the rows to watch


class Scaler:
    """Clips to the training range, draws in long tails, standardises and flags missing values."""

    def __init__(self, numeric: np.ndarray) -> None:
        if np.isinf(numeric).any():  # these must not set the range that they are clipped to
            numeric = np.where(np.isinf(numeric), np.nan, numeric)
        missing = np.isnan(numeric)
        filled = np.where(empty, 0, numeric) if (empty := missing.all(axis=0)).any() else numeric
        self.low, self.high = np.nanmin(filled, axis=0), np.nanmax(filled, axis=0)
        typical = [_typical(column[~np.isnan(column)]) for column in filled.T]
        self.median, self.width = np.array(typical, np.float32).reshape(-1, 2).T
        drawn_in = self._draw_in(filled)
        self.mean = np.nanmean(drawn_in, axis=0, dtype=np.float64).astype(np.float32)
        drawn_in -= self.mean
        spread = np.sqrt(np.nanmean(np.square(drawn_in, out=drawn_in), axis=0, dtype=np.float64))
        self.scale = np.where(spread > 0, spread, 1).astype(np.float32)
        # Columns of one source tend to be missing together, and need one flag between them.
        patterns = {np.packbits(missing[:, j]).tobytes(): j for j in np.flatnonzero(missing.any(0))}
        self.flagged = sorted(patterns.values())

    def _draw_in(self, numeric: np.ndarray) -> np.ndarray:
        """The steps work in place, since the matrix may be very large."""
        values = np.clip(numeric, self.low, self.high) - self.median
        values /= self.width
        return np.arcsinh(values, out=values)

    def __call__(self, numeric: np.ndarray) -> np.ndarray:
        z = self._draw_in(numeric)
        z -= self.mean
        z /= self.scale
        z.clip(-LIMIT, LIMIT, out=z)[np.isnan(z)] = 0
        return np.hstack([z, np.isnan(numeric[:, self.flagged])])


def _typical(values: np.ndarray) -> tuple[float, float]:
    """The median, and the distance from it within which values stay about linear."""
    values = values[:: len(values) // SAMPLE + 1]
    median = np.median(values)
    distances = np.abs(values[values != median] - median)
    return median, 3 * np.median(distances) if len(distances) else 1.0


def unknown_rows(X: Design) -> np.ndarray:
    """Where each category starts in the shared table, and lastly the table's length."""
    return np.cumsum([0, *(column.n_levels + 1 for column in X.coded)])


def table_rows(X: Design) -> np.ndarray:
    codes = np.array([column.codes for column in X.coded], np.int64).reshape(len(X.coded), len(X))
    return np.ascontiguousarray(codes.T + unknown_rows(X)[:-1])


def holdout(target: Target) -> Parts | None:
    """The training rows in two parts, with the task's gap between them, if there are enough."""
    if target.holdout is None or target.holdout.sum() < SMALLEST_HOLDOUT:
        return None
    fitted = ~target.holdout
    if target.known is not None and target.time is not None:
        fitted &= target.known <= target.time[target.holdout].min()
    enough = fitted.sum() >= SMALLEST_HOLDOUT
    return (np.flatnonzero(fitted), np.flatnonzero(target.holdout)) if enough else None


def tempered(target: Target) -> np.ndarray:
    """The target's columns, without the far values that absolute error would pay little heed to."""
    values = target.columns()
    if not target.absolute:
        return values
    median, width = _typical(target.y)
    return values.clip(median - TEMPER * width, median + TEMPER * width)


def ridge(numeric: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and intercepts of a weighted linear fit to the target's columns."""
    values = tempered(target)
    weight = np.ones(len(values)) if target.weight is None else target.weight
    share = (weight / weight.sum()).astype(np.float32)
    centre, mean = share @ numeric, share @ values
    weighted = (numeric - centre).T * share
    gram = (weighted @ (numeric - centre)).astype(np.float64) + RIDGE * np.eye(len(centre))
    slopes = np.linalg.solve(gram, weighted @ (values - mean).astype(np.float32))
    return slopes, mean - centre @ slopes
