"""Everything that the grower's kernels read and write, allocated once per fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from catgrid.trees.binning import BINS, MANY_HOT, NUMERIC, ONE_HOT, Binned, padded

SHAPES = ("cart", "levelwise", "oblivious", "frugal")
CART, LEVELWISE, OBLIVIOUS, FRUGAL = range(4)
MEAN, SQUARED, LOGISTIC, SOFTMAX = range(4)  # MEAN fits the target itself; the rest are boosted
MISSING_LEFT, MISSING_RIGHT, MISSING_UNSEEN = range(3)

STRIDE = BINS + 8  # cells between histograms; the spare line spreads them over the cache's sets
CHUNK = 512  # rows whose floats are summed together, whatever the number of threads
TILE = 2048  # rows that pass through a block's histograms together
AHEAD = 48  # rows between asking for memory and using it; row lists have this much to spare
FEW = 32  # a node of up to so many rows is searched without histograms
BLOCK = 56  # most columns in a block, which has a bit for each in an int64
SCRATCH = 0  # the slot of a histogram that is not kept
KEPT_BYTES = 32 << 20  # for histograms kept for subtraction; nodes past it are built from rows
BATCH = 16  # most trees per call of the kernel

SPLIT = [("gain", np.float64), ("column", np.int32), ("cut", np.int32), ("missing", np.int32)]
NODE = np.dtype(
    [
        ("mass", np.float64),  # `weight`, exactly; only where leaves are averaged
        *SPLIT,
        ("left", np.int32),  # the right child follows it; 0 in a leaf
        ("parent", np.int32),
        ("level", np.int32),  # the first level at which it can split
        ("rows", np.int32),
        ("slot", np.int32),
        ("weight", np.float32),
        ("zoom", np.float32),  # how much finer its gradients' unit is than the root's
        ("side", np.uint8),  # which of the two row lists holds its rows
        ("open", np.bool_),
        ("needed", np.bool_),  # its children or its sibling will be derived from its histogram
        ("derived", np.bool_),  # its histogram is its parent's minus its sibling's
    ],
    align=True,
)
STATE = np.dtype(
    [
        *[(name, np.float64) for name in ("gradient_scale", "hessian_scale", "total_weight")],
        *[
            (name, np.int64)
            for name in ("root", "level", "nodes", "frontier", "slots", "unsplit", "seed")
        ],
        *[(name, np.int64) for name in ("column", "code")],  # a levelwise level's feature
    ]
)


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters, checked and with every default filled in."""

    shape: str
    ensemble: str
    n_trees: int
    depth: int
    learning_rate: float
    max_bins: int
    min_leaf: float
    l2: float
    subsample: float
    colsample: float
    patience: int | None
    threads: int
    seed: int


class Workspace(NamedTuple):
    shape: int
    loss: int
    depth: int
    outputs: int
    threads: int
    features: int
    learning_rate: float
    min_leaf: float
    l2: float  # under boosting: the penalty in gains and steps
    shrinkage: float  # otherwise: the weight of the parent's value in a node's mean
    colsample: float
    # The data
    columns: np.ndarray
    blocks: np.ndarray  # (first column, last column + 1, the thread that owns them)
    by_row: np.ndarray
    by_column: np.ndarray
    codes: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    # By row
    repeats: np.ndarray  # how often the row is in this tree's sample
    scores: np.ndarray  # (outputs, rows), as are the next three
    gradients: np.ndarray
    hessians: np.ndarray
    packed: np.ndarray  # the fixed-point gradient in the high 32 bits, the hessian in the low
    order: np.ndarray  # two lists of row numbers; a partition reads one and writes the other
    leaf_of: np.ndarray
    shares: np.ndarray  # thread t owns the rows from shares[t] to shares[t + 1]
    chunk_sums: np.ndarray
    # By node
    nodes: np.ndarray
    values: np.ndarray
    totals: np.ndarray  # packed sums, (nodes, outputs)
    spans: np.ndarray  # (threads, nodes, 2): where each thread's rows of the node lie in `order`
    partial: np.ndarray  # (threads, nodes, outputs): each thread's part of `totals`
    roots: np.ndarray
    frontier: np.ndarray  # the nodes of this level, and room to list the next
    best: np.ndarray  # (threads, frontier): the best split in each thread's columns
    # By cell
    slots: np.ndarray  # (slots, outputs, cells) of packed sums; cumulative, except for one-hot
    level_gains: np.ndarray  # summed over a level's nodes
    # By thread
    node_gains: np.ndarray
    level_sums: np.ndarray  # zero between uses
    touched: np.ndarray
    gathered: np.ndarray
    # Shared
    least: np.ndarray  # the smallest hessian sum that a leaf may have, by output
    state: np.ndarray
    tickets: np.ndarray


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def deal_blocks(columns: np.ndarray, rows: int, threads: int) -> np.ndarray:
    """Cut each source's columns into blocks, and give each to the least busy thread."""
    blocks = []
    for source in np.unique(columns["source"]):
        members = np.flatnonzero(columns["source"] == source)
        numeric = columns["kind"][members[0]] == NUMERIC
        pieces = threads * -(-len(members) // (BLOCK * threads))
        if not numeric and len(members) < 8 * threads:
            pieces = 1
        for part in filter(len, np.array_split(members, pieces)):
            cost = rows * (len(part) if numeric else 3) + 16 * columns["size"][part].sum()
            blocks.append((cost, part[0], part[-1] + 1))
    loads, dealt = np.zeros(threads), []
    for cost, first, last in sorted(blocks, reverse=True):
        dealt.append((first, last, loads.argmin()))
        loads[loads.argmin()] += cost
    return np.array(sorted(dealt), np.int64)


def lay_out(columns: np.ndarray) -> tuple[int, int]:
    """Give each column its place among the cells and among the gains, and count both."""
    kinds, sizes = columns["kind"], columns["size"]
    cells = np.select([kinds == MANY_HOT, kinds == ONE_HOT], [0, sizes], STRIDE)
    gains = sizes * (1 + columns["missing"])
    columns["cell"], columns["gain"] = np.cumsum(cells) - cells, np.cumsum(gains) - gains
    return int(cells.sum()), int(gains.sum())


def most_nodes(settings: Settings, rows: int) -> int:
    """In one tree. Only an oblivious split can leave a child empty."""
    full = 2 ** (min(settings.depth, 40) + 1) - 1
    if settings.shape == "oblivious":
        return min(full, 1 + rows * settings.depth)
    return min(2 * settings.depth + 1 if settings.shape == "frugal" else full, 2 * rows - 1)


def allocate(
    binned: Binned,
    features: int,
    y: np.ndarray,
    weight: np.ndarray,
    start: np.ndarray,
    loss: int,
    settings: Settings,
) -> Workspace:
    """A workspace whose scores begin at `start`, one number per output."""
    rows, outputs, chunks = len(y), len(start), -(-len(y) // CHUNK)
    threads = min(settings.threads, max(1, chunks // 2))
    cells, gains = lay_out(binned.columns)
    per_tree = most_nodes(settings, rows)
    batch = int(np.clip((1 << 16) // per_tree, 1, BATCH))
    nodes, widest = batch * per_tree, per_tree // 2 + 3
    slots = 1 + min(widest, KEPT_BYTES // max(1, 8 * outputs * cells))
    levels = padded(max(TILE, FEW * outputs, int(binned.columns["levels"].max())) + AHEAD + 1)
    return Workspace(
        shape=SHAPES.index(settings.shape),
        loss=loss,
        depth=settings.depth,
        outputs=outputs,
        threads=threads,
        features=features,
        learning_rate=float(settings.learning_rate),
        min_leaf=float(settings.min_leaf),
        l2=0.0 if loss == MEAN else float(settings.l2),
        shrinkage=float(settings.l2),
        colsample=float(settings.colsample),
        columns=binned.columns,
        blocks=deal_blocks(binned.columns, rows, threads),
        by_row=binned.by_row,
        by_column=binned.by_column,
        codes=binned.codes,
        y=np.array(y, np.float64),
        weight=weight.astype(np.float32),
        repeats=np.ones(rows, np.int32),
        scores=np.repeat(start[:, None], rows, axis=1),
        gradients=np.zeros((outputs, rows), np.float32),
        hessians=np.ones((outputs, rows), np.float32),
        packed=np.zeros((outputs, rows), np.int64),
        order=np.zeros((2, rows + AHEAD), np.uint32),
        leaf_of=np.zeros(rows, np.int32),
        shares=np.minimum(np.arange(threads + 1) * chunks // threads * CHUNK, rows),
        chunk_sums=np.zeros((chunks, outputs, 3)),
        nodes=np.zeros(nodes, NODE),
        values=np.zeros((nodes, outputs)),
        totals=np.zeros((nodes, outputs), np.int64),
        spans=np.zeros((threads, nodes, 2), np.int32),
        partial=np.zeros((threads, nodes, outputs), np.int64),
        roots=np.zeros(batch + 1, np.int64),
        frontier=np.zeros((2, widest), np.int64),
        best=np.zeros((threads, widest), np.dtype(SPLIT, align=True)),
        slots=aligned((slots, outputs, cells), np.int64),
        level_gains=aligned((gains,), np.float32),
        node_gains=aligned((threads, levels), np.float32),
        level_sums=aligned((threads, levels), np.int64),
        touched=aligned((threads, levels), np.uint32),
        gathered=aligned((threads, levels), np.int64),
        least=np.zeros(outputs, np.int32),
        state=np.zeros(1, STATE),
        tickets=aligned((8,), np.int64),
    )
