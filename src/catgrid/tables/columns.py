"""The training file's features, their schema, and the sentences that explain them."""

from collections import ChainMap, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from catgrid.core.errors import CatgridError
from catgrid.tables import levels, roles, schema
from catgrid.tables.cells import Column
from catgrid.tables.parser import Parsed, Parser
from catgrid.tables.roles import Role
from catgrid.tables.text import counted, quoted

FLAGS = {"category": "--categorical", "number": "--numeric", "date": "--dates", "text": "--text"}
HEADINGS = {
    "category": "Categories",
    "text": "Free text",
    "number": "Numbers",
    "date": "Dates",
    "identifier": "Left out as identifiers",
    "empty": "Left out as empty",
}
STYLES = {",": "decimal comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}
STYLES["m:s"] = "58:30 as minutes and seconds"
MOST_NAMED = 100


@dataclass
class Features:
    parser: Parser
    values: dict[str, Any] = field(default_factory=dict)
    entries: list[schema.ColumnSchema] = field(default_factory=list)
    roles: dict[Role, list[str]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[str] = field(default_factory=list)

    def add(self, column: Column, kind: str | None) -> None:
        """Read a column in the role that the user gave it, or else in the one that it suggests."""
        parsed = self.parser.numbers(column)
        if kind and not column.empty.all():
            role = Role(kind, f"set by {FLAGS[kind]}")
        else:
            role = roles.infer(column, parsed, self.parser)
        if role.kind == "category":
            self._add_category(levels.tidy(column, parsed), parsed)
        elif role.kind == "text":
            self.values[column.name] = levels.categorical(column)
            self.entries.append({"name": column.name, "role": "text"})
        elif role.kind in ("number", "date"):
            parsed = self.parser.dates(column) if role.kind == "date" else parsed
            self._add_measured(column, role.kind, parsed)
            unit = "percentages as fractions" if parsed.unit == "%" else parsed.unit
            remarks = filter(None, [role.why, STYLES.get(parsed.style), unit])
            role = Role(role.kind, ", ".join(remarks))
        if not kind and role.kind in ("category", "identifier"):
            self._warn_if_nearly_numbers(column, parsed)
        self.roles[role].append(column.name)

    def notes(self) -> list[str]:
        found = sorted(self.roles, key=lambda role: (list(HEADINGS).index(role.kind), role.why))
        return [
            f"{HEADINGS[role.kind]}{f' ({role.why})' * bool(role.why)}: "
            f"{quoted(self.roles[role], MOST_NAMED)}."
            for role in found
        ]

    def _add_category(self, column: Column, parsed: Parsed) -> None:
        values = self.values[column.name] = levels.categorical(column)
        entry = {"name": column.name, "role": "category", "levels": values.categories.tolist()}
        # Good and Turing's estimate. A constant column says nothing of what is to come.
        once = (column.counts[~column.empty] == 1).sum() / column.counts[~column.empty].sum()
        entry["novelty"] = float(once) if len(entry["levels"]) > 1 else 1.0
        markers = list(levels.PANDAS_MARKERS.intersection(entry["levels"]))
        if len(markers) == 1 and not column.empty.any():
            entry["marker"] = markers[0]
        entry["gaps"] = bool(column.empty.any())
        if not parsed.stray.any() and (merged := levels.merged_as_numbers(column)):
            entry["merged"] = merged
        self.entries.append(entry)
        if len(column.values) <= 4 and {v.lower() for v in entry["levels"]} == {"train", "test"}:
            self.warnings.append(
                f"Warning: {column.name!r} looks like a split, but is used as a feature. Give it "
                "to --split-column or --drop."
            )
        if alike := levels.lookalikes(column):
            self.warnings.append(
                f"Warning: {column.name!r} has levels that look alike, such as {quoted(alike)}. "
                "They count as different levels."
            )

    def _add_measured(self, column: Column, kind: str, parsed: Parsed) -> None:
        table = self.parser.table
        if roles.share(column, parsed) < 0.25 or not np.isfinite(parsed.values).any():
            example = table.locate(column, parsed.stray if parsed.stray.any() else ~parsed.valid)
            raise CatgridError(
                f"{FLAGS[kind]}: {example}, and most of its values are not {kind}s. Correct "
                "them, or use --categorical or --drop."
            )
        entry = schema.measured(column, kind, parsed, ChainMap(self.values, table.cells))
        self.entries.append(entry)
        self.values.update(schema.measure(entry, column, parsed))
        if entry["words"]:
            cells = counted(column.counts[parsed.stray].sum(), "cell")
            self.warnings.append(
                f"Warning: {column.name!r} is read as {kind}s, with {quoted(entry['words'], 3)} "
                f"({cells}) as missing. To keep the text, use --categorical."
            )

    def _warn_if_nearly_numbers(self, column: Column, parsed: Parsed) -> None:
        if parsed.stray.any() and parsed.valid.sum() > 10 and roles.share(column, parsed) >= 0.25:
            self.warnings.append(
                f"Warning: {self.parser.table.locate(column, parsed.stray)}, so it is read as "
                "text although it holds numbers. With --numeric such cells count as missing."
            )
