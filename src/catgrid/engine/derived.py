"""Results that need no training: the baselines, and a blend of the cells."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from catgrid.core.files import digest
from catgrid.engine import blending
from catgrid.engine.record import Record
from catgrid.engine.scoring import factor, scored
from catgrid.engine.task import Task


def records(task: Task, trained: list[Record], blended: bool) -> list[Record]:
    """For each fold and seed of the trained records: their blend, and the baselines."""
    found = []
    for seed in dict.fromkeys(record.seed for record in trained):
        folds = [
            [r for r in trained if (r.fold, r.seed) == (fold.name, seed)] for fold in task.folds
        ]
        if not all(folds):  # no cell got through a race
            continue
        templates = [_template(task, runs) for runs in folds]
        rows = [*_blends(task, templates, folds)] if blended else []
        rows += map(list, zip(*(_baselines(task, t) for t in templates), strict=True))
        found += [_scored(task, record) for row in rows for record in row]
    order = [fold.name for fold in task.folds]
    return sorted(found, key=lambda record: order.index(record.fold))


def _template(task: Task, runs: list[Record]) -> Record:
    fold, seed = runs[0].fold, runs[0].seed
    return Record(
        digest(task.name, fold, seed),
        *(task.name, "none", "", fold, seed),
        config=runs[0].config | {"encoding": {}, "model": {}},
        provenance=max((r.provenance for r in runs), key=lambda p: p.get("finished", "")),
    )


def _scored(task: Task, record: Record) -> Record:
    found = scored(task, record)
    errors = {name: value for name, value in found.metrics.items() if name not in record.metrics}
    key = digest(record.key, record.model, errors)
    return replace(found, key=key, metrics=errors | record.metrics)


def _blends(
    task: Task, templates: list[Record], folds: list[list[Record]]
) -> Iterator[list[Record]]:
    finished = [
        sorted((r for r in runs if r.status == "ok"), key=lambda r: r.cell) for runs in folds
    ]
    whole = set.intersection(*({record.cell for record in runs} for runs in finished))
    complete = [[record for record in runs if record.cell in whole] for runs in finished]
    if task.choosing.pooled and len(whole) > 1:
        blend = partial(blending.on_other_folds, task)
        blends = list(map(blend, templates, task.folds, complete, strict=True))
    elif task.choosing.pooled or (task.choosing.all_folds and len(whole) < 2):
        return
    else:
        parts = zip(templates, task.folds, finished, strict=True)
        blends = [
            blending.on_validation(task, t, fold, runs) for t, fold, runs in parts if runs[1:]
        ]
    if task.config.validation == "folds" and blends:
        own = blends[0].config["model"]["weights"]
        saved = blending.of_all_folds(task, complete) if task.choosing.all_folds else own
        for record in blends:
            record.config["model"]["saved"] = saved
    yield blends


def _baselines(task: Task, template: Record) -> Iterator[Record]:
    """The dataset's own `naive_*` columns, or else the best constant for the training rows."""
    rows, fold = task.data.rows, task.fold(template.fold)
    template = replace(template, metrics=dict.fromkeys((*blending.COSTS, "peak_mb"), 0.0))
    validating = task.validating(fold)
    columns = [name for name in rows if name.startswith("naive")]
    for name in columns:
        values = rows[name].to_numpy(np.float64)
        yield replace(template, model=name, val=values[validating], test=values[fold.test])
    if not columns:
        pairs = (
            (fold.train if task.choosing.pooled else fold.inner, validating),
            (fold.train, fold.test),
        )
        val, test = (np.repeat([_constant(task, seen)], len(new), axis=0) for seen, new in pairs)
        name = "naive_median" if task.metric == "mae" else "naive_mean"
        yield replace(template, model=name, val=val, test=test)


def _constant(task: Task, rows: np.ndarray) -> np.ndarray | float:
    """The class shares, or the one value with the least error."""
    truth = task.truth(rows)
    if classes := len(task.data.about.classes):
        weight = truth.weight if truth.weight is None else truth.weight / truth.weight.mean()
        counts = np.maximum(np.bincount(truth.y.astype(int), weight, classes), 1)
        return counts / counts.sum()
    if task.metric == "mae":
        return np.quantile(truth.y, 0.5, weights=truth.weight, method="inverted_cdf")
    if task.metric == "rmsle":
        return np.expm1(truth.mean(np.log1p(truth.y)))
    return factor(truth, np.ones(len(rows)))
