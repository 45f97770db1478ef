"""The settings of the network `net`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from catgrid.core.settings import Chance, Count, NotNegative, Positive, Share, Whole
from catgrid.design import Design, Target
from catgrid.models.embedder import Embedder
from catgrid.models.net.function import Average
from catgrid.models.net.training import train


@dataclass(kw_only=True)
class Net(Embedder):
    """Several small perceptrons on shared embeddings of numbers and levels, trained with NumPy.

    The `holdout` part of its training rows sets how strongly it is regularised and when it stops.
    The last rounds are on all rows. It runs on one CPU thread, whatever `threads` and `device` say.
    """

    hidden: Sequence[Count] = (48, 32)  # units of each member
    members: Count = 3
    repeats: Count = 1  # whole fits that are averaged; the first one gives the embeddings
    curves: Whole = 24  # at most this many numeric columns get a piecewise-linear embedding
    bins: Count = 24
    curve_width: Count = 3
    steps: Count = 500  # for 10,000 rows; it grows with the rows to the power of 0.4
    batch_size: Count = 280  # likewise
    learning_rate: Positive = 0.014
    weight_decay: NotNegative = 16.0  # on pure noise; the holdout sets a factor on it
    table_decay: NotNegative = 20.0  # likewise
    dropout: Chance = 0.2  # likewise
    mask: Chance = 0.02  # the chance that a common level is shown as unknown
    averaging: Share = 0.1  # weights are averaged over about this share of the steps
    patience: Count | None = 6

    def embed(self, X: Design, target: Target, widths: list[int] | None) -> np.ndarray:
        # Its products are too small to gain from threads, which would also change their rounding.
        with threadpool_limits(1, "blas"):
            seeds = range(self.seed * self.repeats, (self.seed + 1) * self.repeats)
            fits = [train(replace(self, seed=seed), X, target, widths) for seed in seeds]
        self.fitted = Average([function for function, _, _ in fits])
        first, self.rounds_, self.history = fits[0]
        return first.table

    def for_refit(self) -> Self:
        """A refit has a holdout of its own, and each repeat stops on that."""
        return replace(self)

    def function(self) -> Average:
        return self.fitted

    def table_size(self) -> int:
        return sum(function.table.size for function in self.fitted.functions)
