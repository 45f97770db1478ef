"""Target statistics. They differ in which targets a training row may see."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd

from catgrid.core.settings import NotNegative, Range, Whole, check
from catgrid.design import Coded, Design, Target
from catgrid.encodings.base import Encoder, TargetType, required, settings
from catgrid.encodings.functions import Lookup
from catgrid.models.loss import row_weights


@settings
class GreedyStatistic(Encoder):
    """A level's mean target, pulled to the overall mean by `smoothing` rows' worth.

    There is a column per class, or one for regression and for two classes. Missing is a level. An
    unseen level gets the overall mean, or `unseen` if that is set. A training row sees its own
    target, which leaks; the subclasses change that and nothing else. Rows count by their weights
    if `weighted`.
    """

    smoothing: NotNegative = 1.0
    unseen: float | None = None
    weighted: bool = True
    target_type: TargetType = "auto"
    random_state: Whole = 0

    def learn(self, X: Design, target: Target | None) -> Design:
        target = required(target)
        values = self._values(target)
        self.tables_ = [self._table(column, values) for column in X.coded]
        encoded = self.encode(X)
        if own := list(self._training_blocks(X, values, target)):
            encoded.numeric[:, len(X.names) :] = np.hstack(own)
        return encoded

    def encode(self, X: Design) -> Design:
        return X.with_tables(self.tables_).looked_up()

    def function(self) -> Lookup:
        tables = dict(zip(self.dictionaries_, self.tables_, strict=True))
        return Lookup(self.numeric, self.dictionaries_, tables, expand=True)

    def _training_blocks(self, X: Design, values: np.ndarray, target: Target) -> Iterator[Any]:
        return iter(())

    def _values(self, target: Target) -> np.ndarray:
        """The target's columns times each row's weight, and lastly that weight."""
        weight = row_weights(target)[:, None] if self.weighted else np.ones((len(target.y), 1))
        return np.hstack([target.columns() * weight, weight])

    def _mean(self, totals: np.ndarray, overall: np.ndarray) -> np.ndarray:
        """From sums of `_values`: each level's, and those of all the rows that can be seen."""
        sums, counts = totals[:, :-1], totals[:, -1:]
        with np.errstate(invalid="ignore", divide="ignore"):
            prior = overall[..., :-1] / overall[..., -1:]
            means = (sums + self.smoothing * prior) / (counts + self.smoothing)
        fallback = prior if self.unseen is None else self.unseen
        return np.where(counts > 0, means, fallback).astype(np.float32)

    def _table(self, column: Coded, values: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        return self._mean(column.totals(values, rows)[0], values[rows].sum(axis=0))

    def _order(self, target: Target) -> tuple[np.ndarray, np.ndarray]:
        """When each row is encoded, and when its target may first be used."""
        if target.time is not None:
            later = np.nextafter(target.time.astype(np.float64), np.inf)
            return target.time, later if target.known is None else target.known
        units = np.arange(len(target.y)) if target.groups is None else target.groups
        turn = np.random.default_rng(self.random_state).permutation(units.max() + 1)[units]
        return turn, turn + 1

    def _blocks(self, target: Target, count: int) -> np.ndarray:
        """A block number per row; blocks follow the order, and keep its ties together."""
        turn, _ = self._order(target)
        edges = np.quantile(turn, np.arange(1, count) / count, method="lower")
        return np.searchsorted(edges, turn)


class OrderedStatistic(GreedyStatistic):
    """A training row sees only targets known before it: in time, or in a seeded shuffle.

    Rows of one time or one group don't see each other. With time the overall mean is a running
    one too, and the first rows, which can see nothing, are missing.
    """

    def _training_blocks(self, X: Design, values: np.ndarray, target: Target) -> Iterator[Any]:
        turn, known = self._order(target)
        by_known = np.argsort(known, kind="stable")
        n_visible = np.searchsorted(known[by_known], turn, side="right")
        values = values[by_known]
        overall = values.sum(axis=0)
        if target.time is not None:
            overall = values.cumsum(axis=0)[n_visible - 1] * (n_visible > 0)[:, None]
        for column in X.coded:
            codes = column.codes[by_known]
            by_level = np.argsort(codes, kind="stable")
            keys = codes[by_level].astype(np.int64) * len(X) + by_level
            first = np.searchsorted(codes[by_level], np.arange(column.n_levels + 1))[column.codes]
            end = np.searchsorted(keys, column.codes.astype(np.int64) * len(X) + n_visible)
            # Summed level by level: differences of one long sum would let later targets in
            # through rounding.
            sums = pd.DataFrame(values).groupby(codes, sort=False).cumsum().to_numpy()[by_level]
            yield self._mean(sums[end - 1] * (end > first)[:, None], overall)


class LeaveOneOutStatistic(GreedyStatistic):
    """A training row sees every target but its own, which a tree can then read off. It leaks."""

    def _training_blocks(self, X: Design, values: np.ndarray, target: Target) -> Iterator[Any]:
        for column in X.coded:
            yield self._mean(column.totals(values)[0][column.codes] - values, values.sum(axis=0))


class HoldoutStatistic(GreedyStatistic):
    """Half of the rows (with time, the earlier) give the statistics; the model gets `rows_`.

    A pipeline fits every row, so that half is encoded from `rows_`, or with time is missing.
    """

    def learn(self, X: Design, target: Target | None) -> Design:
        target = required(target)
        turn, known = self._order(target)
        later = self._blocks(target, 2) > 0
        later = later if later.any() else turn == turn.max()
        visible = known <= turn[later].min()
        if target.n_classes:  # the model needs a row of every class
            classes, first = np.unique(target.y, return_index=True)
            later[first[~np.isin(classes, target.y[later])]] = True
        self.rows_, visible = np.flatnonzero(later), visible & ~later
        values, instead = self._values(target), later & (target.time is None)
        self.tables_ = [self._table(column, values, visible) for column in X.coded]
        encoded = self.encode(X)
        if own := [self._table(c, values, instead)[c.codes[~later]] for c in X.coded]:
            encoded.numeric[~later, len(X.names) :] = np.hstack(own)
        return encoded


@settings
class CrossFittedStatistic(GreedyStatistic):
    """A training row sees the other folds; with time, only the earlier ones.

    `cv` is a number of folds, which keep groups together, or a scikit-learn splitter.
    """

    cv: Any = 5

    def check(self) -> None:
        super().check()
        if not hasattr(self.cv, "split"):
            check("cv", self.cv, Annotated[int, Range(2)])

    def folds(self, target: Target) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold, the rows whose targets it may see, and its own rows."""
        if hasattr(self.cv, "split"):
            yield from self.cv.split(target.y, target.y, target.groups)
            return
        blocks, (turn, known) = self._blocks(target, self.cv), self._order(target)
        for block in np.unique(blocks):
            inside = blocks == block
            yield ~inside if target.time is None else known <= turn[inside].min(), inside

    def _training_blocks(self, X: Design, values: np.ndarray, target: Target) -> Iterator[Any]:
        folds = list(self.folds(target))
        for column in X.coded:
            block = np.full(values[:, :-1].shape, np.nan, np.float32)
            for visible, inside in folds:
                block[inside] = self._table(column, values, visible)[column.codes[inside]]
            yield block
