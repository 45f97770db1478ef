"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from catgrid.core.archives import ZIP
from catgrid.core.errors import CatgridError, nearest
from catgrid.tables import limits, names
from catgrid.tables.cells import RawTable, cell_text
from catgrid.tables.options import Reading
from catgrid.tables.text import quoted

SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")


@contextmanager
def opened(file: IO[bytes], title: str) -> Iterator[CalamineWorkbook]:
    try:
        _check_size(file)
        file.seek(0)
        yield CalamineWorkbook.from_filelike(file)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise CatgridError(
            f"{title} cannot be opened as a workbook ({error}). It may be cut off. If it has a "
            "password, save it without one."
        ) from None


def blocks(file: IO[bytes], reading: Reading) -> Iterator[RawTable]:
    """The sheet, as one block."""
    header_row = reading.options.header_row
    with opened(file, reading.title) as book:
        sheet = _choose_sheet(book, reading.wanted, reading.options.sheet)
        rows = _rows(book, sheet)
    if len(rows) < (header_row or 1):
        raise CatgridError(f"The sheet {sheet!r} has {len(rows)} rows, and so no header.")
    limits.check_shape(len(rows), len(rows[0]))
    head = _as_text(rows[: header_row or names.HEAD])
    above = header_row - 1 if header_row else names.find_header(head, reading.wanted)
    if above or len(book.sheet_names) > 1:
        reading.notes.append(f"The header is row {above + 1} of the sheet {sheet!r}.")
    body = rows[above + 1 :]
    texts = ([cell_text(row[i]) for row in body] for i in range(len(rows[0])))
    yield names.assemble(head[above], [pa.array(cells, pa.string()) for cells in texts])


def _rows(book: CalamineWorkbook, name: str, most: int | None = None) -> list[list]:
    """A sheet from A1 on. A cell that is merged downwards counts in each of its rows."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = sheet.to_python(skip_empty_area=False, nrows=most)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _as_text(rows: list[list]) -> list[list[str]]:
    return [[cell_text(cell) for cell in row] for row in rows]


def _check_size(file: IO[bytes]) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust memory."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(unpacked, limits.MAX_BYTES, "bytes when unpacked")
        for member in archive.namelist():
            with archive.open(member) as stream:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if corner:
                width = sum(26**i * (letter - 64) for i, letter in enumerate(corner[1][::-1]))
                what = f"cells up to {(corner[1] + corner[2]).decode()}"
                limits.check(width * int(corner[2]), limits.MAX_CELLS, what)


def _choose_sheet(book: CalamineWorkbook, wanted: Collection[str], given: str | None) -> str:
    """The sheet that was named, or the one whose top rows have the most wanted names."""
    if given is not None:
        if found := names.lookup(str(given), book.sheet_names):
            return found
        close = nearest(str(given), book.sheet_names)
        raise CatgridError(f"--sheet: there is no sheet {given!r}. {close}")
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if len(visible) < 2:
        return (visible or book.sheet_names)[0]
    scores = {}
    for name in visible:
        head = _as_text(_rows(book, name, names.HEAD))
        if head:
            scores[name] = names.hits(head[names.find_header(head, wanted)], wanted)
    best = [name for name, score in scores.items() if score == max(scores.values())] or visible[:1]
    if len(best) > 1:
        raise CatgridError(
            f"The table could be in any of the sheets {quoted(best)}, since "
            f"{'each' if scores[best[0]] else 'none'} has {quoted(wanted, 3)}. "
            "Choose one with --sheet."
        )
    return best[0]
