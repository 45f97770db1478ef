"""A fitted network as plain data, which predicts with NumPy alone."""

from dataclasses import dataclass

import numpy as np

from catgrid.design import Design
from catgrid.models.inputs import Scaler, table_rows
from catgrid.models.net import layers

CHUNK = 512  # rows that are scored at a time


@dataclass(frozen=True)
class NetFunction:
    scaler: Scaler
    curved: np.ndarray  # the scaled columns that have a curve
    knots: np.ndarray  # for each of them, the edges of its bins
    weights: layers.Weights
    table: np.ndarray
    embedded: bool
    n_classes: int

    def predict(self, X: Design) -> np.ndarray:
        X = X if self.embedded else X.looked_up()
        numbers = self.scaler(X.numeric)
        inputs = numbers, places(numbers, self.curved, self.knots), table_rows(X)
        starts = range(0, len(X) or 1, CHUNK)
        return np.concatenate([self._chunk(*(a[i : i + CHUNK] for a in inputs)) for i in starts])

    def _chunk(self, numbers: np.ndarray, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if self.embedded:
            found = self.table[rows].reshape(len(rows), rows.shape[1] * self.table.shape[1])
        else:
            found = sum((self.table[column] for column in rows.T), np.zeros(1, np.float32))
        trace = layers.forward(self.weights, numbers, places, found, self.embedded, (), _product)
        return layers.predicted(trace.outputs, self.n_classes)


@dataclass(frozen=True)
class Average:
    functions: list[NetFunction]

    def predict(self, X: Design) -> np.ndarray:
        first, *others = (function.predict(X) for function in self.functions)
        return sum(others, first) / len(self.functions)


def places(numbers: np.ndarray, curved: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """How many bins lie below each value. Fewer distinct knots are spread over as many bins."""
    found = np.empty((len(numbers), len(curved)), np.float32)
    for j, (column, edges) in enumerate(zip(curved, knots, strict=True)):
        distinct = np.unique(edges)
        heights = np.linspace(0, len(edges) - 1, len(distinct))
        found[:, j] = np.interp(numbers[:, column], distinct, heights)
    return found


def _product(x: np.ndarray, weight: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`matmul` row by row, so that a row's rounding does not depend on its company."""
    rows = np.ascontiguousarray(x, np.float64)[..., None, :]
    found = (rows @ weight.astype(np.float64)[..., None, :, :])[..., 0, :]
    return np.positive(found, out=out, dtype=np.float32)
