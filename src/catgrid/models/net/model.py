"""The settings of the network `net`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from catgrid.core.settings import Chance, Count, NotNegative, Positive, Share, Whole
from catgrid.design import Design, Target
from catgrid.models.embedder import Embedder
from catgrid.models.net.function import NetFunction
from catgrid.models.net.training import train


@dataclass(kw_only=True)
class Net(Embedder):
    """Several small perceptrons on shared embeddings of numbers and levels, trained with NumPy.

    The `holdout` part of its training rows sets how strongly it is regularised and when it stops.
    The last rounds are on all rows. It runs on one CPU thread, whatever `threads` and `device` say.
    """

    hidden: Sequence[Count] = (48, 32)  # units of each member
    members: Count = 3
    curves: Whole = 24  # at most this many numeric columns get a piecewise-linear embedding
    bins: Count = 24
    curve_width: Count = 3
    steps: Count = 500  # for 10,000 rows; it grows with the rows to the power of 0.4
    batch_size: Count = 280  # likewise
    learning_rate: Positive = 0.012
    weight_decay: NotNegative = 20.0  # on pure noise; the holdout sets a factor on it
    table_decay: NotNegative = 24.0  # likewise
    dropout: Chance = 0.2  # likewise
    mask: Chance = 0.02  # the chance that a common level is shown as unknown
    averaging: Share = 0.1  # weights are averaged over about this share of the steps
    patience: Count | None = 6

    def embed(self, X: Design, target: Target, widths: list[int] | None) -> np.ndarray:
        # Its products are too small to gain from threads, which would also change their rounding.
        with threadpool_limits(1, "blas"):
            self.fitted, self.rounds_, self.history = train(self, X, target, widths)
        return self.fitted.table

    def function(self) -> NetFunction:
        return self.fitted

    def table_size(self) -> int:
        return self.fitted.table.size
