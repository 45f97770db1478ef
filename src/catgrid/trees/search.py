"""Score every candidate split of a level, and keep the best that the shape allows."""

from typing import Any

import numpy as np

from catgrid.trees.binning import ONE_HOT
from catgrid.trees.gains import score_column, score_few, score_levels
from catgrid.trees.histograms import build, cells_of, combine, every, slot_of
from catgrid.trees.jit import at, inlined, kernel
from catgrid.trees.scalars import count_bits, greater, lesser, lowest_bit
from catgrid.trees.simd import WIDTH, largest, load, maximum, splat, store
from catgrid.trees.workspace import (
    FEW,
    LEVELWISE,
    MISSING_LEFT,
    MISSING_RIGHT,
    MISSING_UNSEEN,
    OBLIVIOUS,
    SCRATCH,
)

SAMPLED, EVERY, CHOSEN = range(3)  # which columns a search covers
f32 = np.float32


@inlined
def shares_feature(w: Any) -> bool:
    return (w.shape == LEVELWISE) | (w.shape == OBLIVIOUS)


@inlined
def pools(w: Any, scope: int) -> bool:
    """Whether the level's nodes choose together, by the sum of their gains."""
    return shares_feature(w) & (scope != CHOSEN)


@inlined
def drawn(w: Any, scope: int, node: int, feature: int) -> bool:
    """Whether a feature is in the sample of a node, or its level. A hash, so threads agree."""
    if scope != SAMPLED or w.colsample >= 1:
        return True
    state = w.state
    chooser = state.level if shares_feature(w) else node - state.root
    bits = np.uint64(state.seed + chooser * w.features + feature)
    for odd in (np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)):
        bits = (bits ^ (bits >> np.uint64(31))) * odd
    return np.int64(bits >> np.uint64(11)) < w.colsample * 2.0**53


@kernel
def drawn_bits(w: Any, scope: int, node: int, first: int, last: int) -> int:
    bits: Any = 0
    for j in range(last - first):
        bits |= np.int64(drawn(w, scope, node, w.columns[first].feature + j)) << j
    return bits


@kernel
def propose_cut(best: Any, gains: Any, size: int, top: float, column: int, missing: bool) -> None:
    """Record the first cut that reaches `top`, moved to the middle of the empty bins after it."""
    first = 0
    while largest(load(gains, first)) < top:
        first += WIDTH
    while gains[first] < top:
        first += 1
    side, last = np.int64(first >= size), first
    while last + 1 < (side + 1) * size and gains[last + 1] == top:
        last += 1
    cut = first - side * size
    best.gain, best.column, best.cut = top, column, cut + (last - first) // 2 if cut else 0
    best.missing = (MISSING_RIGHT if side else MISSING_LEFT) if missing else MISSING_UNSEEN


@inlined
def propose_level(
    w: Any, best: Any, gain: float, column: int, code: int, scope: int, node: int
) -> None:
    if gain >= best.gain and gain > 0 and code > 0:
        better = gain > best.gain or (best.column == column and code < best.cut)
        if better and drawn(w, scope, node, w.columns[column].feature + code - 1):
            best.gain, best.column, best.cut, best.missing = gain, column, code, MISSING_LEFT


@kernel
def scan_one_hot(w: Any, node: int, column: int, best: Any, scope: int, ready: bool) -> None:
    about, pooling = w.columns[column], pools(w, scope)
    gains, touched = at(w.node_gains, 0), at(w.touched, 0)
    pooled, summed, count = at(w.level_gains, about.gain), w.shape == OBLIVIOUS, about.size
    if not ready:
        count = score_levels(w, node, column, gains)
    else:
        cells = cells_of(w, w.nodes[node].slot, 0, column)
        top = score_column(w, node, column, cells, pooled if summed else gains, summed)
        if summed or (top <= best.gain and not pooling):
            return
    floor = f32(-np.inf if summed else 0)  # a levelwise node may decline
    for j in range(count):
        code = j if ready else np.int64(touched[j])
        if pooling:
            pooled[code] += greater(gains[j], floor)
        elif scope != CHOSEN or code == w.state.code:
            propose_level(w, best, gains[j], column, code, scope, node)


@kernel
def shortlist(w: Any, node: int, first: int, last: int, best: Any, scope: int, wanted: int) -> int:
    """Score a node of few rows. Returns the bit of a column, if any, that beats `best`."""
    tops = at(w.node_gains, 0)
    score_few(w, node, first, last, tops)
    top, winner = best.gain, 0
    for j in range(last - first):
        gain = tops[j] if wanted >> j & 1 else f32(0)
        if pools(w, scope):
            w.level_gains[w.columns[first + j].gain] += gain
        elif gain > top:
            top, winner = gain, 1 << j
    return winner


@kernel
def scan(w: Any, node: int, first: int, last: int, best: Any, scope: int, ready: bool) -> None:
    """Score a block's columns for one node, building its histograms unless they are `ready`."""
    wanted, summed = drawn_bits(w, scope, node, first, last), w.shape == OBLIVIOUS
    if not ready and not summed and w.nodes[node].rows <= FEW:
        wanted = shortlist(w, node, first, last, best, scope, wanted)
    if not wanted:
        return
    slot, gains = slot_of(w, node, first), at(w.node_gains, 0)
    if not ready:
        build(w, node, first, wanted)
    for place in range(first, first + count_bits(wanted)):
        column, wanted = first + lowest_bit(wanted), wanted & (wanted - 1)
        cells = cells_of(w, slot, 0, column if ready else place)
        pooled = at(w.level_gains, w.columns[column].gain)
        top = score_column(w, node, column, cells, pooled if summed else gains, summed)
        if pools(w, scope):
            if not summed:
                pooled[0] += top
        elif top > best.gain:
            propose_cut(best, gains, w.columns[column].size, top, column, cells[0] != 0)


@kernel
def propose_pooled(w: Any, column: int, best: Any, scope: int) -> None:
    """Propose a column's best gain over the whole level, and clear its sums for the next."""
    about = w.columns[column]
    gains, size = at(w.level_gains, about.gain), about.size * (1 + about.missing)
    tops = zero = splat(f32(0))
    for j in range(0, size, WIDTH):
        tops = maximum(load(gains, j), tops)
    top = largest(tops)
    if top > best.gain and about.kind >= ONE_HOT:
        for code in range(size):
            propose_level(w, best, gains[code], column, code, scope, 0)
    elif top > best.gain:
        propose_cut(best, gains, about.size, top, column, about.missing != 0)
    for j in range(0, size, WIDTH):
        store(gains, j, zero)


@inlined
def best_for(w: Any, place: int) -> Any:
    """This thread's best split so far, for the node at a place in the frontier."""
    return w.candidates[w.state.board, w.thread, place]


@kernel
def search_block(w: Any, first: int, last: int, scope: int) -> None:
    lead, pooling = w.columns[first], pools(w, scope)
    kept, in_bytes = lead.kept != 0, lead.stride > 0
    for place in range(w.state.frontier):
        index = w.frontier[0, place]
        node, best = w.nodes[index], best_for(w, 0 if pooling else place)
        # A level's first search fills the slots of the nodes that the level began with.
        new = scope == SAMPLED and node.level == w.state.level and kept
        if new and node.derived:  # its slot still holds its parent's histograms
            sibling = w.nodes[w.frontier[0, place - 1]].slot
            combine(w, node.slot, sibling, first, last, False)
        elif new and node.needed:
            build(w, index, first, every(first, last))
        ready = (new and node.needed) or (node.slot != SCRATCH and kept)
        if node.open and node.gain == 0:
            if lead.kind < ONE_HOT:
                scan(w, index, first, last, best, scope, ready)
                continue
            if in_bytes and not ready:
                build(w, index, first, every(first, last))
            for column in range(first, last):
                scan_one_hot(w, index, column, best, scope, ready or in_bytes)
    if pooling:
        for column in range(first, last):
            propose_pooled(w, column, best_for(w, 0), scope)


@kernel
def search(w: Any, scope: int) -> None:
    """Propose the best splits in this thread's columns, for the open nodes that have none yet."""
    state = w.state
    for place in range(state.frontier):
        best_for(w, place).gain = 0
    for block in range(len(w.blocks)):
        first, last = w.blocks[block, 0], w.blocks[block, 1]
        if scope == CHOSEN:
            first, last = greater(first, state.column), lesser(last, state.column + 1)
        if first < last:
            search_block(w, first, last, scope)
