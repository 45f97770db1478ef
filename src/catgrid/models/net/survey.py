"""A first look at each column alone, which tells the network where to start and what to trust."""

from dataclasses import dataclass

import numpy as np

from catgrid.design import Coded, Design, Target
from catgrid.models.inputs import ridge, tempered
from catgrid.models.loss import best_constant
from catgrid.models.net.function import places

SAMPLE = 50_000  # rows
ROWS_PER_SLOPE = 10  # with fewer, a linear fit is mostly noise
EVIDENCE = 2.0  # standard deviations
CLEAR_SHARE = 0.05  # of the variance; a category that explains this much learns at full pace
MANY_ROWS = 2000  # per level; with so many, a category learns at half pace even without evidence


@dataclass(frozen=True)
class Survey:
    curved: np.ndarray  # the columns that get a curve
    knots: np.ndarray  # for each of them, the edges of its bins
    relevance: np.ndarray  # per number; the mean square is 1
    trust: np.ndarray  # per category, up to 1
    slopes: np.ndarray  # of a linear fit, for regression
    intercepts: np.ndarray
    baseline: np.ndarray  # the outputs that are best if no input is known


def survey(X: Design, target: Target, rows: np.ndarray, bins: int, most_curves: int) -> Survey:
    """`X` has scaled numbers, and the `rows` to look at are in random order."""
    rows_per_level = np.array([len(rows) / max(column.n_levels, 1) for column in X.coded])
    X, target = X.take(rows[:SAMPLE]), target.take(rows[:SAMPLE])
    values = tempered(target)
    mean = np.average(values, axis=0, weights=target.weight)
    slopes, intercepts = np.zeros((X.numeric.shape[1], len(mean))), mean
    if len(X) >= ROWS_PER_SLOPE * len(slopes):
        slopes, intercepts = ridge(X.numeric, target)
    shares = _shares(X.coded, values - X.numeric @ slopes.astype(np.float32))
    trust = np.sqrt(shares / CLEAR_SHARE).clip(rows_per_level / (rows_per_level + MANY_ROWS), 1)
    curved, knots, relevance = _numbers(X.numeric, values, bins, most_curves)
    if not target.n_classes:
        baseline = np.atleast_1d(best_constant(target))
        return Survey(curved, knots, relevance, trust, slopes, intercepts, baseline)
    odds = mean + 0.5 / len(X)
    baseline = np.log(odds if target.n_classes > 2 else odds / (1 - mean + 0.5 / len(X)))
    return Survey(curved, knots, relevance, trust, 0 * slopes, baseline, baseline)


def _numbers(
    numbers: np.ndarray, values: np.ndarray, bins: int, most_curves: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The most relevant columns of over two values, their knots, and every column's relevance."""
    values = values - values.mean(axis=0)
    values = (values / (np.sqrt(values.var(axis=0).sum()) or 1)).astype(np.float32)
    centred = numbers - numbers.mean(axis=0)
    # In units of what chance explains, which is about 1 for a line and 1 a bin for a curve.
    explained = np.square(centred.T @ values).sum(axis=1) / (np.square(centred).sum(axis=0) + 1)
    knots = np.array([_knots(column, bins) for column in numbers.T]).reshape(-1, bins + 1)
    curved = np.flatnonzero(np.count_nonzero(np.diff(knots), axis=1) > 1)
    for j, place in zip(curved, places(numbers, curved, knots[curved]).T, strict=True):
        sums, counts = Coded("", place.round().astype(np.int32), bins).totals(values)
        by_bin = np.square(sums).sum(axis=1) @ (1 / (counts + 1)) - np.count_nonzero(counts)
        explained[j] = max(explained[j], by_bin)
    curved = np.sort(curved[np.argsort(-explained[curved], kind="stable")[:most_curves]])
    relevance = (explained + 2) ** 0.15
    return curved, knots[curved], relevance * np.sqrt(len(relevance) / (relevance @ relevance or 1))


def _knots(column: np.ndarray, bins: int) -> np.ndarray:
    """Quantiles, in which a value that is repeated counts for less than all its rows."""
    values, counts = np.unique(column, return_counts=True)
    below = np.sqrt(counts).cumsum()
    return values[np.searchsorted(below, np.linspace(0, below[-1], bins + 1))]


def _shares(coded: tuple[Coded, ...], residual: np.ndarray) -> np.ndarray:
    """The share of the variance that each category explains, after those with fewer levels.

    It is the correlation between two rows of one level, or 0 where chance could account for that.
    """
    shares = np.zeros(len(coded))
    for j in np.argsort([column.n_levels for column in coded], kind="stable"):
        residual = residual - residual.mean(axis=0)
        column, squares = coded[j], np.square(residual).sum(axis=1)
        sums, counts = column.totals(residual)
        others, size = np.maximum(counts - 1, 0), np.maximum(counts, 1)
        if not others.any() or not squares.any():
            continue
        products = np.square(sums).sum(axis=1) - np.bincount(column.codes, squares, len(counts))
        share = np.clip((products / size).sum() / others.sum() / squares.mean(), 0, 0.95)
        chance = np.sqrt(2 * (others / size).sum() / residual.shape[1]) / others.sum()
        shares[j] = share * (share > EVIDENCE * chance)
        residual -= (sums * (share / (counts * share + 1 - share))[:, None])[column.codes]
    return shares
