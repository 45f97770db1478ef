"""Fits a run, reusing shared encodings and finished trials."""

import pickle
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from catgrid.core import metrics
from catgrid.core.files import atomic, digest, locked
from catgrid.engine import run as runner
from catgrid.engine import tuning
from catgrid.engine.build import is_joint
from catgrid.engine.pipeline import Encoded, Pipeline
from catgrid.engine.task import Task
from catgrid.jobs.grid import Grid, Run
from catgrid.jobs.isolation import isolated


def _store(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


@lru_cache(maxsize=1)
def _stages(task: Task, fold: str, seed: int) -> runner.Stages:
    """Prepared before forking, once for the consecutive runs that share a fold and seed."""
    return runner.stages(task, next(f for f in task.folds if f.name == fold), seed)


def shared_encoding(
    grid: Grid, run: Run, config: dict[str, Any], without: tuple[str, ...] = ()
) -> tuple[Encoded, Encoded] | None:
    """An encoding that is too dear to fit per model, from the first job that needs it."""
    if not config["encoding"].get("shared"):
        return None
    key = digest(grid.encoding_key(config, run.blank.encoding), without)
    path = grid.plan.work / "encoders" / f"{key}.pickle"

    def compute() -> None:
        both = runner.encode_both(
            config, runner.stages(grid.task, run.fold, config["seed"], without)
        )
        _store(path, pickle.dumps(tuple(replace(encoded, design=None) for encoded in both)))

    with locked(path.with_suffix(".lock")):
        if not path.exists():
            isolated(compute)
    return pickle.loads(path.read_bytes())


def _search(grid: Grid, run: Run) -> list[dict[str, Any]]:
    task, seed = grid.task, grid.plan.config["seeds"][0]
    base, (stage, _) = run.config | {"seed": seed}, _stages(task, run.fold.name, seed)

    def objective(params: dict[str, Any]) -> float:
        config = tuning.with_params(base, params)
        shared = None if is_joint(config) else shared_encoding(grid, run, config)

        def attempt() -> float:
            _, val, _ = runner.validate(
                config, task, run.fold, stage, shared[0] if shared else None
            )
            return metrics.error(task.metric, task.y(run.fold.val), val)

        return isolated(attempt)

    spaces = grid.plan.config["model"][run.base_model]["search"]
    folder = grid.plan.records / "trials" / str(run.search_key)
    return tuning.search(spaces, grid.plan.config["tune"], seed, objective, folder)


def _model_path(grid: Grid, run: Run) -> Path:
    return grid.plan.work / "models" / f"{run.blank.key}.pickle"


def train(grid: Grid, run: Run) -> dict[str, Any]:
    """The fields of the run's record. The last fold's first seed also keeps its pipeline."""
    config, fields = run.config, {}
    first_seed = config["seed"] == grid.plan.config["seeds"][0]
    if run.search_key:
        trials = _search(grid, run)
        config = tuning.with_params(config, min(trials, key=lambda t: t["error"])["params"])
        fields = {"config": config, "trials": trials if first_seed else []}
    shared = shared_encoding(grid, run, config)
    both = _stages(grid.task, run.fold.name, config["seed"])

    def execute() -> dict[str, Any]:
        found, pipeline = runner.execute(config, grid.task, run.fold, both, shared)
        if first_seed and run.fold is grid.task.folds[-1]:
            _store(_model_path(grid, run), pipeline)
        return found

    return fields | isolated(execute)


def kept_pipeline(grid: Grid, run: Run) -> Pipeline:
    if not _model_path(grid, run).exists():
        train(grid, run)
    return pickle.loads(_model_path(grid, run).read_bytes())
