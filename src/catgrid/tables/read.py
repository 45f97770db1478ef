"""Any supported file or data frame to a table of its data rows."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from catgrid.core.errors import CatgridError
from catgrid.tables import delimited, limits, names, numbers, typed, workbook
from catgrid.tables.cells import Column, Table
from catgrid.tables.options import Options
from catgrid.tables.text import counted, quoted

Source = Any  # a path, or a pandas or Polars frame
Words = dict[str, list[str]]  # a model's numeric columns, each with the words that it may hold

ZIP = b"PK\x03\x04"
ARFF = rb"(?i)(\xef\xbb\xbf)?(\s|%.*)*+@relation\s"
FOREIGN = {
    "a tar, 7z or RAR archive": rb"(?s).{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a",
    "a Feather file": rb"ARROW1\0|FEA1\0",
    "an R, SPSS, Stata or SAS file": rb"RD[AX]\d\n|X\n\0|\$FL[23]@|<stata_dta>|\0{12}\xc2\xea",
    "a database, a pickle or an array": rb"SQLite format|\x89HDF|\x80[\2-\5]|\x93NUMPY",
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:',
    "a web page, XML or PDF": rb"(?i)\s*<(!doctype|html|\?xml|table)\b|%PDF-",
}
UNIT = re.compile(r"\D.{0,19}")
TOTAL = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|gesamt\w*|average|mean)( ?\(.*\))?:?", re.IGNORECASE
)


def read(
    source: Source, wanted: Collection[str], options: Options, scoring: Words | None = None
) -> Table:
    """Read a frame, or a file by its content, whatever its extension.

    `wanted` are names that the header should have; they settle the separator, the sheet and
    the header's row. With `scoring`, every row that could be data is kept.
    """
    if not isinstance(source, str | os.PathLike):
        return typed.read_frame(source)
    path = Path(source)
    if not path.is_file():
        raise CatgridError(f"There is no file {str(path)!r}.")
    limits.check(path.stat().st_size, limits.MAX_BYTES, "bytes")
    try:
        data = path.read_bytes()  # once, so that the hash is of what is parsed
    except OSError as error:
        raise CatgridError(f"{str(path)!r} cannot be read: {error.strerror}.") from None
    sha256, title = hashlib.sha256(data).hexdigest(), path.name
    data = _unpacked(data, title)
    for kind, signature in FOREIGN.items():
        if re.match(signature, data):
            raise CatgridError(f"{title} is {kind}. Save its table as CSV or Parquet.")
    if re.match(rb"PAR1\W", data):
        table = typed.read_parquet(data, title)
    elif re.match(ARFF, data):
        table = typed.read_arff(data, title)
    else:
        reader = workbook if data.startswith((ZIP, b"\xd0\xcf\x11\xe0")) else delimited
        table = _data_rows(reader.read(data, title, wanted, options), scoring)
    if not len(table.rows) or not table.cells:
        raise CatgridError(f"{title} has no data rows below its header.")
    return replace(table, title=title, sha256=sha256)


def _unpacked(data: bytes, title: str) -> bytes:
    openers: dict[bytes, Callable] = {
        rb"\x1f\x8b": gzip.open,
        rb"BZh\d1AY": bz2.open,
        rb"\xfd7zXZ": lzma.open,
        rb"\(\xb5/\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
        ZIP: _only_member,
    }
    opener = next((opener for start, opener in openers.items() if re.match(start, data)), None)
    if opener is None:
        return data
    unpacked = io.BytesIO()
    try:
        with opener(io.BytesIO(data)) as stream:
            while unpacked.write(stream.read(1 << 20)):
                limits.check(unpacked.tell(), limits.MAX_BYTES, "bytes or more when unpacked")
    except (
        OSError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        lzma.LZMAError,
        zlib.error,
    ) as error:
        raise CatgridError(f"{title} cannot be unpacked: {error}") from None
    return unpacked.getvalue()


def _only_member(file: io.BytesIO) -> Any:
    """The one file in a zip archive, or the archive itself if it is a workbook."""
    archive = zipfile.ZipFile(file)
    members = [n for n in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]|^__MACOSX", n)]
    if {"[Content_Types].xml", "mimetype"} & {*members}:
        return io.BytesIO(file.getvalue())
    if len(members) != 1:
        raise CatgridError(
            f"The zip archive holds {counted(len(members), 'file')}: {quoted(members, 5)}. "
            "Unpack the one with the table."
        )
    return archive.open(members[0])


def _data_rows(table: Table, scoring: Words | None) -> Table:
    table = _without_repeated_headers(_without_empty_rows(table, scoring is not None))
    if table.footer:
        if scoring is not None and re.fullmatch(r"-?\w[\w.-]*", table.footer[0]):
            raise CatgridError(
                f"The line {quoted(table.footer[:1])} at the end has 1 field where the table has "
                f"{len(table.cells)}. Complete it, or remove it."
            )
        table = table.noting(f"The text below the table is left out: {quoted(table.footer, 2)}.")
    if len(table.rows) > 2 and _starts_with_units(table, scoring):
        table = table.keep(table.rows > table.rows[0])
        table = table.noting("The row below the header holds units, and is left out.")
    if len(table.rows) > 2 and scoring is None and _ends_in_totals(list(table)):
        table = table.keep(table.rows < table.rows[-1])
        table = table.noting("The last row holds totals, and is left out.")
    elif len(table.rows) > limits.MIN_ROWS and _ends_in_label(table[table.names[0]]):
        table = table.noting("The last row may hold totals, but is read like any other.")
    return replace(table, rows=np.arange(len(table.rows)))


def _without_empty_rows(table: Table, scoring: bool) -> Table:
    filled = np.zeros(len(table.rows), bool)
    for column in table:
        filled |= ~column.empty[column.codes]
        if filled.all():
            return table
    if not scoring:
        return table.keep(filled)
    end = np.flatnonzero(filled).max(initial=-1) + 1
    if len(filled) - end == 1 or len(table.cells) == 1:  # too little to be padding
        end = len(filled)
    if padding := len(filled) - end:
        table = table.noting(f"Left out: {counted(padding, 'empty row')} at the end.")
    if gaps := int((~filled[:end]).sum()):
        table = table.noting(f"Kept, with every value missing: {counted(gaps, 'empty row')}.")
    return table.keep(table.rows < end)


def _without_repeated_headers(table: Table) -> Table:
    """Files that were joined end to end have their header again at each joint."""
    named = [name for name in table.cells if not name.startswith("Unnamed: ")]
    header = np.full(len(table.rows), len(named) > 1)
    for name in named:
        if header.any():
            header &= table[name].codes == table[name].values.index(name).as_py()
    if not header.any():
        return table
    copies = counted(int(header.sum()), "repeat")
    return table.keep(~header).noting(f"Left out: {copies} of the header among the rows.")


def _starts_with_units(table: Table, scoring: Words | None) -> bool:
    """The first row has only short words and dashes, each above nothing but numbers."""
    units = 0
    for column in (column for column in table if column.cell(0)):
        if len(table.cells) < 3 or not UNIT.fullmatch(column.cell(0)):
            return False
        valid = numbers.scan(column).valid
        words = column.counts * (~valid & ~numbers.missing(column))
        first = column.codes[0]
        if valid[first] or not valid.any() or words.sum() > min(words[first], 1):
            return False
        name = names.lookup(column.name, scoring or ())
        if scoring is None or (name and column.cell(0) not in scoring[name]):
            units += words[first]
    return units > 0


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
    return bool(TOTAL.fullmatch(column.cell(-1))) and column.counts[column.codes[-1]] == 1


def _ends_in_sum(column: Column) -> bool:
    found = numbers.scan(column)
    for reading in (found.point, found.comma):
        above, last = np.nan_to_num(reading[column.codes[:-1]]), reading[column.codes[-1]]
        # Rounding for display moves a sum a little.
        if abs(last) > 1.1 * np.abs(above).max() and np.isclose(above.sum(), last, rtol=1e-3):
            return True
    return False
