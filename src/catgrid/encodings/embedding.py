"""Tables learned by a network."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from catgrid.design import Design, Target
from catgrid.encodings.base import Encoder, required
from catgrid.encodings.dictionary import Buckets, Dictionary
from catgrid.models.mlp import MLP


class Embedding(Encoder):
    """A vector of at most `width` numbers per level, trained jointly with `network`.

    Missing is a level. An unseen level gets row 0, which the network trains by masking levels.
    With `buckets`, a category with more levels than that shares rows by hash. `gradients`
    overrides the network's choice between updating the whole table and only the rows in a batch.
    """

    def __init__(
        self,
        *,
        width: int = 8,
        buckets: int | None = None,
        gradients: Literal["dense", "sparse"] | None = None,
        network: MLP | None = None,
        rounds: int | None = None,
        numeric: Sequence[str] = (),
    ) -> None:
        self.width = width
        self.buckets = buckets
        self.gradients = gradients
        self.network = network
        self.rounds = rounds
        self.numeric = numeric

    def dictionary(self, name: str, column: pd.Series) -> tuple[Any, np.ndarray]:
        if self.buckets and column.nunique() > self.buckets:
            buckets = Buckets(self.buckets)
            return buckets, buckets.codes(column)
        return Dictionary.fit(column)

    def learn(self, X: Design, target: Target | None) -> Design:
        self.widths_ = [min(self.width, int(np.ceil(c.n_levels**0.5))) for c in X.coded]
        self.network_ = copy(self.network or MLP())
        self.network_.gradients = self.gradients or self.network_.gradients
        self.network_.embed(X, required(target), self.widths_, self.rounds)
        self.table_ = self.network_.state["table"]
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
        return super().for_refit().set_params(rounds=self.network_.rounds)
