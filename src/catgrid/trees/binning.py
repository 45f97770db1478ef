"""Turn a design's columns into bytes. Bin 0 is missing; bin b ends at `edges[column, b]`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catgrid.design import Design
from catgrid.trees.jit import Entry, at
from catgrid.trees.scalars import lesser
from catgrid.trees.simd import WIDTH, count_true, load, mask, splat
from catgrid.trees.team import Run, team

BINS = 256
SAMPLE = 200_000  # rows that the edges are chosen on
THREADED_ROWS = 30_000  # on shorter columns, threads only queue for the interpreter
BYTE_LEVELS = 64  # one-hot columns with fewer are stored as bytes, and summed several at a time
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
            "levels",
            "start",  # its first byte in `by_row`
            "stride",  # bytes from one row, or one level, to the next; 0 if it has none
            "size",  # cells in its histogram, padded to whole vectors
            "missing",  # whether it has NaN
            "kept",  # whether a node's slot keeps its histogram, for the children to subtract from
            "cell",  # where its histogram starts
            "step",  # cells from there to the next column's, which are the same within a block
            "gain",  # where its candidates' gains start
        )
    ]
)


@dataclass(frozen=True)
class Binned:
    features: int  # columns of the design's matrix form
    columns: np.ndarray  # of COLUMN
    edges: np.ndarray  # float32, (columns, BINS)
    by_row: np.ndarray  # the numeric matrix, each table and the small categories: for histograms
    by_column: np.ndarray  # the numeric matrix, column-major: for partitioning
    codes: np.ndarray  # int32, (coded columns, rows)


def padded(size: Any) -> Any:
    return -(-size // WIDTH) * WIDTH


def read_only(array: np.ndarray) -> np.ndarray:
    """A float32 matrix of the one type that kernels are compiled for."""
    view = np.ascontiguousarray(array, np.float32).view()
    view.flags.writeable = False
    return view


def choose_edges(values: np.ndarray, counts: np.ndarray, max_bins: int) -> np.ndarray:
    """Edges between sorted distinct values: all of them if they fit, or else quantiles."""
    if len(values) <= max_bins:
        last = np.arange(len(values) - 1)
    else:
        share = (total := counts.sum()) / max_bins
        heavy = np.sort(counts[counts > share / 16])[::-1][: max_bins - 1]
        # A frequent value needs one bin, however many shares it holds; the rest share the others.
        shares = (total - np.cumsum(heavy)) / (max_bins - 1 - np.arange(len(heavy)))
        running = np.cumsum(np.minimum(counts, int(np.ceil(shares.min(initial=share)))))
        quantiles = -(-running[-1] * np.arange(1, max_bins) // max_bins)
        last = np.unique(np.searchsorted(running, quantiles).clip(max=len(values) - 2))
    low, high = values[last], values[last + 1]
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2
    return np.where(middle < high, middle, low)


def distinct(values: np.ndarray, counts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The values other than NaN, and their frequencies; `counts` says how often each occurs."""
    if counts is None:
        ordered = np.sort(values)
        ordered = ordered[: ordered.searchsorted(ordered.dtype.type(np.nan))]
        changes = np.ones(len(ordered) + 1, bool)
        np.not_equal(ordered[1:], ordered[:-1], out=changes[1:-1])
        starts = np.flatnonzero(changes)
        return ordered[starts[:-1]], np.diff(starts)
    present = ~np.isnan(values) & (counts > 0)
    found, inverse = np.unique(values[present], return_inverse=True)
    return found, np.bincount(inverse, counts[present]).astype(np.int64)


@Entry
def assign_bins(
    matrix: np.ndarray,
    edges: np.ndarray,
    coarse: np.ndarray,
    by_row: np.ndarray,
    by_column: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Count the edges below each value: in every 16th edge, then in the 16 that this leaves."""
    rows, width = matrix.shape
    for start in range(first, last, 256):
        for column in range(width):
            values, bounds = at(matrix, column), at(edges, column * BINS)
            across, down = at(by_row, column), at(by_column, column * rows)
            signposts = load(at(coarse, 0), column * WIDTH)
            for row in range(start, lesser(last, start + 256)):
                value = values[row * width]
                low = WIDTH * count_true(mask(signposts, "<", splat(value)))
                below = low + count_true(mask(load(bounds, low), "<", splat(value)))
                across[row * width] = down[row] = below + (value == value)


class Binner:
    """Bins one matrix after another, on a team of threads."""

    def __init__(self, max_bins: int, threads: int, run: Run) -> None:
        self.max_bins, self.threads, self.run = max_bins, threads, run
        self.columns: list[np.ndarray] = []
        self.edges: list[np.ndarray] = []
        self.bytes: list[np.ndarray] = []

    def describe(self, width: int, kind: int, feature: int, source: int, levels: int) -> np.ndarray:
        columns = np.zeros(width, COLUMN)
        columns["kind"], columns["source"], columns["levels"] = kind, source, levels
        columns["feature"], columns["size"] = feature + np.arange(width), padded(levels + 1)
        self.columns.append(columns)
        self.edges.append(np.full((width, BINS), np.inf, np.float32))
        return columns

    def add(
        self,
        columns: np.ndarray,
        matrix: np.ndarray,
        sample: np.ndarray | None,
        counts: np.ndarray | None,
    ) -> np.ndarray:
        """Fill in the columns just described, and return their bins column-major."""
        matrix, edges = read_only(matrix), self.edges[-1]
        (rows, width), sampled = matrix.shape, matrix if sample is None else matrix.take(sample, 0)
        edges[:, 0] = -np.inf

        def find_edges(thread: int) -> None:
            for j in range(thread, width, self.threads):
                inner = choose_edges(*distinct(sampled[:, j], counts), self.max_bins)
                edges[j, 1 : len(inner) + 1] = inner

        self.run(find_edges)
        ends = np.column_stack([edges[:, 1:], edges[:, -1]])  # the last edge is always infinite
        coarse = ends[:, WIDTH - 1 :: WIDTH].copy()
        by_row, by_column = np.empty((rows, width), np.uint8), np.empty((width, rows), np.uint8)
        shares = [rows * thread // self.threads for thread in range(self.threads + 1)]
        self.run(lambda t: assign_bins(matrix, ends, coarse, by_row, by_column, *shares[t : t + 2]))
        columns["size"] = padded(by_column.max(axis=1).astype(int) + 1)
        columns["missing"] = by_column.min(axis=1) == 0
        columns["start"], columns["stride"] = self.store(by_row)
        return by_column

    def store(self, by_row: np.ndarray) -> tuple[np.ndarray, int]:
        """Returns each column's first byte, and the bytes from one row to the next."""
        start, width = sum(map(len, self.bytes)), by_row.shape[1]
        self.bytes.append(by_row.ravel())
        return start + np.arange(width), width


def bin_design(design: Design, max_bins: int, threads: int) -> Binned:
    """A table is binned as its expansion would be: each level counts as often as it occurs."""
    rows, feature = len(design), len(design.names)
    sample = None
    if rows > SAMPLE:
        sample = np.sort(np.random.default_rng(0).choice(rows, SAMPLE, replace=False))
    threads = threads if rows >= THREADED_ROWS else 1
    with team(threads) as run:
        binner = Binner(max_bins, threads, run)
        numeric = binner.describe(feature, NUMERIC, 0, -1, 0)
        by_column = binner.add(numeric, design.numeric, sample, None)
        for source, coded in enumerate(design.coded):
            if coded.table is None:
                kind = ONE_HOT if coded.n_levels < DENSE_LEVELS else MANY_HOT
                binner.describe(1, kind, feature, source, coded.n_levels)
            else:
                columns = binner.describe(coded.width, TABLE, feature, source, coded.n_levels)
                sampled = coded.codes if sample is None else coded.codes[sample]
                counts = np.bincount(sampled, minlength=coded.n_levels + 1)
                binner.add(columns, coded.table, None, counts)
            feature += coded.width
    codes = np.array([coded.codes for coded in design.coded], np.int32).reshape(-1, rows)
    columns, edges = np.concatenate(binner.columns), np.vstack(binner.edges)
    small = (columns["kind"] == ONE_HOT) & (columns["levels"] < BYTE_LEVELS)
    as_bytes = codes[columns["source"][small]].astype(np.uint8).T
    columns["start"][small], columns["stride"][small] = binner.store(as_bytes)
    by_row = np.concatenate([*binner.bytes, np.zeros(WIDTH, np.uint8)])  # room for a vector load
    return Binned(design.width, columns, edges, by_row, by_column, codes)


def row_signatures(binned: Binned) -> np.ndarray:
    """Numbers that order rows by their bins alone, the same for a design and for its matrix."""
    factors = np.random.default_rng(0).integers(1 << 31, size=binned.features)
    total = np.zeros(binned.codes.shape[1], np.int64)
    for j, column in enumerate(binned.columns):
        own = factors[column["feature"] :]
        if column["kind"] == NUMERIC:
            total += own[0] * binned.by_column[j]
        elif column["kind"] == TABLE:
            bins = binned.by_row[column["start"] :: column["stride"]]
            total += own[0] * bins[binned.codes[column["source"]]]
        else:
            total += np.append(0, own[: column["levels"]])[binned.codes[column["source"]]]
    return total
