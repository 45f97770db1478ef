"""Trains those of a job's runs that have no record yet."""

import gc
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime

from catgrid.core.errors import CatgridError, Unsupported
from catgrid.engine.record import Record, find, record_path
from catgrid.jobs.grid import Grid, Run
from catgrid.planning.code import grid_code
from catgrid.planning.markers import mark
from catgrid.planning.plan import Plan
from catgrid.planning.provenance import hardware


def train(plan: Plan, name: str) -> None:
    grid = Grid(plan, plan.jobs["train"][name]["task"])
    runs, failed = grid.runs(name), 0
    due = [run for run in runs if _is_due(find(plan.records, run.blank.key))]
    import_s = _load_code(plan, due) if due else 0.0
    for run in due:
        record = _attempt(grid, run, import_s)
        record.save(plan.records)
        failed += record.status == "failed"
        print(_progress(record, grid.task.metric), flush=True)
    if failed:
        raise CatgridError(f"{failed} of {len(runs)} runs failed; see {plan.log('train', name)}")
    mark(plan, "train", name, [record_path(plan.records, run.blank.key) for run in runs])


def _is_due(record: Record | None) -> bool:
    return record is None or record.status == "failed"


def _load_code(plan: Plan, runs: list[Run]) -> float:
    """Import and compile once, ahead of the forks, and say how long it took."""
    start = time.process_time()
    from catgrid.engine.build import build_model
    from catgrid.jobs import fitting  # noqa: F401

    for run in {run.base_model: run for run in runs}.values():
        build_model(run.config).warm_up()
    used = {
        "encoding": {run.blank.encoding: run.config["encoding"] for run in runs},
        "model": {run.base_model: run.config["model"] for run in runs},
    }
    if not grid_code(used).items() <= plan.code.items():
        raise CatgridError("The code changed after this command began. Run it again.")
    gc.freeze()
    return time.process_time() - start


def _attempt(grid: Grid, run: Run, import_s: float) -> Record:
    from catgrid.jobs import fitting

    plan = grid.plan
    try:
        record = replace(run.blank, **fitting.train(grid, run))
        record.metrics["import_s"] = import_s
    except Unsupported as error:
        record = replace(run.blank, status="skipped", reason=str(error))
    except CatgridError as error:
        log = plan.log("train", run.job).relative_to(plan.folder)
        record = replace(run.blank, status="failed", reason=str(error), log=str(log))
        print(_progress(record, grid.task.metric), file=sys.stderr, flush=True)
    facts = {"data": grid.task.data.about.inputs, "hardware": hardware()}
    facts["finished"] = datetime.now(UTC).isoformat(timespec="seconds")
    return replace(record, provenance=plan.provenance | facts)


def _progress(record: Record, metric: str) -> str:
    name = (
        f"{record.task} {record.encoding} x {record.model}, fold {record.fold}, seed {record.seed}"
    )
    if record.status != "ok":
        return f"{name}: {record.status}: {record.reason}"
    seconds = sum(record.metrics[part] for part in ("val_s", "encode_s", "fit_s"))
    return f"{name}: validation {metric} {record.metrics[f'val_{metric}']:.4g} in {seconds:.1f} s"
