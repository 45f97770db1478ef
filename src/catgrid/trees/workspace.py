"""Everything that one thread's kernels read and write, allocated once per fit."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, get_args

import numpy as np

from catgrid.trees.binning import BINS, MANY_HOT, NUMERIC, ONE_HOT, TABLE, Binned, padded
from catgrid.trees.parameters import Shape
from catgrid.trees.settings import Settings, Task

SHAPES = get_args(Shape)
CART, LEVELWISE, OBLIVIOUS, FRUGAL = range(4)
# MEAN fits the target itself, and the rest are boosted. Saved models hold these numbers.
MEAN, SQUARED, LOGISTIC, SOFTMAX, ABSOLUTE = range(5)
MISSING_LEFT, MISSING_RIGHT, MISSING_UNSEEN = range(3)

GAP = 8  # cells between histograms; the spare line spreads them over the cache's sets
FULL = BINS + GAP  # the step between histograms of the most bins
CHUNK = 512  # rows whose sums float32 can be trusted with
TILE = 2048  # rows that pass through a block's histograms together
AHEAD = 48  # rows between asking for memory and using it; row lists have this much to spare
FEW = 32  # a node of up to so many rows is searched without histograms
BLOCK = 56  # most columns in a block, which has a bit for each in an int64
SCRATCH = 0  # the slot of a histogram that is not kept
KEPT_BYTES = 32 << 20  # for histograms kept for subtraction; nodes past it are built from rows
SPARSE_SAMPLE = 0.35  # a `colsample` up to which summing only the sample beats subtracting
TALL_ROWS = 1 << 16  # from which boosting works on a shard of the rows at a time
SHARD = 1 << 17  # most rows in one
THREAD_ROWS = 1 << 15  # that repay a thread's own copy of the histograms
THREAD_COLUMNS = 8  # that repay its own copy of the work on rows
THREAD_CELLS = 150_000  # rows x columns that repay its meetings with the others
TALL_NODES = 1 << 11  # a larger tree's nodes have too few rows in each shard
BATCH = 64  # most trees per call of the kernel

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
            for name in ("root", "level", "nodes", "frontier", "slots", "unsplit", "seed", "board")
        ],
        *[(name, np.int64) for name in ("column", "code")],  # a levelwise level's feature
        ("direction", np.int64),  # the last that a sketch used
    ]
)


class Workspace(NamedTuple):
    shape: int
    loss: int
    depth: int
    outputs: int  # that splits are searched on
    sketch: int  # if not 0, the outputs are a sketch, and each class's own gradients follow them
    thread: int
    threads: int  # that share a tree
    part: int
    parts: int  # `threads` if they divide the rows, and otherwise 1
    tall: bool  # whether kept histograms are summed a shard at a time, ahead of the search
    weighted: bool  # whether rows may differ in `weight` or `repeats`
    kept: int  # slots in each part
    features: int
    learning_rate: float
    min_leaf: float
    l2: float  # under boosting: the penalty in gains and steps
    shrinkage: float  # otherwise: the weight of the parent's value in a node's mean
    colsample: float
    # The data
    columns: np.ndarray
    blocks: np.ndarray  # this thread's columns, as rows of (first, last + 1)
    summed: np.ndarray  # the blocks for which it sums its shards
    shards: np.ndarray  # the first row of each, and then the number of rows
    chunks: np.ndarray  # those of this thread's shards
    by_row: np.ndarray
    by_column: np.ndarray
    codes: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    directions: np.ndarray
    # By row, and shared by threads that divide the rows
    repeats: np.ndarray  # how often the row is in this tree's sample
    scores: np.ndarray  # (a leaf's values, rows)
    gradients: np.ndarray  # (sketch + a leaf's values, rows), as is the next
    hessians: np.ndarray
    packed: np.ndarray  # (outputs, rows): a fixed-point gradient in 32 bits, above its hessian
    leaves: np.ndarray  # the row's node in the last tree
    order: np.ndarray  # two lists of row numbers; a partition reads one and writes the other
    spans: np.ndarray  # (shards, nodes, 2): where the rows start in `order`, and their number
    measures: np.ndarray  # (chunks, gradients, 3): sums from which the fixed-point units follow
    subtotals: np.ndarray  # (parts, a tree's nodes, gradients): `totals` of each part's rows
    # By node
    nodes: np.ndarray
    values: np.ndarray
    totals: np.ndarray  # sums of `packed`
    roots: np.ndarray
    frontier: np.ndarray  # the nodes of this level, and room to list the next
    # Scratch
    level_gains: np.ndarray  # by cell, summed over a level's nodes
    node_gains: np.ndarray
    level_sums: np.ndarray  # zero between uses
    touched: np.ndarray
    gathered: np.ndarray
    # About the tree in hand
    least: np.ndarray  # the smallest hessian sum that a leaf may have, by output
    state: np.ndarray
    # Written by several threads
    slots: np.ndarray  # (parts x kept, outputs, cells) of packed sums; cumulative, but for one-hot
    offers: np.ndarray  # (2, threads, frontier): the best split in each thread's columns
    tickets: np.ndarray


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def find_blocks(columns: np.ndarray) -> np.ndarray:
    """Rows of (first, last + 1), for columns that share a byte matrix."""
    in_bytes = (columns["kind"] == ONE_HOT) & (columns["stride"] > 0)
    sources = np.where(in_bytes, -2, columns["source"])
    runs = np.split(np.arange(len(columns)), np.flatnonzero(np.diff(sources)) + 1)
    blocks = (part for run in runs for part in np.array_split(run, -(-len(run) // BLOCK)))
    return np.array([(block[0], block[-1] + 1) for block in blocks], np.int64)


def deal_blocks(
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
    loads, hands = np.zeros(threads), [[] for _ in range(threads)]  # type: ignore[var-annotated]
    for cost, first, last in sorted(costs, reverse=True):
        hands[loads.argmin()].append((first, last))
        loads[loads.argmin()] += cost
    return [np.array(sorted(hand), np.int64).reshape(-1, 2) for hand in hands]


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
        return deal_blocks(columns, blocks, rows, parts), parts
    return list(filter(len, deal_blocks(columns, blocks, rows, by_columns))), 1


def most_nodes(settings: Settings, rows: int) -> int:
    """In one tree. Only an oblivious split can leave a child empty."""
    full = 2 ** (min(settings.depth, 40) + 1) - 1
    if settings.shape == "oblivious":
        return min(full, 1 + rows * settings.depth)
    return min(2 * settings.depth + 1 if settings.shape == "frugal" else full, 2 * rows - 1)


def allocate(binned: Binned, task: Task, settings: Settings, threads: int) -> list[Workspace]:
    """Workspaces for up to so many threads, which will grow the same trees together."""
    rows, values = len(task.y), len(task.start)
    outputs, width = task.sketch or values, task.sketch + values
    per_tree, blocks = most_nodes(settings, rows), find_blocks(binned.columns)
    batch = int(np.clip((1 << 16) // (per_tree * values), 1, BATCH))
    nodes, widest = batch * per_tree, per_tree // 2 + 3
    levels = padded(max(TILE, FEW * outputs, int(binned.columns["levels"].max())) + AHEAD + 1)
    tall = rows >= TALL_ROWS and per_tree < TALL_NODES and task.loss != MEAN
    columns, cells, gains = lay_out(binned.columns, blocks, settings.colsample, tall)
    kept = 1 + min(widest, KEPT_BYTES // max(1, 8 * outputs * cells))
    hands, parts = divide_work(columns, blocks, rows, tall, threads)
    chunks, shards = -(-rows // CHUNK), parts * -(-rows // (SHARD * parts)) if tall else 1
    first_chunks = chunks * np.arange(shards + 1) // shards
    owners = np.repeat(np.arange(shards) % parts, np.diff(first_chunks))
    sampled = settings.ensemble == "forest" or settings.subsample < 1
    weighted = bool(sampled or np.ptp(task.weight) or np.ptp(task.repeats))
    slots = aligned((parts * kept, outputs, cells), np.int64)
    offers = np.zeros((2, len(hands), widest), np.dtype(SPLIT, align=True))
    tickets = aligned((8,), np.int64)

    def row_arrays() -> dict[str, Any]:
        return {
            "scores": np.repeat(task.start[:, None], rows, axis=1),
            "gradients": np.zeros((width, rows), np.float32),
            "hessians": np.ones((width, rows), np.float32),
            "packed": np.zeros((outputs, rows), np.int64),
            "leaves": np.zeros(rows, np.int32),
            "order": np.zeros((2, rows + AHEAD), np.uint32),
            "spans": np.zeros((shards, nodes, 2), np.int32),
            "measures": np.zeros((chunks, width, 3), np.float32),
            "subtotals": np.zeros((parts, per_tree if task.sketch else 1, width), np.int64),
        }

    shared = row_arrays() if parts > 1 else None

    def workspace(thread: int) -> Workspace:
        summed = blocks if shared else hands[thread]
        return Workspace(
            shape=SHAPES.index(settings.shape),
            loss=task.loss,
            depth=settings.depth,
            outputs=outputs,
            sketch=task.sketch,
            thread=thread,
            threads=len(hands),
            part=thread % parts,
            parts=parts,
            tall=tall,
            kept=kept,
            weighted=weighted,
            features=binned.features,
            learning_rate=float(settings.learning_rate),
            min_leaf=float(settings.min_leaf),
            l2=0.0 if task.loss == MEAN else float(settings.l2),
            shrinkage=float(settings.l2),
            colsample=float(settings.colsample),
            columns=columns,
            blocks=hands[thread],
            summed=summed[np.isin(columns["kind"][summed[:, 0]], (NUMERIC, ONE_HOT))],
            shards=np.minimum(first_chunks * CHUNK, rows),
            chunks=np.flatnonzero(owners == thread % parts),
            by_row=binned.by_row,
            by_column=binned.by_column,
            codes=binned.codes,
            y=task.y,
            weight=task.weight,
            directions=task.directions,
            repeats=task.repeats,
            **(shared or row_arrays()),
            nodes=np.zeros(nodes, NODE),
            values=np.zeros((nodes, values)),
            totals=np.zeros((nodes, width), np.int64),
            roots=np.zeros(batch + 1, np.int64),
            frontier=np.zeros((2, widest), np.int64),
            level_gains=aligned((gains,), np.float32),
            node_gains=aligned((levels,), np.float32),
            level_sums=aligned((levels,), np.int64),
            touched=aligned((levels,), np.uint32),
            gathered=aligned((levels,), np.int64),
            least=np.zeros(outputs, np.int32),
            state=aligned((1,), STATE),
            slots=slots,
            offers=offers,
            tickets=tickets,
        )

    return [workspace(thread) for thread in range(len(hands))]
