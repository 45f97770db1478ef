"""Give the children of a level's splits their rows and sums."""

from typing import Any

import numpy as np

from catgrid.trees.binning import NUMERIC, ONE_HOT, TABLE
from catgrid.trees.histograms import cells_of, rows_of, slot_of
from catgrid.trees.jit import at, inlined, kernel
from catgrid.trees.scalars import greater
from catgrid.trees.settings import MEAN
from catgrid.trees.simd import (
    WIDTH,
    backwards,
    compress,
    count_true,
    gather,
    load,
    mask,
    splat,
    store,
    widened,
)
from catgrid.trees.team import meet
from catgrid.trees.workspace import MISSING_RIGHT, SCRATCH


@inlined
def send(out: Any, row: int, seen: int, rights: int, count: int, right: bool) -> int:
    """Write a row at both ends of the gap; the end that it does not belong to is overwritten."""
    out[seen - rights] = row
    out[count - 1 - rights] = row
    return rights + right


@inlined
def send_by_vector(
    bins: Any, turn: int, cut: int, rows: Any, count: int, out: Any, in_order: bool
) -> tuple[int, int]:
    """`send`, 16 rows at a time while the gap holds two vectors. Returns `seen` and `rights`."""
    whole, rights = greater(0, count - WIDTH) // WIDTH * WIDTH, 0
    turns, cuts, byte = splat(np.int32(turn)), splat(np.int32(cut)), splat(np.int32(255))
    for i in range(0, whole, WIDTH):
        found = load(bins, rows[i]) if in_order else gather(bins, at(rows, i), 1)
        some, keys = load(rows, i), (widened(found) - turns) & byte
        right = mask(keys, ">", cuts)
        store(out, i - rights, compress(some, mask(keys, "<=", cuts)))
        store(out, count - WIDTH - rights, backwards(compress(some, right)))
        rights += count_true(right)
    return whole, rights


@inlined
def turned_cut(node: Any) -> tuple[Any, int]:
    """Taking 1 from every bin, and from the cut, wraps the missing bin round to the far right."""
    turn = np.int64(node.missing == MISSING_RIGHT)
    return turn, node.cut - turn


@kernel
def divide_rows(w: Any, node: Any, rows: Any, count: int, out: Any) -> int:
    """Copy rows to `out`, the left child's first, and return how many those are."""
    about, rights, (turn, cut) = w.columns[node.column], 0, turned_cut(node)
    codes = at(w.codes, about.source * w.rows)
    if about.kind == NUMERIC:
        bins = at(w.by_column, node.column * w.rows)
        in_order = (node.level == 0) & (w.loss != MEAN)
        seen, rights = send_by_vector(bins, turn, cut, rows, count, out, in_order)
        for i in range(seen, count):
            row = np.int64(rows[i])
            rights = send(out, row, i, rights, count, (bins[row] - turn) & 255 > cut)
    elif about.kind == TABLE:
        bins, stride = at(w.by_row, about.start), about.stride
        for i in range(count):
            row = np.int64(rows[i])
            right = (bins[codes[row] * stride] - turn) & 255 > cut
            rights = send(out, row, i, rights, count, right)
    else:
        for i in range(count):
            row = np.int64(rows[i])
            rights = send(out, row, i, rights, count, codes[row] == cut)
    return count - rights


@kernel
def label_children(w: Any, node: Any, rows: Any, count: int) -> None:
    """Note each row's leaf at once, where nothing needs the leaves' lists of rows."""
    bins, leaves = at(w.by_column, node.column * w.rows), at(w.leaves, 0)
    left, (turn, cut) = np.int64(node.left), turned_cut(node)
    for i in range(count):
        row = np.int64(rows[i])
        leaves[row] = left + ((bins[row] - turn) & 255 > cut)


@kernel
def divide_span(w: Any, index: int, shard: int) -> None:
    """The children's rows take the parent's places in the other of the two lists."""
    node, (rows, count) = w.nodes[index], rows_of(w, index, shard)
    start = (w.spans[shard, index, 0] + w.order.shape[1]) % (2 * w.order.shape[1])
    last = (w.state.level + 1 == w.depth) & (w.loss != MEAN)
    summed = slot_of(w, index, node.column) != SCRATCH
    if last & summed & (w.columns[node.column].kind == NUMERIC):
        label_children(w, node, rows, count)
        lefts = count = 0
    else:
        lefts = divide_rows(w, node, rows, count, at(w.order, start))
    spans = at(w.spans, 2 * (shard * w.spans.shape[1] + node.left))
    spans[0], spans[1], spans[2], spans[3] = start, lefts, start + lefts, count - lefts


@kernel
def sum_children(w: Any, index: int) -> None:
    """From the parent's histogram if that was kept, or else from the smaller child's rows."""
    node, left = w.nodes[index], w.nodes[index].left
    kind, rows = w.columns[node.column].kind, 0
    for shard in range(len(w.spans)):
        rows += w.spans[shard, left, 1]
    w.nodes[left].rows, w.nodes[left + 1].rows = rows, node.rows - rows
    for k in range(w.outputs):
        if slot_of(w, index, node.column) != SCRATCH:
            cells = cells_of(w, node.slot, k, node.column)
            right = np.int64(kind == ONE_HOT)
            total = cells[node.cut] - (cells[0] if node.missing == MISSING_RIGHT else 0)
        else:
            packed, right, total = at(w.packed, k * w.rows), np.int64(2 * rows > node.rows), 0
            for shard in range(len(w.spans)):
                listed, count = rows_of(w, left + right, shard)
                for i in range(count):
                    total += packed[np.int64(listed[i])]
        w.totals[left + right, k] = total
        w.totals[left + 1 - right, k] = w.totals[index, k] - total


@kernel
def partition(w: Any) -> None:
    frontier, count = at(w.frontier, 0), w.state.frontier
    for shard in range(w.part, len(w.spans), w.parts):
        for place in range(count):
            if w.nodes[frontier[place]].left:
                divide_span(w, frontier[place], shard)
    meet(w, w.parts)
    for place in range(count):
        if w.nodes[frontier[place]].left:
            sum_children(w, frontier[place])
    meet(w, w.threads)  # before any thread writes to the histograms that were just read
