"""How much of the spread in a grid is due to its rows, its columns and their interaction."""

import numpy as np
import pandas as pd


def complete(grid: pd.DataFrame) -> pd.DataFrame:
    """What remains once the emptiest rows or columns have been dropped until none has a gap."""
    while grid.isna().any(axis=None):
        rows, columns = grid.isna().mean(axis=1), grid.isna().mean(axis=0)
        if rows.max() >= columns.max():
            grid = grid.drop(index=[rows.idxmax()])
        else:
            grid = grid.drop(columns=[columns.idxmax()])
    return grid


def shares(grid: np.ndarray) -> tuple[float, float, float]:
    """The two-way sums of squares, as shares of their total."""
    centred = grid - grid.mean()
    rows, columns = centred.mean(axis=1, keepdims=True), centred.mean(axis=0, keepdims=True)
    effects = (rows, columns, centred - rows - columns)
    by_row, by_column, by_both = (np.mean(effect**2) / np.mean(centred**2) for effect in effects)
    return float(by_row), float(by_column), float(by_both)
