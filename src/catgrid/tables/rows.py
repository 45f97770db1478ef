"""Which rows of a text file or a sheet are data. Of rows to score, any that could be is kept."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from catgrid.tables import cells, limits, names, numbers
from catgrid.tables.cells import Column, RawTable, concatenated
from catgrid.tables.options import Reading
from catgrid.tables.text import counted

Blocks = Iterator[RawTable]
UNIT = re.compile(r"\D.{0,19}")
TOTAL = r"(?i)^(grand )?(totals?|totale|totaal|sum|summe|gesamt\w*|average|mean)( ?\(.*\))?:?$"


def data(blocks: Blocks, reading: Reading) -> Blocks:
    if reading.scoring is None:
        blocks = (block.keep(_filled(block)) for block in blocks)
    blocks = gathered(_without_repeated_headers(blocks, reading.notes), reading)
    blocks = _without_padding(_without_units(blocks, reading), reading.notes)
    return _without_totals(blocks, reading)


def gathered(blocks: Blocks, reading: Reading) -> Blocks:
    """All the rows as one block, or else blocks so long that the first holds the whole sample."""
    held, rows = [], 0
    for block in blocks:
        held.append(block)
        rows += len(block.rows)
        if reading.block is None:
            limits.check_shape(rows, len(block.names))
        elif rows > cells.SAMPLE:
            yield concatenated(held)
            held, rows = [], 0
    if rows:
        yield concatenated(held)


def _filled(table: RawTable) -> np.ndarray:
    filled = np.zeros(len(table.rows), bool)
    for column in table:
        filled |= ~column.empty[column.codes]
        if filled.all():
            break
    return filled


def _without_repeated_headers(blocks: Blocks, notes: list[str]) -> Blocks:
    """Files that were joined end to end have their header again at each joint."""
    repeats = 0
    for block in blocks:
        named = [name for name in block.names if not name.startswith(names.UNNAMED)]
        header = np.full(len(block.rows), len(named) > 1)
        for name in named:
            if not header.any():
                break
            header &= block[name].among([name])[block[name].codes]
        repeats += int(header.sum())
        yield block.keep(~header)
    if repeats:
        notes.append(f"Left out: {counted(repeats, 'repeat')} of the header among the rows.")


def _without_units(blocks: Blocks, reading: Reading) -> Blocks:
    for number, block in enumerate(blocks):
        if not number and _starts_with_units(block.part(0, cells.SAMPLE), reading.scoring):
            reading.notes.append("The row below the header holds units, and is left out.")
            block = block.part(1, len(block.rows))
        yield block


def _starts_with_units(top: RawTable, scoring: dict[str, list[str]] | None) -> bool:
    """The first row has only short words and dashes, each above nothing but numbers."""
    if min(top.raw.shape) < 3:
        return False
    units = False
    for column in (column for column in top if column.cell(0)):
        if not UNIT.fullmatch(column.cell(0)):
            return False
        valid = numbers.scan(column).valid
        words = column.counts * (~valid & ~numbers.missing(column))
        first = column.codes[0]
        if valid[first] or words.sum() > min(words[first], 1):
            return False
        name = names.lookup(column.name, scoring or ())
        if scoring is None or (name and column.cell(0) not in scoring[name]):
            units |= bool(words[first] and valid.any())
    return units


def _without_padding(blocks: Blocks, notes: list[str]) -> Blocks:
    """Empty rows are held back until a filled one shows that they don't pad the end."""
    held: list[RawTable] = []
    empty = 0
    for block in blocks:
        filled = _filled(block)
        empty += int((~filled).sum())
        end = int(np.flatnonzero(filled | (len(block.names) == 1)).max(initial=-1)) + 1
        if end:
            yield from [*held, block if end == len(filled) else block.part(0, end)]
            held = []
        if end < len(filled):
            held.append(block.part(end, len(filled)))
    padding = sum(len(block.rows) for block in held)
    if padding == 1:  # too little to be padding
        yield from held
    elif padding:
        notes.append(f"Left out: {counted(padding, 'empty row')} at the end.")
        empty -= padding
    if empty:
        notes.append(f"Kept, with every value missing: {counted(empty, 'empty row')}.")


def _without_totals(blocks: Blocks, reading: Reading) -> Blocks:
    labels, rows, last = Counter[str](), 0, ""
    for block in blocks:
        if reading.scoring is None and len(block.rows) > 2 and _ends_in_totals(list(block)):
            reading.notes.append("The last row holds totals, and is left out.")
            yield block.keep(np.arange(len(block.rows), 0, -1) > 1)
            continue
        column = next(iter(block))
        found = column.matches(TOTAL)
        labels.update(dict(zip(column.texts(found), column.counts[found], strict=True)))
        rows, last = rows + len(column), column.cell(-1)
        yield block
    if rows > limits.MIN_ROWS and labels[last] == 1:
        reading.notes.append("The last row may hold totals, but is read like any other.")


def _ends_in_totals(columns: list[Column]) -> bool:
    filled = [column for column in columns if column.cell(-1)]
    labels = [c for c in filled if _ends_in_label(c)]
    others = [column for column in filled if column not in labels]
    long = len(columns[0].codes) > limits.MIN_ROWS  # in a short table, much happens by chance
    if not labels:
        return long and bool(others) and all(map(_ends_in_sum, others))
    only_figures = all(re.search(r"\d", column.cell(-1)) for column in others)
    summary = long and only_figures and filled[0] in labels and 1 < len(filled) < len(columns) - 1
    return summary or any(map(_ends_in_sum, others))


def _ends_in_label(column: Column) -> bool:
    return bool(re.match(TOTAL, column.cell(-1))) and column.counts[column.codes[-1]] == 1


def _ends_in_sum(column: Column) -> bool:
    found = numbers.scan(column)
    for reading in (found.point, found.comma):
        above, last = np.nan_to_num(reading[column.codes[:-1]]), reading[column.codes[-1]]
        # Rounding for display moves a sum a little.
        if abs(last) > 1.1 * np.abs(above).max() and np.isclose(above.sum(), last, rtol=1e-3):
            return True
    return False
