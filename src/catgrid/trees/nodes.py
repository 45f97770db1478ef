"""The bookkeeping of a growing tree: which nodes split, and what their children inherit."""

from typing import Any

import numpy as np

from catgrid.trees.gradients import LOW
from catgrid.trees.jit import at, inlined, kernel
from catgrid.trees.precision import target_range, zoom_in
from catgrid.trees.scalars import greater, lesser
from catgrid.trees.search import pools, shares_feature
from catgrid.trees.settings import MEAN
from catgrid.trees.workspace import FRUGAL, SCRATCH

KEPT_ROWS = 128  # below this, building a node's children costs no more than subtracting


@inlined
def least_weight(min_leaf: float) -> float:
    """Half a row of slack absorbs rounding, and 1 admits any row however light."""
    return min_leaf - 0.5 if min_leaf > 1 else 1e-30


@kernel
def settle(w: Any, index: int) -> None:
    """From a new node's rows and sums, decide whether it may split."""
    node, state = w.nodes[index], w.state
    node.left, node.gain, node.level = 0, 0, state.level
    node.slot, node.needed, node.derived = SCRATCH, False, False
    share = 0.0
    for k in range(w.outputs):
        share += (w.totals[index, k] & LOW) / greater(1, w.totals[state.root, k] & LOW) / w.outputs
    node.weight = share * state.total_weight
    heavy = node.rows > 1 and node.weight >= 2 * least_weight(w.min_leaf)
    node.open = heavy and node.level < w.depth
    if node.open and w.loss == MEAN:
        low, high = target_range(w, index, 0.0)
        node.open = high > low


@inlined
def keep_histogram(w: Any, node: Any) -> None:
    state = w.state
    useful = node.open and (node.level + 1 < w.depth or w.tall) and node.rows >= KEPT_ROWS
    if useful and state.slots + 1 < w.kept:
        state.slots += 1
        node.slot, node.needed = state.slots, True


@kernel
def list_rows(w: Any, root: int) -> int:
    """Boosting lists unsampled rows too, weightless, because their scores must follow the tree."""
    order, repeats, count = at(w.order, 0), at(w.repeats, 0), 0
    for shard in range(w.part, len(w.spans), w.parts):
        first = end = w.shards[shard]
        if w.loss == MEAN:
            for row in range(first, w.shards[shard + 1]):
                order[end] = row
                end += repeats[row] > 0
        else:
            end = w.shards[shard + 1]
            for row in range(first, end):
                order[row] = row
        count = end - first
        w.spans[shard, root, 0], w.spans[shard, root, 1] = first, count
    return count if w.loss == MEAN else w.rows


@kernel
def plant(w: Any, root: int) -> None:
    state, node = w.state, w.nodes[root]
    state.root, state.nodes, state.slots, state.level = root, root + 1, 0, 0
    state.seed = state.seed * 6364136223846793005 + 1442695040888963407
    node.parent, node.zoom, node.rows = root, 1, list_rows(w, root)
    settle(w, root)
    for k in range(w.outputs):
        per_weight = (w.totals[root, k] & LOW) / greater(state.total_weight, 1e-30)
        w.least[k] = lesser(
            greater(1.0, np.ceil(least_weight(w.min_leaf) * per_weight)), 2.0**31 - 1
        )
    keep_histogram(w, node)
    w.frontier[0, 0], state.frontier = root, node.open


@kernel
def adopt_splits(w: Any, scope: int) -> None:
    """Give each open node the best split that any thread found. Ties go to the first column."""
    state, pooled = w.state, pools(w, scope)
    state.unsplit = 0
    for place in range(state.frontier):
        node = w.nodes[w.frontier[0, place]]
        if not node.open or node.gain > 0:
            continue
        for thread in range(w.threads):
            best = w.candidates[state.board, thread, 0 if pooled else place]
            if best.gain > node.gain or (best.gain == node.gain and best.column < node.column):
                node.gain, node.column, node.cut = best.gain, best.column, best.cut
                node.missing = best.missing
        state.unsplit += node.gain == 0
        state.column, state.code = node.column, node.cut


@kernel
def reopen(w: Any) -> None:
    """Forget the pooled gain, so that each node seeks its own cut in the level's column."""
    for place in range(w.state.frontier):
        w.nodes[w.frontier[0, place]].gain = 0


@kernel
def sprout(w: Any) -> None:
    """Make room for the children of the nodes that split. In a frugal tree only the best does."""
    state, winner = w.state, w.frontier[0, 0]
    for place in range(state.frontier):
        if w.nodes[w.frontier[0, place]].gain > w.nodes[winner].gain:
            winner = w.frontier[0, place]
    for place in range(state.frontier):
        index = w.frontier[0, place]
        node = w.nodes[index]
        if node.gain > 0 and (w.shape != FRUGAL or index == winner):
            node.left = state.nodes
            state.nodes += 2
            for child in range(node.left, node.left + 2):
                w.nodes[child].parent, w.nodes[child].zoom = index, node.zoom
        elif not shares_feature(w) or w.nodes[winner].gain == 0:
            node.open = False  # but a levelwise node that declines waits for the next feature


@kernel
def realised_gain(w: Any, left: int) -> float:
    state, gain = w.state, 0.0
    for k in range(w.outputs):
        gl, gr = w.totals[left, k] >> 32, w.totals[left + 1, k] >> 32
        hl, hr = np.float64(w.totals[left, k] & LOW), np.float64(w.totals[left + 1, k] & LOW)
        if hl > 0 and hr > 0:
            l2 = w.l2 * state.hessian_scale
            a, b = hl + l2, hr + l2
            cross = gl * b - gr * a
            gain += cross * cross / (a * b * (a + b))
    scale = state.gradient_scale * w.nodes[left].zoom
    return gain * state.hessian_scale / (scale * scale)


@kernel
def advance(w: Any) -> None:
    """Settle the new children and list the next level: each smaller child before its sibling."""
    state, following, count = w.state, at(w.frontier, w.frontier.shape[1]), 0
    state.level += 1
    for place in range(state.frontier):
        index = w.frontier[0, place]
        node = w.nodes[index]
        if node.left == 0:
            following[count] = index
            count += node.open and state.level < w.depth
            continue
        left = np.int64(node.left)
        for child in range(left, left + 2):
            settle(w, child)
        node.gain = realised_gain(w, left)
        same_unit = not (zoom_in(w, left) | zoom_in(w, left + 1))
        swap = w.nodes[left].rows > w.nodes[left + 1].rows
        small, large = w.nodes[left + swap], w.nodes[left + 1 - swap]
        keep_histogram(w, small)
        if large.open and node.slot != SCRATCH and same_unit:
            large.slot, large.derived, small.needed = node.slot, True, True
        following[count] = left + swap
        count += small.open or large.derived
        following[count] = left + 1 - swap
        count += large.open
    for place in range(count):
        w.frontier[0, place] = following[place]
    state.frontier = count
