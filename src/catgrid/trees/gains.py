"""What a node gains from each candidate split, 16 candidates at a time."""

from typing import Any

import numpy as np

from catgrid.trees.binning import NUMERIC
from catgrid.trees.gradients import LOW
from catgrid.trees.histograms import rows_of, sum_by_level, take_levels
from catgrid.trees.jit import at, inlined, kernel
from catgrid.trees.simd import (
    WIDTH,
    floats,
    half,
    largest,
    load,
    mask,
    maximum,
    splat,
    store,
    where,
    widened,
)
from catgrid.trees.workspace import FEW

TINY = 1e-12  # lets a split that gains nothing beat no split, as exclusive-or needs
f32 = np.float32


@inlined
def halves(packed: int) -> tuple[Any, Any]:
    return splat(np.int32(packed >> 32)), splat(np.int32(packed & LOW))


@inlined
def node_terms(w: Any, node: int, k: int) -> tuple[Any, ...]:
    """The part of `split_gain` that a node's candidates share."""
    total, l2 = w.totals[node, k], w.l2 * w.state.hessian_scale
    g, h, zoom = np.float64(total >> 32), np.float64(total & LOW), np.float64(w.nodes[node].zoom)
    scale = 1 / ((h + 2 * l2) * zoom * zoom)
    constant = scale * (TINY * h - g * g * l2 / (h + l2))
    all_g, all_h = halves(total)
    return all_g, all_h, splat(f32(l2)), splat(f32(scale)), splat(f32(constant)), splat(w.least[k])


@inlined
def split_gain(terms: tuple[Any, ...], gl: Any, hl: Any) -> Any:
    """The gain of sending these sums left, or 0 if a child would be too light.

    With a and b the children's hessians plus l2, it is (gl b - gr a)² / (a b (a + b)) and a
    constant. The textbook's difference of three squares would cancel in float32.
    """
    all_g, all_h, l2, scale, constant, least = terms
    hr = all_h - hl
    a, b = floats(hl) + l2, floats(hr) + l2
    cross = floats(gl) * b - floats(all_g - gl) * a
    gain = cross * scale * cross / (a * b) + constant
    return where(mask(hl, ">=", least) & mask(hr, ">=", least), gain, splat(f32(0)))


@inlined
def put(out: Any, index: int, gain: Any, add: bool) -> Any:
    if add:
        gain = gain + load(out, index)
    store(out, index, gain)
    return gain


@inlined
def score_cells(terms: Any, cells: Any, size: int, moved: int, out: Any, add: bool) -> Any:
    """Write or add the gains of sending `cells[j] - moved` left, and return each lane's largest."""
    (moved_g, moved_h), best = halves(moved), splat(f32(0))
    for j in range(0, size, WIDTH):
        left = load(cells, j)
        gain = split_gain(terms, half(left, 1) - moved_g, half(left, 0) - moved_h)
        best = maximum(put(out, j, gain, add), best)
    return best


@kernel
def score_column(w: Any, node: int, column: int, sums: Any, out: Any, add: bool) -> float:
    """Gains by cut with missing values left, then right. Returns the best."""
    size, top = w.columns[column].size, splat(f32(0))
    for k in range(w.outputs):
        cells, terms = at(sums, k * w.slots.shape[2]), node_terms(w, node, k)
        top = score_cells(terms, cells, size, 0, out, add or k > 0)
        if w.columns[column].missing:
            top = maximum(
                top, score_cells(terms, cells, size, cells[0], at(out, size), add or k > 0)
            )
    return largest(top)


@kernel
def score_levels(w: Any, node: int, column: int, out: Any) -> int:
    """Gains of the levels that the node holds, which are listed in `touched`, and their number."""
    cells, found = at(w.gathered, 0), 0
    for k in range(w.outputs):
        found = sum_by_level(w, node, k, column)
        take_levels(w, found)
        score_cells(node_terms(w, node, k), cells, found, 0, out, k > 0)
    return found


@inlined
def list_few(w: Any, node: int, column: int, places: Any, amounts: Any) -> int:
    """Each row's place in the column's byte matrix, and its packed gradients."""
    about, listed = w.columns[column], 0
    for shard in range(len(w.spans)):
        rows, count = rows_of(w, node, shard)
        for i in range(count):
            row = np.int64(rows[i])
            places[listed] = row if about.kind == NUMERIC else w.codes[about.source, row]
            for k in range(w.outputs):
                amounts[k * FEW + listed] = at(w.packed, k * w.rows)[row]
            listed += 1
    return listed


@inlined
def sums_up_to(cut: Any, bins: Any, stride: int, places: Any, amounts: Any, count: int) -> Any:
    g = h = splat(np.int32(0))
    for i in range(count):
        left = mask(widened(load(bins, places[i] * stride)), "<=", cut)
        row_g, row_h = halves(amounts[i])
        g, h = where(left, g + row_g, g), where(left, h + row_h, h)
    return g, h


@kernel
def score_few(w: Any, node: int, first: int, last: int, tops: Any) -> None:
    """Each column's best gain in a node of few rows, where a histogram would be mostly empty.

    Here a vector holds 16 columns, and each row's own bin is a candidate cut.
    """
    stride = w.columns[first].stride
    places, amounts = at(w.touched, 0), at(w.gathered, 0)
    count, gains = list_few(w, node, first, places, amounts), at(tops, last - first + WIDTH)
    for offset in range(0, last - first, WIDTH):
        bins, top = at(w.by_row, w.columns[first].start + offset), splat(f32(0))
        for k in range(w.outputs):
            terms, sums, top = node_terms(w, node, k), at(amounts, k * FEW), splat(f32(0))
            gap_g, gap_h = sums_up_to(splat(np.int32(0)), bins, stride, places, sums, count)
            for i in range(count):
                cut = widened(load(bins, places[i] * stride))
                g, h = sums_up_to(cut, bins, stride, places, sums, count)
                left = put(gains, 2 * i * WIDTH, split_gain(terms, g, h), k > 0)
                right = split_gain(terms, g - gap_g, h - gap_h)
                top = maximum(top, maximum(left, put(gains, (2 * i + 1) * WIDTH, right, k > 0)))
        store(tops, offset, top)
