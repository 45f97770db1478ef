"""A new file or data frame to the features that a model was trained on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError, nearest
from catgrid.tables import batch, levels, names, target
from catgrid.tables.cells import Column, RawTable
from catgrid.tables.options import Options
from catgrid.tables.parser import Parser
from catgrid.tables.read import Source, read
from catgrid.tables.schema import ColumnSchema, columns, measure
from catgrid.tables.text import counted, quoted

FEW_ROWS = 10  # so few may all have new levels
FEW_NEW_LEVELS = 0.05
EXAMPLES = 3


def features(source: Source, schema: dict[str, Any], **reading: Any) -> pd.DataFrame:
    """One row for each data row, in order. `reading` takes the fields of `Options`.

    A category keeps its unseen levels as they are; encodings give them the unknown code.
    The result's `attrs["notes"]` has sentences about those, and about rows that were no data.
    """
    inputs, options = Inputs(schema), Options(**reading)
    table = read(source, inputs.entries, options, inputs.words)
    frame = inputs.features(Parser(table, options, schema["separator"]))
    frame.attrs["notes"] = table.notes + inputs.notes()
    return frame


class Inputs:
    """Reads a model's columns from one table, block by block, and counts their unseen levels."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self.entries = {entry["name"]: entry for entry in columns(schema)}
        self.words = {n: e["words"] for n, e in self.entries.items() if e["role"] == "number"}
        self.repeated = schema["repeated"]
        self.matchers: dict[str, levels.Matcher] = {}
        self.filled, self.unseen = Counter[str](), Counter[str]()
        self.examples: dict[str, list[str]] = defaultdict(list)

    def find(self, table: RawTable) -> dict[str, Any]:
        """The table's own name for each of the model's columns."""
        spare = sorted(table.cells.keys() - self.entries)
        found = {n: n if n in table.cells else names.lookup(n, spare) for n in self.entries}
        if absent := [name for name, own in found.items() if own is None]:
            close = nearest(absent[0], spare or table.names)
            raise CatgridError(
                f"Columns that the model needs are absent: {quoted(absent)}. {close}"
            )
        for name, own in found.items():
            if own in table.repeated and name not in self.repeated:
                raise CatgridError(
                    f"Several columns are named {own!r}. Rename or remove the others."
                )
        return found

    def features(self, parser: Parser, skip: int = 0) -> pd.DataFrame:
        """The first `skip` rows are only evidence on how the others are written."""
        found, values = self.find(parser.table), {}
        ordinary = {} if skip else batch.ordinary(self.entries, found, parser)
        for name, entry in self.entries.items():
            if name in ordinary:
                values[name] = ordinary[name]
            elif entry["role"] in ("number", "date"):
                measured = _measured(entry, parser.table[found[name]], parser)
                values.update({feature: own[skip:] for feature, own in measured.items()})
            elif entry["role"] == "category":
                values[name] = self._category(name, parser.table[found[name]], parser, skip)
            else:
                values[name] = levels.categorical(parser.table[found[name]])[skip:]
        return pd.DataFrame(values, copy=False)

    def _category(self, name: str, column: Column, parser: Parser, skip: int) -> pd.Categorical:
        if name not in self.matchers:
            self.matchers[name] = levels.Matcher(self.entries[name])
        column, new = self.matchers[name].match(column, parser)
        codes = column.codes[skip:]
        unseen = codes[new[codes]]
        self.filled[name] += int((~column.empty[codes]).sum())
        self.unseen[name] += len(unseen)
        examples = [column.values[code].as_py() for code in pd.unique(unseen)[: EXAMPLES + 1]]
        self.examples[name] = [*dict.fromkeys(self.examples[name] + examples)][: EXAMPLES + 1]
        return levels.categorical(column)[skip:]

    def notes(self) -> list[str]:
        """Once all rows are read. A category with no known level at all is refused."""
        notes = []
        for name, rows in (+self.unseen).items():
            entry, examples = self.entries[name], self.examples[name]
            shown = quoted(examples[:EXAMPLES]) + " and others" * (len(examples) > EXAMPLES)
            if rows == self.filled[name] > FEW_ROWS and entry["novelty"] < FEW_NEW_LEVELS:
                raise CatgridError(
                    f"No value of {name!r} occurred in training: it has {shown}, and training had "
                    f"{quoted(entry['levels'], EXAMPLES)}. Spell them as in training, or empty the "
                    "column if they really are all new."
                )
            notes.append(
                f"{name!r} has a level that training did not have in {counted(rows, 'row')}: "
                f"{shown}."
            )
        return notes


def labels(schema: dict[str, Any], classes: Sequence[str]) -> np.ndarray:
    """All the classes, in their order, in the target's own type. Text has the dtype object."""
    known = schema.get("target") or {"type": target.type_of(classes)}
    values = known.get("labels") or [target.TYPES[known["type"]][1](name) for name in classes]
    return pd.Index(values, object if known["type"] == "text" else None).to_numpy()


def _measured(entry: ColumnSchema, column: Column, parser: Parser) -> dict[str, Any]:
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
