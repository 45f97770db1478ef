"""What each cell costs, and which cells are worth their cost."""

import numpy as np

from catgrid.engine.record import BLEND, Cell
from catgrid.report import terms, wording
from catgrid.report.document import Axis, Chart, Section, Series, Table
from catgrid.report.scores import Scores
from catgrid.report.wording import Format, label

FIT, PREDICT, SIZE = "Fit", "Predict a row", "Size"
FORMATS: dict[str, Format] = {FIT: wording.seconds, PREDICT: wording.seconds, SIZE: wording.size}
FILES = {FIT: "fit_time", PREDICT: "predict_time", SIZE: "size"}


def row(scores: Scores, cell: Cell) -> dict[str, float]:
    return {FIT: scores.fit_time(cell), PREDICT: scores.row_time(cell), SIZE: scores.size(cell)}


def titles(scores: Scores) -> dict[str, str]:
    clock = scores.clock
    return {FIT: f"{clock} to fit", PREDICT: f"{clock} to predict a row", SIZE: "Size on disk"}


def note(scores: Scores) -> str:
    saved = " The size of ★ is the saved model’s, and the others are from the folds."
    return (
        f"Times are {wording.uncapitalised(scores.clock)} for one {scores.fold_noun}, and include "
        f"the whole cost of the encoding.{saved * bool(scores.task.saved_bytes)}"
    )


def pareto_front(points: dict[Cell, tuple[float, float]]) -> list[Cell]:
    """The cells that no other beats on both cost and error, cheapest first."""
    front: list[Cell] = []
    for cell in sorted(points, key=points.__getitem__):
        if not front or points[cell][1] < points[front[-1]][1]:
            front.append(cell)
    return front


def costs(every: Scores) -> Section:
    scores, metric = every.whole_grid, every.metric
    cells = [cell for cell in scores.ranked if cell in scores.cells or cell == scores.selected]
    found = {cell: row(scores, cell) for cell in cells}
    measure = label(metric.name) + f" on the first {scores.fold_noun}" * (scores is not every)
    charts = []
    for cost in FORMATS:
        points = {c: (found[c][cost], scores.errors[c].value) for c in cells if found[c][cost] > 0}
        charts += [_chart(scores, cost, measure, points)] if len(points) > 1 else []
    rows = [
        {"Candidate": "★ " * (cell == scores.selected) + scores.title(cell)}
        | {measure: scores.value(cell).value, **spent, "Peak memory": scores.mean(cell, "peak_mb")}
        for cell, spent in found.items()
    ]
    formats = FORMATS | {measure: metric.write, "Peak memory": wording.megabytes}
    title = "Every candidate’s costs"
    table = Table("costs", title, rows, formats, folded=bool(charts), note=note(scores))
    lead = (
        "Each point is a candidate: its label is the model, and its mark the encoding. The line "
        "joins those that no other beats on both counts, and the ring is the model to use."
    )
    return Section("Cost", [lead * bool(charts), *charts, table])


def _chart(
    scores: Scores, cost: str, measure: str, points: dict[Cell, tuple[float, float]]
) -> Chart:
    """A point's colour and shape give its encoding, and its label the model."""
    at = {cell: (x, scores.value(cell).value) for cell, (x, _) in points.items()}
    front = pareto_front(points)
    cheap, good = np.repeat([at[cell] for cell in front], 2, axis=0).T
    series = [Series("", cheap[1:], good[:-1], "front")]
    for colour, encoding in enumerate(dict.fromkeys(c.encoding for c in [*scores.cells, *at])):
        if own := [at[cell] for cell in at if cell.encoding == encoding]:
            name = "" if encoding == BLEND.encoding else label(scores.encoding_name(encoding))
            across, up = np.transpose(own)
            series.append(Series(name, across, up, colour=colour if name else -1))
    if scores.selected in at:
        series.append(Series("", [at[scores.selected][0]], [at[scores.selected][1]], "ring"))
    order = sorted(at, key=lambda cell: (cell != scores.selected, cell not in front))
    labels = [(*at[cell], label(terms.model(cell.model))) for cell in order]
    x = Axis(titles(scores)[cost], FORMATS[cost], log=True)
    y = Axis.of(scores.metric, (value for _, value in at.values()), measure)
    title = f"{label(scores.metric.name)} against {wording.uncapitalised(x.label)}"
    return Chart(f"pareto_{FILES[cost]}", title, x, y, series, labels, large=True, height=400)
