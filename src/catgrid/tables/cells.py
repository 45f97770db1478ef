"""A table before anything is inferred: columns of text, each distinct value held once.

Every format is brought to this form, so one set of rules reads them all, and the rules cost
time by distinct value instead of by row.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.tables.text import clean

EXACT = np.float64(1e15)  # float64 holds every whole number below this


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`. An empty cell is the empty string."""

    name: str
    values: pa.Array
    codes: np.ndarray

    @classmethod
    def of(cls, name: str, cells: pa.Array | pa.ChunkedArray) -> Column:
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        column = cls(name, encoded.dictionary, encoded.indices.to_numpy())
        return column.respelled(clean(_as_text(column.values)))

    @classmethod
    def of_objects(cls, name: str, cells: Sequence[object]) -> Column:
        """From Python values of mixed types, with None for missing."""
        return cls.of(name, pa.array([cell_text(cell) for cell in cells], pa.string()))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def empty(self) -> np.ndarray:
        return mask(pc.equal(self.values, ""))

    def matches(self, pattern: str) -> np.ndarray:
        return mask(pc.match_substring_regex(self.values, pattern))

    def cell(self, row: int) -> str:
        return self.values[self.codes[row]].as_py()

    def texts(self, which: np.ndarray) -> list[str]:
        return self.values.filter(which).to_pylist()

    def respelled(self, values: pa.Array) -> Column:
        """Replace each distinct value, merging those that become equal."""
        if values.equals(self.values):
            return self
        merged = pc.dictionary_encode(values)
        return Column(self.name, merged.dictionary, merged.indices.to_numpy()[self.codes])

    def take(self, rows: np.ndarray) -> Column:
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return Column(self.name, self.values.filter(used), renumbered[codes])


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: np.ndarray  # each row's number among the file's data rows, from 0
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    repeated: frozenset[str] = frozenset()  # names that the header has more than once

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    def keep(self, rows: np.ndarray) -> Table:
        if rows.all():
            return self
        return replace(self, columns=[c.take(rows) for c in self.columns], rows=self.rows[rows])

    def noting(self, note: str) -> Table:
        return replace(self, notes=[*self.notes, note])

    def locate(self, column: Column, which: np.ndarray) -> str:
        """The first cell that holds one of the chosen values, for a message."""
        row = int(which[column.codes].argmax())
        return f"{column.name!r} has {column.cell(row)[:60]!r} in data row {self.rows[row] + 1:,}"


def mask(flags: pa.Array) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def spell(numbers: np.ndarray) -> pa.Array:
    """One spelling for each number, whole ones without a point. NaN gives null."""
    whole = (np.abs(numbers) < EXACT) & (numbers == np.floor(numbers))
    integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
    return pc.if_else(whole, integers, pa.array(numbers, from_pandas=True).cast(pa.string()))


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) < EXACT:
            return str(int(cell))
        text = repr(float(cell))
        return text + "0" * (text[-4:-3] == "." and "e" not in text)  # see _as_text
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_boolean(values.type):
        return pc.if_else(values, "True", "False")
    if pa.types.is_duration(values.type):
        values = pa.array(values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_timestamp(values.type):
        # Times with a zone are held in UTC, and this drops the zone.
        text = values.cast(pa.timestamp(values.type.unit)).cast(pa.string())
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    if pa.types.is_floating(values.type):
        text = spell(values.to_numpy(zero_copy_only=False))
    elif pa.types.is_decimal(values.type):
        text = values.cast(pa.string())
    else:
        return values.cast(pa.string())
    # A fourth decimal keeps a stored 1.234 from being taken for 1234 with a thousands point.
    return pc.replace_substring_regex(text, r"^(-?\d{1,3}\.\d{3})$", r"\10")
