"""Sum a node's packed gradients by bin, for one block of columns."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from numba import types
from numba.core.cgutils import false_bit
from numba.extending import intrinsic

from catgrid.trees.binning import ONE_HOT, TABLE
from catgrid.trees.jit import at, inlined, kernel
from catgrid.trees.layout import FULL
from catgrid.trees.scalars import count_bits, highest_bit, lesser, lowest_bit, prefetch
from catgrid.trees.simd import (
    WIDTH,
    emitting,
    load,
    running_sum,
    splat,
    splat_last,
    store,
)
from catgrid.trees.workspace import AHEAD, SCRATCH, TILE

GROUP = 12  # columns whose histograms fit the first-level cache together
WIDEST = 16  # so many make one group, not two narrow ones
ADJACENT = -1  # as a set of columns: each in turn


@inlined
def every(first: int, last: int) -> int:
    """A set of a block's columns has a bit for each, counted from its first."""
    return (1 << (last - first)) - 1


@inlined
def rows_of(w: Any, index: int, shard: int) -> tuple[Any, Any]:
    """A node's rows within one shard, and their number."""
    span = at(w.spans, 2 * (shard * w.spans.shape[1] + index))
    return at(w.order, span[0]), np.int64(span[1])


@inlined
def cells_of(w: Any, slot: int, k: int, column: int) -> Any:
    return at(w.slots, (slot * w.outputs + k) * w.slots.shape[2] + w.columns[column].cell)


@inlined
def slot_of(w: Any, node: int, column: int) -> int:
    return w.nodes[node].slot if w.columns[column].kept else SCRATCH


@intrinsic
def add_row(_: Any, cells: Any, step: Any, bins: Any, width: Any, wanted: Any, amount: Any) -> Any:
    """Add to the row's bin in the histograms of the first `width` columns in `wanted`.

    It is written out column by column, since LLVM cannot be relied on to unroll a loop.
    """

    def emit(b: Any, kind: Any, *values: Any) -> Any:
        cells, step, bins, width, left, amount = values
        number = left.type
        with ExitStack() as nested:
            for j in range(WIDEST):
                nested.enter_context(b.if_then(b.icmp_signed(">", width, number(j))))
                own = b.zext(b.load(b.gep(bins, [b.cttz(left, false_bit)])), number)
                cell = b.gep(b.gep(cells, [b.mul(step, number(j))]), [own])
                b.store(b.add(b.load(cell), amount), cell)
                left = b.and_(left, b.sub(left, number(1)))
        return kind(None)

    return emitting(types.none(cells, types.int64, bins, *[types.int64] * 3), emit)


@inlined
def add_group(
    cells: Any,
    step: int,
    bins: Any,
    stride: int,
    rows: Any,
    amounts: Any,
    count: int,
    width: int,
    wanted: int,
) -> None:
    for i in range(count):
        row, ahead = np.int64(rows[i]), np.int64(rows[i + AHEAD])
        prefetch(at(bins, ahead * stride))
        if wanted != ADJACENT:
            prefetch(at(bins, ahead * stride + highest_bit(wanted)))
        prefetch(at(amounts, ahead))
        add_row(cells, step, at(bins, row * stride), width, wanted, amounts[row])


@kernel
def add_rows(
    cells: Any, step: int, bins: Any, stride: int, rows: Any, amounts: Any, count: int, wanted: int
) -> None:
    """Groups are of even width: in a narrow one, updates of a frequent bin wait for each other."""
    columns = count_bits(wanted)
    groups = 1 if columns <= WIDEST else (columns + GROUP - 1) // GROUP
    for start in range(0, count, TILE):
        tile, length, group, left = at(rows, start), lesser(TILE, count - start), cells, wanted
        for remaining in range(groups, 0, -1):
            size, picks = count_bits(left) // remaining, left
            for _ in range(size):
                left &= left - 1
            own, picks = at(bins, lowest_bit(picks)), (picks - left) >> lowest_bit(picks)
            # Constants spare the loop its tests, and a register for each column.
            adjacent = picks & (picks + 1) == 0
            if step == FULL and adjacent and size == GROUP:
                add_group(group, FULL, own, stride, tile, amounts, length, GROUP, ADJACENT)
            elif step == FULL and adjacent:
                add_group(group, FULL, own, stride, tile, amounts, length, size, ADJACENT)
            elif step == FULL:
                add_group(group, FULL, own, stride, tile, amounts, length, size, picks)
            elif not adjacent:
                add_group(group, step, own, stride, tile, amounts, length, size, picks)
            else:
                add_group(group, step, own, stride, tile, amounts, length, size, ADJACENT)
            group = at(group, size * step)


@kernel
def add_levels(w: Any, node: int, shard: int, k: int, cells: Any, column: int) -> None:
    codes, packed = at(w.codes, w.columns[column].source * w.rows), at(w.packed, k * w.rows)
    rows, count = rows_of(w, node, shard)
    for i in range(count):
        row = np.int64(rows[i])
        cells[codes[row]] += packed[row]


@kernel
def add_shard(w: Any, node: int, shard: int, slot: int, first: int, wanted: int) -> None:
    """Add some of a node's rows to the histograms of numeric or one-hot columns."""
    lead, (rows, count) = w.columns[first], rows_of(w, node, shard)
    for k in range(w.outputs):
        cells, packed = cells_of(w, slot, k, first), at(w.packed, k * w.rows)
        if lead.stride:
            bins = at(w.by_row, lead.start)
            add_rows(cells, lead.step, bins, lead.stride, rows, packed, count, wanted)
        else:
            add_levels(w, node, shard, k, cells, first)


@kernel
def sum_by_level(w: Any, node: int, k: int, column: int) -> int:
    """Sum the node's rows in `level_sums`, list their levels in `touched`, and count those.

    The work follows the node's rows, however many levels the category has.
    """
    about, found = w.columns[column], 0
    sums, touched = at(w.level_sums, 0), at(w.touched, 0)
    codes, packed = at(w.codes, about.source * w.rows), at(w.packed, k * w.rows)
    if w.nodes[node].rows > about.levels:
        for shard in range(len(w.spans)):
            add_levels(w, node, shard, k, sums, column)
        for code in range(about.levels + 1):
            touched[found] = code
            found += sums[code] != 0
        return found
    for shard in range(len(w.spans)):
        rows, count = rows_of(w, node, shard)
        for i in range(count):
            row = np.int64(rows[i])
            code, amount = codes[row], packed[row]
            before = sums[code]
            sums[code], touched[found] = before + amount, code
            found += (before == 0) & (amount != 0)
    return found


@inlined
def take_levels(w: Any, found: int) -> None:
    """Move the listed levels' sums to `gathered`, which leaves `level_sums` zero."""
    sums, touched, amounts = at(w.level_sums, 0), at(w.touched, 0), at(w.gathered, 0)
    for i in range(found):
        level = np.int64(touched[i])
        amounts[i], sums[level] = sums[level], 0


@inlined
def cumulate(cells: Any, size: int) -> None:
    carry = splat(np.int64(0))
    for j in range(0, size, WIDTH):
        running = running_sum(load(cells, j))
        store(cells, j, running + carry)
        carry = carry + splat_last(running)


@kernel
def clear(w: Any, slot: int, first: int, wanted: int) -> None:
    for k in range(w.outputs):
        cells, left = cells_of(w, slot, k, first), wanted
        while left:
            for cell in range(0, w.columns[first + lowest_bit(left)].size, WIDTH):
                store(cells, cell, splat(np.int64(0)))
            cells, left = at(cells, w.columns[first].step), left & (left - 1)


@kernel
def combine(w: Any, slot: int, other: int, first: int, last: int, add: bool) -> None:
    """Add another slot's histograms to a slot's, or subtract them."""
    for k in range(w.outputs):
        for column in range(first, last):
            cells, others = cells_of(w, slot, k, column), cells_of(w, other, k, column)
            for j in range(0, w.columns[column].size, WIDTH):
                own, theirs = load(cells, j), load(others, j)
                store(cells, j, own + theirs if add else own - theirs)


@kernel
def sum_shards(w: Any) -> None:
    """Start a tall table's new histograms from this thread's rows; `build` finishes them.

    Every node takes its turn on a shard while that is in the cache.
    """
    state = w.state
    for shard in range(w.part, len(w.spans), w.parts):
        for block in range(len(w.summed)):
            first = w.summed[block, 0]
            wanted = every(first, w.summed[block, 1])
            for place in range(state.frontier):
                index = w.frontier[0, place]
                node = w.nodes[index]
                if node.level == state.level and node.slot != SCRATCH and not node.derived:
                    slot = node.slot + w.part * w.kept
                    if shard == w.part:
                        clear(w, slot, first, wanted)
                    add_shard(w, index, shard, slot, first, wanted)


@kernel
def build(w: Any, node: int, first: int, wanted: int) -> None:
    """Fill the node's slot from its rows. The wanted columns take the block's first places."""
    slot, lead = slot_of(w, node, first), w.columns[first]
    if w.tall and slot != SCRATCH and lead.kind != TABLE:
        for part in range(1, w.parts):
            combine(w, slot, slot + part * w.kept, first, first + count_bits(wanted), True)
    else:
        clear(w, slot, first, wanted)
        for shard in range(0 if lead.kind == TABLE else len(w.spans)):
            add_shard(w, node, shard, slot, first, wanted)
    for k in range(w.outputs):
        cells, left = cells_of(w, slot, k, first), wanted
        if lead.kind == TABLE:  # its levels stand in for the rows
            found, bins = sum_by_level(w, node, k, first), at(w.by_row, lead.start)
            levels, sums = at(w.touched, 0), at(w.level_sums, 0)
            add_rows(cells, lead.step, bins, lead.stride, levels, sums, found, wanted)
            take_levels(w, found)
        while left:
            if lead.kind == ONE_HOT:
                cells[0] = 0  # the unknown level has no column to split on
            else:
                cumulate(cells, w.columns[first + lowest_bit(left)].size)
            cells, left = at(cells, lead.step), left & (left - 1)
