"""Turn a design's columns into bytes. Bin 0 is missing; bin b ends at `edges[column, b]`."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from catgrid.design import Design
from catgrid.trees.jit import Entry, at
from catgrid.trees.simd import WIDTH

BINS = 256
SAMPLE = 200_000  # rows that the edges are chosen on
DENSE_LEVELS = 2048  # a one-hot column up to this size keeps a cell per level in every histogram
NUMERIC, TABLE, ONE_HOT, MANY_HOT = range(4)

# A column is a numeric feature, one dimension of a table, or a whole one-hot category.
COLUMN = np.dtype(
    [
        (name, np.int64)
        for name in (
            "kind",
            "feature",  # its first column in the design's matrix form
            "source",  # its row of `codes`
            "start",  # its first byte in `by_row`
            "stride",  # bytes from one row, or one level, to the next
            "size",  # cells in its histogram, padded to whole vectors
            "missing",  # whether it has NaN
            "cell",  # where its histogram starts
            "gain",  # where its candidates' gains start
        )
    ]
)


@dataclass(frozen=True)
class Binned:
    columns: np.ndarray  # of COLUMN
    edges: np.ndarray  # float32, (columns, BINS)
    by_row: np.ndarray  # the numeric matrix, then each table, row-major: for histograms
    by_column: np.ndarray  # the numeric matrix, column-major: for partitioning
    codes: np.ndarray  # int32, (coded columns, rows)


def padded(size: int) -> int:
    return -(-size // WIDTH) * WIDTH


def read_only(array: np.ndarray) -> np.ndarray:
    """A float32 matrix of the one type that kernels are compiled for."""
    view = np.ascontiguousarray(array, np.float32).view()
    view.flags.writeable = False
    return view


def choose_edges(values: np.ndarray, counts: np.ndarray, max_bins: int) -> np.ndarray:
    """Edges between sorted distinct values: all of them if they fit, or else quantiles."""
    last = np.arange(len(values) - 1)
    if len(values) > max_bins:
        share = counts.sum() / max_bins
        heavy = np.sort(counts[counts > share / 16])[::-1][: max_bins - 1]
        # A frequent value needs one bin, however many shares it holds; the rest share the others.
        shares = (counts.sum() - np.cumsum(heavy)) / (max_bins - 1 - np.arange(len(heavy)))
        running = np.cumsum(np.minimum(counts, shares.min(initial=share)))
        quantiles = running[-1] * np.arange(1, max_bins) / max_bins
        last = np.unique(np.searchsorted(running, quantiles).clip(max=len(values) - 2))
    low, high = values[last], values[last + 1]
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2
    return np.where(middle < high, middle, low)


def distinct(values: np.ndarray, counts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The values other than NaN, and their frequencies; `counts` says how often each occurs."""
    present = ~np.isnan(values)
    if counts is None:
        return np.unique(values[present], return_counts=True)
    present &= counts > 0
    found, inverse = np.unique(values[present], return_inverse=True)
    return found, np.bincount(inverse, counts[present])


@Entry
def assign_bins(values: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    """A binary search without branches, one step at a time over many values."""
    source, bounds, bins = at(values, 0), at(edges, 0), at(out, 0)
    for i in range(len(values)):
        value, low = source[i], 0
        for power in range(7, -1, -1):
            low += np.int64(bounds[low + (1 << power)] < value) << power
        bins[i] = low + 1 if value == value else 0


def bin_column(
    values: np.ndarray, sample: np.ndarray, counts: np.ndarray | None, max_bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """A column's edges and bins. A table's column comes with the sampled rows' level counts."""
    values = read_only(values)
    sampled = values[sample] if counts is None and len(values) > SAMPLE else values
    inner = choose_edges(*distinct(sampled, counts), max_bins)
    edges = np.full(BINS, np.inf, np.float32)
    edges[0], edges[1 : len(inner) + 1] = -np.inf, inner
    bins = np.empty(len(values), np.uint8)
    assign_bins(values, edges, bins)
    return edges, bins


def bin_design(design: Design, max_bins: int, threads: int) -> Binned:
    rows = len(design)
    sample = np.arange(rows)
    if rows > SAMPLE:
        sample = np.sort(np.random.default_rng(0).choice(rows, SAMPLE, replace=False))
    columns: list[tuple[int, ...]] = []
    edges, matrices = [], []

    def add_matrix(matrix: np.ndarray, counts: np.ndarray | None, source: int) -> np.ndarray:
        width, start = matrix.shape[1], sum(part.size for part in matrices)
        by_column = np.empty((width, len(matrix)), np.uint8)
        binned = pool.map(lambda values: bin_column(values, sample, counts, max_bins), matrix.T)
        for j, (bounds, bins) in enumerate(binned):
            by_column[j] = bins
            kind, size = NUMERIC if counts is None else TABLE, padded(int(bins.max()) + 1)
            columns.append(
                (kind, feature + j, source, start + j, width, size, not bins.all(), 0, 0)
            )
            edges.append(bounds)
        matrices.append(by_column.T.ravel())
        return by_column

    with ThreadPoolExecutor(threads) as pool:
        feature = 0
        by_column = add_matrix(design.numeric, None, -1)
        feature += len(design.names)
        for source, coded in enumerate(design.coded):
            if coded.table is not None:
                counts = np.bincount(coded.codes[sample], minlength=coded.n_levels + 1)
                add_matrix(coded.table, counts, source)
            else:
                kind = ONE_HOT if coded.n_levels < DENSE_LEVELS else MANY_HOT
                columns.append((kind, feature, source, 0, 0, padded(coded.n_levels + 1), 0, 0, 0))
                edges.append(np.zeros(BINS, np.float32))
            feature += coded.width
    codes = np.array([coded.codes for coded in design.coded], np.int32).reshape(-1, rows)
    by_row = np.concatenate(matrices)
    return Binned(np.array(columns, COLUMN), np.array(edges), by_row, by_column, codes)
