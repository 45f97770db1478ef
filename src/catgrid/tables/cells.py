"""A table before anything is inferred: columns of text, each distinct value held once.

Every format is brought to this form, so one set of rules reads them all, and the rules cost
time by distinct value instead of by row.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.core.errors import CatgridError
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
FRAME = "the data frame"
SAMPLE = 2_000  # the top rows, in which other columns are searched for evidence
# A fourth decimal keeps a stored 1.234 from being taken for 1234 with a thousands point. The null
# tells it from one that was written, and `clean` trims that.
FOURTH = "0\0"


def kind_of(stored: pa.DataType) -> str:
    plain = stored.value_type if pa.types.is_dictionary(stored) else stored
    return next((name for name, test in KINDS.items() if test(plain)), "")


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
    def stacked(cls, columns: Iterable[pa.ChunkedArray], kind: pa.DataType) -> Column:
        """Several columns end to end, so that a rule is applied once for all of them."""
        return cls.of("", pa.chunked_array([c for cells in columns for c in cells.chunks], kind))

    @classmethod
    def of_objects(cls, name: str, cells: Sequence[object]) -> Column:
        """From Python values of mixed types, with None for missing."""
        return cls.of(name, pa.array([cell_text(cell) for cell in cells], pa.string()))

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def kind(self) -> str:
        """The stored type of the values, or "" where a file holds mere text."""
        return "" if self.source is None else kind_of(self.source.type)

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


@dataclass(frozen=True)
class RawTable:
    """All of a table's rows, or a block of them."""

    raw: pa.Table  # the cells as they were written
    rows: np.ndarray  # each row's number among the file's data rows, from 0
    typed: bool = False
    mixed: frozenset[str] = frozenset()  # a frame's columns of several types, held as mere text
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    repeated: frozenset[str] = frozenset()  # names that the header has more than once
    index: frozenset[str] = frozenset()  # columns that label the rows
    title: str = FRAME
    sha256: str = ""  # of the file's bytes
    columns: dict[str, Column] = field(default_factory=dict)  # those asked for so far

    @cached_property
    def names(self) -> list[str]:
        return self.raw.column_names

    @cached_property
    def cells(self) -> dict[str, pa.ChunkedArray]:
        return dict(zip(self.names, self.raw.columns, strict=True))

    def __iter__(self) -> Iterator[Column]:
        return (self[name] for name in self.names)

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            typed = self.typed and name not in self.mixed
            try:
                self.columns[name] = Column.of(name, self.cells[name], typed)
            except pa.ArrowException:
                raise CatgridError(f"{name!r} holds neither text, numbers nor dates.") from None
        return self.columns[name]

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

    def keep(self, rows: np.ndarray) -> RawTable:
        if rows.all():
            return self
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, raw=self.raw.filter(rows), rows=self.rows[rows], columns=columns)

    def part(self, start: int, stop: int) -> RawTable:
        rows = self.rows[start:stop]
        return replace(self, raw=self.raw[start:stop], rows=rows, columns={})

    def noting(self, note: str) -> RawTable:
        return replace(self, notes=[*self.notes, note])

    def locate(self, column: Column, which: np.ndarray) -> str:
        """The first cell that holds one of the chosen values, for a message."""
        row = int(np.where(which[column.codes], self.rows, np.inf).argmin())
        return f"{column.name!r} has {column.cell(row)[:60]!r} in data row {self.rows[row] + 1:,}"


def concatenated(blocks: Sequence[RawTable]) -> RawTable:
    if len(blocks) == 1:
        return blocks[0]
    raw, rows = pa.concat_tables(b.raw for b in blocks), np.concatenate([b.rows for b in blocks])
    return replace(blocks[0], raw=raw, rows=rows, columns={})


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
        return text + FOURTH * (text[-4:-3] == "." and "e" not in text)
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
    return pc.replace_substring_regex(text, r"^(-?\d{1,3}\.\d{3})$", r"\10")  # see FOURTH
