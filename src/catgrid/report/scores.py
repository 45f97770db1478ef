"""A task's test errors, cell by cell, with what is needed to compare them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from catgrid.core import metrics
from catgrid.engine.record import BLEND, TUNED, Cell, Record
from catgrid.engine.results import TaskResults
from catgrid.report import terms, wording
from catgrid.report.stats import intervals
from catgrid.report.stats.intervals import Estimate, Statistic
from catgrid.report.subject import subject_of

CONTROL = "none"
OWN_TABLE = "table"  # the task of `catgrid compare`
CHOICES = Cell("", "choices")
BASELINES = {"naive_mean": "guessing the mean", "naive_median": "guessing the median"}


class Scores:
    """Only cells with a finished run in each of the folds are scored, so all are on the same rows.

    `CHOICES` stands for the cell that each fold chose on its own validation. Readers know a cell
    as a candidate.
    """

    def __init__(self, task: TaskResults, folds: list[str] | None = None) -> None:
        self.task, self.subject = task, subject_of(task)
        self.timed = "time" in task.data.rows
        self.fold_noun = self.subject.fold_noun or ("period" if self.timed else "fold")
        name = task.data.about.title if task.name == OWN_TABLE else task.name
        self.label = str(task.config.get("label") or name)
        self.metric = wording.METRICS[task.metric]
        #: What single rows are judged by.
        self.row_metric = self.metric if self.metric.loss else wording.METRICS["logloss"]
        self.synthetic = task.data.about.synthetic
        self.records: dict[Cell, list[Record]] = {}
        self.finished: dict[Cell, dict[str, list[Record]]] = {}
        for record in task.records:
            self.records.setdefault(record.cell, []).append(record)
            if record.status == "ok":
                self.finished.setdefault(record.cell, {}).setdefault(record.fold, []).append(record)
        self.finished[CHOICES] = {f: self.finished[cell][f] for f, cell in task.choices.items()}
        decided = [fold for fold in task.folds if fold in task.choices]
        self.folds = folds or decided or list(task.folds)
        self.periods = self.timed and len(self.folds) > 1
        self.runs = {
            cell: {fold: runs[fold] for fold in self.folds}
            for cell, runs in self.finished.items()
            if runs.keys() >= set(self.folds)
        }
        self.baselines = [c for c in self.runs if c != CHOICES and self.records[c][0].is_baseline]
        self.grid = [c for c, (r, *_) in self.records.items() if c != BLEND and not r.is_baseline]
        self.cells = [cell for cell in self.grid if cell in self.runs]
        self.selected = task.selected if task.selected in self.runs else None
        self.leaky = {r.encoding for r in task.records if r.config.get("encoding", {}).get("leaky")}
        self._row_losses: dict[Cell, np.ndarray] = {}
        self._compared: dict[tuple, list[Estimate]] = {}

    @cached_property
    def whole_grid(self) -> Scores:
        """On the fold that every cell ran, if a race dropped some."""
        return Scores(self.task, self.folds[:1]) if self.task.dropped else self

    @cached_property
    def own(self) -> Scores:
        """On the folds that the selected cell finished, which are few if it had been dropped."""
        if self.selected or not self.task.selected:
            return self
        return Scores(self.task, [f for f in self.folds if f in self.finished[self.task.selected]])

    @property
    def lead(self) -> Cell | None:
        """The selected cell or, of a blend, the heaviest."""
        return next(iter(self.task.members), None) if self.selected else None

    @property
    def judged(self) -> Cell:
        """Whose predictions are examined: the saved model's, or an experiment's own choices."""
        alone = self.task.name == OWN_TABLE or {*self.task.choices.values()} == {self.selected}
        return self.selected if self.selected and alone else CHOICES

    @cached_property
    def positions(self) -> np.ndarray:
        """The test rows of all folds, in order."""
        return np.concatenate([self.task.folds[fold].test for fold in self.folds])

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.task.data.rows.iloc[self.positions]

    @cached_property
    def weights(self) -> np.ndarray:
        return np.asarray(self.rows.get("weight", np.ones(len(self.rows))), float)

    @cached_property
    def columns(self) -> list[str]:
        """The features, from the most important down; failing that, by their number of levels."""
        data, found = self.task.data, self.task.importance
        rises = {} if found is None else found.set_index("name").query("kind == 'column'").increase
        levels = {name: len(data.features[name].cat.categories) for name in data.categorical}
        return sorted(data.features, key=lambda name: (-rises.get(name, 0), -levels.get(name, 0)))

    def gathered(self, read: Callable[[Record], np.ndarray]) -> np.ndarray:
        """Something of each test row's judged prediction, from the first seed."""
        return np.concatenate([read(runs[0]) for runs in self.runs[self.judged].values()])

    @cached_property
    def units(self) -> tuple[np.ndarray, str]:
        """For comparing cells. With only a few periods, no two cells could be told apart."""
        if self.periods and len(self.folds) >= intervals.FEWEST_UNITS:
            return self._fold_numbers, f"{self.fold_noun}s"
        return intervals.units(self.rows, self.subject.groups_noun)

    @cached_property
    def _fold_numbers(self) -> np.ndarray:
        sizes = [len(self.task.folds[fold].test) for fold in self.folds]
        return np.repeat(np.arange(len(sizes)), sizes)

    def _statistics(self, unit: np.ndarray) -> dict[Cell, Statistic]:
        units = np.split(unit, np.flatnonzero(np.diff(self._fold_numbers)) + 1)
        truths = [self.task.data.truth(self.task.folds[fold].test) for fold in self.folds]
        found = {}
        for cell, folds in self.runs.items():
            parts = zip(units, truths, folds.values(), strict=True)
            losses = [(u, [truth.row_loss(r.decided) for r in runs]) for u, truth, runs in parts]
            statistic = intervals.jackknife(losses, self.task.metric in metrics.ROOTED)
            found[cell] = replace(statistic, student=unit is self._fold_numbers)
        return found

    @cached_property
    def statistics(self) -> dict[Cell, Statistic]:
        return self._statistics(self.units[0])

    @cached_property
    def _outright(self) -> dict[Cell, Statistic]:
        """For what to expect of a cell. One shock moves a whole period, however few there are."""
        apart = self.periods and self.units[0] is not self._fold_numbers
        return self._statistics(self._fold_numbers) if apart else self.statistics

    @cached_property
    def errors(self) -> dict[Cell, Estimate]:
        """Lower is better, whatever the metric."""
        return dict(zip(self.runs, intervals.separate([*self._outright.values()]), strict=True))

    def value(self, cell: Cell) -> Estimate:
        """The metric itself."""
        return self.metric.shown(self.errors[cell])

    def written(self, cell: Cell) -> str:
        return self.metric.write(self.value(cell).value)

    @cached_property
    def ranked(self) -> list[Cell]:
        """Everything that was scored, baselines and blend included, from the best down."""
        return sorted((c for c in self.runs if c != CHOICES), key=lambda c: self.errors[c].value)

    @property
    def best(self) -> Cell | None:
        """The single cell that did best on test."""
        return next((cell for cell in self.ranked if cell in self.cells), None)

    @cached_property
    def baseline(self) -> Cell | None:
        """The one that is hardest to beat."""
        return next((cell for cell in self.ranked if cell in self.baselines), None)

    def against_baseline(self, cell: Cell) -> Estimate:
        assert self.baseline
        return self.metric.compare([(self._outright[cell], self._outright[self.baseline])])[0]

    @cached_property
    def gaps(self) -> dict[Cell, Estimate]:
        """Every other cell, and the blend, against the selected one."""
        if self.selected is None:
            return {}
        others = [cell for cell in self.ranked if cell not in (self.selected, *self.baselines)]
        return dict(zip(others, self.compare([(c, self.selected) for c in others]), strict=True))

    @cached_property
    def ties(self) -> list[Cell]:
        return [cell for cell, gap in self.gaps.items() if cell in self.cells and not gap.sign]

    def compare(self, pairs: list[tuple[Cell, Cell]]) -> list[Estimate]:
        """How much worse the first of each pair is, with intervals that hold all at once."""
        if (key := tuple(pairs)) not in self._compared:
            errors = [(self.statistics[a], self.statistics[b]) for a, b in pairs]
            self._compared[key] = self.metric.compare(errors)
        return self._compared[key]

    def margin(self, cell: Cell) -> float:
        """The change from this cell that an interval must rule out to show that there is none."""
        return wording.MARGIN * (self.errors[cell].value if self.metric.higher else 1)

    def row_losses(self, cell: Cell) -> np.ndarray:
        """Each test row's loss under `row_metric`, averaged over seeds and times its weight."""
        if cell not in self._row_losses:
            y, key = self.task.data.rows["y"].to_numpy(), self.row_metric.key
            losses = [
                np.mean([metrics.row_loss(key, truth, np.asarray(r.test)) for r in runs], axis=0)
                for fold, runs in self.runs[cell].items()
                for truth in [y[self.task.folds[fold].test]]
            ]
            self._row_losses[cell] = np.concatenate(losses) * self.weights
        return self._row_losses[cell]

    def errors_by(self, cell: Cell, part: np.ndarray) -> pd.Series:
        """`row_metric` within each numbered part of the test rows, pooled over folds and seeds."""
        sizes = np.bincount(part, self.weights)
        means = np.bincount(part, self.row_losses(cell))[sizes > 0] / sizes[sizes > 0]
        return pd.Series(metrics.from_mean_loss(self.row_metric.key, means), np.flatnonzero(sizes))

    def by_fold(self, cell: Cell, measure: str) -> dict[str, float]:
        return {fold: _mean(runs, measure) for fold, runs in self.runs[cell].items()}

    def mean(self, cell: Cell, measure: str, folds: Iterable[str] = ()) -> float:
        """By default over all of the cell's finished runs, as in comparison.csv."""
        own = self.finished[cell]
        return _mean([run for fold in folds or own for run in own[fold]], measure)

    def fit_time(self, cell: Cell) -> float:
        return float(np.nan_to_num(self.mean(cell, "encode_s"))) + self.mean(cell, "fit_s")

    def row_time(self, cell: Cell) -> float:
        """Seconds to predict one row, as part of a fold's test rows."""
        rows = np.mean([len(self.task.folds[fold].test) for fold in self.finished[cell]])
        return self.mean(cell, "predict_s") / float(rows)

    def size(self, cell: Cell) -> float:
        """Of the saved model itself, where this is it."""
        saved = self.task.saved_bytes if cell == self.task.selected else None
        return saved or self.mean(cell, "size_bytes")

    @cached_property
    def clock(self) -> str:
        """What the runs measured: with several threads or a GPU, it is not the processor's time."""
        configs = (self.records[cell][0].config for cell in self.cells)
        alone = all(c.get("threads", 1) == 1 and c.get("device", "cpu") == "cpu" for c in configs)
        return "CPU time" if alone else "Elapsed time"

    @cached_property
    def fair(self) -> list[Cell]:
        """The untuned cells that use the categories without leaking the target, the best first."""
        cells = (cell for cell in self.ranked if cell in self.cells)
        unfair = {CONTROL, *self.leaky}
        return [c for c in cells if c.encoding not in unfair and not c.model.endswith(TUNED)]

    def encoding_name(self, encoding: str) -> str:
        return terms.encoding(encoding) + " (leaks)" * (encoding in self.leaky)

    def name(self, cell: Cell) -> str:
        """In plain words, for a sentence."""
        if cell == CHOICES:
            return f"each {self.fold_noun.split()[-1]}’s choice"
        if cell == BLEND:
            return "the blend" if cell == self.selected else "a blend of candidates"
        if self.records[cell][0].is_baseline:
            names = BASELINES | self.subject.baselines
            shares = cell.model == "naive_mean" and self.task.data.about.classes
            return "guessing by class shares" if shares else names.get(cell.model, cell.model)
        return f"{terms.model(cell.model)} with {self.encoding_name(cell.encoding)}"

    def title(self, cell: Cell) -> str:
        """Its name, for a table or a chart."""
        return wording.label(self.name(cell))


def _mean(runs: list[Record], measure: str) -> float:
    """Over the runs for which it is defined."""
    values = [run.metrics[measure] for run in runs if measure in run.metrics]
    return float(np.mean(values)) if values else np.nan
