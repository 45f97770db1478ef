"""A multilayer perceptron. Torch is imported on first use, so its tables load without it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Literal, Self

import numpy as np

from catgrid.design import Design, Target
from catgrid.models.base import Model, Watch
from catgrid.models.inputs import Scaler, holdout
from catgrid.models.screening import useless


@dataclass(kw_only=True)
class MLP(Model):
    """One-hot columns are row lookups in the first layer.

    It never looks at `watch`: as an embedding it must not learn from the rows that score it. With
    `patience` it stops early on the `holdout` part of its own training rows, and ignores the
    categories that are of no use there.
    """

    hidden: Sequence[int] = (128, 64)
    epochs: int = 15
    min_steps: int = 400
    max_steps: int = 6000
    batch_size: int = 512
    learning_rate: float = 0.008
    weight_decay: float = 0.2
    table_decay: float = 1.0
    one_hot_pace: float = 0.5  # of the learning rate; a wide row memorises sooner than a narrow
    dropout: float = 0.0
    mask: float = 0.05  # the chance that a level is shown as unknown
    averaging: float = 0.25  # weights are averaged over about this share of the steps
    patience: int | None = 4
    gradients: Literal["auto", "dense", "sparse"] = "auto"
    ignore: tuple[str, ...] = ()  # categories to read as always unknown

    def warm_up(self) -> None:
        _training()

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        self.embed(X.looked_up(), target, None)

    def embed(self, X: Design, target: Target, widths: list[int] | None) -> None:
        """Fit with a learned table of these widths per coded column, or else as one-hot."""
        self.widths, self.n_classes, self.ignore_ = widths, target.n_classes, self.ignore
        self.scaler = Scaler(X.numeric)
        X, training = replace(X, numeric=self.scaler(X.numeric)), _training()
        parts = holdout(target) if self.patience and not self.rounds else None
        if parts:
            self.state, self.rounds_, self.history = training.train(self, X, target, parts)
            if found := useless(X, target, parts, partial(training.losses, self)):
                self.ignore_ = tuple(sorted({*self.ignore, *found}))
                self.state, self.rounds_, self.history = training.train(self, X, target, parts)
        # With time the holdout is the latest rows, which matter too much to go without.
        if not parts or target.time is not None:
            rounds = self.rounds_ if parts else self.rounds
            self.state, self.rounds_, _ = training.train(self, X, target, rounds=rounds)

    def for_refit(self) -> Self:
        return replace(self, rounds=self.rounds_, ignore=self.ignore_)

    def predict(self, X: Design) -> np.ndarray:
        X = X.looked_up() if self.widths is None else X
        return _training().predict(self, replace(X, numeric=self.scaler(X.numeric)))

    def table_size(self) -> int:
        return self.state["table"].size


def _training() -> ModuleType:
    import catgrid.models.training

    return catgrid.models.training
