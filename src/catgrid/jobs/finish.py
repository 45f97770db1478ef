"""What a task fits once its cells are scored: explanations, and the winner on all rows."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from catgrid.core.files import atomic, write_bytes
from catgrid.counties.panel.migration import by_level
from catgrid.encodings import saved
from catgrid.engine.importance import importance
from catgrid.engine.pipeline import Pipeline, encode, fit
from catgrid.engine.record import TUNED
from catgrid.engine.results import TaskResults
from catgrid.jobs.collect import trained
from catgrid.jobs.data import training_period
from catgrid.jobs.fitting import kept_pipeline, shared_encoding
from catgrid.jobs.grid import Grid
from catgrid.planning.markers import mark
from catgrid.planning.plan import Plan, without_search
from catgrid.store.model_folder import files
from catgrid.store.predictor import Predictor

MIGRATION = "census_migration"


def finish(plan: Plan, name: str) -> None:
    grid = Grid(plan, plan.jobs["finish"][name]["task"])
    found, folder = trained(grid), plan.product("finish", name)
    made: list[Path] = []
    if plan.config["explain"]:
        made += _embeddings(grid, found, folder)
    if found.selected:
        made += _winner(grid, found, folder)
    failed = any(record.status == "failed" for record in found.records)
    mark(plan, "finish", name, made, again=failed)


def _write(folder: Path, name: str, frame: pd.DataFrame) -> Path:
    with atomic(folder / f"{name}.parquet") as scratch:
        frame.to_parquet(scratch)
    return folder / f"{name}.parquet"


def _winner(grid: Grid, found: TaskResults, folder: Path) -> Iterator[Path]:
    task, config, fold = grid.task, grid.plan.config, grid.task.folds[-1]
    future = np.flatnonzero(task.data.rows["y"].isna()) if config["outlook"] else np.zeros(0, int)
    if not (config["explain"] or task.data.about.schema or len(future)) or not found.selected:
        return
    encoding, model = found.selected
    tuned = model.endswith(TUNED)
    run = grid.run(encoding, model.removesuffix(TUNED), fold, config["seeds"][0], tuned)
    tested = kept_pipeline(grid, run)
    if config["explain"]:
        yield _write(folder, "importance", importance(tested, task, fold.test))
    resolved = next(record.config for record in found.records if record.key == run.blank.key)
    if len(future):
        rows = task.data.rows.iloc[future]
        refitted = _refit(grid, resolved, tested, task.available(future))
        predicted = refitted.predict(task.data.features.iloc[future], rows)
        yield _write(folder, "outlook", rows.assign(prediction=predicted))
    if task.data.about.schema and len(config["tasks"]) == 1:
        about, path = task.data.about, folder / "predictor.zip"
        refitted = _refit(grid, resolved, tested, task.available(fold.test))
        write_bytes(path, Predictor.of(refitted, about.schema, about.classes).to_bytes())
        card = {"target": about.target, "encoding": encoding, "model": model}
        for name, content in files(path.read_bytes(), card).items():
            write_bytes(grid.plan.folder / "model" / name, content)
        model_folder = grid.plan.folder / "model"
        yield from (model_folder / "MLmodel", model_folder / "data" / path.name)


def _refit(grid: Grid, run: dict, tested: Pipeline, columns: list[str]) -> Pipeline:
    """The tested pipeline, with the rounds that validation chose, on everything known."""
    stage = grid.task.stage(grid.task.split.final(grid.task.data), columns, run["seed"])
    return fit(run, stage, encode(run, tested.next_encoder, stage), like=tested.model)[0]


def _embeddings(grid: Grid, found: TaskResults, folder: Path) -> Iterator[Path]:
    task, plan, fold = grid.task, grid.plan, grid.task.folds[-1]
    finished = [r for r in found.records if r.encoding == "embedding" and r.fold == fold.name]
    seeds = list(dict.fromkeys(record.seed for record in finished if record.status == "ok"))
    if not seeds or not task.data.categorical:
        return
    variants: dict[str, tuple[str, ...]] = {"trained": ()}
    sources = {task.data.about.sources.get(name) for name in task.data.features}
    if task.config.get("migration") and MIGRATION in sources:
        variants["no_migration"] = (MIGRATION,)
        through = task.data.rows["time"].iloc[fold.train].max()
        yield _write(folder, "migration", by_level(plan.panel(), plan.tidy(), through))
    parts = []
    for seed in seeds:
        run = grid.run("embedding", plan.config["models"][0], fold, seed)
        config = run.config | {"encoding": without_search(plan.config["encoding"]["embedding"])}
        for variant, without in variants.items():
            if shared := shared_encoding(grid, run, config, without):
                parts.append(shared[1].encoder.vectors().assign(variant=variant, seed=seed))
    if not parts or parts[0].empty:
        return
    path = plan.folder / "embeddings" / f"{grid.name}.parquet"
    saved.save(path, parts[0], training_period(task, fold.train))
    vectors = pd.concat(parts, ignore_index=True).dropna(subset="level")
    # Tables start at zero, so the untrained reference is the usual random start.
    untrained, rng = vectors[vectors["variant"] == "trained"], np.random.default_rng(0)
    noise = [rng.standard_normal(len(vector), np.float32) for vector in untrained["vector"]]
    untrained = untrained.assign(variant="untrained", vector=noise)
    yield from (path, _write(folder, "embeddings", pd.concat([vectors, untrained])))
