"""Scores on every row, with one level of folds: each fold is validated by the others.

A run fits all of its training rows once, and records its predictions at several numbers of rounds.
Which of those counts for a fold is then chosen on the other folds' rows, never on its own.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from catgrid.core import metrics
from catgrid.engine.record import Record
from catgrid.engine.task import Task


def at_rounds(record: Record, rounds: int) -> int:
    """The run's own stage that comes nearest to so many rounds without passing them."""
    return max((count for count in record.stages if count <= rounds), default=min(record.stages))


def best_rounds(task: Task, records: list[Record]) -> int | None:
    """The number of rounds with the least loss over these runs' test rows."""
    staged = [record for record in records if record.stages]
    losses = []
    for record in staged:
        y, stages = task.y(task.fold(record.fold).test), record.stages
        losses.append({n: metrics.row_loss(task.metric, y, p).sum() for n, p in stages.items()})

    def loss(rounds: int) -> float:
        return sum(own[at_rounds(r, rounds)] for r, own in zip(staged, losses, strict=True))

    return min(sorted({count for own in losses for count in own}), key=loss, default=None)


def settle(task: Task, records: list[Record]) -> list[Record]:
    """The records at the rounds that the other folds choose, with those folds as validation."""
    series: dict[tuple, list[Record]] = defaultdict(list)
    for record in records:
        if record.status == "ok":
            series[record.cell, record.seed].append(record)
    settled = {run.key: _settled(task, run, runs) for runs in series.values() for run in runs}
    return [settled.get(record.key, record) for record in records]


def _settled(task: Task, record: Record, runs: list[Record]) -> Record:
    """A cell that ran in one fold only has no others, and so stops where that fold is best."""
    fold, others = task.fold(record.fold), [run for run in runs if run is not record]
    rounds = best_rounds(task, others) or best_rounds(task, [record]) or 0

    def predictions(run: Record) -> np.ndarray:
        return np.asarray(run.stages[at_rounds(run, rounds)] if run.stages else run.test)

    test, found = predictions(record), dict(record.metrics)
    found |= metrics.scores(task.metric, task.y(fold.test), test)
    found |= {"rounds": at_rounds(record, rounds)} if record.stages else {}
    val = test[:0]
    if len(runs) == len(task.folds):
        val = np.concatenate([predictions(run) for run in others])
        found |= metrics.scores(task.metric, task.y(task.validating(fold)), val, "val_")
    return replace(record, val=val, test=test, stages={}, metrics=found)
