"""All that is kept of a table once its rows have been let go."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from catgrid.core.metrics import flipped
from catgrid.engine.record import Cell
from catgrid.engine.results import TaskResults
from catgrid.report import wording
from catgrid.report.scores import Scores
from catgrid.report.stats.intervals import Estimate

FEWEST_ROWS = 100  # with a new level, and without, for a table to tell the two apart
Pair = tuple[Cell, Cell]


@dataclass(frozen=True)
class Summary:
    """The frames have a column per cell that finished. Errors are lower where better."""

    name: str
    label: str
    traits: dict[str, float]  # see `_traits`
    test: pd.DataFrame  # errors by fold
    validation: pd.DataFrame
    failed: list[Cell]
    leaky: set[str]  # encodings
    costs: pd.DataFrame  # encode_s, fit_s, predict_s, size_bytes
    by_level: pd.DataFrame  # errors on the rows that are "known" and "new"; empty if too few
    pairs: dict[Pair, Estimate]  # the first cell's error against the second's, over rows
    about: dict[str, str]
    choice: dict[str, str]
    held_apart: bool = False  # from the choice of catgrid's defaults


def summarise(scores: Scores, pairs: list[Pair]) -> Summary:
    task, cells, metric = scores.task, scores.cells, scores.task.metric
    traits, is_new = _traits(task, scores.folds)

    def frame(values: list, index: list[str]) -> pd.DataFrame:
        columns = pd.MultiIndex.from_tuples(cells, names=Cell._fields)
        return pd.DataFrame(np.reshape(values, (len(cells), len(index))).T, index, columns)

    def errors(measure: str) -> pd.DataFrame:
        found = [[flipped(metric, e) for e in scores.by_fold(c, measure).values()] for c in cells]
        return frame(found, scores.folds)

    costs = ["encode_s", "fit_s", "predict_s", "size_bytes"]
    parts = ["known", "new"] if min(is_new.sum(), (~is_new).sum()) >= FEWEST_ROWS else []
    by_level = [scores.errors_by(cell, is_new.astype(int)) for cell in cells if parts]
    lost = (cell for cell in scores.grid if cell not in scores.runs)
    return Summary(
        task.name,
        scores.label,
        traits,
        errors(metric),
        errors(f"val_{metric}"),
        [cell for cell in lost if any(r.status == "failed" for r in scores.records[cell])],
        scores.leaky,
        frame([[scores.mean(cell, cost) for cost in costs] for cell in cells], costs),
        frame(by_level, parts),
        {pair: scores.compare([pair])[0] for pair in pairs if {*pair} <= {*cells}},
        _about(task),
        _choice(scores),
        bool((task.config.get("report") or {}).get("held_apart")),
    )


def _traits(task: TaskResults, folds: list[str]) -> tuple[dict[str, float], np.ndarray]:
    """What a user can tell without training, and which test rows have a level that is new.

    `levels` are those of the largest category in a fold's training rows, and `new` is a share.
    """
    from catgrid.encodings.grams import is_wordy

    columns = [task.data.features[name].cat for name in task.data.categorical]
    rows, levels, is_new = [], [], []
    for fold in (task.folds[name] for name in folds):
        seen = [np.unique(column.codes.iloc[fold.train]) for column in columns]
        unseen = [~c.codes.iloc[fold.test].isin(s) for c, s in zip(columns, seen, strict=True)]
        is_new.append(np.any([np.zeros(len(fold.test), bool), *unseen], axis=0))
        levels.append(max(map(len, seen), default=1))
        rows.append(len(fold.train))
    text = bool(task.data.about.text) or any(is_wordy(list(c.categories)) for c in columns)
    new, size, most = np.concatenate(is_new), float(np.mean(rows)), float(np.mean(levels))
    traits = {"rows": size, "levels": most, "rows_per_level": size / most}
    return traits | {"text": float(text), "new": float(new.mean())}, new


def _about(task: TaskResults) -> dict[str, str]:
    classes = len(task.data.about.classes)
    return {
        "Target": f"{classes} classes" if classes else "a number",
        "Licence": task.config.get("licence", ""),
    }


def _choice(scores: Scores) -> dict[str, str]:
    """As text, since the tables differ in their metrics."""
    if not (cell := scores.selected):
        return {"Table": scores.label, "Model to use": "None"}
    row, metric = {"Table": scores.label, "Model to use": scores.title(cell)}, scores.metric
    score = wording.with_interval(scores.value(cell), metric.write)
    row["Score"] = f"{wording.label(metric.name)} {score}"
    if scores.baseline:
        row["Against the baseline"] = metric.versus(scores.against_baseline(cell))
    return row | {"Ties": str(len(scores.ties))}
