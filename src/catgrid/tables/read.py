"""Any supported file or data frame to a table of its data rows."""

import hashlib
import io
import os
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from catgrid.core import archives
from catgrid.core.errors import CatgridError
from catgrid.core.files import existing
from catgrid.tables import delimited, limits, rows, typed, workbook
from catgrid.tables.cells import RawTable, concatenated, kind_of
from catgrid.tables.names import UNNAMED
from catgrid.tables.options import Options, Reading
from catgrid.tables.text import quoted

Source = Any  # a path, or a pandas or Polars frame

ARFF = rb"(?i)(\s|%.*)*+@relation\s"
FOREIGN = {
    "a tar, 7z or RAR archive": rb"(?s).{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a",
    "packed twice, or with LZ4": b"|".join([*archives.OPENERS, rb'\x04"M\x18']),
    "a Feather file": rb"ARROW1\0|FEA1\0",
    "an R, SPSS, Stata or SAS file": rb"RD[AX]\d\n|X\n\0|\$FL[23]@|<stata_dta>|\0{12}\xc2\xea",
    "a database, a pickle or an array": rb"SQLite format|\x89HDF|\x80[\2-\5]|\x93NUMPY",
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:',
    "a web page, XML or PDF": rb"(?i)\s*<(!doctype|html|\?xml|table)\b|%PDF-",
}


def read(
    source: Source,
    wanted: Collection[str],
    options: Options,
    scoring: dict[str, list[str]] | None = None,
) -> RawTable:
    """A frame, or a whole file. `Reading` explains the other arguments."""
    if isinstance(source, str | os.PathLike):
        path = existing(Path(source))
        table = _whole(path, Reading(path.name, wanted, options, scoring))
    else:
        table = typed.read_frame(source)
    return table if scoring is not None else _usable_columns(table)


def _whole(path: Path, reading: Reading) -> RawTable:
    limits.check(path.stat().st_size, limits.MAX_BYTES, "bytes")
    data = path.read_bytes()  # once, so that the hash is of what is parsed
    table = concatenated(list(blocks(unpacked(io.BytesIO(data), reading), reading)))
    return replace(table, notes=reading.notes, sha256=hashlib.sha256(data).hexdigest())


def blocks(file: IO[bytes], reading: Reading) -> Iterator[RawTable]:
    """The file's data rows, numbered. Its content gives its format, whatever its extension."""
    file.seek(0)
    head = file.read(delimited.HEAD).removeprefix(BOM_UTF8)
    file.seek(0)
    for kind, signature in FOREIGN.items():
        if re.match(signature, head):
            raise CatgridError(f"{reading.title} is {kind}. Save its table as CSV or Parquet.")
    if re.match(rb"PAR1\W", head):
        found = rows.gathered(typed.parquet(file, reading), reading)
    elif re.match(ARFF, head):
        found = typed.arff(file, reading)
    else:
        reader = workbook if head.startswith(workbook.SIGNATURES) else delimited
        found = rows.data(rows.gathered(reader.blocks(file, reading), reading), reading)
    count = 0
    for block in found:
        if size := len(block.rows):
            yield replace(block, rows=np.arange(count, count + size), title=reading.title)
        count += size
    if not count:
        raise CatgridError(f"{reading.title} has no data rows below its header.")


def _usable_columns(table: RawTable) -> RawTable:
    unread = []
    for name in (name for name, cells in table.cells.items() if not kind_of(cells.type)):
        try:
            table[name]
        except CatgridError:
            unread.append(name)
    unnamed = (name for name in table.names if name.startswith(UNNAMED) and name not in unread)
    empty = [name for name in unnamed if table[name].empty.all()]
    table = replace(table, raw=table.raw.drop_columns(unread + empty))
    if unread:
        return table.noting(f"Left out, as neither text, numbers nor dates: {quoted(unread)}.")
    return table


def unpacked(file: IO[bytes], reading: Reading) -> IO[bytes]:
    """For `blocks` to read as often as needed."""
    if reading.block:
        return archives.unpacked(file, TemporaryFile, reading.title)
    return archives.unpacked(file, io.BytesIO, reading.title, most=limits.MAX_BYTES)
