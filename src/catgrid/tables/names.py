"""Column names: finding the row that holds them, and the column that a user means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from catgrid.core.errors import CatgridError, nearest
from catgrid.tables.cells import RawTable
from catgrid.tables.text import clean, quoted

HEAD = 100  # rows in which the header is looked for
UNNAMED = "Unnamed: "


def key(name: str) -> str:
    """A name without its letter case and word separators."""
    return re.sub(r"[\s_.\-\ufeff]", "", unicodedata.normalize("NFKC", name).casefold())


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def hits(row: Sequence[str], wanted: Collection[str]) -> int:
    own, sought = (set(key("\0".join(names)).split("\0")) for names in (row, wanted))
    return len(own & sought - {""})


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """Of the rows with the most wanted names, the first that is fuller than a title."""
    filled = [len(row) - list(map(str.strip, row)).count("") for row in rows]

    def first(among: Sequence[int]) -> int:
        fullest = max(filled[i] for i in among)
        # A header that leaves one name out, as R and pandas do for the index, is still a header.
        full = (
            i for i in among if 3 * filled[i] > 2 * fullest or _names_an_index(rows[i], fullest)
        )
        return next(full, among[0])

    top = first(range(len(rows)))
    if hits(rows[top], wanted) == len(wanted):
        return top
    found = [hits(row, wanted) for row in rows]
    found = [
        n if n and (i <= top or not _is_data(rows[i], rows)) else 0 for i, n in enumerate(found)
    ]
    return first([i for i, count in enumerate(found) if count == max(found)])


def _is_data(row: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """It holds a number, or shares a value with another row, so a name in it is just a value."""
    others = [other for other in rows if len(other) == len(row) and other != row]
    return any(
        re.fullmatch(r"[-\d.,/: ]+", cell) or any(other[i] == cell for other in others)
        for i, cell in enumerate(row)
        if cell.strip()
    )


def _names_an_index(row: Sequence[str], width: int) -> bool:
    return len(row) == width > 1 and not row[0].strip() and all(row[1:])


def assemble(header: Sequence[str], columns: Sequence[pa.Array], **about: Any) -> RawTable:
    """Name the columns. Empty and repeated names are completed as pandas.read_csv does it."""
    stated = clean(pa.array(header, pa.string())).to_pylist()
    stated += [""] * (len(columns) - len(stated))
    counts, named = Counter(stated), dict[str, pa.Array]()
    for position, (given, cells) in enumerate(zip(stated, columns, strict=False)):
        name = base = given or f"{UNNAMED}{position}"
        copy = 0
        while name in named or (name != given and name in counts):
            copy += 1
            name = f"{base}.{copy}"
        named[name] = cells
    repeated = frozenset(name for name, count in counts.items() if name and count > 1)
    raw = pa.table(named)
    return RawTable(raw, np.arange(len(raw)), repeated=repeated, **about)


def lookup(name: str, known: Collection[str]) -> str | None:
    """The name itself, or the only known one that differs in case and word separators."""
    if name in known:
        return name
    wanted = key(name)
    alike = [candidate for candidate in known if key(candidate) == wanted]
    return alike[0] if len(alike) == 1 else None


def resolve(name: str, known: Collection[str], flag: str) -> str:
    found = lookup(name, known)
    if found is None:
        message = f"{flag}: there is no column {name!r}. {nearest(name, known)}"
        if len(known) == 1:
            message += " Only one column was found: name the separator with --separator."
        elif any(re.fullmatch(r"-?[\d.,]+", candidate) for candidate in known):
            message += (
                f" The header was read as {quoted(known, 4)}: if that is data, add a row of"
                " column names, or point to it with --header-row."
            )
        raise CatgridError(message)
    return found


def resolve_all(given: str | Sequence[str] | None, known: Collection[str], flag: str) -> list[str]:
    """An item may join several names with commas, unless it is itself a column's name."""
    found = []
    items = [] if given is None else [given] if np.isscalar(given) else given
    for item in map(str, items):
        parts = [item] if lookup(item, known) else [part.strip() for part in item.split(",")]
        found += [resolve(part, known, flag) for part in parts if part]
    return found
