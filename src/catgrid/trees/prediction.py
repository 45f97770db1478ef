"""Kernels that add up trees' leaves for raw, unbinned rows."""

from typing import Any

import numpy as np

from catgrid.trees.jit import Entry, at, inlined, kernel
from catgrid.trees.scalars import lesser
from catgrid.trees.simd import WIDTH, doubles, load, look_up, mask, splat, store, where

TILE = 256  # rows whose columns, leaf numbers and sums stay in the cache while the trees pass
SWEPT = 400  # up to so many splits, testing them all by vector beats following each row
# A split sends a row right if its test has the bit for how the value compares with the threshold.
ABOVE, EQUAL, MISSING = 1, 2, 4
GUESSED = 8  # training had no missing value here, so rules need not mention them


@inlined
def goes_right(value: float, threshold: float, test: int) -> bool:
    outcome = (
        (value > threshold) * ABOVE | (value == threshold) * EQUAL | (value != value) * MISSING
    )
    return outcome & test != 0


@inlined
def rights(values: Any, threshold: Any, test: int) -> Any:
    """`goes_right` for a vector. The compiler takes these branches once for many vectors."""
    test &= ~GUESSED
    if test == ABOVE:
        return mask(values, ">", threshold)
    if test == ABOVE | MISSING:
        return mask(values, "?>", threshold)
    if test == EQUAL:
        return mask(values, "==", threshold)
    return mask(values, ">=", threshold)


@inlined
def clear(leaves: Any) -> None:
    for i in range(0, TILE, WIDTH):
        store(leaves, i, splat(np.int32(0)))


@inlined
def index_leaves(splits: np.ndarray, first: int, last: int, tile: Any, leaves: Any) -> None:
    """An oblivious tree: each level's test gives one bit of the leaf's number."""
    for i in range(0, TILE, 4 * WIDTH):
        a = b = c = d = splat(np.int32(0))  # in registers from level to level
        for level in range(first, last):
            split, bit = splits[np.uint64(level)], splat(np.int32(1 << (last - 1 - level)))
            values, threshold = at(tile, split.column * TILE + i), splat(split.threshold)
            a = where(rights(load(values, 0), threshold, split.test), a + bit, a)
            b = where(rights(load(values, WIDTH), threshold, split.test), b + bit, b)
            c = where(rights(load(values, 2 * WIDTH), threshold, split.test), c + bit, c)
            d = where(rights(load(values, 3 * WIDTH), threshold, split.test), d + bit, d)
        store(leaves, i, a)
        store(leaves, i + WIDTH, b)
        store(leaves, i + 2 * WIDTH, c)
        store(leaves, i + 3 * WIDTH, d)


@kernel
def sweep(splits: np.ndarray, children: Any, first: int, last: int, tile: Any, leaves: Any) -> None:
    """A small tree: every split, parents first, moves on the rows that have reached it."""
    clear(leaves)
    for node in range(first, last):
        split, here = splits[node], splat(np.int32(node - first))
        values, threshold, test = at(tile, split.column * TILE), splat(split.threshold), split.test
        left, right = splat(children[2 * node]), splat(children[2 * node + 1])
        for i in range(0, TILE, WIDTH):
            child, place = (
                where(rights(load(values, i), threshold, test), right, left),
                load(leaves, i),
            )
            store(leaves, i, where(mask(place, "==", here), child, place))
    for i in range(0, TILE, WIDTH):
        store(leaves, i, splat(np.int32(-1)) - load(leaves, i))


@kernel
def walk(splits: np.ndarray, children: Any, first: int, tile: Any, leaves: Any, count: int) -> None:
    """A large tree. Rows step down together, so that no load waits for the one before."""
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


@inlined
def add_from_small(table: Any, leaves: Any, total: Any) -> None:
    for i in range(0, TILE, WIDTH):
        store(total, i, load(total, i) + doubles(look_up(table, at(leaves, i))))


@Entry
def sum_trees(
    matrix: np.ndarray,
    used: np.ndarray,
    splits: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    small: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    out: np.ndarray,
    offset: int,
    tile: np.ndarray,
    leaves: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Set `out[s, :, offset:]` to the rows' sums of the first `stops[s]` trees.

    `small` is empty, or holds `values` by output if every tree's leaves suit `look_up`.
    """
    outputs, numbers, columns = values.shape[1], at(leaves, 0), at(tile, 0)
    for start in range(0, len(matrix), TILE):
        count, width = lesser(TILE, len(matrix) - start), matrix.shape[1]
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
                if len(children) == 0 or last == first:
                    index_leaves(splits, first, last, columns, numbers)
                elif last - first <= SWEPT:
                    sweep(splits, at(children, 0), first, last, columns, numbers)
                else:
                    walk(splits, at(children, 0), first, columns, numbers, count)
                for k in range(outputs):
                    leaf, total = starts[tree, 1], at(sums, k * TILE)
                    if len(small):
                        add_from_small(at(small, k * small.shape[1] + leaf), numbers, total)
                        continue
                    table = at(values, leaf * outputs + k)
                    for i in range(count):
                        total[i] += table[numbers[i] * outputs]
            done = stops[stage]
            for k in range(outputs):
                target = at(out, (stage * outputs + k) * out.shape[2] + offset + start)
                for i in range(count):
                    target[i] = at(sums, k * TILE)[i]
