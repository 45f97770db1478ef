"""The scale on which models see the target."""

import numpy as np
import pandas as pd


class Classes:
    """Numbers the classes in order of appearance, so that their names affect nothing."""

    def __init__(self, rows: pd.DataFrame, total: int) -> None:
        self.seen = pd.unique(rows["y"].to_numpy()).astype(int)
        self.total = total
        self.n_classes = len(self.seen)
        self.floor = 1 / (len(rows) + 1)  # for a class that no training row has

    def forward(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
        """Class numbers, with -1 for one not seen in training, and no weights."""
        return pd.Index(self.seen).get_indexer(rows["y"].to_numpy().astype(int)), None

    def backward(self, predicted: np.ndarray, rows: pd.DataFrame | None) -> np.ndarray:
        probabilities = np.full((len(predicted), self.total), self.floor)
        probabilities[:, self.seen] = predicted
        return probabilities / probabilities.sum(axis=1, keepdims=True)


class Values:
    """Standardises the target: as it is, as a logarithm, or as a ratio to the rows' `base`.

    Squared error on `ratio`, under the weights that it comes with, is squared percentage error.
    """

    n_classes = 0

    def __init__(self, rows: pd.DataFrame, scale: str) -> None:
        self.scale = scale
        values = self._scaled(rows)
        self.mean, self.spread = values.mean(), values.std() or 1.0

    def _scaled(self, rows: pd.DataFrame) -> np.ndarray:
        ratio = rows["y"].to_numpy() / _base(rows)
        return np.log(ratio) if self.scale == "log" else ratio

    def forward(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
        values = self._scaled(rows)
        return (values - self.mean) / self.spread, values**-2 if self.scale == "ratio" else None

    def backward(self, predicted: np.ndarray, rows: pd.DataFrame | None) -> np.ndarray:
        values = predicted.astype(np.float64) * self.spread + self.mean
        return (np.exp(values) if self.scale == "log" else values) * _base(rows)


def _base(rows: pd.DataFrame | None) -> np.ndarray | float:
    return rows["base"].to_numpy(np.float64) if rows is not None and "base" in rows else 1.0
