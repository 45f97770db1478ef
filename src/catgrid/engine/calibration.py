"""Learns how far predictions miss, from rows that their models never saw."""

import numpy as np

from catgrid.design import Design, Target
from catgrid.encodings.unsupervised import Frequency
from catgrid.engine import splits
from catgrid.engine.pipeline import fit_model
from catgrid.engine.record import Record
from catgrid.engine.task import Task
from catgrid.models.tree import Tree
from catgrid.saved.intervals import Intervals, inputs

MOST_ROWS = 20_000
MOST_BANDS = 3
LEAST_BAND = 150  # rows; with fewer, a band's own quantiles are noisier than they are worth
SMALLEST_MISS = 0.1  # of the mean, so that a lucky row does not rule the logs


def intervals(task: Task, runs: list[Record]) -> Intervals:
    """From a cell's record in each fold. Each half of the rows is measured by the other's model.

    Those models see how common a row's levels are, since rare and new ones miss by more.
    """
    data = task.data
    final = task.split.final(data) if task.is_refitted else task.folds[0].train
    stage = task.stage(final, [c for c in task.available(final) if c not in data.about.text], 0)
    parts = []
    for run in runs:
        fold = task.fold(run.fold)
        tested, validated = (fold.train, fold.test, run.test), (fold.inner, fold.val, run.val)
        seen, rows, predicted = tested if task.choosing.all_folds else validated
        encoder = Frequency(numeric=stage.numeric).fit(data.features[[*stage.X]].iloc[seen])
        step = len(rows) * len(runs) // MOST_ROWS + 1
        rows, predicted = rows[::step], np.asarray(predicted)[::step]
        design = inputs(encoder.design(data.features.iloc[rows]), predicted)
        parts.append((rows, predicted, design.numeric))
    rows, predicted, numeric = map(np.concatenate, zip(*parts, strict=True))
    miss, design = task.truth(rows).y - predicted, Design(numeric, design.names)
    size = np.log(np.abs(miss) + (SMALLEST_MISS * np.abs(miss).mean() or 1))
    models = []
    for own, others in splits.halves(data, rows):
        tree = Tree(ensemble="boosted", shape="oblivious", depth=3, min_leaf=30, rounds=60)
        models.append(fit_model(tree, design.take(others), Target(size[others]), None).function())
        miss[own] /= np.exp(models[-1].predict(design)[own])
    count = min(max(len(rows) // LEAST_BAND, 1), MOST_BANDS)
    bands = np.array_split(np.argsort(predicted, kind="stable"), count)
    return Intervals(
        Frequency(numeric=stage.numeric).fit(stage.X).function(),
        models,
        np.array([np.median(predicted[band]) for band in bands]),
        [np.sort(miss[band]).astype(np.float32) for band in bands],
        0.0 if (task.truth(final).y >= 0).all() else None,
    )
