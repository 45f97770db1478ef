"""Columns too fine for float32, such as epoch seconds, reach the kernels as their bins' numbers."""

import numpy as np

from catgrid.trees.binning import choose_edges, distinct

SAMPLE = 4096  # rows
CHANCE = 0.01  # ordinary measurements lose a smaller share of their values to rounding

Cuts = dict[int, np.ndarray]  # by column, the float64 edges between its bins


def find_cuts(matrix: np.ndarray, max_bins: int) -> Cuts:
    """For the columns whose values float32 would merge."""
    if matrix.dtype == np.float32:
        return {}
    rows = np.random.default_rng(0).choice(len(matrix), min(SAMPLE, len(matrix)), replace=False)
    exact = np.sort(matrix[rows], axis=0)
    steps, kept = (
        (values[1:] > values[:-1]).sum(axis=0) for values in (exact, narrowed(exact, {}))
    )
    fine = np.flatnonzero(kept < (1 - CHANCE) * steps).tolist()
    return {j: choose_edges(*distinct(matrix[:, j], None), max_bins) for j in fine}


def narrowed(matrix: np.ndarray, cuts: Cuts) -> np.ndarray:
    with np.errstate(over="ignore"):
        narrow = matrix.astype(np.float32, order="C", copy=bool(cuts))
    for j, edges in cuts.items():
        narrow[:, j] = np.where(np.isnan(matrix[:, j]), np.nan, edges.searchsorted(matrix[:, j]))
    return narrow
