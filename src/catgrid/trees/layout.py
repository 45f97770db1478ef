"""Where a fit's histograms lie, how large its arrays are, and which thread does what."""

import math
from dataclasses import dataclass

import numpy as np

from catgrid.trees.binning import BINS, MANY_HOT, NUMERIC, ONE_HOT, TABLE, Binned
from catgrid.trees.settings import MEAN, Settings, Task

GAP = 8  # cells between histograms; the spare line spreads them over the cache's sets
FULL = BINS + GAP  # the step between histograms of the most bins
CHUNK = 512  # rows whose sums float32 can be trusted with
BLOCK = 56  # most columns in a block, which has a bit for each in an int64
KEPT_BYTES = 32 << 20  # for histograms kept for subtraction; nodes past it are built from rows
SPARSE_SAMPLE = 0.35  # a `colsample` up to which summing only the sample beats subtracting
TALL_ROWS = 1 << 16  # from which boosting works on a shard of the rows at a time
SHARD = 1 << 17  # most rows in one
THREAD_ROWS = 1 << 15  # that repay a thread's own copy of the histograms
THREAD_COLUMNS = 8  # that repay its own copy of the work on rows
THREAD_CELLS = 150_000  # rows x columns that repay its meetings with the others
TALL_NODES = 1 << 11  # a larger tree's nodes have too few rows in each shard
BATCH = 64  # most trees per call of the kernel
BATCH_VALUES = 1 << 16  # and most values in their nodes


def find_blocks(columns: np.ndarray) -> np.ndarray:
    """Rows of (first, last + 1), for columns that share a byte matrix."""
    in_bytes = (columns["kind"] == ONE_HOT) & (columns["stride"] > 0)
    sources = np.where(in_bytes, -2, columns["source"])
    runs = np.split(np.arange(len(columns)), np.flatnonzero(np.diff(sources)) + 1)
    blocks = (part for run in runs for part in np.array_split(run, -(-len(run) // BLOCK)))
    return np.array([(block[0], block[-1] + 1) for block in blocks], np.int64)


def assign_blocks(
    columns: np.ndarray, blocks: np.ndarray, rows: int, threads: int
) -> list[np.ndarray]:
    """Give each block to the least busy thread. Those with a byte for each row may be cut first."""
    lead, costs = columns[blocks[:, 0]], []
    by_row = (lead["kind"] != TABLE) & (lead["stride"] > 0)
    for (first, last), kind, numeric in zip(blocks, lead["kind"], by_row, strict=True):
        alike = int((by_row & (lead["kind"] == kind)).sum())
        pieces = threads // math.gcd(threads, alike) if numeric else 1
        for part in filter(len, np.array_split(np.arange(first, last), pieces)):
            levels = min(rows, 16 * columns["levels"][part[0]])
            updates = rows * len(part) if numeric else 2 * rows + levels * len(part) // 2
            costs.append((updates + 16 * columns["size"][part].sum(), part[0], part[-1] + 1))
    loads, shares = np.zeros(threads), [[] for _ in range(threads)]  # type: ignore[var-annotated]
    for cost, first, last in sorted(costs, reverse=True):
        shares[loads.argmin()].append((first, last))
        loads[loads.argmin()] += cost
    return [np.array(sorted(share), np.int64).reshape(-1, 2) for share in shares]


def lay_out(
    columns: np.ndarray, blocks: np.ndarray, colsample: float, tall: bool
) -> tuple[np.ndarray, int, int]:
    """Give the blocks' columns their places among the cells and the gains, and count both."""
    columns = columns.copy()
    for first, last in blocks:
        columns["step"][first:last] = columns["size"][first:last].max() + GAP
    afresh = (columns["kind"] == NUMERIC) & (colsample <= SPARSE_SAMPLE and not tall)
    columns["step"][afresh] = FULL  # the quickest, and only slots that are kept need to be small
    columns["kept"] = ~afresh & (columns["kind"] != MANY_HOT)
    cells = columns["step"] * (columns["kind"] != MANY_HOT)
    gains = columns["size"] * (1 + columns["missing"])
    columns["cell"], columns["gain"] = np.cumsum(cells) - cells, np.cumsum(gains) - gains
    return columns, int(cells.sum()), int(gains.sum())


def divide_work(
    columns: np.ndarray, blocks: np.ndarray, rows: int, tall: bool, threads: int
) -> tuple[list[np.ndarray], int]:
    """Each thread's blocks, and the number of parts. A thread with a sliver of work is left out."""
    worth = min(len(columns) // THREAD_COLUMNS, rows * len(columns) // THREAD_CELLS)
    by_columns = min(threads, max(1, worth))
    parts = min(threads, rows // THREAD_ROWS) if tall else 0
    if 2 * parts > by_columns:
        return assign_blocks(columns, blocks, rows, parts), parts
    return list(filter(len, assign_blocks(columns, blocks, rows, by_columns))), 1


def most_nodes(settings: Settings, rows: int) -> int:
    """In one tree. Only an oblivious split can leave a child empty."""
    full = 2 ** (min(settings.depth, 40) + 1) - 1
    if settings.shape == "oblivious":
        return min(full, 1 + rows * settings.depth)
    return min(2 * settings.depth + 1 if settings.shape == "frugal" else full, 2 * rows - 1)


@dataclass(frozen=True)
class Layout:
    """The sizes of a fit's arrays, and the division of its work."""

    rows: int
    values: int  # in a leaf
    sketch: int
    per_tree: int  # most nodes
    tall: bool
    columns: np.ndarray
    cells: int
    gains: int
    blocks: np.ndarray
    shares: list[np.ndarray]  # each thread's blocks
    parts: int

    @classmethod
    def of(cls, binned: Binned, task: Task, settings: Settings, threads: int) -> Layout:
        rows, blocks = len(task.y), find_blocks(binned.columns)
        per_tree = most_nodes(settings, rows)
        tall = rows >= TALL_ROWS and per_tree < TALL_NODES and task.loss != MEAN
        columns, cells, gains = lay_out(binned.columns, blocks, settings.colsample, tall)
        shares, parts = divide_work(columns, blocks, rows, tall, threads)
        sizes = rows, len(task.start), task.sketch, per_tree
        return cls(*sizes, tall, columns, cells, gains, blocks, shares, parts)

    @property
    def outputs(self) -> int:
        return self.sketch or self.values

    @property
    def batch(self) -> int:
        return max(1, min(BATCH_VALUES // (self.per_tree * self.values), BATCH))

    @property
    def widest(self) -> int:
        return self.per_tree // 2 + 3

    @property
    def kept(self) -> int:
        return 1 + min(self.widest, KEPT_BYTES // max(1, 8 * self.outputs * self.cells))

    @property
    def first_chunks(self) -> np.ndarray:
        """Of each shard, and then the number of chunks."""
        shards = self.parts * -(-self.rows // (SHARD * self.parts)) if self.tall else 1
        return -(-self.rows // CHUNK) * np.arange(shards + 1) // shards
