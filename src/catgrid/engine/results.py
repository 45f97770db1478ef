"""Everything that an experiment found, as the report and the tracking store read it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from catgrid.core.dataset import Dataset
from catgrid.core.metrics import flipped
from catgrid.engine.record import BLEND, Cell, Record
from catgrid.engine.scoring import Threshold
from catgrid.engine.splits import Choosing, Fold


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
    saved_bytes: int | None = None  # of the model, if one is saved
    threshold: Threshold | None = None  # of the selected cell, for two classes
    chosen: Cell | None = None  # by the user, in place of what the scores select
    #: Set where the rows and predictions were left on disk, so that many tasks fit in memory.
    reload: Callable[[], TaskResults] | None = None

    def whole(self) -> TaskResults:
        return self.reload() if self.reload else self

    @property
    def metric(self) -> str:
        return self.data.about.metric

    @cached_property
    def validation(self) -> pd.DataFrame:
        """Validation error, fold by cell, averaged over seeds; NaN unless every seed finished."""
        errors: dict[Cell, dict[str, list[float]]] = {}
        for record in self.records:
            if not record.is_baseline and record.cell != BLEND:
                value = flipped(self.metric, record.metrics.get(f"val_{self.metric}", np.nan))
                errors.setdefault(record.cell, {}).setdefault(record.fold, []).append(value)
        means = [{fold: np.mean(v) for fold, v in cell.items()} for cell in errors.values()]
        cells = pd.Index(list(errors), tupleize_cols=False)
        return pd.DataFrame(means, index=cells, columns=list(self.folds), dtype=float).T

    @property
    def choosing(self) -> Choosing:
        return Choosing.of(self.config.get("validation"), self.data, len(self.folds))

    def _error(self, cells: dict[str, Cell]) -> float:
        """Of a cell for each fold, on rows that had no part in choosing it."""
        name = self.metric if self.choosing.all_folds else f"val_{self.metric}"
        values = [r.metrics[name] for r in self.records if cells.get(r.fold) == r.cell]
        return flipped(self.metric, float(np.mean(values)))

    @cached_property
    def _best_cells(self) -> dict[str, Cell]:
        """Under a `cumulative` split, the earlier periods' validation counts as well."""
        errors = self.validation.dropna(how="all")
        if self.config.get("split", {}).get("cumulative"):
            # Against each period's best, so that a cell gains nothing by missing a hard one.
            errors = errors.sub(errors.min(axis=1), axis=0).expanding().mean().where(errors.notna())
        return errors.idxmin(axis=1).to_dict()

    @cached_property
    def blend(self) -> dict[Cell, float]:
        """The weights that the blend would be saved with, the heaviest first."""
        blends = [record for record in self.records if record.cell == BLEND]
        weights = blends[0].config.get("model", {}).get("saved", {}) if blends else {}
        heaviest = sorted(weights, key=lambda name: -weights[name])
        return {Cell(*name.split(" x ")): weights[name] for name in heaviest}

    @cached_property
    def _blend_wins(self) -> bool:
        blended = dict.fromkeys(self.folds, BLEND)
        return len(self.blend) > 1 and self._error(blended) < self._error(self._best_cells)

    @cached_property
    def choices(self) -> dict[str, Cell]:
        """Each fold's choice on its own validation. The headline error is that of these."""
        fixed = self.chosen or (BLEND if self._blend_wins else None)
        return dict.fromkeys(self.folds, fixed) if fixed else self._best_cells

    @cached_property
    def selected(self) -> Cell | None:
        """What to use from now on: the blend, the best mean, or the latest period's own choice."""
        if self.chosen or self._blend_wins:
            return self.chosen or BLEND
        if "time" in self.data.rows and not self.choosing.all_folds:
            return self.choices.get(list(self.folds)[-1])
        means = self.validation.mean(skipna=False).dropna()
        if self.choosing.all_folds:
            means[:] = [self._error(dict.fromkeys(self.folds, cell)) for cell in means.index]
        return means.idxmin() if len(means) else None

    @cached_property
    def dropped(self) -> set[Cell]:
        """The cells that ran well, but were left behind before the last fold."""
        went_on = (r for r in self.records if r.status != "ok" or r.fold == list(self.folds)[-1])
        return {record.cell for record in self.records} - {record.cell for record in went_on}

    @property
    def members(self) -> dict[Cell, float]:
        """The cells of the selected model and their weights, the heaviest first."""
        alone = dict.fromkeys(filter(None, [self.selected]), 1.0)
        return self.blend if self.selected == BLEND else alone

    def runs(self, cell: Cell | None) -> list[Record]:
        """The cell's finished record in each fold, with its first seed."""
        own = [r for r in self.records if r.cell == cell and r.status == "ok"]
        return [record for record in own if record.seed == own[0].seed]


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
