"""A publisher's text file or workbook as named columns, however it was last saved."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from catgrid.core.archives import unpacked
from catgrid.core.errors import CatgridError, nearest
from catgrid.tables import numbers, workbook
from catgrid.tables.cells import Column
from catgrid.tables.delimited import SEPARATORS
from catgrid.tables.text import clean, decode

HEADER_ROWS = 30
MAX_UNPACKED = 500_000_000  # leaves room for County Business Patterns, a 14 MB archive
WITHHELD = r"(?i)^(\((NA|NM|D|L|T)\)|[NDS])$"  # as BEA and the Census Bureau mark it
Row = tuple[int, list[str]]


def key(label: str) -> str:
    """A column's name without the case, spaces and punctuation that vary between releases."""
    return re.sub(r"[\W_]+", "", label.casefold())


@dataclass(frozen=True)
class Sheet:
    """Cells as text. Columns are asked for by `key`."""

    labels: list[str]
    cells: np.ndarray
    lines: np.ndarray
    title: str  # whatever stands above the header
    decimal_point: bool  # known to use a point, being a workbook or separated by commas

    def __contains__(self, name: str) -> bool:
        return name in map(key, self.labels)

    def where(self, rows: np.ndarray) -> Self:
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def position(self, name: str) -> int:
        keys = [key(label) for label in self.labels]
        if name not in keys:
            raise CatgridError(
                f"its layout has changed: it has no column {name!r}. {nearest(name, self.labels)}"
            )
        if keys.count(name) > 1:
            raise CatgridError(f"it has the column {name!r} more than once.")
        return keys.index(name)

    def text(self, name: str) -> pd.Series:
        return clean(pa.array(self.cells[:, self.position(name)], pa.string())).to_pandas()

    def numbers(self, name: str) -> np.ndarray:
        return self.block([self.position(name)])[:, 0]

    def codes(self, name: str) -> np.ndarray:
        """A column of whole numbers, none of them missing."""
        values = self.numbers(name)
        bad = ~(values >= 0) | (values != np.floor(values)) | (values > 1e15)
        if bad.any():
            raise self._fault(int(bad.argmax()), self.position(name), "is not a code")
        return values.astype(np.int64)

    def years(self, prefix: str = "") -> pd.DataFrame:
        """The columns named `prefix` and a year, labelled by that year."""
        matches = (re.fullmatch(prefix + r"(\d{4})0?", key(label)) for label in self.labels)
        found = {position: int(match[1]) for position, match in enumerate(matches) if match}
        if not found:
            raise CatgridError(f"its layout has changed: it has no column like '{prefix}2018'.")
        if len(set(found.values())) < len(found):
            raise CatgridError(f"it has more than one column '{prefix}YYYY' for some year.")
        return pd.DataFrame(self.block(list(found)), columns=list(found.values()))

    def block(self, positions: list[int]) -> np.ndarray:
        """These columns as numbers. They must agree on the decimal mark."""
        cells = Column.of("", pa.array(self.cells[:, positions].ravel(), pa.string()))
        scan = numbers.scan(cells)
        marks = {"."} if self.decimal_point else scan.marks()
        values = scan.comma if marks == {","} else scan.point
        missing = numbers.missing(cells) | cells.matches(WITHHELD)
        has_unit = ~scan.units.matches(r"^\$?$")[scan.units.codes]
        faults = {
            "is not a number": (np.isnan(values) & ~missing) | has_unit,
            "may hold a decimal or a thousands mark; save the file with commas between columns": (
                scan.ambiguous & (not marks)
            ),
        }
        for problem, bad in faults.items():
            if bad.any():
                row, column = divmod(int(bad[cells.codes].argmax()), len(positions))
                raise self._fault(row, positions[column], problem)
        return values[cells.codes].reshape(-1, len(positions))

    def _fault(self, row: int, position: int, problem: str) -> CatgridError:
        value = self.cells[row, position][:40]
        return CatgridError(
            f"{value!r} in line {self.lines[row]}, column {self.labels[position]!r}, {problem}."
        )


def contents(path: Path, member: str = "") -> bytes:
    """The file's bytes or, if it is an archive, those of the one member that fits the pattern."""
    data = unpacked(io.BytesIO(path.read_bytes()), io.BytesIO, "it", member, MAX_UNPACKED).read()
    if not data.strip():
        raise CatgridError("it is empty.")
    if re.match(rb"(\xef\xbb\xbf)?\s*<", data):
        raise CatgridError("it is a web page, not data; the file may have moved.")
    return data


def read_sheet(data: bytes, header: Sequence[str], headless: bool = False) -> Sheet:
    """Find the row that has all the keys in `header`, each a regular expression.

    A `headless` file has no such row, and `header` names its columns.
    """
    for rows, decimal_point in _grids(data):
        above: list[str] = []
        for number, row in islice(rows, HEADER_ROWS):
            if headless and len(row) == len(header):
                return _sheet(list(header), [(number, row), *rows], "", decimal_point)
            keys = [key(cell) for cell in row]
            if all(any(re.fullmatch(name, found) for found in keys) for name in header):
                return _sheet(row, rows, " ".join(above), decimal_point)
            above += row
    raise CatgridError(
        f"its layout has changed: none of its first {HEADER_ROWS} rows has the columns "
        f"{', '.join(header)}."
    )


def _grids(data: bytes) -> Iterator[tuple[Iterator[Row], bool]]:
    """Each way to see the file as rows: by worksheet, or by separator."""
    if data.startswith(workbook.SIGNATURES):
        with workbook.opened(io.BytesIO(data), "it") as book:
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                yield _filled([str(cell) for cell in row] for row in rows), True
        return
    text = decode(data).rstrip("\x1a")
    for separator in SEPARATORS:
        lines = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        yield _filled(lines), separator == ","


def _filled(rows: Iterable[list[str]]) -> Iterator[Row]:
    try:
        for number, row in enumerate(rows, 1):
            if any(map(str.strip, row)):
                yield number, row
    except csv.Error as error:
        raise CatgridError(f"it is not a table ({error}).") from error


def _sheet(header: list[str], rows: Iterable[Row], title: str, decimal_point: bool) -> Sheet:
    labels = [label.strip() for label in header]
    while not labels[-1]:
        labels.pop()
    width, cells, lines = len(labels), [], []
    for number, row in rows:
        is_note = not any(map(str.strip, row[1:])) and re.search(r"[^\W\d_]{3}", row[0])
        if is_note or row == header:
            continue
        if len(row) < width or any(map(str.strip, row[width:])):
            raise CatgridError(
                f"line {number} has {len(row)} cells for {width} columns; "
                "the file is cut off or damaged."
            )
        cells.append(row[:width])
        lines.append(number)
    if not cells:
        raise CatgridError("it has no rows below its header.")
    return Sheet(labels, np.array(cells, dtype=object), np.array(lines), title, decimal_point)
