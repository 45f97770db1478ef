"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from catgrid.core.errors import CatgridError
from catgrid.tables import names
from catgrid.tables.cells import RawTable
from catgrid.tables.options import Reading
from catgrid.tables.text import counted, encoding, pieces, quoted

SEPARATORS = ",;\t|"
HEAD = 1 << 20  # bytes in which the layout is looked for
PIECE = 1 << 23  # bytes that are parsed at a time
LONGEST_ROW = 1 << 24
TRAILING = "\r\n\x1a"
QUOTED = r'"(?:[^"]++|"")*+"'


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    above: int  # rows above the header
    start: int  # characters before the first data row
    width: int
    score: tuple[float, ...]
    row_names: bool = False


def blocks(file: IO[bytes], reading: Reading) -> Iterator[RawTable]:
    """The rows below the header, without the lines of text after the last of them."""
    charset = encoding(file)
    head = next(pieces(file, charset, HEAD), "").rstrip(TRAILING)
    layout = _best_layout(head, reading)
    empty = [pa.array([], pa.string())] * layout.width
    table = names.assemble(layout.header, empty, separator=layout.separator)
    table = replace(table, index=frozenset(table.names[: layout.row_names]))
    body = pieces(file, charset, reading.block or PIECE)
    footer: list[str] = []
    rows = 0
    for text, line in _whole_rows(body, layout, _lines(head[: layout.start]) + 1):
        cells, odd = _cells(text, layout.separator, table.raw.schema)
        if odd and not footer:
            fault = _ragged(odd[0][0], text, line, layout, first=not rows + odd[0][1])
        misplaced = any(row.actual_columns > 1 or above < len(cells) for row, above in odd)
        if misplaced or (footer and len(cells)) or (odd and not rows + len(cells)):
            raise fault
        footer += [row.text for row, _ in odd]
        rows += len(cells)
        yield replace(table, raw=cells, rows=np.arange(len(cells)), columns={})
    if footer and reading.scoring is not None and re.fullmatch(r"-?\w[\w.-]*", footer[0]):
        raise CatgridError(
            f"The line {quoted(footer[:1])} at the end has 1 field where the table has "
            f"{layout.width}. Complete it, or remove it."
        )
    if footer:
        reading.notes.append(f"The text below the table is left out: {quoted(footer, 2)}.")


def _best_layout(head: str, reading: Reading) -> Layout:
    if not head.strip():
        raise CatgridError(f"{reading.title} is empty.")
    if head.count("\0") > len(head) / 3:
        raise CatgridError(
            f"{reading.title} is binary, or UTF-16 with no byte order mark. Save it as UTF-8."
        )
    options = reading.options
    separators = options.separator or SEPARATORS + " " * bool(re.match(r'"[^"]*" "', head))
    layouts = (_layout(head, s, reading.wanted, options.header_row) for s in separators)
    best = max(layouts, key=lambda layout: layout.score)
    if best.above:
        reading.notes.append(f"The header is row {best.above + 1}; what is above it is left out.")
    return best


def _layout(head: str, separator: str, wanted: Collection[str], header_row: int | None) -> Layout:
    """How the top of the file reads with one separator, scored by how well that fits."""
    stream = io.StringIO(head, newline="")
    rows, ends = [], []
    with suppress(csv.Error):  # a wrong separator may leave a quote open
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        for row in islice(reader, names.HEAD + (header_row or 0)):
            rows.append(row)
            ends.append(stream.tell())
    if header_row and header_row > len(rows):
        raise CatgridError(f"--header-row is {header_row}, but there are {len(rows)} rows.")
    if not rows:
        return Layout(separator, [], 0, 0, 1, ())
    above = header_row - 1 if header_row else names.find_header(rows, wanted)
    header = rows[above]
    below = [row for row in rows[above + 1 :] if any(cell.strip() for cell in row)]
    widths = Counter(map(len, below))
    # R's write.table has no name above the row names. A comma inside a value looks the same.
    quotes = head[ends[above] :].startswith('"') and head.startswith('"')
    row_names = (quotes or (separator != "," and len(header) > 1 and len(below) > 2)) and (
        set(widths) == {len(header) + 1}
        and any(row[-1] for row in below)
        and len({row[0] for row in below}) == len(below)
    )
    header = [""] * row_names + header
    agreement = widths[len(header)] / len(below) if below else 1
    width = widths.most_common(1)[0][0] if below else len(header)
    # Data rows and the header may disagree about a separator at the end of the line.
    if any(header[width:]) or any(any(row[len(header) :]) for row in below):
        width = len(header)
    score = (names.hits(header, wanted), len(header) > 1, agreement > 0.9, -above, len(header))
    return Layout(separator, header, above, ends[above], max(width, 1), score, row_names)


def _whole_rows(body: Iterator[str], layout: Layout, line: int) -> Iterator[tuple[str, int]]:
    """The text below the header, cut between rows, with the number of each cut's first line.

    Arrow lets a quote that is never closed swallow the rows after it, so here a quoted value
    that spans lines must end its field.
    """
    ends = re.escape(layout.separator) + r"\r\n"
    field = rf""" *+(?:"(?:[^"\r\n]++|"")*+"|{QUOTED}(?= *[{ends}])|(?!"))[^{ends}]*+"""
    rows = re.compile(rf"(?:{field}(?:{re.escape(layout.separator)}{field})*+[\r\n])*+")
    rest, skip = "", layout.start
    for piece, following in pairwise(chain(body, [""])):
        rest, skip = rest + piece[skip:], max(skip - len(piece), 0)
        if not (text := rest.rstrip(TRAILING)):
            continue
        text += "" if following else "\n"
        closed = '"' in text and rows.match(text)
        end = closed.end() if closed else max(map(text.rfind, "\r\n")) + 1
        if end:
            yield text[:end], line
        rest, line = rest[end:], line + _lines(text[:end])
        if len(text) - end > (LONGEST_ROW if following else 0):
            raise CatgridError(
                f'Line {line} has a quote (") that is not closed properly. Close it, and double '
                "any quote inside a quoted value."
            )


def _lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _cells(
    text: str, separator: str, schema: pa.Schema
) -> tuple[pa.Table, list[tuple[pyarrow.csv.InvalidRow, int]]]:
    """The rows that fit, and the others that aren't blank, each with how many fit above it."""
    odd: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd.append(row)
        return "skip"

    # Arrow sees a quote only directly after a separator.
    ends = re.escape(separator) + r"\r\n"
    if separator == " " or (' "' in text and re.search(f'[{ends}] +"', "\n" + text)):
        text = re.sub(f"(?<![^{ends}]) *({QUOTED}){'?' * (separator == ' ')}", r"\1", text)
    data = text.encode()
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=schema.names),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=len(schema) > 1,  # or else they are missing values
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
    )
    numbered = ((row, row.number - 1 - index) for index, row in enumerate(odd))
    return cells, [(row, above) for row, above in numbered if row.text.strip(" " + SEPARATORS)]


def _ragged(
    row: pyarrow.csv.InvalidRow, text: str, line: int, layout: Layout, first: bool
) -> CatgridError:
    lines = enumerate(io.StringIO(text, newline=None), line)
    start = re.split("[\r\n]", row.text)[0].replace(" ", "")
    number = next((n for n, own in lines if own.rstrip("\n").replace(" ", "") == start), "?")
    return CatgridError(
        f"Line {number} has {counted(row.actual_columns, 'field')} where the table has "
        f"{layout.width}: {quoted([row.text])}. Complete the line, close its quotes, or put "
        f"quotes around values that contain {layout.separator!r}. If the file was misjudged, "
        "use --separator or --header-row."
        + " If each line starts with a row name, add a name for those to the header."
        * (first and row.actual_columns == layout.width + 1)
    )
