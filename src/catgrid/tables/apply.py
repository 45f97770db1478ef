"""A new file or data frame to the features that a model was trained on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.core.errors import CatgridError, nearest
from catgrid.tables import levels, names, target
from catgrid.tables.cells import Column, Table, mask
from catgrid.tables.options import Options
from catgrid.tables.parser import Parser
from catgrid.tables.read import Source, read
from catgrid.tables.schema import VERSION, Entry, measure
from catgrid.tables.text import counted, quoted


def features(source: Source, schema: dict[str, Any], **reading: Any) -> pd.DataFrame:
    """One row for each data row, in order. `reading` takes the fields of `Options`.

    A category keeps its unseen levels as they are; encodings give them the unknown code.
    The result's `attrs["notes"]` has sentences about those, and about rows that were no data.
    """
    if schema.get("version") not in range(1, VERSION + 1):
        raise CatgridError(
            f"The model describes its input in format {schema.get('version')!r}, and this catgrid "
            f"reads formats up to {VERSION}. Use the version that trained it, or train it again."
        )
    options = Options(**reading)
    wanted = [entry["name"] for entry in schema["columns"]]
    table = read(source, wanted, options, scoring=True)
    parser = Parser(table, options, schema["separator"])
    values: dict[str, Any] = {}
    notes = list(table.notes)
    for entry, column in zip(schema["columns"], _needed(table, wanted, schema), strict=True):
        if entry["role"] != "category":
            values.update(_measured(entry, column, parser))
            continue
        if not table.sha256 and "marker" in entry:
            column = _with_marker(column, entry["marker"])
        column = levels.match(column, entry["levels"], parser)
        values[entry["name"]] = levels.categorical(column)
        if (unseen := levels.unseen(column, entry["levels"])).any():
            notes.append(
                f"{entry['name']!r} has a level that training did not have in "
                f"{counted(column.counts[unseen].sum(), 'row')}: {quoted(column.texts(unseen), 3)}."
            )
    frame = pd.DataFrame(values, copy=False)
    frame.attrs["notes"] = notes
    return frame


def labels(schema: dict[str, Any], classes: Sequence[str]) -> np.ndarray:
    """All the classes, in their order, in the target's own type. Text has the dtype object."""
    known = schema.get("target") or {"type": target.type_of(classes)}
    values = known.get("labels") or [target.TYPES[known["type"]][1](name) for name in classes]
    return np.array(values, object if known["type"] == "text" else None)


def _needed(table: Table, wanted: list[str], schema: dict[str, Any]) -> list[Column]:
    spare = [name for name in table.names if name not in wanted]
    found = {name: name if name in table.names else names.lookup(name, spare) for name in wanted}
    if absent := [name for name in wanted if found[name] is None]:
        close = nearest(absent[0], spare or table.names)
        raise CatgridError(f"Columns that the model needs are absent: {quoted(absent)}. {close}")
    for name, own in found.items():
        if own in table.repeated and name not in schema["repeated"]:
            raise CatgridError(f"Several columns are named {own!r}. Rename or remove the others.")
    return [table[str(name)] for name in found.values()]


def _measured(entry: Entry, column: Column, parser: Parser) -> dict[str, Any]:
    if entry["role"] == "date":
        parsed = parser.dates(column, entry["style"])
    else:
        parsed = parser.numbers(column, entry["unit"], entry["style"])
    parsed.sure()
    stray = parsed.stray & ~mask(pc.is_in(column.values, pa.array(entry["words"], pa.string())))
    if stray.any():
        unit = f" in {entry['unit']}" * bool(entry["unit"])
        raise CatgridError(
            f"{parser.table.locate(column, stray)}, where the model expects a {entry['role']}"
            f"{unit}. Correct such cells, or empty them."
        )
    return measure(entry, column, parsed)


def _with_marker(column: Column, marker: str) -> Column:
    """Restore a level such as NA, if pandas has evidently made it missing."""
    if column.values.index(marker).as_py() >= 0:
        return column
    return column.respelled(pc.if_else(column.empty, marker, column.values))
