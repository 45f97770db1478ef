"""A multilayer perceptron. Torch is imported to train it; a saved one needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Self

import numpy as np

from catgrid.core.settings import Chance, Count, NotNegative, Positive, Share, Whole
from catgrid.design import Design, Target
from catgrid.models.embedder import Embedder
from catgrid.models.inputs import Scaler, holdout, table_rows
from catgrid.models.screening import useless

CHUNK = 1024  # rows that a saved network scores at a time


@dataclass(kw_only=True)
class MLP(Embedder):
    """One-hot columns are row lookups in the first layer.

    With `patience` it stops early on the `holdout` part of its own training rows, and ignores the
    categories that are of no use there.
    """

    hidden: Sequence[Count] = (128, 64)
    epochs: Count = 15
    min_steps: Whole = 400
    max_steps: Count = 6000
    batch_size: Count = 512
    learning_rate: Positive = 0.008
    weight_decay: NotNegative = 0.2
    table_decay: NotNegative = 1.0
    one_hot_pace: NotNegative = 0.5  # of the learning rate; a wide row memorises sooner
    dropout: Chance = 0.0
    mask: Chance = 0.05  # the chance that a level is shown as unknown
    averaging: Share = 0.25  # weights are averaged over about this share of the steps
    patience: Count | None = 4
    ignore: tuple[str, ...] = ()  # categories to read as always unknown

    def warm_up(self) -> None:
        _training().start_device(self.device)

    def embed(self, X: Design, target: Target, widths: list[int] | None) -> np.ndarray:
        self.widths, self.n_classes, self.ignore_ = widths, target.n_classes, self.ignore
        self.scaler, self.absolute = Scaler(X.numeric), target.absolute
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
        return self.state["table"]

    def for_refit(self) -> Self:
        return replace(self, rounds=self.rounds_, ignore=self.ignore_)

    def predict(self, X: Design) -> np.ndarray:
        X = X.looked_up() if self.widths is None else X
        return _training().predict(self, replace(X, numeric=self.scaler(X.numeric)))

    def function(self) -> Network:
        return Network(self.scaler, self.state, self.widths is not None, self.n_classes)

    def table_size(self) -> int:
        return self.state["table"].size


@dataclass(frozen=True)
class Network:
    """`mlp_layers.forward` in NumPy. It agrees with torch to the rounding of float32."""

    scaler: Scaler
    weights: dict[str, np.ndarray]
    embedded: bool
    n_classes: int

    def predict(self, X: Design) -> np.ndarray:
        X = X if self.embedded else X.looked_up()
        x, rows = self.scaler(X.numeric), table_rows(X)
        starts = range(0, len(X) or 1, CHUNK)
        outputs = np.vstack([self._forward(x[i : i + CHUNK], rows[i : i + CHUNK]) for i in starts])
        if not self.n_classes:
            return outputs[:, 0]
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _forward(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        weights = self.weights
        if self.embedded:
            x = np.hstack([x, *weights["table"][rows.T]])
        h = _product(x, weights["weight0"]) + weights["bias0"]
        for column in () if self.embedded else rows.T:
            h += weights["table"][column]
        for layer in range(1, len(weights) // 2 - 1):
            h = _product(np.maximum(h, 0), weights[f"weight{layer}"]) + weights[f"bias{layer}"]
        return h + _product(x, weights["skip"])


def _product(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Row by row, so that a row's rounding does not depend on its company."""
    return (np.ascontiguousarray(x, np.float64)[:, None] @ weight.astype(np.float64))[:, 0]


def _training() -> ModuleType:
    import catgrid.models.mlp_training

    return catgrid.models.mlp_training
