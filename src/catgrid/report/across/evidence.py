"""The tables' errors side by side, and the groups that models and tables fall into."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from catgrid.engine.record import Cell
from catgrid.report import terms
from catgrid.report.across.summary import Summary
from catgrid.report.scores import CONTROL
from catgrid.report.stats import intervals

REFERENCE = "one_hot"
TARGET_MEANS = ["target_cv", "target_stat"]  # the first that was tried stands for them all
FEWEST = intervals.FEWEST_STUDENT  # tables, for an interval
SMALLEST_ERROR = 1e-4  # as a share of the table's worst, so that a perfect score has a log
SINGLE, FORESTS, BOOSTED = "single trees", "forests", "boosted trees"
LINEAR, NETWORKS = "the linear model", "neural networks"
#: Any other model is a family of its own. Trees are listed as CART, then oblivious.
FAMILIES = {
    SINGLE: ["cart", "oblivious"],
    FORESTS: ["cart_forest", "oblivious_forest"],
    BOOSTED: ["cart_boosted", "oblivious_boosted"],
    LINEAR: ["linear"],
    NETWORKS: ["mlp", "net"],
}


class Trait(NamedTuple):
    """A way to sort tables into groups. A value at an edge belongs to the lower group."""

    title: str
    edges: list[float]
    groups: list[str]  # to follow "tables with"
    sides: list[tuple[str, str]]  # the same for all that is below each edge, and above it


TRAITS = {
    "levels": Trait(
        "Levels in the largest category",
        [50, 500],
        ["up to 50 levels", "51 to 500 levels", "over 500 levels"],
        [("up to 50 levels", "over 50 levels"), ("up to 500 levels", "over 500 levels")],
    ),
    "rows_per_level": Trait(
        "Training rows per level",
        [5, 50],
        ["up to 5 rows per level", "5 to 50 rows per level", "over 50 rows per level"],
        [(f"up to {n} rows per level", f"over {n} rows per level") for n in (5, 50)],
    ),
    "text": Trait("Text", [0], ["no text", "text"], [("no text", "text")]),
    "new": Trait(
        "Test rows with a new level",
        [0.01, 0.2],
        [f"new levels in {share} of rows" for share in ("up to 1%", "1% to 20%", "over 20%")],
        [
            (f"new levels in up to {n}% of rows", f"new levels in over {n}% of rows")
            for n in (1, 20)
        ],
    ),
}


class Evidence:
    """Frames with a row per table, and a column per cell that was tried on all of them.

    In `errors` a failed cell is infinite. In `logs` it has the table's worst finished error.
    """

    def __init__(self, summaries: list[Summary]) -> None:
        self.tables = {s.name: s for s in summaries if len(s.test.columns)}
        found = [s.test.mean().to_dict() | dict.fromkeys(s.failed, np.inf) for s in self]
        tried = [Cell(*cell) for cell in next(iter(found), {}) if all(cell in f for f in found)]
        columns = pd.MultiIndex.from_tuples(tried, names=Cell._fields)
        rows = [[errors[cell] for cell in tried] for errors in found]
        self.errors = pd.DataFrame(rows, list(self.tables), columns, float)
        worst = pd.Series({s.name: s.test.mean().max() or 1.0 for s in self}, dtype=float)
        self.logs = np.log(self.errors.clip(worst * SMALLEST_ERROR, worst, axis=0))
        self.traits = pd.DataFrame([s.traits for s in self], list(self.tables))
        leaky = {encoding for s in self for encoding in s.leaky}
        self.cells = [cell for cell in tried if cell.encoding not in leaky]
        self.encodings = list(dict.fromkeys(cell.encoding for cell in self.cells))
        self.fair = [encoding for encoding in self.encodings if encoding != CONTROL]
        self.reference = REFERENCE if REFERENCE in self.fair else next(iter(self.fair), "")
        self.target_means = next((e for e in TARGET_MEANS if e in self.fair), "")
        self.held_apart = [s.name for s in self if s.held_apart]
        #: The cells that only some tables ran, since the others skipped them.
        self.partial = list(dict.fromkeys(Cell(*c) for f in found for c in f if c not in tried))

    def __iter__(self) -> Iterator[Summary]:
        return iter(self.tables.values())

    @cached_property
    def families(self) -> dict[str, list[str]]:
        """Of the models that met over half as many encodings as any did, and at least two."""
        met = Counter(cell.model for cell in self.cells if cell.encoding in self.fair)
        found: dict[str, list[str]] = {}
        for model, count in met.items():
            if count > max(1, max(met.values()) / 2) and Cell(self.reference, model) in self.cells:
                named = (name for name, models in FAMILIES.items() if model in models)
                found.setdefault(next(named, terms.model(model)), []).append(model)
        return found

    @cached_property
    def lead(self) -> str:
        """The family with the least error, under its best encoding."""
        errors = {f: self.mean_log(self.best(ms)[0], ms).mean() for f, ms in self.families.items()}
        return min(errors, key=errors.__getitem__)

    def met(self, models: Sequence[str]) -> list[str]:
        """The encodings that use the categories, and were tried with all of these models."""
        return [e for e in self.fair if all(Cell(e, model) in self.cells for model in models)]

    def mean_log(self, encoding: str, models: Sequence[str]) -> pd.Series:
        """Each table's mean log error under these models."""
        return self.logs[[Cell(encoding, model) for model in models]].mean(axis=1)

    def best(self, models: Sequence[str]) -> list[str]:
        """The encodings that these models met, from the least error up."""
        return sorted(self.met(models), key=lambda e: self.mean_log(e, models).mean())

    def rivals(self, models: Sequence[str]) -> list[str]:
        """Likewise, without the reference."""
        return [encoding for encoding in self.best(models) if encoding != self.reference]

    def gap(
        self, pairs: Iterable[tuple[Cell, Cell]], logs: pd.DataFrame | None = None
    ) -> pd.Series:
        """Each table's mean log ratio of first to second, over the pairs that were tried."""
        logs = self.logs if logs is None else logs
        gaps = [logs[a] - logs[b] for a, b in pairs if a in logs and b in logs]
        return pd.concat(gaps, axis=1).mean(axis=1).dropna() if gaps else pd.Series(dtype=float)

    def versus(
        self, first: str, second: str, models: Sequence[str], logs: pd.DataFrame | None = None
    ) -> pd.Series:
        """The gap between two encodings."""
        return self.gap([(Cell(first, model), Cell(second, model)) for model in models], logs)

    def gain(
        self, encoding: str, models: Sequence[str], logs: pd.DataFrame | None = None
    ) -> pd.Series:
        """The gap from the reference, which is below zero where this encoding is better."""
        return self.versus(encoding, self.reference, models, logs)

    def logs_of(self, frame: str, row: str) -> pd.DataFrame:
        """The logs of a row of the summaries' `costs` or `by_level`, on the tables that have it."""
        frames = {s.name: getattr(s, frame) for s in self}
        found = pd.DataFrame({name: f.loc[row] for name, f in frames.items() if row in f.index}).T
        return np.log(found.where(found > 0))

    def groups(self, trait: str) -> dict[str, pd.Index]:
        """The tables of each group that has enough for an interval."""
        place = np.searchsorted(TRAITS[trait].edges, self.traits[trait])
        found = {name: self.traits.index[place == k] for k, name in enumerate(TRAITS[trait].groups)}
        return {name: tables for name, tables in found.items() if len(tables) >= FEWEST}
