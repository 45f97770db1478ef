"""How the layers and the table of levels learn. Both keep a running average, which is the model."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from catgrid.models.net.layers import Weights

BETA1, BETA2 = 0.9, 0.95
DECAYS = {"bias": 0.0, "scale": 0.5}  # factors on the decay; other weights have 1
TINY = 1e-12  # added to gradients, since idle moments would decay into slow subnormal numbers


class Adam:
    """All weights lie in one vector, so a step is a few calls however many layers there are."""

    def __init__(self, weights: Weights, paces: dict[str, float | np.ndarray]) -> None:
        self.shapes = {name: values.shape for name, values in weights.items()}
        self.values = np.concatenate([values.ravel() for values in weights.values()])
        self.average, self.steps = self.values.copy(), 0
        zeros = (np.zeros_like(self.values) for _ in range(5))
        self.gradient, self.first, self.second, self.pace, self.decays = zeros
        for name, pace in self.named(self.pace).items():
            pace[:] = paces.get(name, 1)
        for name, decays in self.named(self.decays).items():
            decays[:] = DECAYS.get(name.rstrip("0123456789"), 1) * paces.get(name, 1)

    def named(self, vector: np.ndarray) -> Weights:
        """Views of a vector's parts."""
        parts = np.split(vector, np.cumsum([math.prod(shape) for shape in self.shapes.values()]))
        return {
            k: part.reshape(self.shapes[k]) for k, part in zip(self.shapes, parts, strict=False)
        }

    def step(self, rate: float) -> None:
        """Follow `gradient`, which is overwritten."""
        self.steps += 1
        work = self.gradient
        work += TINY
        self.first *= BETA1
        self.first += work
        self.second *= BETA2
        self.second += np.square(work, out=work)
        np.sqrt(self.second, out=work)
        work += 1e-6
        np.divide(self.first, work, out=work)
        work *= self.pace
        work *= rate * math.sqrt(_total(BETA2, self.steps)) / _total(BETA1, self.steps)
        self.values -= work

    def decay(self, amount: float) -> None:
        self.values *= np.exp(-amount * self.decays)

    def fold_in(self, share: float) -> None:
        self.average += share * (self.values - self.average)


class LevelTable:
    """Gradient descent with a fixed pace for each row, in units of a typical gradient.

    Adam would move a level with one row as far as a level with thousands, and so memorise it.
    """

    def __init__(self, pace: np.ndarray, width: int, embedded: bool, sparse: bool) -> None:
        self.pace, self.embedded, self.sparse = pace.astype(np.float32), embedded, sparse
        self.values = np.zeros((len(pace), width), np.float32)
        self.average = self.values.copy()
        self.square, self.steps = 0.0, 0
        self.matrices: dict[tuple[type, tuple[int, int]], Any] = {}

    def look_up(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each example's rows of `values`: side by side if embedded, and otherwise summed."""
        if self.embedded:
            return values.take(rows, axis=0).reshape(len(rows), -1)
        if not rows.size:
            return np.zeros((1, 1), np.float32)
        return self._matrix(csr_array, (len(rows), len(values)), rows, 1) @ values

    def _matrix(self, kind: type, shape: tuple[int, int], rows: np.ndarray, entries: Any) -> Any:
        """With entries at each example's rows. Making one takes as long as using it."""
        if (matrix := self.matrices.get((kind, shape))) is None:
            pointers = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
            matrix = kind((np.ones(rows.size, np.float32), rows.flatten(), pointers), shape)
            if kind is csr_array or not self.sparse:  # or else its shape changes at every step
                self.matrices[kind, shape] = matrix
        matrix.indices[:], matrix.data[:] = rows.ravel(), entries
        return matrix

    def step(self, rows: np.ndarray, slope: np.ndarray, rate: float) -> None:
        """Follow the gradient of what `look_up` found."""
        if not slope.size or not rows.size:
            return
        self.steps += 1
        slope = slope.reshape(-1, self.values.shape[1])
        self.square = BETA2 * self.square + float(np.vdot(slope, slope)) / slope.size
        rate /= math.sqrt(self.square / _total(BETA2, self.steps)) + TINY
        rows = rows.ravel()
        touched: slice | np.ndarray = slice(None)
        moves = self.pace[rows] * rate
        if self.sparse:
            touched, rows = np.unique(rows, return_inverse=True)
        shape, rows = (len(self.pace[touched]), len(slope)), rows.reshape(len(slope), -1)
        self.values[touched] -= self._matrix(csc_array, shape, rows, moves) @ slope

    def decay(self, amounts: np.ndarray) -> None:
        self.values *= np.exp(-amounts.clip(max=10), dtype=np.float32)[:, None]
        self.values += TINY

    def fold_in(self, share: float) -> None:
        self.average += share * (self.values - self.average)


def _total(beta: float, steps: int) -> float:
    """The sum of a moment's weights so far."""
    return (1 - beta**steps) / (1 - beta)
