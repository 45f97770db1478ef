"""The steps around training, which are the same with and without Snakemake."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from catgrid.core.config import Config, plain
from catgrid.core.errors import CatgridError
from catgrid.core.files import write_bytes
from catgrid.engine.explanations import Fits
from catgrid.engine.record import Record
from catgrid.engine.results import Results, TaskResults
from catgrid.engine.task import Task
from catgrid.saved import model_folder
from catgrid.store import embeddings, records
from catgrid.store import results as stored
from catgrid.workflow.request import Request
from catgrid.workflow.sample import sample


def build_task(name: str, config: Config, panel: Path | None = None, frame: Any = None) -> Task:
    """A task's dataset, which is checked to have folds before anything is trained."""
    settings = config.task[name]
    if settings.subject:
        subject = resolve_name(settings.subject)
        task = Task(name, settings, subject.dataset(panel, plain(settings)))
        extras = subject.extras(panel, plain(settings), task.data, task.folds)
    else:
        options = settings.data | (plain(settings.table) if settings.table else {})
        options |= {} if frame is None else {"path": frame}
        data = sample(resolve_name(options.pop("_target_"))(**options), config.max_rows)
        task, extras = Task(name, settings, data), {}
    for encoding in config.encoding.values():
        if "sha256" in encoding:
            embeddings.refuse_leaking(Path(encoding["path"]), task, encoding["sha256"])
    notes = [*task.data.about.notes, *task.describe([*config.model.values()])]
    task.data = replace(task.data, about=replace(task.data.about, notes=notes), extras=extras)
    return task


def write_task(task: Task, found: TaskResults, fits: Fits, folder: Path) -> None:
    """The task's share of what is published: its stored results, embedding and model."""
    stored.save_task(found, folder)
    if fits.vectors is not None:
        embeddings.save(folder / "embeddings" / f"{task.name}.parquet", fits.vectors, task)
    if fits.predictor and found.selected:
        card = {"target": task.data.about.target, **found.selected._asdict()}
        card["weights"] = {str(cell): weight for cell, weight in found.members.items()}
        for name, content in model_folder.files(fits.predictor, card).items():
            write_bytes(folder / "model" / name, content)


def gather(
    request: Request, config: Config, provenance: dict[str, Any], tasks: list[TaskResults]
) -> Results:
    """The experiment's results, unless they have nothing to recommend."""
    trained = [record for task in tasks for record in task.records]
    if not any(task.selected for task in tasks):
        reasons = {r.reason: r for r in reversed(trained) if r.reason}
        listed = "".join(f"\n  {r.cell}: {why}" for why, r in reasons.items())
        raise CatgridError(f"No cell could run, so earlier results stay as they were.{listed}")
    provenance = provenance | {
        "hardware": "; ".join(sorted({record.provenance["hardware"] for record in trained})),
        "data": {file: sha for task in tasks for file, sha in task.data.about.inputs.items()},
    }
    about = request.experiment, request.folder, plain(config), request.command(), provenance
    return Results(*about, {task.name: task for task in tasks}, request.overrides)


def write_report(results: Results, folder: Path) -> str:
    """Write the tables, the report and `experiment.json`, and return the answer."""
    from catgrid.report.render import render

    answer = render(results, folder)
    stored.save_experiment(results, folder)
    return answer


def track(folder: Path, root: Path) -> tuple[str, bool]:
    """Log the published results to MLflow. Returns what to say, and whether all is logged."""
    from catgrid.tracking.sync import Unreachable, sync

    results, shelf = stored.load(folder), folder / "records"
    older = {path.stem for path in shelf.glob("*.parquet")} - {r.key for r in results.records}

    def superseded() -> Iterator[Record]:
        return filter(None, (records.find(shelf, key) for key in sorted(older)))

    try:
        return sync(results, root, superseded), True
    except Unreachable as error:
        return str(error), False
