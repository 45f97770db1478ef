"""Mean ranks over several tables."""

import numpy as np
import pandas as pd

from catgrid.report import wording
from catgrid.report.document import Answer, Axis, Chapter, Chart, Section, Series, Table
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.sections.answer import against_baseline
from catgrid.report.stats.intervals import LEVEL
from catgrid.report.stats.ranks import Ranking, rank
from catgrid.report.wording import Format, fixed, listed, percent, signed


def _rankings(tasks: list[Scores]) -> dict[str, Ranking]:
    """Of the cells that finished on every table, and of their encodings and their models."""
    cells = [cell for cell in tasks[0].cells if all(cell in scores.runs for scores in tasks)]
    if len(tasks) < 2 or len(cells) < 2:
        return {}
    errors = pd.DataFrame([[s.errors[cell].value for cell in cells] for s in tasks])
    found = {"cell": rank(errors.set_axis([tasks[0].name(cell) for cell in cells], axis=1))}
    ranks = errors.rank(axis=1).T
    encodings = np.array([tasks[0].encoding_name(cell.encoding) for cell in cells])
    models = np.array([cell.model for cell in cells])
    for noun, own, other in (("encoding", encodings, models), ("model", models, encodings)):
        # Only under the partners that all of them have, or a good partner would pass for merit.
        partners = pd.crosstab(other, own).all(axis=1)
        shared = partners[other].to_numpy()
        if len(set(own[shared])) > 1:
            found[noun] = rank(ranks[shared].groupby(own[shared], sort=False).mean().T)
    return found


def _sentence(noun: str, ranking: Ranking) -> str:
    first, *tied = ranking.leaders
    count, p_value = len(ranking.means), wording.p_is(ranking.p_value)
    lead = f"Of {count} {noun}s, {first} has the best mean rank ({fixed(ranking.means[first], 1)})"
    if ranking.p_value > 1 - LEVEL:
        return f"{lead}, but the ranks differ no more than chance allows (Friedman, {p_value})."
    rest = f"it cannot be told apart from {listed(tied, 4)}" if tied else "it beats every other"
    return f"{lead}. The ranks do differ (Friedman, {p_value}), and {rest}."


def overview(tasks: list[Scores]) -> tuple[Answer, Chapter]:
    rankings = _rankings(tasks)
    answer = Answer("", "Too few cells finished on every table to rank them.")
    if rankings:
        best, *tied = rankings["cell"].leaders
        level = f", level with {wording.counted(len(tied), 'other cell')}" * bool(tied)
        headline = f"{best} ranks first over {len(tasks)} tables{level}."
        answer = Answer("", headline, [_sentence(*item) for item in rankings.items()])
    ranks = Section("Mean ranks", [])
    for noun, ranking in rankings.items():
        rows = [{noun.capitalize(): name, "Mean rank": v} for name, v in ranking.means.items()]
        note = (
            f"Ranked by test error within each table. Friedman’s {wording.p_is(ranking.p_value)}. "
            f"Two mean ranks differ if they are more than {fixed(ranking.critical)} apart."
        )
        title = f"Mean rank by {noun}"
        table = Table(f"ranks_by_{noun}", title, rows, {"Mean rank": fixed}, True, note=note)
        ranks.blocks += [_chart(table, ranking), table]
    sections = [ranks.arranged(), Section("Each table", [_summary(tasks)])]
    return answer, Chapter("Across the tables", sections)


def _chart(table: Table, ranking: Ranking) -> Chart:
    means, leaders = ranking.means, len(ranking.leaders)
    limit = means.iloc[0] + ranking.critical
    series = [
        Series("level with the first", means[:leaders], range(leaders)),
        Series("worse", means[leaders:], range(leaders, len(means)), colour=1),
        Series("critical difference", [limit, limit], [-1, len(means)], "reference"),
    ]
    x, y = Axis("Mean rank (1 is best)"), Axis("", names=list(means.index))
    return Chart(table.name, table.title, x, y, [one for one in series if np.size(one.x)])


def _summary(tasks: list[Scores]) -> Table:
    rows = [
        {"Table": scores.label, "Selected": "none"}
        if scores.selected is None
        else {
            "Table": scores.label,
            "Selected": scores.name(scores.selected),
            "Metric": scores.metric.name,
            "Test error": scores.errors[CHOICES],
            "Against baseline": scores.baseline and against_baseline(scores, scores.baseline),
            "Tied cells": len(scores.ties),
        }
        for scores in tasks
    ]
    formats: dict[str, Format] = {"Test error": lambda value: wording.number(value, 4)}
    formats |= {"Against baseline": signed(percent), "Tied cells": wording.whole}
    note = "The error is that of each fold’s choice on validation, with its 95% interval."
    return Table("selected", "The cell chosen on each table", rows, formats, note=note)
