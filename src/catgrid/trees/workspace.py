"""Everything that one thread's kernels read and write, allocated once per fit."""

import math
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np

from catgrid.trees.binning import NUMERIC, ONE_HOT, Binned, padded
from catgrid.trees.layout import CHUNK, Layout
from catgrid.trees.parameters import Shape
from catgrid.trees.settings import MEAN, Settings, Task

SHAPES = get_args(Shape)
CART, LEVELWISE, OBLIVIOUS, FRUGAL = range(4)
MISSING_LEFT, MISSING_RIGHT, MISSING_UNSEEN = range(3)

TILE = 2048  # rows that pass through a block's histograms together
AHEAD = 48  # rows between asking for memory and using it; row lists have this much to spare
FEW = 32  # a node of up to so many rows is searched without histograms
SCRATCH = 0  # the slot of a histogram that is not kept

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
    rows: int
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
    state: Any  # one record of STATE
    # Written by several threads
    slots: np.ndarray  # (parts x kept, outputs, cells) of packed sums; cumulative, but for one-hot
    candidates: np.ndarray  # (2, threads, frontier): the best split in each thread's columns
    tickets: np.ndarray


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def row_arrays(layout: Layout, start: np.ndarray) -> dict[str, Any]:
    rows, width, first_chunks = layout.rows, layout.sketch + layout.values, layout.first_chunks
    summed_nodes = layout.per_tree if layout.sketch else 1
    return {
        "scores": np.repeat(start[:, None], rows, axis=1),
        "gradients": np.zeros((width, rows), np.float32),
        "hessians": np.ones((width, rows), np.float32),
        "packed": np.zeros((layout.outputs, rows), np.int64),
        "leaves": np.zeros(rows, np.int32),
        "order": np.zeros((2, rows + AHEAD), np.uint32),
        "spans": np.zeros((len(first_chunks) - 1, layout.batch * layout.per_tree, 2), np.int32),
        "measures": np.zeros((first_chunks[-1], width, 3), np.float32),
        "subtotals": np.zeros((layout.parts, summed_nodes, width), np.int64),
    }


def own_fields(layout: Layout, thread: int) -> dict[str, Any]:
    """A thread's share of the work, and the arrays that no other thread touches."""
    columns, nodes, part = layout.columns, layout.batch * layout.per_tree, thread % layout.parts
    levels = padded(max(TILE, FEW * layout.outputs, int(columns["levels"].max())) + AHEAD + 1)
    summed = layout.blocks if layout.parts > 1 else layout.shares[thread]
    chunks = np.diff(layout.first_chunks)
    return {
        "thread": thread,
        "part": part,
        "blocks": layout.shares[thread],
        "summed": summed[np.isin(columns["kind"][summed[:, 0]], (NUMERIC, ONE_HOT))],
        "chunks": np.flatnonzero(np.repeat(np.arange(len(chunks)) % layout.parts, chunks) == part),
        "nodes": np.zeros(nodes, NODE),
        "values": np.zeros((nodes, layout.values)),
        "totals": np.zeros((nodes, layout.sketch + layout.values), np.int64),
        "roots": np.zeros(layout.batch + 1, np.int64),
        "frontier": np.zeros((2, layout.widest), np.int64),
        "level_gains": aligned((layout.gains,), np.float32),
        "node_gains": aligned((levels,), np.float32),
        "level_sums": aligned((levels,), np.int64),
        "touched": aligned((levels,), np.uint32),
        "gathered": aligned((levels,), np.int64),
        "least": np.zeros(layout.outputs, np.int32),
        "state": aligned((1,), STATE)[0],
    }


def allocate(binned: Binned, task: Task, settings: Settings, threads: int) -> list[Workspace]:
    """Workspaces for up to so many threads, which will grow the same trees together."""
    layout = Layout.of(binned, task, settings, threads)
    sampled, threads = settings.ensemble == "forest" or settings.subsample < 1, len(layout.shares)
    workspace = partial(
        Workspace,
        shape=SHAPES.index(settings.shape),
        loss=task.loss,
        depth=settings.depth,
        outputs=layout.outputs,
        sketch=task.sketch,
        threads=threads,
        parts=layout.parts,
        tall=layout.tall,
        kept=layout.kept,
        weighted=bool(sampled or np.ptp(task.weight) or np.ptp(task.repeats)),
        rows=layout.rows,
        features=binned.features,
        learning_rate=float(settings.learning_rate),
        min_leaf=float(settings.min_leaf),
        l2=0.0 if task.loss == MEAN else float(settings.l2),
        shrinkage=float(settings.l2),
        colsample=float(settings.colsample),
        columns=layout.columns,
        shards=np.minimum(layout.first_chunks * CHUNK, layout.rows),
        by_row=binned.by_row,
        by_column=binned.by_column,
        codes=binned.codes,
        y=task.y,
        weight=task.weight,
        directions=task.directions,
        repeats=task.repeats,
        slots=aligned((layout.parts * layout.kept, layout.outputs, layout.cells), np.int64),
        candidates=np.zeros((2, threads, layout.widest), np.dtype(SPLIT, align=True)),
        tickets=aligned((8,), np.int64),
    )
    shared = row_arrays(layout, task.start) if layout.parts > 1 else None
    return [
        workspace(**own_fields(layout, thread), **(shared or row_arrays(layout, task.start)))
        for thread in range(threads)
    ]
