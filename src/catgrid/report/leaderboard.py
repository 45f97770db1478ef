"""The few best cells of each task, for a terminal or a notebook."""

import pandas as pd

from catgrid.engine.results import Results
from catgrid.report import wording
from catgrid.report.scores import Scores
from catgrid.report.sections.costs import clock

SHOWN = 5
MOST_TASKS = 3


def leaderboard(scores: Scores) -> pd.DataFrame:
    """In order of validation error, with the selected cell first and the best baseline last."""
    deciding = "val_" * (not scores.task.choosing.all_folds) + scores.task.metric
    validation = {cell: scores.mean(cell, deciding) for cell in scores.runs}
    cells = dict.fromkeys([*filter(None, [scores.selected]), *scores.cells])
    best = sorted(cells, key=lambda cell: (cell != scores.selected, validation[cell]))
    write = scores.metric.write
    rows = [
        {
            "Encoding and model": scores.name(cell) + " (selected)" * (cell == scores.selected),
            "Validation": write(validation[cell]),
            f"Test {scores.metric.name}": write(scores.mean(cell, scores.task.metric)),
            f"{clock(scores)} to fit": ""
            if cell == scores.baseline
            else wording.seconds(scores.fit_time(cell)),
        }
        for cell in (*best[:SHOWN], *filter(None, [scores.baseline]))
    ]
    # Where all folds choose, the validation error decides nothing.
    return pd.DataFrame(rows).drop(columns=["Validation"] * scores.task.choosing.all_folds)


def with_leaderboard(answer: str, results: Results) -> str:
    parts, tasks = [answer], results.tasks.values()
    for task in tasks if len(tasks) <= MOST_TASKS else ():
        if len(table := leaderboard(Scores(task))):
            rows = [list(table), *table.to_numpy().tolist()]
            if len(tasks) > 1:
                rows[0][0] = task.name
            first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
            lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
            parts.append("\n".join("  " + "  ".join(line).rstrip() for line in lines))
    return "\n\n".join(parts)
