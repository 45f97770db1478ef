"""Tables learned by a network."""

from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from catgrid.core.settings import Count, Whole
from catgrid.design import Design, Target
from catgrid.encodings.base import Encoder, TargetType, required, settings
from catgrid.encodings.dictionary import Buckets, Dictionary
from catgrid.models.embedder import Embedder
from catgrid.models.mlp import MLP

HOLDOUT_SHARE = 0.1


@settings
class Embedding(Encoder):
    """A vector of at most `width` numbers per level, trained jointly with `network`.

    Missing is a level. An unseen level gets row 0, which the network trains by masking levels.
    So does a level with under `min_rows` rows, for any model but the network itself: its vector
    is mostly its own rows' targets, which a tree would read off.

    With `buckets`, a category with more levels than that shares rows by hash. `gradients`
    overrides the network's choice between updating the whole table and only the rows in a batch.
    """

    width: Count = 8
    min_rows: Whole = 5
    buckets: Count | None = None
    gradients: Literal["dense", "sparse"] | None = None
    network: Embedder | None = None
    target_type: TargetType = "auto"

    def dictionary(self, name: str, column: pd.Series) -> tuple[Any, np.ndarray]:
        if self.buckets and column.nunique() > self.buckets:
            buckets = Buckets(self.buckets)
            return buckets, buckets.codes(column)
        return Dictionary.fit(column)

    def _read_target(self, y: Any) -> Target:
        """As a comparison gives it: standardised, and with rows on which memorising would show."""
        target = required(super()._read_target(y))
        if not target.n_classes:
            target = replace(target, y=(target.y - target.y.mean()) / (target.y.std() or 1))
        if target.holdout is not None:
            return target
        if (turn := target.time) is None:
            units = np.arange(len(target.y)) if target.groups is None else target.groups
            turn = np.random.default_rng(0).permutation(units.max() + 1)[units]
        return replace(target, holdout=turn > np.quantile(turn, 1 - HOLDOUT_SHARE))

    def learn(self, X: Design, target: Target | None) -> Design:
        self.widths_ = [min(self.width, int(np.ceil(c.n_levels**0.5))) for c in X.coded]
        self.network_ = copy(self.network or MLP())
        self.network_.gradients = self.gradients or self.network_.gradients
        self.table_ = self.network_.embed(X, required(target), self.widths_)
        counts = [np.bincount(c.codes, minlength=c.n_levels + 1) for c in X.coded]
        if any((count[1:] < self.min_rows).any() for count in counts):
            self.table_ = self.table_.copy()
            for table, count in zip(self.tables_, counts, strict=True):
                table[count < self.min_rows] = table[0].copy()
        return self.encode(X)

    @property
    def tables_(self) -> list[np.ndarray]:
        """A table per category; `table_` stacks them, padded to one width."""
        ends = np.cumsum([len(dictionary) + 1 for dictionary in self.dictionaries_.values()])
        parts = np.split(self.table_, ends)
        return [part[:, :width] for part, width in zip(parts, self.widths_, strict=False)]

    def encode(self, X: Design) -> Design:
        return X.with_tables(self.tables_)

    def vectors(self) -> pd.DataFrame:
        """A row per level: column, level (missing for unknown), count and vector."""
        parts = [
            pd.DataFrame(
                {"column": name, "level": [None, *d.levels], "count": d.counts, "vector": [*table]}
            )
            for (name, d), table in zip(self.dictionaries_.items(), self.tables_, strict=True)
            if isinstance(d, Dictionary)
        ]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    def for_refit(self) -> Self:
        return super().for_refit().set_params(network=self.network_.for_refit())
