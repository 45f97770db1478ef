"""What the `embedding` encoding needs of a network."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from catgrid.design import Design, Target
from catgrid.models.base import Model, Watch


@dataclass(kw_only=True)
class Embedder(Model):
    """A network whose first layer looks levels up in a table.

    It never looks at `watch`: as an embedding it must not learn from the rows that score it.
    `gradients` says whether a step updates the whole table, or only the rows in its batch.
    """

    gradients: Literal["auto", "dense", "sparse"] = "auto"

    def embed(self, X: Design, target: Target, widths: list[int] | None) -> np.ndarray:
        """Fit with a learned vector of these widths per coded column, or else as one-hot.

        Returns the columns' tables, stacked and padded to one width. Each starts with the row for
        unknown levels. `predict` then reads the codes, whatever tables come with them.
        """
        raise NotImplementedError

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        self.embed(X.looked_up(), target, None)
