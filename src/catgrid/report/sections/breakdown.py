"""Where the error falls: by fold, and by how well a level is known."""

import numpy as np

from catgrid.engine.record import Cell
from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, Section, Series, Table
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.sections.costs import error_axis

BANDS = {"unseen": 0, "1–3": 1, "4–15": 4, "16–63": 16, "64–255": 64, "256+": 256}


def breakdown(scores: Scores) -> Section:
    if CHOICES not in scores.runs:
        return Section("", [])
    blocks = [*_by_frequency(scores), *_by_fold(scores), *scores.subject.breakdown(scores)]
    return Section("Where the error falls", blocks).arranged()


def _lines(
    scores: Scores, name: str, title: str, x: Axis, errors: dict[Cell, list[float]]
) -> Chart:
    """The selected model under each encoding, beside the baselines."""
    model = scores.task.choices[scores.folds[-1]].model
    model = scores.lead.model if scores.lead else model
    cells = [cell for cell in scores.cells if cell.model == model]
    at = range(len(x.names))
    series = [
        Series(scores.encoding_name(cell.encoding), at, errors[cell], "line", k)
        for k, cell in enumerate(cells)
    ]
    if scores.baseline:
        cells.append(scores.baseline)
        series.append(Series(scores.baseline.model, at, errors[scores.baseline], "reference"))
    y = error_axis(scores, [error for cell in [CHOICES, *cells] for error in errors[cell]])
    return Chart(name, f"{title}: {model}", x, y, series)


def _by_fold(scores: Scores) -> list[Block]:
    noun, metric, cells = scores.fold_noun, scores.task.metric, [CHOICES, *scores.ranked]
    bias = wording.signed(scores.metric.write)
    blocks: list[Block] = []
    for name, title, measure, write in (
        ("by_fold", f"Test {scores.metric.name} by {noun}", metric, scores.metric.write),
        ("bias_by_fold", f"Bias (prediction above truth) by {noun}", "bias", bias),
    ):
        rows = [{"Cell": scores.name(cell)} | scores.by_fold(cell, measure) for cell in cells]
        table = Table(name, title, rows, dict.fromkeys(scores.folds, write), folded=True)
        if len(table.columns) > 1:
            chosen = (f"{fold}: {scores.name(cell)}" for fold, cell in scores.task.choices.items())
            table.note = f"Chosen on validation in {noun} {'; '.join(chosen)}."
            blocks.append(table)
    if len(scores.folds) > 1 and "time" in scores.rows:
        errors = {cell: list(scores.by_fold(cell, metric).values()) for cell in cells}
        x = Axis(noun.capitalize(), names=scores.folds)
        blocks.append(_lines(scores, "by_fold", f"Error by {noun}", x, errors))
    return blocks


def _times_seen(scores: Scores, column: str) -> np.ndarray:
    """For each test row, how many of its fold's training rows share its level."""
    codes = scores.task.data.features[column].cat.codes.to_numpy().astype(np.intp) + 1
    folds = (scores.task.folds[fold] for fold in scores.folds)
    size = codes.max() + 1
    return np.concatenate(
        [np.bincount(codes[f.train], minlength=size)[codes[f.test]] for f in folds]
    )


def _by_frequency(scores: Scores) -> list[Block]:
    data = scores.task.data
    if not data.categorical:
        return []
    column = max(data.categorical, key=lambda name: data.features[name].nunique())
    band = np.digitize(_times_seen(scores, column), list(BANDS.values())) - 1
    sizes = np.bincount(band)
    names = [list(BANDS)[k] for k in np.flatnonzero(sizes)]
    cells, write = [CHOICES, *scores.ranked], scores.metric.write
    errors = {cell: scores.errors_by(cell, band).tolist() for cell in cells}
    rows = [{"Cell": scores.name(c)} | dict(zip(names, errors[c], strict=True)) for c in cells]
    sentence = f"Every test row’s level of “{column}” was seen in training."
    if sizes[0] == len(band):
        sentence = f"No test row’s level of “{column}” was seen in training."
    elif sizes[0]:
        seen = {cell: scores.errors_by(cell, np.minimum(band, 1))[1] for cell in cells}
        rows = [row | {"all seen": seen[cell]} for row, cell in zip(rows, cells, strict=True)]
        sentence = (
            f"In {sizes[0]:,} of {len(band):,} test rows, “{column}” has a level that training "
            f"never saw. The chosen cells score {write(errors[CHOICES][0])} on those, and "
            f"{write(seen[CHOICES])} on the rest."
        )
    if len(names) == 1:
        return [sentence]
    title = f"Test {scores.metric.name} by training rows with the same “{column}”"
    counts = (f"{name}: {size:,}" for name, size in zip(names, sizes[sizes > 0], strict=True))
    formats = dict.fromkeys([*names, "all seen"], write)
    note = f"Pooled over folds and seeds. Test rows, {'; '.join(counts)}."
    x = Axis(f"Training rows with the same “{wording.shortened(column, 18)}”", names=names)
    return [
        sentence,
        _lines(scores, "by_frequency", "Error by level frequency", x, errors),
        Table("by_frequency", title, rows, formats, folded=True, note=note),
    ]
