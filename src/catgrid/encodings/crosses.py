"""Combinations of categories as categories of their own, and the search for useful ones."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from catgrid.design import Coded

SAMPLE = 40_000  # rows that are searched
MOST_COLUMNS = 16  # that are tried in crosses
MOST_CROSSED = 3  # columns in one cross
MOST_LEVELS = 50_000  # of one cross
MOST_INTERACTIONS = 12
MANY_LEVELS = 32
BINS = 8  # of a number that has more than MANY_LEVELS values
MOST_BINNED = 100  # numbers
SMOOTHING = 3.0
LEAST_EVIDENCE = 3.0  # standard errors


@dataclass(frozen=True)
class Cross:
    """The combinations of levels that training had most often. Any other has code 0."""

    places: Sequence[int]  # of the columns
    keys: np.ndarray

    @classmethod
    def fit(cls, places: Sequence[int], columns: Sequence[Coded]) -> Self:
        keys, counts = np.unique(_keys(places, columns), return_counts=True)
        return cls(places, keys[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])

    def coded(self, columns: Sequence[Coded]) -> Coded:
        codes = pd.Index(self.keys).get_indexer(_keys(self.places, columns)) + 1
        name = " x ".join(columns[place].name for place in self.places)
        return Coded(name, codes.astype(np.int32), len(self.keys))


def _keys(places: Sequence[int], columns: Sequence[Coded]) -> np.ndarray:
    keys = np.zeros(len(columns[0].codes), np.int64)
    for place in places:
        keys = keys * (columns[place].n_levels + 1) + columns[place].codes
    return keys


def bins(numeric: np.ndarray) -> dict[int, np.ndarray]:
    edges = {}
    for place, column in enumerate(numeric.T[:MOST_BINNED]):
        known = column[~np.isnan(column)]
        if len(values := np.unique(known)) > MANY_LEVELS:
            values = np.unique(np.quantile(known, np.arange(1, BINS) / BINS, method="nearest"))
        edges[place] = np.append(values, np.float32(np.inf))  # missing values fall beyond
    return edges


def choose(
    columns: Sequence[Coded],
    n_categories: int,
    values: np.ndarray,
    residuals: np.ndarray,
    units: np.ndarray | None,
    count: int,
) -> list[tuple[int, ...]]:
    """First the crosses that explain residuals, and then the pairs that best explain the values.

    Levels with a row or two leave no residuals to go by, yet their pairs are worth having.
    """
    alone = Search(columns, values, units)
    gains = np.array([alone.gain([place]) for place in range(len(columns))])
    among = sorted(np.argsort(-gains, kind="stable")[:MOST_COLUMNS].tolist())
    chosen = Search(columns, residuals, units).best(min(count, MOST_INTERACTIONS), among)
    many = [j for j in among if j < n_categories and columns[j].n_levels > MANY_LEVELS]
    pairs = [pair for pair in combinations(many, 2) if not (pair in chosen or alone.nested(pair))]
    ranked = sorted((-alone.gain(pair), pair) for pair in pairs)
    return [*chosen, *(pair for loss, pair in ranked if loss < 0)][:count]


class Search:
    """Scores crosses by how well their levels explain some residuals."""

    def __init__(
        self, columns: Sequence[Coded], residuals: np.ndarray, units: np.ndarray | None
    ) -> None:
        """Rows that share one of `units` are no evidence for each other."""
        self.columns, self.residuals = columns, np.array(residuals.T, np.float64, order="C")
        self.units = None if units is None else units.astype(np.int64)
        scatter = self.residuals @ self.residuals.T
        self.overlap = (scatter**2).sum() / (scatter.trace() ** 2 or 1)  # 1 / independent outputs

    def best(self, count: int, among: Sequence[int]) -> list[tuple[int, ...]]:
        """Greedily: a cross takes its share of the residuals, and is then tried with a third."""
        tried: set[tuple[int, ...]] = set(combinations(sorted(among), 2))
        queue = sorted((-self.gain(places), places) for places in tried)
        chosen: list[tuple[int, ...]] = []
        while queue and queue[0][0] < 0 and len(chosen) < count:
            _, places = heapq.heappop(queue)
            gain = self.gain(places)
            if not gain or (queue and gain < -queue[0][0]):
                heapq.heappush(queue, (-gain, places))
                continue
            chosen.append(places)
            codes = self._codes(places)
            for residual in self.residuals:
                residual -= (np.bincount(codes, residual) / (np.bincount(codes) + SMOOTHING))[codes]
            longer = {tuple(sorted({*places, place})) for place in among} - tried
            for wider in sorted(longer) if len(places) < MOST_CROSSED else ():
                heapq.heappush(queue, (-self.gain(wider), wider))
            tried |= longer
        return chosen

    def gain(self, places: Sequence[int]) -> float:
        """How far residuals agree with the others of their level, beyond what chance would give."""
        codes = self._codes(places)
        trust = 1 / (np.bincount(codes) + SMOOTHING)
        residuals = self.residuals
        if self.units is not None:
            cells, keys = pd.factorize(self.units * len(trust) + codes)
            residuals = np.array([np.bincount(cells, output) for output in residuals])
            codes = keys % len(trust)
        squares = np.einsum("ki,ki->i", residuals, residuals)
        own = np.bincount(codes, squares)
        agreement = trust @ (sum(np.bincount(codes, output) ** 2 for output in residuals) - own)
        variance = 2 * self.overlap * trust**2 @ (own**2 - np.bincount(codes, squares**2))
        return float(max(agreement - LEAST_EVIDENCE * max(variance, 0) ** 0.5, 0))

    def nested(self, places: Sequence[int]) -> bool:
        """Whether the cross has hardly more levels than one of its columns."""
        sizes = [np.count_nonzero(np.bincount(self._codes([place]))) for place in places]
        return bool(np.count_nonzero(np.bincount(self._codes(places))) <= 1.1 * max(sizes))

    def _codes(self, places: Sequence[int]) -> np.ndarray:
        keys = _keys(places, self.columns)
        return keys if 0 <= keys.min() <= keys.max() < len(keys) else pd.factorize(keys)[0]
