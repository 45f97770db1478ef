"""What each cell costs, and which cells are worth their cost."""

from collections.abc import Callable
from functools import partial

import numpy as np

from catgrid.engine.record import Cell
from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, Section, Series, Table
from catgrid.report.scores import Scores
from catgrid.report.sections.grid import pivot
from catgrid.report.wording import Format

Cost = Callable[[Cell], float]


def clock(scores: Scores) -> str:
    """What the runs measured: with several threads or a GPU, it is not the processor's time."""
    configs = (scores.records[cell][0].config for cell in scores.cells)
    alone = all(c.get("threads", 1) == 1 and c.get("device", "cpu") == "cpu" for c in configs)
    return "CPU time" if alone else "Elapsed time"


def measures(scores: Scores) -> dict[str, tuple[str, Cost, Format]]:
    """Each cost's title, value and format, by the name of its files."""
    return {
        "fit_time": (f"{clock(scores)} to encode and fit", scores.fit_time, wording.seconds),
        "predict_time": (f"{clock(scores)} to predict a row", scores.row_time, wording.seconds),
        "size": ("Model size", partial(scores.mean, measure="size_bytes"), wording.size),
        "memory": ("Peak memory", partial(scores.mean, measure="peak_mb"), wording.megabytes),
    }


def pareto_front(points: dict[Cell, tuple[float, float]]) -> list[Cell]:
    """The cells that no other beats on both cost and error, cheapest first."""
    front: list[Cell] = []
    for cell in sorted(points, key=points.__getitem__):
        if not front or points[cell][1] < points[front[-1]][1]:
            front.append(cell)
    return front


def costs(scores: Scores, chosen: Cell | None = None) -> Section:
    charts: list[Block] = []
    tables: list[Block] = []
    for name, (title, cost, write) in measures(scores).items():
        points = {c: (cost(c), scores.errors[c].value) for c in scores.cells if cost(c) > 0}
        if points:
            tables.append(Table(name, title, *pivot(scores, cost, write), folded=bool(tables)))
        if len(points) > 1 and name != "memory":
            charts.append(_chart(scores, name, Axis(title, write, log=True), points, chosen))
    lead = (
        "The line joins the Pareto front: the cells that no other beats on both cost and error. "
        "Every cell is charged the whole cost of its encoding."
    )
    return Section("Cost", [lead, *charts, *tables] if charts else tables)


def _chart(
    scores: Scores, name: str, x: Axis, points: dict[Cell, tuple[float, float]], chosen: Cell | None
) -> Chart:
    models = list(dict.fromkeys(cell.model for cell in scores.cells))
    encodings = list(dict.fromkeys(cell.encoding for cell in scores.cells))
    front = pareto_front(points)
    cheap, good = np.transpose([points[cell] for cell in front])
    series = [Series("", cheap, good, "front")]
    series += [
        Series("", [cost], [error], "points", models.index(c.model), encodings.index(c.encoding))
        for c, (cost, error) in points.items()
    ]
    key = [Series(model, [], [], "line", k, -1) for k, model in enumerate(models)]
    key += [
        Series(scores.encoding_name(e), [], [], "points", -1, k) for k, e in enumerate(encodings)
    ]
    if chosen in points:
        cost, error = points[chosen]
        series.append(Series("chosen", [cost], [error], "ring"))
        key.append(series[-1])
    return Chart(
        f"pareto_{name}",
        f"Error against {wording.uncapitalised(x.label)}",
        x,
        error_axis(scores, [error for _, error in points.values()]),
        series,
        note=f"The front, cheapest first: {', '.join(map(scores.name, front))}.",
        key=key,
    )


def error_axis(scores: Scores, errors: list[float]) -> Axis:
    """Logarithmic where a poor cell would otherwise squeeze the good ones together."""
    log = 0 < 2 * min(errors) < max(errors)
    return Axis(f"Test {scores.metric.name}", scores.metric.tick, log)
