"""Everything that an experiment found, as the report and the tracking store read it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from catgrid.core.dataset import Dataset
from catgrid.engine.record import BLEND, Cell, Record
from catgrid.engine.splits import Fold


@dataclass(frozen=True)
class Later:
    column: str  # the date's name in the table
    rows: np.ndarray  # positions of the latest rows, in order of date
    days: np.ndarray  # their dates, in days from any origin
    predicted: np.ndarray


@dataclass
class TaskResults:
    name: str
    config: dict[str, Any]  # resolved
    data: Dataset  # with only the columns that the task uses
    folds: dict[str, Fold]  # oldest first, if the rows have a time
    records: list[Record]  # current ones only, with baselines and the blend

    # Permutation importance of the selected cell on the last fold's test rows.
    # Columns: kind ("column" or "source"), name, increase (in the error), sd.
    importance: pd.DataFrame | None = None
    # The last fold's learned tables, a row per level. Columns: variant ("trained", "untrained" or
    # one of the task's `without`), seed, column, level, count, vector (an array).
    embeddings: pd.DataFrame | None = None
    # The selected cell, refitted on all rows, for the rows without a target yet.
    # Columns: those of `data.rows`, and prediction.
    future: pd.DataFrame | None = None
    # For rows that were split at random though they have a date: the selected cell, trained on
    # the earlier rows and scored on the latest.
    later: list[Later] = field(default_factory=list)

    @property
    def metric(self) -> str:
        return self.data.about.metric

    @cached_property
    def validation(self) -> pd.DataFrame:
        """Validation error, fold by cell, averaged over seeds; NaN unless every seed finished."""
        errors: dict[Cell, dict[str, list[float]]] = {}
        for record in self.records:
            if not record.is_baseline and record.cell != BLEND:
                value = record.metrics.get(f"val_{self.metric}", np.nan)
                errors.setdefault(record.cell, {}).setdefault(record.fold, []).append(value)
        means = [{fold: np.mean(v) for fold, v in cell.items()} for cell in errors.values()]
        cells = pd.Index(list(errors), tupleize_cols=False)
        return pd.DataFrame(means, index=cells, columns=list(self.folds), dtype=float).T

    @cached_property
    def choices(self) -> dict[str, Cell]:
        """Each fold's choice on its own validation. The headline error is that of these."""
        return self.validation.dropna(how="all").idxmin(axis=1).to_dict()

    @cached_property
    def selected(self) -> Cell | None:
        """The cell to use from now on: the latest fold's choice, or the best mean without time."""
        if "time" in self.data.rows:
            return self.choices.get(list(self.folds)[-1])
        means = self.validation.mean(skipna=False).dropna()
        return means.idxmin() if len(means) else None


@dataclass
class Results:
    name: str
    folder: Path  # where they are published
    config: dict[str, Any]  # the resolved root config
    command: str  # reproduces the results
    provenance: dict[str, Any]  # data, commit, packages, hardware
    tasks: dict[str, TaskResults]
    overrides: list[str] = field(default_factory=list)

    @property
    def credits(self) -> list[str]:
        entries = (e for group in ("source", "task") for e in self.config.get(group, {}).values())
        return list(dict.fromkeys(filter(None, (entry.get("credit") for entry in entries))))

    @property
    def records(self) -> list[Record]:
        return [record for task in self.tasks.values() for record in task.records]
