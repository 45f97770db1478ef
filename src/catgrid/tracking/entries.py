"""What each record should look like in MLflow, as plain data."""

import math
import re
import shlex
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from catgrid.core.files import digest
from catgrid.engine.record import Record
from catgrid.engine.results import Results, TaskResults

AXES = ("task", "encoding", "model", "fold", "seed")
CURVE_POINTS = 25
LONGEST_NAME, LONGEST_VALUE = 250, 6000  # MLflow's limits
# MLflow has no status for a run that was never started; KILLED keeps it out of FINISHED.
STATUS = {"ok": "FINISHED", "failed": "FAILED", "skipped": "KILLED"}
SUPERSEDED, CURRENT, FOLD_CHOICE, SELECTED = "superseded", "current", "fold choice", "selected"

Series = list[tuple[int, float]]  # step, value


@dataclass(frozen=True)
class Entry:
    key: str
    name: str
    status: str
    params: dict[str, str]
    metrics: dict[str, Series]
    tags: dict[str, str]
    start: int  # milliseconds since 1970
    end: int
    roles: tuple[str, ...]  # what the result is to its folder now; the rest never changes
    config: dict[str, Any] = field(default_factory=dict)
    parent: str = ""  # the key of the run that a trial belongs to

    @cached_property
    def content(self) -> str:
        """Changes when a key gets another outcome, but not when it is only derived again."""
        return digest(self.status, self.metrics, self.tags.get("reason"))


def entries(results: Results, superseded: Iterable[Record]) -> list[Entry]:
    """An entry per distinct record, each followed by those of its trials."""
    found: dict[str, Entry] = {}
    labelled = [(record, _roles(record, task)) for task, record in _current(results)]
    for record, roles in labelled + [(record, (SUPERSEDED,)) for record in superseded]:
        if record.key not in found:
            entry = _entry(record, roles, results)
            found |= {each.key: each for each in (entry, *_trials(record, entry))}
    return list(found.values())


def _current(results: Results) -> Iterator[tuple[TaskResults, Record]]:
    return ((task, record) for task in results.tasks.values() for record in task.records)


def _roles(record: Record, task: TaskResults) -> tuple[str, ...]:
    chosen = {FOLD_CHOICE: task.choices.get(record.fold), SELECTED: task.selected}
    return (CURRENT, *(role for role, cell in chosen.items() if cell == record.cell))


def is_synthetic(results: Results, task: str = "") -> bool:
    tasks = [results.tasks[task]] if task in results.tasks else results.tasks.values()
    return any(each.data.about.synthetic for each in tasks)


def _entry(record: Record, roles: tuple[str, ...], results: Results) -> Entry:
    synthetic = is_synthetic(results, record.task)
    facts = record.provenance or ({} if SUPERSEDED in roles else results.provenance)
    axes = {axis: getattr(record, axis) for axis in AXES}
    tags = {
        "cell": f"{record.encoding} × {record.model}",
        "kind": "baseline" if record.is_baseline else "result",
        "status": record.status,
        "synthetic": str(synthetic).lower(),
        "reason": record.reason,
        "log": record.log,
        "left_out": shlex.join(record.left_out),
        "mlflow.source.name": "catgrid",
        "mlflow.source.git.commit": facts.get("commit"),
        **_flat({name: facts.get(name) for name in ("data", "hardware")}),
    }
    finished = facts.get("finished")
    end = datetime.fromisoformat(finished).timestamp() if finished else time.time()
    spent = (record.metrics.get(cost, 0) for cost in ("val_s", "encode_s", "fit_s", "predict_s"))
    # A parameter can never change, and a retry that gets further may settle on tuned values.
    settings = {} if record.status == "failed" else _flat(record.config)
    # The table cuts names short, so what differs most between neighbours comes first.
    name = f"{tags['cell']} · {record.task} {record.fold} s{record.seed}"
    return Entry(
        key=record.key,
        name=name[: LONGEST_NAME - 50] + " (synthetic)" * synthetic,
        status=STATUS[record.status],
        params=_texts(settings | axes),
        metrics=_metrics(record),
        tags=_texts({name: value for name, value in tags.items() if value}),
        start=int(1000 * (end - sum(filter(math.isfinite, spent)))),
        end=int(1000 * end),
        roles=roles,
        config={"config": record.config, "provenance": facts},
    )


def _trials(record: Record, parent: Entry) -> Iterator[Entry]:
    """Trials lack the five axes as parameters, so that a search by those finds results only."""
    inherited = {name: parent.tags[name] for name in ("cell", "synthetic")}
    for trial in record.trials:
        error = _series(enumerate([trial.get("error")]))
        yield replace(
            parent,
            key=f"{record.key}/{trial['number']}",
            name=f"trial {trial['number']} · {parent.name}",
            status=STATUS["ok" if error else "failed"],
            params=_texts(_flat({"trial": trial["number"], "tried": trial["params"]})),
            metrics={"trial_error": error} if error else {},
            tags=inherited | {"kind": "trial"},
            start=parent.start + trial["number"],  # keeps them in order
            end=parent.start + trial["number"],
            roles=parent.roles[:1],
            config={},
            parent=record.key,
        )


def _metrics(record: Record) -> dict[str, Series]:
    found = {name: _series([(0, value)]) for name, value in record.metrics.items()}
    found["held_out_loss"] = _series(enumerate(record.history, start=1))
    for name in ("error", "fit_s"):
        points = ((point["trees"], point.get(name)) for point in record.curve)
        found[f"{name}_by_trees"] = _series(points)
    return {_name(name): series for name, series in found.items() if series}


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


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {_name(name): str(value)[:LONGEST_VALUE] for name, value in values.items()}


def _name(name: str) -> str:
    """A name that MLflow accepts. An altered one ends in a hash, so that none collide."""
    clean = re.sub(r"[^\w.\- ]|^\.|^$", "_", name)
    if clean == name and len(name) <= LONGEST_NAME:
        return name
    return f"{clean[: LONGEST_NAME - 7]}_{digest(name)[:6]}"
