"""The ordinary columns of a few new rows, all at once. One by one, a wide row takes too long."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from catgrid.tables import levels, numbers
from catgrid.tables.cells import Column, kind_of
from catgrid.tables.parser import Parser
from catgrid.tables.schema import ColumnSchema, narrowed

FEW_ROWS = 100


def ordinary(
    entries: dict[str, ColumnSchema], found: dict[str, str], parser: Parser
) -> dict[str, Any]:
    """The features that hold only plain numbers or known levels. `found` has the table's names."""
    table, values = parser.table, {}
    alike: dict[tuple, list] = defaultdict(list)
    for entry in entries.values() if 0 < len(table.rows) <= FEW_ROWS else ():
        cells = table.cells[found[entry["name"]]]
        special = entry["role"] in ("date", "text") or entry.get("unit") or "merged" in entry
        if not special and kind_of(cells.type):
            alike[entry["role"], cells.type].append((entry, cells))
    for (role, kind), members in alike.items():
        column = Column.stacked((cells for _, cells in members), kind)
        read = _levels if role == "category" else _numbers
        values.update(read([entry for entry, _ in members], column, parser))
    return values


def _numbers(entries: list[ColumnSchema], column: Column, parser: Parser) -> dict[str, Any]:
    scan, codes = numbers.scan(column), column.codes.reshape(len(entries), -1)
    plain = (column.matches(numbers.PLAIN) & scan.valid) | numbers.missing(column)
    offsets = np.array([[entry["features"][0]["offset"]] for entry in entries])
    features = narrowed(scan.point[codes] - offsets)
    checks = plain[codes].all(axis=1), scan.ambiguous[codes].any(axis=1)
    return {
        entry["name"]: values
        for entry, values, read, ambiguous in zip(entries, features, *checks, strict=True)
        if read and not (ambiguous and parser.decimal(".", entry["style"]) != ".")
    }


def _levels(entries: list[ColumnSchema], column: Column, parser: Parser) -> dict[str, Any]:
    texts = column.values.to_numpy(zero_copy_only=False)[column.codes].reshape(len(entries), -1)
    values = {}
    for entry, cells in zip(entries, texts.tolist(), strict=True):
        present = sorted(set(cells) - {""})
        if set(present) <= set(entry["levels"]) and not ("marker" in entry and "" in cells):
            codes = np.array([present.index(cell) if cell else -1 for cell in cells], np.int8)
            dtype = levels.dtype(*present)
            values[entry["name"]] = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    return values
