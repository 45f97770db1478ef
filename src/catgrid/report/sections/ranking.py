"""The cells from the best down, with their costs and their other metrics."""

from functools import partial
from typing import Any

import numpy as np

from catgrid.engine.record import Cell
from catgrid.report import wording
from catgrid.report.document import MOST_UNFOLDED, Section, Table
from catgrid.report.scores import Scores
from catgrid.report.sections import costs, grid
from catgrid.report.wording import METRICS, Columns, capitalised, label

LEADERS = 5


def _with_costs(scores: Scores, cell: Cell, row: dict[str, Any]) -> dict[str, Any]:
    return row if cell in scores.baselines else row | costs.row(scores, cell)


def _standings(scores: Scores) -> Table:
    metric, marks = scores.metric, grid.marks(scores)
    name, against = label(metric.name), f"Against {grid.SELECTED}"
    rows = [
        {"Candidate": f"{marks.get(cell, '')} {scores.title(cell)}".strip()}
        | _with_costs(scores, cell, {name: scores.value(cell), against: scores.gaps.get(cell)})
        for cell in scores.ranked
    ]
    formats = {name: metric.write, against: metric.change} | costs.FORMATS
    folds = wording.counted(len(scores.folds), scores.fold_noun)
    title = f"Candidates and baselines by {metric.name} over {folds}, {metric.better}"
    note, folded = grid.key(scores, marks) + costs.note(scores), len(rows) > MOST_UNFOLDED
    return Table("ranking", title, rows, formats, folded, note=note)


def leaderboard(scores: Scores) -> Table:
    """The top of the ranking without its intervals, led by the selected cell."""
    best, name = [scores.selected, *scores.gaps][:LEADERS], label(scores.metric.name)
    rows = [
        {"Candidate": scores.title(cell) + " (selected)" * (cell == scores.selected)}
        | _with_costs(scores, cell, {name: scores.value(cell).value})
        for cell in filter(None, [*best, scores.baseline])
    ]
    formats = {name: scores.metric.write} | costs.FORMATS
    return Table("leaders", f"The leaders for {scores.label}", rows, formats)


def _other_metrics(scores: Scores) -> Table:
    own = scores.metric
    others = {m.key: (label(m.name), m.write) for m in METRICS.values() if m.key != own.key}
    others["r2"] = "R²", partial(wording.fixed, decimals=4)
    others[f"val_{own.key}"] = f"{capitalised(own.name)} on validation", own.write
    columns: Columns = {"Candidate": str, **dict(others.values()), "SD between seeds": own.write}
    rows = [
        (scores.title(c), *(scores.mean(c, key) for key in others), _seed_spread(scores, c))
        for c in scores.ranked
    ]
    return Table.of("metrics", "Their other metrics", columns, rows, folded=True)


def _seed_spread(scores: Scores, cell: Cell) -> float:
    """Pooled over folds."""
    key, folds = scores.metric.key, scores.runs[cell].values()
    if cell in scores.baselines or not (repeated := [runs for runs in folds if len(runs) > 1]):
        return np.nan
    variances = [np.var([r.metrics.get(key, np.nan) for r in runs], ddof=1) for runs in repeated]
    return float(np.sqrt(np.mean(variances)))


def ranking(scores: Scores) -> Section:
    if not scores.ranked:
        return Section("", [])
    lead = (
        "A candidate is a model with an encoding, which is a way to turn categories into numbers. "
        f"Each {scores.fold_noun} is a part of the rows, and was predicted by models fitted on "
        f"{'earlier' if scores.timed else 'other'} rows."
    )
    if dropped := scores.task.dropped:
        lead += f" Of {len(scores.grid)} candidates, {len(dropped)} fell behind and were dropped."
    table = _standings(scores)
    tables = [leaderboard(scores), table] if table.folded and scores.selected else [table]
    behind = _dropped(scores, scores.best) if scores.best else ""
    return Section("Ranking", [lead, *tables, _other_metrics(scores), behind])


def _dropped(scores: Scores, best: Cell) -> Table:
    metric, rows = scores.metric, []
    for cell in (cell for cell in scores.grid if cell in scores.task.dropped):
        ran = scores.finished[cell]
        own, lead = (scores.mean(c, metric.key, ran) for c in (cell, best))
        gap = lead - own if metric.higher else own / (lead or np.nan) - 1
        rows.append((scores.title(cell), len(ran), own, gap))
    rows.sort(key=lambda row: row[-1])
    columns: Columns = {"Candidate": str, "Folds": wording.whole}
    columns |= {"So far": metric.write, "Gap": metric.change}
    title = f"The dropped candidates, with their {metric.name} so far"
    note = f"The gap is to {scores.name(best)}, on the same rows."
    return Table.of("dropped", title, columns, rows, folded=True, note=note)
