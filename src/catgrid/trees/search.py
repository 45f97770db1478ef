"""Score every candidate split of a level, and keep the best that the shape allows."""

from typing import Any

import numpy as np

from catgrid.trees.binning import MANY_HOT, ONE_HOT
from catgrid.trees.gradients import LOW
from catgrid.trees.histograms import build, cells_of, subtract, sum_by_level
from catgrid.trees.jit import at, inlined, kernel
from catgrid.trees.simd import WIDTH, floats, half, largest, load, splat, store, where
from catgrid.trees.workspace import (
    LEVELWISE,
    MISSING_LEFT,
    MISSING_RIGHT,
    MISSING_UNSEEN,
    OBLIVIOUS,
    SCRATCH,
)

SAMPLED, EVERY, CHOSEN = range(3)  # which columns a search covers
TINY = 1e-20  # lets a split that gains nothing beat no split, as exclusive-or needs
f32 = np.float32


@inlined
def shares_feature(w: Any) -> bool:
    return (w.shape == LEVELWISE) | (w.shape == OBLIVIOUS)


@kernel
def drawn(w: Any, scope: int, chooser: int, feature: int) -> bool:
    """Whether a feature is in the sample of a node or a level. A hash, so no thread has state."""
    if scope != SAMPLED or w.colsample >= 1:
        return True
    bits = np.uint64(w.state[0].seed + chooser * w.features + feature)
    for odd in (np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)):
        bits = (bits ^ (bits >> np.uint64(31))) * odd
        bits = (bits ^ (bits >> np.uint64(29))) * odd
    return (bits >> np.uint64(11)) < w.colsample * 2.0**53


@inlined
def add_gains(
    w: Any, node: int, k: int, cells: Any, size: int, moved: int, out: Any, add: bool
) -> Any:
    """Write or add the gain of sending `cells[j] - moved` left; return the largest result.

    With a and b the children's hessians plus l2, the gain is (gl b - gr a)² / (a b (a + b)) and
    a constant. The textbook's difference of three squares would cancel in float32.
    """
    total, l2 = w.totals[node, k], w.l2 * w.state[0].hessian_scale
    g, h = np.float64(total >> 32), np.float64(total & LOW)
    inverse = 1 / (h + 2 * l2)
    constant = splat(f32(TINY - g * g * l2 * inverse / (h + l2)))
    scale, ridge, least = splat(f32(inverse)), splat(f32(l2)), splat(w.least[k])
    all_g, all_h = splat(np.int32(total >> 32)), splat(np.int32(total & LOW))
    moved_g, moved_h = splat(np.int32(moved >> 32)), splat(np.int32(moved & LOW))
    best = zero = splat(f32(0))
    for j in range(0, size, WIDTH):
        left = load(cells, j)
        gl, hl = half(left, 32) - moved_g, half(left, 0) - moved_h
        hr = all_h - hl
        a, b = floats(hl) + ridge, floats(hr) + ridge
        cross = floats(gl) * b - floats(all_g - gl) * a
        gain = cross * scale * cross / (a * b) + constant
        gain = where(where(hl, "<", hr, hl, hr), ">=", least, gain, zero)
        if add:
            gain = gain + load(out, j)
        store(out, j, gain)
        best = where(gain, ">", best, gain, best)
    return best


@kernel
def score_column(w: Any, node: int, column: int, out: Any, add: bool) -> float:
    """Gains by cut with missing values left, then right. Returns the best."""
    size, slot = w.columns[column].size, w.nodes[node].slot
    top = splat(f32(0))
    for side in range(1 + w.columns[column].missing):
        best = top
        for k in range(w.outputs):
            cells = cells_of(w, slot, k, column)
            best = add_gains(
                w, node, k, cells, size, side * cells[0], at(out, side * size), add or k > 0
            )
        top = where(best, ">", top, best, top)
    return largest(top)


@kernel
def score_levels(w: Any, thread: int, node: int, column: int, out: Any) -> int:
    """Gains of the levels that the node holds, which are listed in `touched`, and their number."""
    cells, found = at(w.gathered, thread * w.gathered.shape[1]), 0
    for k in range(w.outputs):
        found = sum_by_level(w, thread, node, k, column)
        add_gains(w, node, k, cells, found, 0, out, k > 0)
    return found


@kernel
def offer_cut(best: Any, gains: Any, size: int, top: float, column: int, missing: bool) -> None:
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
def offer_level(
    w: Any, best: Any, gain: float, column: int, code: int, scope: int, chooser: int
) -> None:
    if gain >= best.gain and gain > 0 and code > 0:
        earlier = best.column == column and code < best.cut
        if (gain > best.gain or earlier) and drawn(
            w, scope, chooser, w.columns[column].feature + code - 1
        ):
            best.gain, best.column, best.cut, best.missing = gain, column, code, MISSING_LEFT


@kernel
def scan_one_hot(w: Any, thread: int, node: int, column: int, best: Any, scope: int) -> None:
    start, about = thread * w.gathered.shape[1], w.columns[column]
    gains, touched, listed = at(w.node_gains, start), at(w.touched, start), about.kind == MANY_HOT
    pooled, pooling = at(w.level_gains, about.gain), shares_feature(w) and scope != CHOSEN
    count = about.size
    if listed:
        count = score_levels(w, thread, node, column, gains)
    elif w.shape == OBLIVIOUS:
        score_column(w, node, column, pooled, pooling)
        return
    elif score_column(w, node, column, gains, np.bool_(False)) <= best.gain and not pooling:
        return
    floor = f32(0 if w.shape == LEVELWISE else -np.inf)  # a levelwise node may decline
    for j in range(count):
        code = np.int64(touched[j]) if listed else j
        if pooling:
            pooled[code] += max(gains[j], floor)
        elif scope != CHOSEN or code == w.state[0].code:
            offer_level(w, best, gains[j], column, code, scope, node - w.state[0].root)


@kernel
def scan(
    w: Any, thread: int, node: int, first: int, last: int, best: Any, scope: int, level: int
) -> None:
    if w.columns[first].kind >= ONE_HOT:
        scan_one_hot(w, thread, node, first, best, scope)
        return
    gains = at(w.node_gains, thread * w.node_gains.shape[1])
    pooling = shares_feature(w) and scope != CHOSEN
    chooser = level if pooling else node - w.state[0].root
    for column in range(first, last):
        about = w.columns[column]
        if w.colsample < 1 and not drawn(w, scope, chooser, about.feature):
            continue
        pooled, summed = at(w.level_gains, about.gain), w.shape == OBLIVIOUS
        top = score_column(w, node, column, pooled if summed else gains, summed)
        if not pooling and top > best.gain:
            missing = cells_of(w, w.nodes[node].slot, 0, column)[0] != 0
            offer_cut(best, gains, about.size, top, column, missing)
        elif pooling and not summed:
            pooled[0] += top


@kernel
def offer_pooled(w: Any, column: int, best: Any, scope: int, level: int) -> None:
    """Offer a column's best gain over the whole level, and clear its sums for the next."""
    about = w.columns[column]
    gains, size = at(w.level_gains, about.gain), about.size * (1 + about.missing)
    tops = zero = splat(f32(0))
    for j in range(0, size, WIDTH):
        tops = where(load(gains, j), ">", tops, load(gains, j), tops)
    top = largest(tops)
    if top > best.gain and about.kind >= ONE_HOT:
        for code in range(size):
            offer_level(w, best, gains[code], column, code, scope, level)
    elif top > best.gain:
        offer_cut(best, gains, about.size, top, column, about.missing != 0)
    for j in range(0, size, WIDTH):
        store(gains, j, zero)


@kernel
def search(w: Any, thread: int, level: int, scope: int, fresh: bool) -> None:
    """Find the best splits among a thread's columns, for the open nodes that have none yet.

    A level's first search is `fresh`: it fills the slots of the nodes that the level began with.
    """
    state, pooling = w.state[0], shares_feature(w) and scope != CHOSEN
    for place in range(state.frontier):
        w.best[thread, place].gain = 0
    for block in range(len(w.blocks)):
        first, last = w.blocks[block, 0], w.blocks[block, 1]
        if scope == CHOSEN:
            first, last = max(first, state.column), min(last, state.column + 1)
        if w.blocks[block, 2] != thread or first >= last:
            continue
        for place in range(state.frontier):
            index = w.frontier[0, place]
            node = w.nodes[index]
            new, wanted = fresh and node.level == level, node.open and node.gain == 0
            if w.columns[first].kind != MANY_HOT:
                if new and node.derived:
                    subtract(w, index, w.frontier[0, place - 1], first, last)
                elif new or (wanted and node.slot == SCRATCH):
                    build(w, thread, index, first, last)
            if wanted:
                best = w.best[thread, 0 if pooling else place]
                scan(w, thread, index, first, last, best, scope, level)
        if pooling:
            for column in range(first, last):
                offer_pooled(w, column, w.best[thread, 0], scope, level)
