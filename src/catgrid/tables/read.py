"""Any supported file to a table of its data rows."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from catgrid.core.errors import CatgridError
from catgrid.tables import delimited, limits, numbers, typed, workbook
from catgrid.tables.cells import Column, Table
from catgrid.tables.options import Options
from catgrid.tables.text import counted

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ARCHIVES = (b"\x1f\x8b", b"BZh91", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
UNIT = re.compile(r"\D.{0,19}")
TOTAL = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|gesamt\w*|average|mean)( ?\(.*\))?:?", re.IGNORECASE
)


def read(path: Path, wanted: Collection[str], options: Options, keep_gaps: bool = False) -> Table:
    """Read a file by its content, whatever its extension.

    `wanted` are names that the header should have; they settle the separator, the sheet and
    the header's row. `keep_gaps` keeps rows of empty cells, apart from padding at the end.
    """
    if not path.is_file():
        raise CatgridError(f"There is no file {str(path)!r}.")
    limits.check(path.stat().st_size, limits.MAX_BYTES, "bytes")
    try:
        with path.open("rb") as stream:
            start = stream.read(8)
    except OSError as error:
        raise CatgridError(f"{str(path)!r} cannot be read: {error.strerror}.") from None
    if start.startswith(ARCHIVES):
        raise CatgridError(f"{path.name} is compressed. Unpack it first.")
    if start.startswith(b"PAR1") and not start[4:5].isalnum():
        table = typed.read_parquet(path)
    else:
        reader = workbook if start.startswith(WORKBOOKS) else delimited
        table = _data_rows(reader.read(path, wanted, options), keep_gaps)
    if not len(table.rows) or not table.columns:
        raise CatgridError(f"{path.name} has no data rows below its header.")
    return table


def _data_rows(table: Table, keep_gaps: bool) -> Table:
    table = _without_repeated_headers(_without_empty_rows(table, keep_gaps))
    if len(table.rows) > 2 and _starts_with_units(table.columns):
        table = table.keep(table.rows > table.rows[0])
        table = table.noting("The row below the header holds units, and is left out.")
    if len(table.rows) > 2 and _ends_in_totals(table.columns):
        table = table.keep(table.rows < table.rows[-1])
        table = table.noting("The last row holds totals, and is left out.")
    return replace(table, rows=np.arange(len(table.rows)))


def _without_empty_rows(table: Table, keep_gaps: bool) -> Table:
    filled = np.zeros(len(table.rows), bool)
    for column in table.columns:
        filled |= ~column.empty[column.codes]
    if not keep_gaps:
        return table.keep(filled)
    end = np.flatnonzero(filled).max(initial=-1) + 1
    if len(filled) - end == 1 or len(table.columns) == 1:  # too little to be padding
        end = len(filled)
    if gaps := int((~filled[:end]).sum()):
        table = table.noting(f"Kept, with every value missing: {counted(gaps, 'empty row')}.")
    return table.keep(table.rows < end)


def _without_repeated_headers(table: Table) -> Table:
    """Files that were joined end to end have their header again at each joint."""
    named = [column for column in table.columns if not column.name.startswith("Unnamed: ")]
    header = np.full(len(table.rows), len(named) > 1)
    for column in named:
        if header.any():
            header &= column.codes == column.values.index(column.name).as_py()
    if not header.any():
        return table
    copies = counted(int(header.sum()), "repeat")
    return table.keep(~header).noting(f"Left out: {copies} of the header among the rows.")


def _starts_with_units(columns: list[Column]) -> bool:
    """The first row has only short words and dashes, each above nothing but numbers."""
    filled = [column for column in columns if column.cell(0)]
    if len(columns) < 3 or not all(UNIT.fullmatch(column.cell(0)) for column in filled):
        return False
    units = 0
    for column in filled:
        valid = numbers.scan(column).valid
        words = column.counts * (~valid & ~numbers.missing(column))
        first = column.codes[0]
        if valid[first] or not valid.any() or words.sum() > min(words[first], 1):
            return False
        units += words[first]
    return units > 0


def _ends_in_totals(columns: list[Column]) -> bool:
    filled = [column for column in columns if column.cell(-1)]
    labels = [c for c in filled if TOTAL.fullmatch(c.cell(-1)) and c.counts[c.codes[-1]] == 1]
    others = [column for column in filled if column not in labels]
    long = len(columns[0].codes) > limits.MIN_ROWS  # in a short table, much happens by chance
    if not labels:
        return long and bool(others) and all(map(_ends_in_sum, others))
    only_figures = all(re.search(r"\d", column.cell(-1)) for column in others)
    summary = long and only_figures and filled[0] in labels and 1 < len(filled) < len(columns) - 1
    return summary or any(map(_ends_in_sum, others))


def _ends_in_sum(column: Column) -> bool:
    found = numbers.scan(column)
    for reading in (found.point, found.comma):
        above, last = np.nan_to_num(reading[column.codes[:-1]]), reading[column.codes[-1]]
        # Rounding for display moves a sum a little.
        if abs(last) > 1.1 * np.abs(above).max() and np.isclose(above.sum(), last, rtol=1e-3):
            return True
    return False
