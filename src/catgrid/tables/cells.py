"""A table before anything is inferred: columns of text, each distinct value held once.

Every format is brought to this form, so one set of rules reads them all, and the rules cost
time by distinct value instead of by row.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.tables.text import clean, joined, offsets

EXACT = np.float64(1e15)  # float64 holds every whole number below this
KINDS = {
    "float": pa.types.is_floating,
    "text": lambda kind: kind in (pa.string(), pa.large_string(), pa.string_view()),
    "int": pa.types.is_integer,
    "bool": pa.types.is_boolean,
    "decimal": pa.types.is_decimal,
    "date": lambda kind: pa.types.is_timestamp(kind) or pa.types.is_date(kind),
    "duration": pa.types.is_duration,
}


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`. An empty cell is the empty string."""

    name: str
    values: pa.Array
    codes: np.ndarray
    source: pa.Array | None = None  # all of a frame's own cells, whose type is trusted

    @classmethod
    def of(cls, name: str, cells: pa.Array | pa.ChunkedArray, typed: bool = False) -> Column:
        plain = cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
        plain = plain.cast(pa.float32()) if plain.type == pa.float16() else plain
        if isinstance(plain, pa.ChunkedArray) and (plain.num_chunks == 1 or plain.null_count):
            plain = plain.combine_chunks()  # Arrow cannot join dictionaries of NaN and null
        encoded = plain.dictionary_encode("encode")
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        column = cls(name, encoded.dictionary, encoded.indices.to_numpy(), cells if typed else None)
        return column.respelled(clean(_as_text(column.values)))

    @classmethod
    def stacked(cls, columns: Iterable[pa.Array | pa.ChunkedArray], kind: pa.DataType) -> Column:
        """Several columns end to end, so that a rule is applied once for all of them."""
        chunks = [chunk for cells in columns for chunk in getattr(cells, "chunks", [cells])]
        return cls.of("", pa.chunked_array(chunks, kind))

    @staticmethod
    def takes(cells: Cells) -> bool:
        """Whether `of` is sure to succeed, so that it can wait."""
        if isinstance(cells, Column):
            return True
        kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        return any(test(kind) for test in KINDS.values())

    @classmethod
    def of_objects(cls, name: str, cells: Sequence[object]) -> Column:
        """From Python values of mixed types, with None for missing."""
        return cls.of(name, pa.array([cell_text(cell) for cell in cells], pa.string()))

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def kind(self) -> str:
        """The stored type of the values, or "" where a file holds mere text."""
        kind = pa.null() if self.source is None else self.source.type
        kind = getattr(kind, "value_type", kind)
        return next((name for name, test in KINDS.items() if test(kind)), "")

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def empty(self) -> np.ndarray:
        return self.lengths == 0

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(offsets(self.values))

    def has(self, pattern: bytes) -> bool:
        """A quick look through all the values, which spares Arrow compiling a pattern in vain."""
        return re.search(pattern, joined(self.values)) is not None

    def among(self, texts: Iterable[str]) -> np.ndarray:
        return mask(pc.is_in(self.values, pa.array(texts, pa.string())))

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
        return replace(self, values=merged.dictionary, codes=merged.indices.to_numpy()[self.codes])

    def take(self, rows: np.ndarray) -> Column:
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return replace(self, values=self.values.filter(used), codes=renumbered[codes])


Cells: TypeAlias = Column | pa.Array | pa.ChunkedArray


@dataclass(frozen=True)
class Table:
    cells: dict[str, Cells]  # each becomes a `Column` when it is first asked for
    rows: np.ndarray  # each row's number among the file's data rows, from 0
    typed: bool = False
    separator: str | None = None
    footer: list[str] = field(default_factory=list)  # lines of text below the rows
    notes: list[str] = field(default_factory=list)
    repeated: frozenset[str] = frozenset()  # names that the header has more than once
    index: frozenset[str] = frozenset()  # columns that label the rows
    title: str = "the data frame"
    sha256: str = ""  # of the file's bytes

    @property
    def names(self) -> list[str]:
        return list(self.cells)

    def __iter__(self) -> Iterator[Column]:
        return (self[name] for name in self.names)

    def __getitem__(self, name: str) -> Column:
        cells = self.cells[name]
        if not isinstance(cells, Column):
            cells = self.cells[name] = Column.of(name, cells, self.typed)
        return cells

    def digest(self) -> str:
        """The SHA-256 of the file, or else of the names, types and values."""
        if self.sha256:
            return self.sha256
        digest = hashlib.sha256()
        for column in self:
            kind = "" if column.source is None else str(column.source.type).replace("large_", "")
            digest.update(repr((column.name, kind, len(column), len(column.values))).encode())
            digest.update(column.lengths.tobytes() + joined(column.values) + column.codes.tobytes())
        return digest.hexdigest()

    def keep(self, rows: np.ndarray) -> Table:
        if rows.all():
            return self
        return replace(self, cells={c.name: c.take(rows) for c in self}, rows=self.rows[rows])

    def noting(self, note: str) -> Table:
        return replace(self, notes=[*self.notes, note])

    def locate(self, column: Column, which: np.ndarray) -> str:
        """The first cell that holds one of the chosen values, for a message."""
        row = int(which[column.codes].argmax())
        return f"{column.name!r} has {column.cell(row)[:60]!r} in data row {self.rows[row] + 1:,}"


def mask(flags: pa.Array) -> np.ndarray:
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def spell(numbers: np.ndarray) -> pa.Array:
    """One spelling for each number, whole ones without a point. NaN gives null."""
    whole = (np.abs(numbers) < EXACT) & (numbers == np.floor(numbers))
    text = pa.array(numbers, from_pandas=True).cast(pa.string())
    if not whole.any():
        return text
    return pc.replace_with_mask(
        text, whole, pa.array(numbers[whole].astype(np.int64)).cast("string")
    )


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
    if pa.types.is_string(values.type):
        return values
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
    if np.diff(offsets(text.drop_null())).min(initial=9) > 8:
        return text
    # A fourth decimal keeps a stored 1.234 from being taken for 1234 with a thousands point.
    return pc.replace_substring_regex(text, r"^(-?\d{1,3}\.\d{3})$", r"\10")
