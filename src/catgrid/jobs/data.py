"""Builds a task's dataset, and checks that it can be split before anything is trained."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from catgrid.core.dataset import Dataset
from catgrid.core.errors import CatgridError
from catgrid.core.files import digest
from catgrid.engine.task import Task
from catgrid.planning.markers import facts, mark
from catgrid.planning.plan import Plan


def dataset(plan: Plan, name: str) -> None:
    save_task(plan, name, build_task(plan, name))


def build_task(plan: Plan, name: str) -> Task:
    config = plan.config["task"][plan.jobs["dataset"][name]["task"]]
    task = Task(config, _build(plan, config))
    for encoding in plan.config["encoding"].values():
        if "path" in encoding:
            _refuse_leaking_table(Path(encoding["path"]), task)
    notes = [*task.data.about.notes, task.split.describe(task.data, task.folds)]
    task.data = replace(task.data, about=replace(task.data.about, notes=notes))
    return task


def save_task(plan: Plan, name: str, task: Task) -> None:
    data = task.data
    size = {
        "rows": max(len(fold.train) + len(fold.test) for fold in task.folds),
        "numbers": data.features.shape[1] - len(data.categorical),
        "categories": len(data.categorical),
        "levels": sum(len(data.features[column].cat.categories) for column in data.categorical),
        "outputs": max(1, len(data.about.classes)),
    }
    path = plan.product("dataset", name)
    data.save(path)
    mark(plan, "dataset", name, [path], size=size, notes=data.about.notes)


def load_task(plan: Plan, task: str) -> Task:
    data = Dataset.load(plan.product("dataset", plan.of_task("dataset", task)))
    return Task(plan.config["task"][task], data)


def _build(plan: Plan, config: dict[str, Any]) -> Dataset:
    options = {**config["data"], **config.get("table", {})}
    options.pop("sha256", None)
    builder = resolve_name(options.pop("_target_"))
    if not config.get("panel"):
        return builder(**options)
    if not plan.jobs["panel"]:
        raise CatgridError("A county task needs sources, and this experiment lists none.")
    data = builder(plan.panel(), plan.tidy(), **options)
    synthetic = any(source.get("synthetic") for source in plan.config["source"].values())
    inputs = facts(plan, "panel", *plan.jobs["panel"])["inputs"]
    return replace(data, about=replace(data.about, synthetic=synthetic, inputs=inputs))


def training_period(task: Task, rows: Any) -> dict[str, Any]:
    """What a table that was fitted on these rows has seen, to be saved with it."""
    facts_, clock = task.data.rows, _clock(task)
    last = float(facts_[clock].iloc[rows].max()) if clock else None
    return {"clock": clock, "through": last, "targets": _targets(task)}


def _clock(task: Task) -> str | None:
    return next((name for name in ("known", "time") if name in task.data.rows), None)


def _targets(task: Task) -> str:
    return digest(sorted(task.data.rows["y"].dropna()))


def _refuse_leaking_table(path: Path, task: Task) -> None:
    from catgrid.encodings.saved import trained_on

    seen, clock = trained_on(path), _clock(task)
    if clock is None or seen["clock"] != clock:
        if seen["targets"] == _targets(task):
            raise CatgridError(f"{path} was trained on this table, so it has seen the test rows.")
        return
    for fold in task.folds:
        allowed = task.data.rows[clock].iloc[fold.inner].max()
        if seen["through"] > allowed:
            tested = seen["through"] >= task.data.rows[clock].iloc[fold.test].min()
            raise CatgridError(
                f"{path} was trained on targets from the {'test' if tested else 'validation'} "
                f"period of fold {fold.name}. Use a table from an earlier fold, or test later."
            )
