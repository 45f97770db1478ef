"""What single trees and forests do about rounding, since no later tree corrects theirs.

Their rows are all in one shard.
"""

from typing import Any

import numpy as np

from catgrid.trees.gradients import LOW, scale_for
from catgrid.trees.histograms import rows_of
from catgrid.trees.jit import at, kernel
from catgrid.trees.scalars import greater, lesser
from catgrid.trees.settings import MEAN

COARSE = 1024  # fixed-point units across a node's targets, below which it gets a finer unit
MOST_ZOOM = 2.0**40  # keeps gains within float32's range


@kernel
def target_range(w: Any, node: int, enough: float) -> tuple[float, float]:
    """The node's lowest and highest target, or any two that are more than `enough` apart."""
    low, high = np.inf, -np.inf
    rows, count = rows_of(w, node, 0)
    for i in range(count):
        low, high = lesser(low, w.y[rows[i]]), greater(high, w.y[rows[i]])
        if high - low > enough:
            return low, high
    return low, high


@kernel
def zoom_in(w: Any, index: int) -> bool:
    """Round a node's gradients afresh if a distant outlier made the tree's unit too coarse for it.

    Moving all of a node's targets by one amount changes none of its gains.
    """
    node, state = w.nodes[index], w.state
    if not node.open or w.loss != MEAN or w.outputs > 1:
        return False
    enough = COARSE / (state.gradient_scale * node.zoom) * node.rows / node.weight
    low, high = target_range(w, index, enough)
    mass = 2 * (w.totals[index, 0] & LOW) / state.hessian_scale  # doubled, to cover its rounding
    zoom = lesser(scale_for((high - low) * mass) / state.gradient_scale, MOST_ZOOM)
    if high - low > enough or zoom < 16 * node.zoom:
        return False
    node.zoom, w.totals[index, 0] = zoom, 0
    rows, count = rows_of(w, index, 0)
    for i in range(count):
        row = rows[i]
        gradient = (w.y[row] - low) * w.weight[row] * zoom * state.gradient_scale
        rounded = np.int64(np.rint(gradient)) * w.repeats[row]
        w.packed[0, row] = (rounded << 32) + (w.packed[0, row] & LOW)
        w.totals[index, 0] += w.packed[0, row]
    return True


@kernel
def average_exactly(w: Any, root: int) -> None:
    """Replace the nodes' fixed-point values by float64 means."""
    last = w.state.nodes
    for index in range(last - 1, root - 1, -1):
        node, sums, left = w.nodes[index], at(w.values, index * w.outputs), w.nodes[index].left
        node.mass = w.nodes[left].mass + w.nodes[left + 1].mass if left else 0
        for k in range(w.outputs):
            sums[k] = w.values[left, k] + w.values[left + 1, k] if left else 0
        rows, count = rows_of(w, index, 0)
        for i in range(0 if left else count):
            y, weight = w.y[rows[i]], np.float64(w.weight[rows[i]]) * w.repeats[rows[i]]
            node.mass += weight
            if w.outputs == 1:
                sums[0] += weight * y
            else:
                sums[np.int64(y)] += weight
    for index in range(root, last):
        node, pull = w.nodes[index], w.shrinkage * (index > root)
        for k in range(w.outputs):
            total = w.values[index, k] + pull * w.values[node.parent, k]
            w.values[index, k] = total / greater(node.mass + pull, 1e-300)
