"""A new file or data frame to the features that a model was trained on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from catgrid.core.errors import CatgridError, nearest
from catgrid.tables import batch, levels, names, target
from catgrid.tables.cells import Column, Table
from catgrid.tables.options import Options
from catgrid.tables.parser import Parser
from catgrid.tables.read import Source, read
from catgrid.tables.schema import Entry, columns, measure
from catgrid.tables.text import counted, quoted


def features(source: Source, schema: dict[str, Any], **reading: Any) -> pd.DataFrame:
    """One row for each data row, in order. `reading` takes the fields of `Options`.

    A category keeps its unseen levels as they are; encodings give them the unknown code.
    The result's `attrs["notes"]` has sentences about those, and about rows that were no data.
    """
    entries, options = columns(schema), Options(**reading)
    wanted = [entry["name"] for entry in entries]
    words = {entry["name"]: entry["words"] for entry in entries if entry["role"] == "number"}
    table = read(source, wanted, options, scoring=words)
    parser = Parser(table, options, schema["separator"])
    found = _needed(table, wanted, schema)
    ordinary = batch.ordinary(entries, found, parser)
    values: dict[str, Any] = {}
    notes = list(table.notes)
    for name, entry in zip(wanted, entries, strict=True):
        if name in ordinary:
            values[name] = ordinary[name]
        elif entry["role"] == "category":
            values[name] = _category(entry, table[found[name]], parser, notes)
        elif entry["role"] == "text":
            values[name] = levels.categorical(table[found[name]])
        else:
            values.update(_measured(entry, table[found[name]], parser))
    frame = pd.DataFrame(values, copy=False)
    frame.attrs["notes"] = notes
    return frame


def labels(schema: dict[str, Any], classes: Sequence[str]) -> np.ndarray:
    """All the classes, in their order, in the target's own type. Text has the dtype object."""
    known = schema.get("target") or {"type": target.type_of(classes)}
    values = known.get("labels") or [target.TYPES[known["type"]][1](name) for name in classes]
    return pd.Index(values, object if known["type"] == "text" else None).to_numpy()


def _needed(table: Table, wanted: list[str], schema: dict[str, Any]) -> dict[str, Any]:
    """The table's own name for each column that is wanted."""
    spare = sorted(table.cells.keys() - wanted)
    found = {name: name if name in table.cells else names.lookup(name, spare) for name in wanted}
    if absent := [name for name in wanted if found[name] is None]:
        close = nearest(absent[0], spare or table.names)
        raise CatgridError(f"Columns that the model needs are absent: {quoted(absent)}. {close}")
    for name, own in found.items():
        if own in table.repeated and name not in schema["repeated"]:
            raise CatgridError(f"Several columns are named {own!r}. Rename or remove the others.")
    return found


def _category(entry: Entry, column: Column, parser: Parser, notes: list[str]) -> pd.Categorical:
    marker = entry.get("marker")
    if marker and not parser.table.sha256 and not column.among([marker]).any():
        # pandas has evidently made a level such as NA missing.
        column = column.respelled(pc.if_else(column.empty, marker, column.values))
    column, unseen = levels.match(column, entry, parser)
    if unseen.any():
        notes.append(
            f"{entry['name']!r} has a level that training did not have in "
            f"{counted(column.counts[unseen].sum(), 'row')}: {quoted(column.texts(unseen), 3)}."
        )
    return levels.categorical(column)


def _measured(entry: Entry, column: Column, parser: Parser) -> dict[str, Any]:
    if entry["role"] == "date":
        parsed = parser.dates(column, entry)
    else:
        parsed = parser.numbers(column, entry["unit"], entry["style"])
    stray = parsed.stray | np.isinf(parsed.sure()) & (entry["features"][-1]["part"] != "open")
    if entry["words"]:
        known = column.among(entry["words"])
        parsed.values[known], stray[known] = np.nan, False
    if stray.any():
        unit = f" in {entry['unit']}" * bool(entry["unit"])
        raise CatgridError(
            f"{parser.table.locate(column, stray)}, where the model expects a {entry['role']}"
            f"{unit}. Correct such cells, or empty them."
        )
    return measure(entry, column, parsed)
