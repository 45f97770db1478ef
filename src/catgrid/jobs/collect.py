"""Gathers the current records into `Results`. A record under any other key is never read."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from catgrid.core.files import digest
from catgrid.engine import derived
from catgrid.engine.record import Record, find
from catgrid.engine.results import Results, TaskResults
from catgrid.jobs.grid import Grid, Run
from catgrid.planning.markers import facts
from catgrid.planning.plan import Plan

EXTRAS = ("importance", "embeddings", "migration", "outlook")


def _record(plan: Plan, run: Run) -> Record:
    log = plan.log("train", run.job).relative_to(plan.folder)
    absent = replace(run.blank, status="failed", reason="its job did not finish", log=str(log))
    return find(plan.records, run.blank.key) or absent


def trained(grid: Grid) -> TaskResults:
    """The task's trained runs, in the order of the config."""
    config, task = grid.plan.config, grid.task

    def order(run: Run) -> tuple:
        cell = config["encodings"].index(run.blank.encoding), config["models"].index(run.base_model)
        return *cell, bool(run.search_key)

    records = [_record(grid.plan, run) for run in sorted(grid.runs(), key=order)]
    folds = {fold.name: fold for fold in task.folds}
    return TaskResults(grid.name, task.config, task.data, folds, records)


def _add_derived(grid: Grid, found: TaskResults) -> None:
    members: dict[tuple[str, int], list[Record]] = {}
    for record in found.records:
        members.setdefault((record.fold, record.seed), []).append(record)
    for (name, seed), records in members.items():
        fold, finished = found.folds[name], [r for r in records if r.status == "ok"]
        provenance = max((r.provenance for r in records), key=lambda p: p.get("finished", ""))
        blank = Record(
            digest(grid.name, name, seed),
            *(grid.name, "", "", name, seed),
            config=grid.config(fold, seed, encoding={}, model={}),
            provenance=provenance,
        )
        if len(finished) > 1 and grid.plan.config["blend"]:
            found.records.append(derived.blend(blank, grid.task, fold, finished))
        found.records += derived.baselines(blank, grid.task, fold)


def _task(plan: Plan, name: str, extras: bool) -> TaskResults:
    grid = Grid(plan, name)
    found = trained(grid)
    _add_derived(grid, found)
    made = facts(plan, "finish", plan.of_task("finish", name)).get("files", {}) if extras else {}
    for path in (Path(plan.root, file) for file in made):
        if path.stem in EXTRAS and plan.work in path.parents:
            setattr(found, path.stem, pd.read_parquet(path))
    return found


def collect(plan: Plan, extras: bool = True) -> Results:
    """The results of every task that has a dataset."""
    ready = [
        job["task"] for name, job in plan.jobs["dataset"].items() if facts(plan, "dataset", name)
    ]
    tasks = {name: _task(plan, name, extras) for name in ready}
    records = [record for task in tasks.values() for record in task.records]
    machines = sorted({r.provenance["hardware"] for r in records if r.provenance})
    data = {
        file: hash_ for task in tasks.values() for file, hash_ in task.data.about.inputs.items()
    }
    provenance = plan.provenance | {"data": data, "hardware": "; ".join(machines)}
    credits = [entry.get("credit") for g in ("source", "task") for entry in plan.config[g].values()]
    results = Results(plan.experiment, plan.folder, plan.config, plan.command, provenance, tasks)
    results.credits = list(dict.fromkeys(filter(None, credits)))
    if extras and plan.jobs["panel"] and facts(plan, "panel", *plan.jobs["panel"]):
        results.coverage = pd.read_csv(plan.panel() / "coverage.csv")
        for source, path in plan.tidy().items():
            if source.endswith("_shapes"):
                kind = "states" if source == "state_shapes" else "counties"
                results.shapes[kind] = pd.read_parquet(path)
    return results
