"""What each summary, record and trial should look like in MLflow, as plain data."""

import math
import re
import shlex
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any

from catgrid.core.files import digest
from catgrid.core.metrics import flipped
from catgrid.engine.record import Record
from catgrid.engine.results import Results, TaskResults
from catgrid.report import runs as tables

AXES = ("task", "encoding", "model", "fold", "seed")
CURVE_POINTS = 25
LONGEST_NAME, LONGEST_VALUE = 250, 6000  # MLflow's limits
# MLflow has no status for a run that was never started; KILLED keeps it out of FINISHED.
STATUS = {"ok": "FINISHED", "failed": "FAILED", "skipped": "KILLED"}
# The last two are `selected` in runs.csv and in comparison.csv.
SUPERSEDED, CURRENT, FOLD_CHOICE, IN_USE = "superseded", "current", "fold choice", "in use"
KEY, PARENT, NOTE = "catgrid.key", "mlflow.parentRunId", "mlflow.note.content"

Series = list[tuple[int, float]]  # step, value


@dataclass(frozen=True)
class WantedRun:
    key: str
    name: str
    status: str
    params: dict[str, str]
    metrics: dict[str, Series]
    tags: dict[str, str]
    start: int  # milliseconds since 1970
    end: int
    roles: tuple[str, ...]  # what the result is to its folder now
    config: dict[str, Any] = field(default_factory=dict)
    parent: str = ""  # the key of the run that it is nested under


Wanted = Callable[[], Iterable[WantedRun]]  # lists them anew for each pass


def wanted_runs(results: Results, superseded: Iterable[Record]) -> Iterator[WantedRun]:
    """A run per row of comparison.csv, per distinct record and per trial, parents first.

    The tasks are read in turn, so that many fit in memory.
    """
    older = (_with_trials(r, _fold_run(r, (SUPERSEDED,), results)) for r in superseded)
    seen: set[str] = set()
    for run in chain(_current(results), chain.from_iterable(older)):
        if run.key not in seen:
            seen.add(run.key)
            yield run


def _current(results: Results) -> Iterator[WantedRun]:
    rows = tables.comparison(results, tables.runs(results))
    for task in (each.whole() for each in results.tasks.values()):
        cells = rows[rows["task"] == task.name].to_dict("records")
        for rank, row in enumerate(sorted(cells, key=partial(_order, task)), start=1):
            records = [r for r in task.records if r.cell == (row["encoding"], row["model"])]
            runs = [_fold_run(record, _roles(record, task), results) for record in records]
            yield (summary := _summary(row, rank, runs, task))
            for record, run in zip(records, runs, strict=True):
                yield from _with_trials(record, replace(run, parent=summary.key))


def _order(task: TaskResults, row: dict[str, Any]) -> tuple[int, float]:
    """Best first. A mean over fewer runs is of other rows, so it comes after those over more."""
    return -row["runs"], flipped(task.metric, row[task.metric])


def _summary(row: dict[str, Any], rank: int, runs: list[WantedRun], task: TaskResults) -> WantedRun:
    """A row of comparison.csv. It has no `kind`, so that a search by kind finds single fits."""
    tags = {name: runs[0].tags[name] for name in ("cell", "synthetic", "mlflow.source.name")}
    label = task.data.about.target if task.name == "table" else task.name
    tags["rank"] = f"{label} {rank:03}"  # MLflow sorts on one key, and a tag as text
    figures = {name: value for name, value in row.items() if type(value) in (int, float)}
    return WantedRun(
        key=f"summary/{digest(task.name, task.metric, sorted(run.key for run in runs))}",
        name=_run_name(f"{tags['cell']} · {label}", task.data.about.synthetic),
        status=STATUS["ok"] if row["runs"] else runs[0].status,
        params=_texts({axis: row[axis] for axis in AXES[:3]}),
        metrics=_metrics(figures),
        tags=_texts(tags | {"summary": "true", "status": row["status"]}),
        start=min(run.start for run in runs),
        end=max(run.end for run in runs),
        roles=(CURRENT, IN_USE) if row["selected"] else (CURRENT,),
    )


def _roles(record: Record, task: TaskResults) -> tuple[str, ...]:
    return (CURRENT, FOLD_CHOICE) if task.choices.get(record.fold) == record.cell else (CURRENT,)


def is_synthetic(results: Results, task: str = "") -> bool:
    tasks = [results.tasks[task]] if task in results.tasks else results.tasks.values()
    return any(each.data.about.synthetic for each in tasks)


def _fold_run(record: Record, roles: tuple[str, ...], results: Results) -> WantedRun:
    synthetic = is_synthetic(results, record.task)
    made_by = record.provenance or ({} if SUPERSEDED in roles else results.provenance)
    axes = {axis: getattr(record, axis) for axis in AXES}
    tags = _tags(record, made_by, synthetic)
    finished = made_by.get("finished")
    end = datetime.fromisoformat(finished).timestamp() if finished else time.time()
    spent = (record.metrics.get(cost, 0) for cost in ("val_s", "encode_s", "fit_s", "predict_s"))
    curves = {"held_out_loss": list(enumerate(record.history, start=1))} | {
        f"{name}_by_trees": [(point["trees"], point.get(name)) for point in record.curve]
        for name in ("error", "fit_s")
    }
    # A parameter can never change, and a retry that gets further may settle on tuned values.
    settings = {} if record.status == "failed" else _flat(record.config)
    # The table cuts names short, so what differs most between neighbours comes first.
    name = f"{tags['cell']} · {record.task} {record.fold} s{record.seed}"
    return WantedRun(
        key=record.key,
        name=_run_name(name, synthetic),
        status=STATUS[record.status],
        params=_texts(settings | axes),
        metrics=_metrics(record.metrics, **curves),
        tags=_texts(tags),
        start=int(1000 * (end - sum(filter(math.isfinite, spent)))),
        end=int(1000 * end),
        roles=roles,
        config={"config": record.config, "provenance": made_by},
    )


def _tags(record: Record, made_by: dict[str, Any], synthetic: bool) -> dict[str, Any]:
    tags = {
        "cell": f"{record.encoding} × {record.model}",
        "kind": "baseline" if record.is_baseline else "result",
        "status": record.status,
        "synthetic": str(synthetic).lower(),
        "reason": record.reason,
        "log": record.log,
        "left_out": shlex.join(record.left_out),
        "mlflow.source.name": "catgrid",
        "mlflow.source.git.commit": made_by.get("commit"),
        **_flat({name: made_by.get(name) for name in ("data", "hardware")}),
    }
    return {name: value for name, value in tags.items() if value}


def _with_trials(record: Record, parent: WantedRun) -> Iterator[WantedRun]:
    """Trials lack the five axes as parameters, so that a search by those finds results only."""
    yield parent
    inherited = {name: parent.tags[name] for name in ("cell", "synthetic")}
    for trial in record.trials:
        error = _metrics({"trial_error": trial.get("error")})
        yield replace(
            parent,
            key=f"{record.key}/{trial['number']}",
            name=f"trial {trial['number']} · {parent.name}",
            status=STATUS["ok" if error else "failed"],
            params=_texts(_flat({"trial": trial["number"], "tried": trial["params"]})),
            metrics=error,
            tags=inherited | {"kind": "trial"},
            start=parent.start + trial["number"],  # keeps them in order
            end=parent.start + trial["number"],
            roles=parent.roles[:1],
            config={},
            parent=record.key,
        )


def _run_name(name: str, synthetic: bool) -> str:
    return name[: LONGEST_NAME - 50] + (" (synthetic)" if synthetic else "")


def _metrics(values: Mapping[str, Any], **curves: list) -> dict[str, Series]:
    found = {name: [(0, value)] for name, value in values.items()} | curves
    return {_name(name): kept for name, points in found.items() if (kept := _series(points))}


def _series(points: Iterable[tuple[float, float | None]]) -> Series:
    """The finite points, thinned. Curves bend early, so more are kept there, and the lowest."""
    kept = [(int(x), float(y)) for x, y in points if y is not None and math.isfinite(y)]
    if len(kept) <= CURVE_POINTS:
        return kept
    gaps = CURVE_POINTS - 2
    spread = (kept[round((len(kept) - 1) * (k / gaps) ** 2)] for k in range(gaps + 1))
    return sorted({*spread, min(kept, key=lambda point: point[1])})


def _flat(values: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        nested = isinstance(value, Mapping)
        flat |= _flat(value, f"{prefix}{name}.") if nested else {f"{prefix}{name}": value}
    return flat


def verbatim(text: str) -> str:
    """Markdown that shows a user's text as it is, and fits in a tag."""
    return textwrap.indent(text, "    ")[:4000]


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {_name(name): str(value)[:LONGEST_VALUE] for name, value in values.items()}


def _name(name: str) -> str:
    """A name that MLflow accepts. An altered one ends in a hash, so that none collide."""
    clean = re.sub(r"[^\w.\- ]|^\.|^$", "_", name)
    if clean == name and len(name) <= LONGEST_NAME:
        return name
    return f"{clean[: LONGEST_NAME - 7]}_{digest(name)[:6]}"
