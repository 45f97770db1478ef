"""Grow trees level by level.

Every thread runs `grow`. It owns some rows, which it partitions, and some columns, which it
searches over everyone's rows.
"""

from typing import Any

import numpy as np

from catgrid.trees.binning import NUMERIC, TABLE
from catgrid.trees.gradients import refresh_gradients
from catgrid.trees.histograms import rows_of
from catgrid.trees.jit import Entry, at, by_reference, inlined, kernel
from catgrid.trees.nodes import adopt_splits, advance, inherit_where_light, plant, reopen, sprout
from catgrid.trees.precision import average_exactly
from catgrid.trees.search import CHOSEN, EVERY, SAMPLED, search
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
from catgrid.trees.team import barrier
from catgrid.trees.workspace import LEVELWISE, MEAN, MISSING_RIGHT, OBLIVIOUS, Workspace


@inlined
def deal(out: Any, row: int, seen: int, rights: int, count: int, right: bool) -> int:
    """Write a row at both ends of the gap; the end that it does not belong to is overwritten."""
    out[seen - rights] = row
    out[count - 1 - rights] = row
    return rights + right


@inlined
def deal_by_vector(
    bins: Any, turn: int, cut: int, rows: Any, count: int, out: Any
) -> tuple[int, int]:
    """`deal`, 16 rows at a time while the gap holds two vectors. Returns `seen` and `rights`."""
    whole, rights = max(0, count - WIDTH) // WIDTH * WIDTH, 0
    turns, cuts, byte = splat(np.int32(turn)), splat(np.int32(cut)), splat(np.int32(255))
    for i in range(0, whole, WIDTH):
        some, keys = load(rows, i), (widened(gather(bins, at(rows, i))) - turns) & byte
        right = mask(keys, ">", cuts)
        store(out, i - rights, compress(some, mask(keys, "<=", cuts)))
        store(out, count - WIDTH - rights, backwards(compress(some, right)))
        rights += count_true(right)
    return whole, rights


@kernel
def divide_rows(w: Any, node: Any, rows: Any, count: int, out: Any) -> int:
    """Copy rows to `out`, the left child's first, and return how many those are."""
    about, rights = w.columns[node.column], 0
    # Taking 1 from every bin wraps the missing bin, 0, round to the far right.
    turn = np.int64(node.missing == MISSING_RIGHT)
    cut, codes = node.cut - turn, at(w.codes, about.source * len(w.y))
    if about.kind == NUMERIC:
        bins = at(w.by_column, node.column * len(w.y))
        seen, rights = deal_by_vector(bins, turn, cut, rows, count, out)
        for i in range(seen, count):
            row = np.int64(rows[i])
            rights = deal(out, row, i, rights, count, (bins[row] - turn) & 255 > cut)
    elif about.kind == TABLE:
        bins, stride = at(w.by_row, about.start), about.stride
        for i in range(count):
            row = np.int64(rows[i])
            right = (bins[codes[row] * stride] - turn) & 255 > cut
            rights = deal(out, row, i, rights, count, right)
    else:
        for i in range(count):
            row = np.int64(rows[i])
            rights = deal(out, row, i, rights, count, codes[row] == cut)
    return count - rights


@kernel
def partition(w: Any, thread: int, index: int) -> None:
    node, spans = w.nodes[index], w.spans[thread]
    rows, count = rows_of(w, thread, index)
    start, left = spans[index, 0], node.left
    lefts = divide_rows(
        w, node, rows, count, at(w.order, (1 - node.side) * w.order.shape[1] + start)
    )
    spans[left, 0], spans[left, 1] = start, start + lefts
    spans[left + 1, 0], spans[left + 1, 1] = start + lefts, start + count
    swap = 2 * lefts > count
    rows, count = rows_of(w, thread, np.int64(left + swap))
    for k in range(w.outputs):
        packed, total = at(w.packed, k * len(w.y)), 0
        for i in range(count):
            total += packed[np.int64(rows[i])]
        w.partial[thread, left + swap, k] = total
        w.partial[thread, left + 1 - swap, k] = w.partial[thread, index, k] - total


@kernel
def list_rows(w: Any, thread: int, root: int) -> None:
    """Boosting lists unsampled rows too, weightless, because their scores must follow the tree."""
    first, last = w.shares[thread], w.shares[thread + 1]
    order, repeats, end = at(w.order, 0), at(w.repeats, 0), last
    if w.loss == MEAN:
        end = first
        for row in range(first, last):
            order[end] = row
            end += repeats[row] > 0
    else:
        for row in range(first, last):
            order[row] = row
    w.spans[thread, root, 0], w.spans[thread, root, 1] = first, end


@kernel
def finish(w: Any, thread: int, root: int) -> None:
    """Settle the leaves' values and, under boosting, add them to the scores."""
    if thread == 0:
        if w.loss == MEAN:
            average_exactly(w, root)
        if w.shape == OBLIVIOUS:
            inherit_where_light(w, root)
    barrier(w)
    for index in range(root, w.state[0].nodes):
        if w.nodes[index].left or w.loss == MEAN:
            continue
        rows, count = rows_of(w, thread, index)
        for k in range(w.outputs):
            scores, value = at(w.scores, k * len(w.y)), w.values[index, k]
            for i in range(count):
                scores[np.int64(rows[i])] += value


@kernel
def choose_splits(w: Any, thread: int) -> None:
    """Search the sampled columns; all of them if none served; then a levelwise level's cuts."""
    state = w.state[0]
    for scope in range(SAMPLED, CHOSEN + 1):
        if scope == EVERY and (w.colsample >= 1 or state.unsplit == 0):
            continue
        if scope == CHOSEN:
            if w.shape != LEVELWISE or state.unsplit:
                break
            if thread == 0:
                reopen(w)
            barrier(w)
        search(w, thread, scope)
        barrier(w)
        if thread == 0:
            adopt_splits(w, scope)
        barrier(w)


@kernel
def grow_tree(w: Any, thread: int, root: int) -> None:
    state = w.state[0]
    refresh_gradients(w, thread, root)
    list_rows(w, thread, root)
    barrier(w)
    if thread == 0:
        plant(w, root)
    barrier(w)
    while state.frontier:
        choose_splits(w, thread)
        if thread == 0:
            sprout(w)
        barrier(w)
        for place in range(state.frontier):
            if w.nodes[w.frontier[0, place]].left:
                partition(w, thread, w.frontier[0, place])
        barrier(w)
        if thread == 0:
            advance(w)
        barrier(w)
    finish(w, thread, root)


@Entry
def grow(workspace: Workspace, thread: int, trees: int) -> None:
    """Grow a batch. Tree t's nodes run from `roots[t]` to `roots[t + 1]`, parents first."""
    w, root = by_reference(workspace), np.int64(0)
    for tree in range(trees):
        grow_tree(w, thread, root)
        root = w.state[0].nodes
        w.roots[tree + 1] = root
