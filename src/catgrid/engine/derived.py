"""Results that need no training: the baselines, and a blend of the cells."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from catgrid.core import metrics
from catgrid.core.files import digest
from catgrid.engine.record import BLEND, Record
from catgrid.engine.splits import Fold, units
from catgrid.engine.task import Task

BLEND_STEPS = 10
BLEND_ROWS = 20_000  # of the validation rows, enough to choose ten members on
COSTS = ("encode_s", "fit_s", "predict_s", "val_s", "size_bytes")


def _scored(template: Record, task: Task, fold: Fold, val: np.ndarray, test: np.ndarray) -> Record:
    found = metrics.scores(task.metric, task.y(fold.test), test)
    found |= metrics.scores(task.metric, task.y(fold.val), val, "val_")
    key = digest(template.key, template.model, found)
    return replace(template, key=key, metrics=found | template.metrics, val=val, test=test)


def baselines(template: Record, task: Task, fold: Fold) -> Iterator[Record]:
    """The dataset's own `naive_*` columns, or else the training rows' mean or class shares."""
    rows, free = task.data.rows, dict.fromkeys((*COSTS, "peak_mb"), 0.0)
    columns = [name for name in rows if name.startswith("naive")]
    for name in columns:
        values = rows[name].to_numpy(np.float64)
        named = replace(template, encoding="none", model=name, metrics=free)
        yield _scored(named, task, fold, values[fold.val], values[fold.test])
    if not columns:
        named = replace(template, encoding="none", model="naive_mean", metrics=free)
        pairs = (fold.inner, fold.val), (fold.train, fold.test)
        val, test = (np.repeat([_mean(task, seen)], len(new), axis=0) for seen, new in pairs)
        yield _scored(named, task, fold, val, test)


def _mean(task: Task, rows: np.ndarray) -> np.ndarray:
    if classes := len(task.data.about.classes):
        counts = np.maximum(np.bincount(task.y(rows).astype(int), minlength=classes), 1)
        return counts / counts.sum()
    return task.y(rows).mean()


def _weights(metric: str, y: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Greedy selection with replacement: each step adds the cell that lowers the error most."""
    counts, total = np.zeros(len(candidates)), np.zeros_like(candidates[0])
    for step in range(1, BLEND_STEPS + 1):
        best = np.argmin([metrics.error(metric, y, (total + c) / step) for c in candidates])
        counts[best] += 1
        total += candidates[best]
    return counts / BLEND_STEPS


def blend(template: Record, task: Task, fold: Fold, members: list[Record]) -> Record:
    """An average of cells, weighted on validation.

    Its own validation score uses weights from the other half of the rows or groups.
    """
    members = sorted(members, key=lambda record: record.cell)
    y, val = task.y(fold.val), np.array([record.val for record in members])

    def weigh(rows: np.ndarray) -> np.ndarray:
        rows = rows[:: len(rows) // BLEND_ROWS + 1] if len(rows) else np.arange(len(y))
        return _weights(task.metric, y[rows], val[:, rows])

    def mix(weights: np.ndarray, predictions: list) -> np.ndarray:
        return np.sum([w * p for w, p in zip(weights, predictions, strict=True) if w], axis=0)

    unit, rehearsed = units(task.data.rows.iloc[fold.val]), np.empty_like(val[0])
    odd = (np.arange(len(y)) if unit is None else unit) % 2 == 1
    for half in odd, ~odd:
        rehearsed[half] = mix(weigh(np.flatnonzero(~half)), list(val[:, half]))
    weights = weigh(np.arange(len(y)))
    used = {record.cell: (w, record) for record, w in zip(members, weights, strict=True) if w}
    costs = {name: sum(record.metrics[name] for _, record in used.values()) for name in COSTS}
    costs["peak_mb"] = max(record.metrics["peak_mb"] for _, record in used.values())
    shares = {" x ".join(cell): float(w) for cell, (w, _) in used.items()}
    config = template.config | {"model": {"weights": shares}}
    named = replace(template, **BLEND._asdict(), config=config, metrics=costs)
    return _scored(named, task, fold, rehearsed, mix(weights, [record.test for record in members]))


def records(task: Task, trained: list[Record], blended: bool) -> list[Record]:
    """For each fold and seed of the trained records: their blend, and the baselines."""
    members: dict[tuple[str, int], list[Record]] = {}
    for record in trained:
        members.setdefault((record.fold, record.seed), []).append(record)
    folds, found = {fold.name: fold for fold in task.folds}, []
    for (name, seed), runs in members.items():
        template = Record(
            digest(task.name, name, seed),
            *(task.name, "", "", name, seed),
            config=runs[0].config | {"encoding": {}, "model": {}},
            provenance=max((r.provenance for r in runs), key=lambda p: p.get("finished", "")),
        )
        finished = [record for record in runs if record.status == "ok"]
        if len(finished) > 1 and blended:
            found.append(blend(template, task, folds[name], finished))
        found += baselines(template, task, folds[name])
    return found
