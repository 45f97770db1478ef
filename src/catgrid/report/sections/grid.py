"""The cells as a grid of models and encodings, marked by how they stand."""

from typing import Any

import numpy as np

from catgrid.engine.record import BLEND, Cell
from catgrid.report import terms, wording
from catgrid.report.document import HeatMap
from catgrid.report.scores import Scores
from catgrid.report.stats import intervals
from catgrid.report.wording import Format, label

SELECTED, TIED, BETTER = "★", "≈", "▲"
MEANINGS = {
    SELECTED: "the model to use",
    TIED: "cannot be told apart from it",
    BETTER: "did better on the test rows",
}
Places = dict[Cell, tuple[str, str]]  # each cell's row and column


def places(scores: Scores) -> Places:
    return {
        c: (label(terms.model(c.model)), label(scores.encoding_name(c.encoding)))
        for c in scores.grid
    }


def pivot(
    scores: Scores, where: Places, values: dict[Cell, Any], write: Format
) -> tuple[list[dict[str, Any]], dict[str, Format]]:
    """The rows and formats of a table with a value for each cell, or the reason for none."""
    formats = {column: write for _, column in where.values()}
    rows: dict[str, dict[str, Any]] = {}
    for cell, (name, column) in where.items():
        statuses = {record.status for record in scores.records[cell]}
        status = next((s for s in ("failed", "skipped") if s in statuses), "dropped")
        row = rows.setdefault(name, {"Model": name} | dict.fromkeys(formats))
        row[column] = values.get(cell, status)
    return list(rows.values()), formats


def marks(scores: Scores) -> dict[Cell, str]:
    found = {cell: (TIED, "", BETTER)[gap.sign] for cell, gap in scores.gaps.items()}
    found |= {scores.selected: SELECTED} if scores.selected else {}
    return {cell: mark for cell, mark in found.items() if mark}


def key(scores: Scores, shown: dict[Cell, str]) -> str:
    """What these marks and the ranges mean."""
    note = "".join(
        f"{mark} {words}. " for mark, words in MEANINGS.items() if mark in shown.values()
    )
    (codes, units), periods = scores.units, f"{scores.fold_noun}s"
    if not np.isnan(scores.errors[scores.ranked[0]].low):
        rough = ", and rough with so few" * bool(codes.max() < intervals.ENOUGH_UNITS - 1)
        note += f"Ranges are 95% intervals over {periods if scores.periods else units + rough}. "
    if scores.periods and units != periods:
        note += f"Candidates are told apart over {units}, so within these {periods} only. "
    return note


def heat_map(
    scores: Scores, where: Places | None = None, by: str = "model and encoding"
) -> HeatMap:
    """On a part of the folds, it leaves intervals and ties to the ranking."""
    where, metric = where or places(scores), scores.metric
    one_fold = bool(scores.task.dropped) and len(scores.folds) == 1
    shown = {cell: mark for cell, mark in marks(scores).items() if cell in where}
    note = key(scores, shown)
    if one_fold:
        shown = {cell: SELECTED for cell in scores.task.members if cell in where}
        note = f"{SELECTED} {'part of ' * (scores.task.selected == BLEND)}{MEANINGS[SELECTED]}. "
    note += "A stronger colour is better."
    rows, columns = map(set, zip(*where.values(), strict=True))
    note += f" A pair with {wording.ABSENT} was not tried." * (
        len(where) < len(rows) * len(columns)
    )
    if scores.baseline:
        note += f" {scores.title(scores.baseline)} scores {scores.written(scores.baseline)}."
    errors = {where[cell]: scores.errors[cell].value for cell in where if cell in scores.runs}
    # Half by rank, so that one very poor cell does not leave all the others alike.
    ordered = np.unique(list(errors.values()))
    along = (np.linspace(0, 1, len(ordered)) + (ordered - ordered[0]) / (np.ptp(ordered) or 1)) / 2
    first = f" on the first {scores.fold_noun}" * one_fold
    values = {c: scores.value(c).value if one_fold else scores.value(c) for c in scores.runs}
    return HeatMap(
        "error",
        f"{scores.label}: {metric.name} by {by}{first}, {metric.better}",
        *pivot(scores, where, values, metric.write),
        marks={where[cell]: mark for cell, mark in shown.items()},
        strengths={at: 1 - float(np.interp(e, ordered, along)) for at, e in errors.items()},
        note=note,
    )
