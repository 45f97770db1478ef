"""The bookkeeping between a level's parallel steps, which one thread does."""

from typing import Any

import numpy as np

from catgrid.trees.gradients import LOW
from catgrid.trees.histograms import rows_of
from catgrid.trees.jit import inlined, kernel
from catgrid.trees.search import CHOSEN, shares_feature
from catgrid.trees.workspace import FRUGAL, MEAN, OBLIVIOUS, SCRATCH

KEPT_ROWS = 64  # below this, building a node's children costs no more than subtracting


@inlined
def least_weight(min_leaf: float) -> float:
    """Half a row of slack absorbs rounding, and 1 admits any row however light."""
    return min_leaf - 0.5 if min_leaf > 1 else 1e-30


@kernel
def is_pure(w: Any, node: int) -> bool:
    seen = np.nan
    for owner in range(w.threads):
        rows, count = rows_of(w, owner, node)
        for i in range(count):
            if seen == seen and w.y[rows[i]] != seen:
                return False
            seen = w.y[rows[i]]
    return True


@kernel
def settle(w: Any, index: int, level: int) -> None:
    """Gather a new node's sums from the threads, and decide its value and whether it may split."""
    node, state = w.nodes[index], w.state[0]
    node.rows, node.left, node.gain, node.level = 0, 0, 0, level
    node.slot, node.derived = SCRATCH, False
    for owner in range(w.threads):
        node.rows += rows_of(w, owner, index)[1]
    share = 0.0
    for k in range(w.outputs):
        total = 0
        for owner in range(w.threads):
            total += w.partial[owner, index, k]
        w.totals[index, k] = total
        share += (total & LOW) / max(1, w.totals[state.root, k] & LOW) / w.outputs
        curvature = max(1, total & LOW) / state.hessian_scale + w.l2
        w.values[index, k] = w.learning_rate * (total >> 32) / state.gradient_scale / curvature
    node.weight = share * state.total_weight
    node.open = level < w.depth and node.rows > 1 and node.weight >= 2 * least_weight(w.min_leaf)
    if node.open and w.loss == MEAN:
        node.open = not is_pure(w, index)


@inlined
def keep_histogram(w: Any, node: Any) -> None:
    state = w.state[0]
    useful = node.open and node.level + 1 < w.depth and node.rows >= KEPT_ROWS
    if useful and state.slots + 1 < len(w.slots):
        state.slots += 1
        node.slot = state.slots


@kernel
def plant(w: Any, root: int) -> None:
    state, node = w.state[0], w.nodes[root]
    state.root, state.nodes, state.slots = root, root + 1, 0
    state.seed = state.seed * 6364136223846793005 + 1442695040888963407
    node.parent, node.side = root, 0
    settle(w, root, np.int64(0))
    for k in range(w.outputs):
        per_weight = (w.totals[root, k] & LOW) / max(state.total_weight, 1e-30)
        w.least[k] = min(max(1.0, np.ceil(least_weight(w.min_leaf) * per_weight)), 2.0**31 - 1)
    keep_histogram(w, node)
    w.frontier[0, 0], state.frontier = root, node.open


@kernel
def adopt_splits(w: Any, scope: int) -> None:
    """Give each open node the best split that any thread found. Ties go to the first column."""
    state, pooled = w.state[0], shares_feature(w) and scope != CHOSEN
    state.unsplit = 0
    for place in range(state.frontier):
        node = w.nodes[w.frontier[0, place]]
        if not node.open or node.gain > 0:
            continue
        for thread in range(w.threads):
            best = w.best[thread, 0 if pooled else place]
            if best.gain > node.gain or (best.gain == node.gain and best.column < node.column):
                node.gain, node.column, node.cut = best.gain, best.column, best.cut
                node.missing = best.missing
        state.unsplit += node.gain == 0
        state.column, state.code = node.column, node.cut


@kernel
def reopen(w: Any) -> None:
    """Forget the pooled gain, so that each node seeks its own cut in the level's column."""
    for place in range(w.state[0].frontier):
        w.nodes[w.frontier[0, place]].gain = 0


@kernel
def sprout(w: Any) -> None:
    """Make room for the children of the nodes that split. In a frugal tree only the best does."""
    state, winner = w.state[0], w.frontier[0, 0]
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
                w.nodes[child].parent, w.nodes[child].side = index, 1 - node.side
        elif not shares_feature(w) or w.nodes[winner].gain == 0:
            node.open = False  # but a levelwise node that declines waits for the next feature


@kernel
def realised_gain(w: Any, left: int) -> float:
    state, gain = w.state[0], 0.0
    for k in range(w.outputs):
        gl, gr = w.totals[left, k] >> 32, w.totals[left + 1, k] >> 32
        hl, hr = np.float64(w.totals[left, k] & LOW), np.float64(w.totals[left + 1, k] & LOW)
        if hl > 0 and hr > 0:
            l2 = w.l2 * state.hessian_scale
            a, b = hl + l2, hr + l2
            cross = gl * b - gr * a
            gain += cross * cross / (a * b * (a + b))
    return gain * state.hessian_scale / state.gradient_scale / state.gradient_scale


@inlined
def inherit_if_light(w: Any, index: int) -> None:
    """An oblivious split can leave a child empty or too light to trust."""
    node = w.nodes[index]
    if w.shape == OBLIVIOUS and node.weight < least_weight(w.min_leaf):
        for k in range(w.outputs):
            w.values[index, k] = w.values[node.parent, k]


@kernel
def advance(w: Any, level: int) -> None:
    """Settle the new children and list the next level: each smaller child before its sibling."""
    state, following, count = w.state[0], w.frontier[1], 0
    for place in range(state.frontier):
        index = w.frontier[0, place]
        node = w.nodes[index]
        if node.left == 0:
            following[count] = index
            count += node.open and level < w.depth
            continue
        left = np.int64(node.left)
        for child in range(left, left + 2):
            settle(w, child, level)
            inherit_if_light(w, child)
        node.gain = realised_gain(w, left)
        swap = w.nodes[left].rows > w.nodes[left + 1].rows
        small, large = w.nodes[left + swap], w.nodes[left + 1 - swap]
        keep_histogram(w, small)
        if large.open and node.slot != SCRATCH:
            large.slot, large.derived = node.slot, True
        following[count] = left + swap
        count += small.open or large.derived
        following[count] = left + 1 - swap
        count += large.open
    for place in range(count):
        w.frontier[0, place] = following[place]
    state.frontier = count


@kernel
def average_exactly(w: Any, root: int) -> None:
    """Replace fixed-point values by float64 means, since no later tree will correct them."""
    last = w.state[0].nodes
    for index in range(root, last):
        w.nodes[index].mass = 0
        for k in range(w.outputs):
            w.values[index, k] = 0
    for row in range(len(w.y)):
        if w.repeats[row]:
            leaf, weight = w.leaf_of[row], np.float64(w.weight[row]) * w.repeats[row]
            w.nodes[leaf].mass += weight
            if w.outputs == 1:
                w.values[leaf, 0] += weight * (w.y[row] - w.scores[0, row])
            else:
                w.values[leaf, np.int64(w.y[row])] += weight
    for index in range(last - 1, root, -1):
        parent = w.nodes[index].parent
        w.nodes[parent].mass += w.nodes[index].mass
        for k in range(w.outputs):
            w.values[parent, k] += w.values[index, k]
    for index in range(root, last):
        for k in range(w.outputs):
            w.values[index, k] /= max(w.nodes[index].mass + w.l2, 1e-300)
        inherit_if_light(w, index)
