"""Kernels that add up trees' leaves for raw, unbinned rows."""

from typing import Any

import numpy as np

from catgrid.trees.jit import Entry, at, inlined, kernel
from catgrid.trees.simd import WIDTH, load, splat, store, where

TILE = 256  # rows whose columns, leaf numbers and sums stay in the cache while the trees pass
# A split sends a row right if its test has the bit for how the value compares with the threshold.
ABOVE, EQUAL, MISSING = 1, 2, 4


@inlined
def goes_right(value: float, threshold: float, test: int) -> bool:
    outcome = (
        (value > threshold) * ABOVE | (value == threshold) * EQUAL | (value != value) * MISSING
    )
    return outcome & test != 0


@kernel
def index_leaves(splits: np.ndarray, first: int, last: int, tile: Any, leaves: Any) -> None:
    """An oblivious tree: each level's test gives one bit of the leaf's number."""
    zero = splat(np.int32(0))
    for i in range(0, TILE, WIDTH):
        store(leaves, i, zero)
    for level in range(first, last):
        split, bit = splits[level], splat(np.int32(1 << (last - 1 - level)))
        values, threshold, test = at(tile, split.column * TILE), splat(split.threshold), split.test
        for i in range(0, TILE, WIDTH):
            value, number = load(values, i), load(leaves, i)
            if test == ABOVE:
                number = where(value, ">", threshold, number + bit, number)
            elif test == ABOVE | MISSING:
                number = where(value, "?>", threshold, number + bit, number)
            elif test == EQUAL:
                number = where(value, "==", threshold, number + bit, number)
            else:
                number = where(value, ">=", threshold, number + bit, number)
            store(leaves, i, number)


@kernel
def walk(splits: np.ndarray, children: Any, first: int, tile: Any, leaves: Any, count: int) -> None:
    """Any other tree. Rows step down together, so that no load waits for the one before."""
    walking = at(leaves, TILE)
    for i in range(count):
        leaves[i], walking[i] = 0, i
    while count:
        still = 0
        for i in range(count):
            row = walking[i]
            node = np.uint64(first + leaves[row])
            split = splits[node]
            right = goes_right(tile[split.column * TILE + row], split.threshold, split.test)
            child = children[2 * np.int64(node) + right]
            leaves[row], walking[still] = child if child >= 0 else ~child, row
            still += child >= 0
        count = still


@Entry
def sum_trees(
    matrix: np.ndarray,
    used: np.ndarray,
    splits: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    out: np.ndarray,
    tile: np.ndarray,
    leaves: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Set `out[s]`, (outputs, rows), to the sum of the first `stops[s]` trees."""
    outputs, numbers, columns = values.shape[1], at(leaves, 0), at(tile, 0)
    for start in range(0, len(matrix), TILE):
        count, width = min(TILE, len(matrix) - start), matrix.shape[1]
        for column in used:
            source, target = at(matrix, start * width + column), at(tile, column * TILE)
            for i in range(count):
                target[i] = source[i * width]
        for i in range(outputs * TILE):
            at(sums, 0)[i] = 0
        done = 0
        for stage in range(len(stops)):
            for tree in range(done, stops[stage]):
                first, last = starts[tree, 0], starts[tree + 1, 0]
                if len(children) and last > first:
                    walk(splits, at(children, 0), first, columns, numbers, count)
                else:
                    index_leaves(splits, first, last, columns, numbers)
                for k in range(outputs):
                    table, total = at(values, starts[tree, 1] * outputs + k), at(sums, k * TILE)
                    for i in range(count):
                        total[i] += table[numbers[i] * outputs]
            done = stops[stage]
            for k in range(outputs):
                target = at(out, (stage * outputs + k) * out.shape[2] + start)
                for i in range(count):
                    target[i] = at(sums, k * TILE)[i]
