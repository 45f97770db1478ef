"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from catgrid.core.errors import CatgridError
from catgrid.tables import limits, names
from catgrid.tables.cells import Table
from catgrid.tables.options import Options
from catgrid.tables.text import counted, decode, joined, quoted

SEPARATORS = ",;\t|"
HEAD_CHARACTERS = 1_000_000
LONGEST_ROW = 1 << 24  # bytes


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    above: int  # rows above the header
    start: int  # characters before the first data row
    width: int
    score: tuple[float, ...]
    row_names: bool = False


def read(data: bytes, title: str, wanted: Collection[str], options: Options) -> Table:
    lines = (data.count(b"\n") or data.count(b"\r")) - 1
    limits.check(lines, limits.MAX_ROWS, "rows")
    text = decode(data).rstrip("\r\n\x1a")
    if not text or text.isspace():
        raise CatgridError(f"{title} is empty.")
    head = text[:HEAD_CHARACTERS]
    if head.count("\0") > len(head) / 3:
        raise CatgridError(
            f"{title} is binary, or UTF-16 with no byte order mark. Save it as UTF-8."
        )
    separators = options.separator or SEPARATORS + " " * bool(re.match(r'"[^"]*" "', head))
    layouts = [_layout(head, s, wanted, options.header_row) for s in separators]
    layout = max(layouts, key=lambda layout: layout.score)
    limits.check_shape(lines, layout.width)
    cells, footer = _cells(text, layout)
    columns = cells.columns
    chunks = (joined(chunk) for column in columns for chunk in column.chunks)
    if '"' in text and any(b"\n" in chunk or b"\r" in chunk for chunk in chunks):
        _check_quotes(text, layout)
    table = replace(
        names.assemble(layout.header, columns), separator=layout.separator, footer=footer
    )
    if layout.row_names:
        table = replace(table, index=frozenset(table.names[:1]))
    if layout.above:
        table = table.noting(f"The header is row {layout.above + 1}; what is above it is left out.")
    return table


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


def _cells(text: str, layout: Layout) -> tuple[pa.Table, list[str]]:
    """The rows below the header, and the lines of text after the last of them."""
    odd: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd.append(row)
        return "skip" if row.actual_columns == 1 or not row.text.strip(" \t,;|") else "error"

    fields = [str(position) for position in range(layout.width)]
    schema = pa.schema([(name, pa.string()) for name in fields])
    body = _body(text, layout)
    if not body:
        return schema.empty_table(), []
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=LONGEST_ROW, column_names=fields),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=layout.width > 1,  # or else they are missing values
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if odd:
            raise _ragged(text, layout, odd[-1]) from None
        raise CatgridError(f"The file is not a table, or a quote is left open: {error}") from None
    lines = [(index, row) for index, row in enumerate(odd) if row.text.strip(" \t,;|")]
    for index, row in lines:
        if row.number - index <= cells.num_rows or not cells.num_rows:
            raise _ragged(text, layout, row)
    return cells, [row.text for _, row in lines]


def _body(text: str, layout: Layout) -> bytes:
    body = text[layout.start :]
    if ('"' in body and layout.separator + ' "' in body) or layout.separator == " ":
        # Arrow sees a quote only directly after a separator.
        separator = re.escape(layout.separator)
        field = rf'(^|{separator}) *("(?:[^"]|"")*+")?'
        body = re.sub(field, r"\1\2", body, flags=re.MULTILINE)
    return body.encode()


def _ragged(text: str, layout: Layout, row: pyarrow.csv.InvalidRow) -> CatgridError:
    lines = enumerate(io.StringIO(text, newline=None), 1)
    first = row.text.splitlines()[0].replace(" ", "")
    number = next((n for n, line in lines if line.rstrip("\n").replace(" ", "") == first), "?")
    unnamed = row.number == 1 and row.actual_columns == layout.width + 1
    return CatgridError(
        f"Line {number} has {counted(row.actual_columns, 'field')} where the table has "
        f"{layout.width}: {quoted([row.text])}. Complete the line, close its quotes, or put "
        f"quotes around values that contain {layout.separator!r}. If the file was misjudged, "
        "use --separator or --header-row."
        + " If each line starts with a row name, add a name for those to the header."
        * unnamed
    )


def _check_quotes(text: str, layout: Layout) -> None:
    """A quote that is never closed swallows the rows after it, and Arrow does not object."""
    stream = io.StringIO(text, newline="")
    stream.seek(layout.start)
    reader = csv.reader(stream, delimiter=layout.separator, skipinitialspace=True, strict=True)
    last = deque([layout.start], maxlen=1)
    try:
        last.extend(stream.tell() for _ in reader)
    except csv.Error:
        line = text.count("\n", 0, last[0]) + 1
        raise CatgridError(
            f'Line {line} has a quote (") that is not closed properly. Close it, and double '
            "any quote inside a quoted value."
        ) from None
