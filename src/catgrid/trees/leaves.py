"""What the nodes of a finished tree predict."""

from typing import Any

import numpy as np

from catgrid.trees.gradients import LOW, pack, pooled, rows_in
from catgrid.trees.histograms import rows_of
from catgrid.trees.jit import at, kernel
from catgrid.trees.nodes import least_weight
from catgrid.trees.scalars import greater, lesser
from catgrid.trees.settings import SOFTMAX
from catgrid.trees.team import meet

# Newton's step for a class of probability p can be 1 / p, where the loss is least at log(1 / p).
LONGEST_STEP = 1.0


@kernel
def label_rows(w: Any, root: int) -> None:
    leaves = at(w.leaves, 0)
    for shard in range(w.part, len(w.spans), w.parts):
        for index in range(root, w.state.nodes):
            rows, count = rows_of(w, index, shard)
            for i in range(0 if w.nodes[index].left else count):
                leaves[np.int64(rows[i])] = index


@kernel
def sum_classes(w: Any, root: int) -> None:
    """A tree that was searched on a sketch has yet to sum each class's own gradients."""
    width, last, packed = len(w.gradients), w.state.nodes, at(w.gathered, 0)
    sums = at(w.subtotals, (w.part * w.subtotals.shape[1] - root) * width)
    for index in range(root, last):
        for k in range(w.sketch, width):
            sums[index * width + k] = 0
    for k in range(w.sketch, width):
        for place in range(len(w.chunks)):
            first, count = rows_in(w, w.chunks[place])
            pack(w, k, first, count, packed)
            leaves = at(w.leaves, first)
            for i in range(count):
                sums[leaves[i] * width + k] += packed[i]
    meet(w, w.parts)
    for index in range(last - 1, root - 1, -1):
        left, totals = w.nodes[index].left, at(w.totals, index * width)
        below = at(w.totals, left * width)
        for k in range(w.sketch, width):
            totals[k] = below[k] + below[width + k] if left else pooled(w, index - root, k)


@kernel
def take_steps(w: Any, root: int) -> None:
    """Give each node of a boosted tree its Newton step."""
    state, longest = w.state, LONGEST_STEP if w.loss == SOFTMAX else np.inf
    label_rows(w, root)
    if w.sketch:
        sum_classes(w, root)
    for index in range(root, state.nodes):
        for k in range(len(w.scores)):
            total = w.totals[index, w.sketch + k]
            curvature = greater(1, total & LOW) / state.hessian_scale + w.l2
            step = w.learning_rate * (total >> 32) / state.gradient_scale / curvature
            w.values[index, k] = lesser(greater(step, -longest), longest)


@kernel
def inherit_where_light(w: Any, root: int) -> None:
    """An oblivious split can leave a child empty or too light to trust."""
    for index in range(root + 1, w.state.nodes):
        node = w.nodes[index]
        if node.weight < least_weight(w.min_leaf):
            for k in range(len(w.scores)):
                w.values[index, k] = w.values[node.parent, k]
