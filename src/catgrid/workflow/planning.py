"""Makes the plan for a request."""

import math
import os
from collections import defaultdict
from dataclasses import replace
from itertools import batched
from typing import Any

from catgrid.core.code import code_hash, targets
from catgrid.core.config import plain
from catgrid.core.errors import CatgridError
from catgrid.core.files import PACKAGE, digest, sha256, size
from catgrid.core.provenance import provenance
from catgrid.engine.grid import Grid, Run
from catgrid.engine.recipe import without_search
from catgrid.workflow.plan import KEY_LENGTH, OUTPUTS, Job, Plan
from catgrid.workflow.request import Request
from catgrid.workflow.validate import configure, fold_count, input_files


def make_plan(request: Request, spread: bool = False) -> Plan:
    if set("{}") & set(str(request.folder)):
        raise CatgridError(f"Snakemake cannot use a path with braces: {request.folder}.")
    config = configure(request)
    inputs = {str(path): sha256(path) for path in input_files(config)}
    jobs: dict[str, dict[str, Job]] = {rule: {} for rule in OUTPUTS}
    plan = Plan(request, config, Grid.of(config), provenance(), inputs, spread, jobs)
    panel = _panel(plan)
    datasets = {name: _dataset(plan, name, panel) for name in config.tasks}
    trained = [_train(plan, label, runs, datasets) for label, runs in _batches(plan)]
    settings = config.explain, config.outlook, config.blend, config.seeds, len(config.tasks) > 1
    recipe = [code_hash(["catgrid.engine.conclusion", "catgrid.engine.steps"]), settings]
    recipe += [plan.grid.pairs, config.race]
    finished = [
        plan.add("finish", task, recipe, [data, *(j for j in trained if task in j.runs)], task=task)
        for task, data in datasets.items()
    ]
    templates = [sha256(path) for path in sorted(PACKAGE.rglob("templates/*"))]
    code = code_hash(["catgrid.workflow.jobs"])
    report = plan.add(
        "report", "all", [code, templates, plain(config), request.command()], finished
    )
    plan.add("track", "all", os.environ.get("MLFLOW_TRACKING_URI") or str(request.root), [report])
    return plan


def _panel(plan: Plan) -> list[Job]:
    config, subject = plan.config, plan.subject
    tasks = [plain(task) for task in config.task.values() if task.subject]
    config.source = subject.wanted(config.source, tasks) if subject else {}
    if not config.source:
        return []
    code = code_hash([subject.__name__, *targets(config.source)])
    recipe = [config.source, plan.request.address, config.prefer, config.check_hashes, code]
    return [plan.add("panel", "sources", code, [plan.add("download", "sources", recipe, [])])]


def _dataset(plan: Plan, name: str, panel: list[Job]) -> Job:
    task = plan.config.task[name]
    used = ["catgrid.engine.task", "catgrid.workflow.sample", *targets([task.data, task.split])]
    saved = [entry["sha256"] for entry in plan.config.encoding.values() if "sha256" in entry]
    table, needs = task.table and task.table.path, panel if task.subject else []
    if task.download:
        origin = [table, plain(task.download), plan.request.address, plan.config.check_hashes]
        needs = [plan.add("download", name, origin, [], task=name)]
    recipe = [
        plain(task),
        plan.inputs.get(str(table)),
        plan.config.max_rows,
        code_hash(used),
        saved,
    ]
    return plan.add("dataset", name, recipe, needs, task=name)


def _batches(plan: Plan) -> list[tuple[str, dict[str, list[Run]]]]:
    """On a cluster, a batch's runs share a model's library, and each search is a batch."""
    config, batches = plan.config, []
    every = {task: list(plan.grid.runs(fold_count(config, task))) for task in config.tasks}
    if not plan.spread:
        return [("all", every)]
    for task, runs in every.items():
        if config.race:  # a fold's runs depend on the scores of all runs before them
            batches.append((task, {task: runs}))
            continue
        groups: dict[tuple[str, Any], list[Run]] = defaultdict(list)
        for run in runs:
            library = plan.grid.models[run.model]["_target_"].rpartition(".")[2].lower()
            groups[(run.cell.model, run[:3]) if run.tuned else (library, None)].append(run)
        for (label, search), group in groups.items():
            count = 1 if search else math.ceil(len(group) / config.runs_per_job)
            each = math.ceil(len(group) / count)
            parts = batched(group, each, strict=False)
            batches += [(f"{task}-{label}", {task: list(part)}) for part in parts]
    return batches


def _train(plan: Plan, label: str, runs: dict[str, list[Run]], datasets: dict[str, Job]) -> Job:
    """A batch whose list has a failed run, or a record that has gone, is followed by another."""
    job = plan.add("train", label, _recipe(plan.grid, runs), [datasets[t] for t in runs], runs=runs)
    while batch := plan.receipt("train", job.name):
        records = batch["records"].items()
        whole = all(size(plan.folder / "records" / f"{key}.parquet") == n for key, n in records)
        again = replace(job, name=f"{label}-{digest(job.name)[:KEY_LENGTH]}")
        if whole and not batch["failed"] and not plan.output("train", again.name).exists():
            break
        del plan.jobs["train"][job.name]
        job = plan.jobs["train"][again.name] = again
    return job


def _recipe(grid: Grid, batch: dict[str, list[Run]]) -> Any:
    runs = [run for runs in batch.values() for run in runs]
    entries = {f"encoding.{run.encoding}": grid.encodings[run.encoding] for run in runs}
    entries |= {f"model.{run.model}": grid.models[run.model] for run in runs}
    code = [grid.code[name] for name in ["run", *sorted(entries)]]
    tuned = any(run.tuned for run in runs)
    search = [grid.tune, grid.seeds[0], grid.code["tuning"], entries] if tuned else None
    return [
        without_search(entries),
        code,
        search,
        grid.threads,
        grid.device,
        grid.race,
        grid.favourite,
    ]
