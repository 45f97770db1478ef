"""Each row's residual and curvature, packed into one fixed-point integer.

Integer sums are exact in any order, so subtraction loses nothing and ties are true ties.
"""

import math
from typing import Any

import numpy as np

from catgrid.trees.jit import at, inlined, kernel, summing
from catgrid.trees.layout import CHUNK
from catgrid.trees.scalars import float_from_bits, greater, lesser
from catgrid.trees.settings import ABSOLUTE, LOGISTIC, MEAN, SOFTMAX, SQUARED
from catgrid.trees.simd import WIDTH, gather, load, store
from catgrid.trees.team import meet

ROOM = 2.0e9  # of the 2**31 that a sum may reach; the rest is for rounding
LOW = (1 << 32) - 1
CORNER = 0.3  # of the mean absolute residual; within it, absolute error is rounded off
f32 = np.float32


@inlined
def exp(x: Any) -> Any:
    """To float32 precision, in arithmetic that vectorises, which libm's does not."""
    x = lesser(greater(f32(x), f32(-60)), f32(60))
    twos = np.rint(x * f32(1 / math.log(2)))
    r = x - twos * f32(math.log(2))
    tail = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    series = f32(1) + r * (f32(1) + r * (f32(0.5) + r * tail))
    return series * float_from_bits((np.int32(twos) + 127) << 23)


@kernel
def softmax_gradients(w: Any, first: int, count: int) -> None:
    rows, y, own = w.rows, at(w.y, first), w.sketch * w.rows + first
    spare = at(w.hessians, own)  # class 0's hessians, which are written last
    for i in range(count):
        spare[i] = -np.inf
    for k in range(len(w.scores)):
        scores = at(w.scores, k * rows + first)
        for i in range(count):
            spare[i] = greater(spare[i], f32(scores[i]))
    total = at(w.hessians, rows + own)
    for k in range(len(w.scores)):
        scores, odds = at(w.scores, k * rows + first), at(w.gradients, k * rows + own)
        for i in range(count):
            odds[i] = exp(f32(scores[i]) - spare[i])
            total[i] = odds[i] + (total[i] if k else f32(0))
    for i in range(count):
        spare[i] = f32(1) / total[i]
    for k in range(len(w.scores) - 1, -1, -1):
        gradients, hessians = at(w.gradients, k * rows + own), at(w.hessians, k * rows + own)
        for i in range(count):
            p = gradients[i] * spare[i]
            gradients[i], hessians[i] = f32(y[i] == k) - p, p * (f32(1) - p)


@kernel
def project(w: Any, j: int, first: int, count: int) -> None:
    """One output of the sketch: the derivatives along a direction among the classes."""
    direction = (w.state.direction + j) % len(w.directions)
    slopes, bends = at(w.gradients, j * w.rows + first), at(w.hessians, j * w.rows + first)
    for k in range(len(w.scores)):
        own, part = (w.sketch + k) * w.rows + first, w.directions[direction, k]
        gradients, hessians = at(w.gradients, own), at(w.hessians, own)
        for i in range(count):
            slopes[i] = part * gradients[i] + (slopes[i] if k else f32(0))
            bends[i] = part * part * hessians[i] + (bends[i] if k else f32(0))


@kernel
def add_to_scores(w: Any, first: int, count: int) -> None:
    """The last tree's leaves are added only now, while the rows are in the cache anyway."""
    leaves, width, whole = at(w.leaves, first), len(w.scores), count - count % WIDTH
    for k in range(width):
        scores, values = at(w.scores, k * w.rows + first), at(w.values, k)
        for i in range(0, whole, WIDTH):
            store(scores, i, load(scores, i) + gather(values, at(leaves, i), width))
        for i in range(whole, count):
            scores[i] += values[leaves[i] * width]


@kernel
def differentiate(w: Any, first: int, count: int) -> None:
    y, scores = at(w.y, first), at(w.scores, first)
    gradients, hessians = at(w.gradients, first), at(w.hessians, first)
    if w.loss == SOFTMAX:
        softmax_gradients(w, first, count)
        for j in range(w.sketch):
            project(w, j, first, count)
    elif w.loss == LOGISTIC:
        for i in range(count):
            p = f32(1) / (f32(1) + exp(-scores[i]))
            gradients[i], hessians[i] = f32(y[i]) - p, p * (f32(1) - p)
    elif w.outputs == 1:
        for i in range(count):
            gradients[i] = y[i] - scores[i]
    else:
        for k in range(w.outputs):
            indicator = at(gradients, k * w.rows)
            for i in range(count):
                indicator[i] = y[i] == k


@inlined
def weights_of(w: Any, first: int) -> tuple[Any, Any]:
    """If all rows weigh alike, the first chunk stands for every other and stays in the cache."""
    return at(w.weight, first * w.weighted), at(w.repeats, first * w.weighted)


@inlined
def derivatives_of(w: Any, k: int, first: int) -> tuple[Any, Any]:
    """Likewise for squared error's hessians."""
    start = k * w.rows + first
    return at(w.gradients, start), at(w.hessians, start * (w.loss > SQUARED))


@summing
def measure(w: Any, chunk: int, count: int) -> None:
    """Each output's weighted sums of absolute gradients, of hessians and of rows."""
    weight, repeats = weights_of(w, chunk * CHUNK)
    for k in range(len(w.gradients)):
        gradients, hessians = derivatives_of(w, k, chunk * CHUNK)
        sums = at(w.measures, 3 * (chunk * len(w.gradients) + k))
        size = curvature = mass = f32(0)
        for i in range(count):
            share = weight[i] * f32(repeats[i])
            size += abs(gradients[i]) * share
            curvature += hessians[i] * share
            mass += share
        sums[0], sums[1], sums[2] = size, curvature, mass


@inlined
def rows_in(w: Any, chunk: int) -> tuple[int, int]:
    """A chunk's first row, and how many it has."""
    return chunk * CHUNK, lesser(CHUNK, w.rows - chunk * CHUNK)


@kernel
def bend(w: Any) -> None:
    """Turn squared error's derivatives into absolute error's, by reweighting least squares.

    A leaf then moves by about the harmonic mean of its residuals, whatever their scale.
    """
    size = mass = 0.0
    gradients, hessians = at(w.gradients, 0), at(w.hessians, 0)
    meet(w, w.parts)
    for i in range(w.rows):
        share = at(w.weight, 0)[i] * f32(at(w.repeats, 0)[i])
        size += abs(gradients[i]) * np.float64(share)
        mass += share
    meet(w, w.parts)
    inverse = f32(lesser(mass / (CORNER * size), 1e18))
    for place in range(len(w.chunks)):
        first, count = rows_in(w, w.chunks[place])
        for i in range(first, first + count):
            scaled = gradients[i] * inverse
            hessians[i] = f32(2) / np.sqrt(f32(1) + scaled * scaled)
            gradients[i] *= hessians[i]
        measure(w, w.chunks[place], count)


@inlined
def scale_for(total: float) -> float:
    """A power of two, so that scaling itself rounds nothing."""
    return math.ldexp(1.0, math.frexp(ROOM / greater(total, 1e-25))[1] - 1)


@kernel
def pack(w: Any, k: int, first: int, count: int, packed: Any) -> int:
    """Returns the rows' sum. A sampled row's hessian is at least 1, so 0 means no rows."""
    (weight, repeats), (gradients, hessians) = weights_of(w, first), derivatives_of(w, k, first)
    gradient_scale, hessian_scale = f32(w.state.gradient_scale), f32(w.state.hessian_scale)
    total = 0
    for i in range(count):
        share = weight[i] if repeats[i] else f32(0)
        gradient = np.int32(np.rint(gradients[i] * share * gradient_scale))
        hessian = np.int32(greater(np.rint(hessians[i] * share * hessian_scale), f32(1)))
        cell = ((np.int64(gradient) << 32) + hessian) * repeats[i]
        packed[i] = cell
        total += cell
    return total


@kernel
def choose_units(w: Any) -> None:
    """The finest in which no output's sums can overflow. Chunks add up in one order, always."""
    state, most_size, most_curvature = w.state, 0.0, 0.0
    for k in range(len(w.gradients)):
        size = curvature = mass = 0.0
        for chunk in range(len(w.measures)):
            sums = at(w.measures, 3 * (chunk * len(w.gradients) + k))
            size, curvature, mass = size + sums[0], curvature + sums[1], mass + sums[2]
        most_size, most_curvature = greater(most_size, size), greater(most_curvature, curvature)
        state.total_weight = mass
    state.gradient_scale = scale_for(most_size)
    state.hessian_scale = scale_for(most_curvature + w.l2)


@kernel
def refresh_gradients(w: Any, root: int) -> None:
    """Pack this thread's rows, for the outputs that splits are searched on."""
    w.state.direction += w.sketch
    for place in range(len(w.chunks)):
        first, count = rows_in(w, w.chunks[place])
        if w.loss != MEAN:
            add_to_scores(w, first, count)
        differentiate(w, first, count)
        measure(w, w.chunks[place], count)
    if w.loss == ABSOLUTE:
        bend(w)
    meet(w, w.parts)
    choose_units(w)
    for k in range(w.outputs):
        total = 0
        for place in range(len(w.chunks)):
            first, count = rows_in(w, w.chunks[place])
            total += pack(w, k, first, count, at(w.packed, k * w.rows + first))
        w.subtotals[w.part, 0, k] = total
    meet(w, w.parts)
    for k in range(w.outputs):
        w.totals[root, k] = pooled(w, 0, k)


@inlined
def pooled(w: Any, node: int, k: int) -> int:
    """The sum of every thread's subtotal, for a node counted from its root."""
    total = 0
    for part in range(w.parts):
        total += w.subtotals[part, node, k]
    return total
