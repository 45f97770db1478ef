"""A file of any length to a model's features, a block at a time.

How a value is read can depend on any row of its column: the last row's 1,5 makes the first
row's 1.234 a thousand and more. So a first pass collects *witnesses*, the first row with each
kind of value in each column. Those are few, and they show all that the whole columns would.
The second pass reads every block below them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.core.errors import CatgridError
from catgrid.core.files import existing
from catgrid.tables import cells, levels, names, read
from catgrid.tables.apply import Inputs
from catgrid.tables.cells import FOURTH, RawTable, concatenated, kind_of
from catgrid.tables.options import Options, Reading
from catgrid.tables.parser import Parser, traits

BLOCK = 1 << 22  # bytes


def blocks(
    path: Path, schema: dict[str, Any], keep: Sequence[str] | None, notes: list[str], **given: Any
) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
    """Each block's `keep` columns as they were written, and its part of `apply.features`.

    `notes` is complete after the last block. `given` takes the fields of `Options`.
    """
    inputs, options = Inputs(schema), Options(**given)
    reading = Reading(path.name, inputs.entries, options, inputs.words, BLOCK)
    with existing(path).open("rb") as packed, read.unpacked(packed, reading) as file:
        found = read.blocks(file, reading)
        first = next(found)
        kept, witnesses = _kept(first, keep), first.part(0, 0)
        top = Parser(first.part(0, cells.SAMPLE), options)
        if (second := next(found, None)) is None:
            found = iter([first])
        else:
            for block in chain([first, second], found):
                witnesses = _witnesses(inputs, concatenated([witnesses, block]))
            found = read.blocks(file, replace(reading, notes=[]))
        for block in found:
            parser = Parser(concatenated([witnesses, block]), options, schema["separator"], top)
            yield _as_written(block, kept), inputs.features(parser, skip=len(witnesses.rows))
    notes += reading.notes + inputs.notes()


def _witnesses(inputs: Inputs, table: RawTable) -> RawTable:
    chosen = np.arange(len(table.rows)) == 0
    for name, own in inputs.find(table).items():
        entry, stored = inputs.entries[name], kind_of(table.cells[own].type)
        if entry["role"] == "text" or (entry["role"] == "number" and stored in ("int", "float")):
            continue  # each of its cells is read by itself
        column = table[own]
        found = traits(column, entry["role"] == "date", entry.get("unit", ""))
        found.append(column.among(entry.get("words") or entry.get("merged", [])))
        if entry["role"] == "category":
            found.append(column.matches(levels.ROUNDED))
        # Values are numbered in the order of their first rows.
        firsts = ~pd.DataFrame(dict(enumerate(found))).duplicated().to_numpy()
        chosen |= firsts[column.codes] & ~pd.Index(column.codes).duplicated()
    return table.keep(chosen)


def _kept(table: RawTable, keep: Sequence[str] | None) -> list[str]:
    given = names.resolve_all(keep, dict.fromkeys([*table.names, "*"]), "--keep")
    if twice := table.repeated.intersection(given):
        raise CatgridError(f"--keep: several columns are named {min(twice)!r}. Rename the others.")
    each = ([name] if name in table.cells else table.names for name in given)
    return list(dict.fromkeys(chain.from_iterable(each)))


def _as_written(block: RawTable, kept: list[str]) -> pa.Table:
    if block.typed or block.separator:
        return block.raw.select(kept)
    return pa.table({name: pc.replace_substring(block.cells[name], FOURTH, "") for name in kept})
