"""What a worker does. Fitted objects cross to the caller as bytes, which it need not open."""

import gc
import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from catgrid.engine import calibration, meter, run
from catgrid.engine.build import build_model, with_defaults
from catgrid.engine.importance import importance
from catgrid.engine.pipeline import Encoded, Pipeline, fit
from catgrid.engine.pipeline import encode as encode_stage
from catgrid.engine.recipe import Recipe, Saved
from catgrid.engine.record import Record
from catgrid.engine.scoring import saved_factors
from catgrid.engine.shelf import Lent
from catgrid.engine.splits import Fold
from catgrid.engine.task import Stage, Task
from catgrid.saved.predictor import Member, Predictor

IDLE_MB = meter.used_mb()
BYTES_PER_VALUE = 4

_imports: dict[str, tuple[float, float]] = {}  # by model class: its seconds and megabytes


@lru_cache(maxsize=1)
def _stages(task: Task, fold: int, seed: int, scale: str, without: tuple[str, ...]) -> list[Stage]:
    return run.stages(task, task.folds[fold], seed, scale, without)


@lru_cache(maxsize=1)
def _inner(task: Task, fold: int, seed: int, scale: str) -> Stage:
    return task.stage(task.folds[fold].inner, task.available(task.folds[fold].test), seed, scale)


def _load(recipe: Recipe) -> tuple[float, float]:
    """Import and compile the model's library, so that neither counts as fitting."""
    if (name := recipe.model["_target_"]) not in _imports:
        seconds, memory = time.process_time(), meter.used_mb()
        build_model(recipe).warm_up()
        gc.freeze()
        _imports[name] = time.process_time() - seconds, meter.used_mb() - memory
    return _imports[name]


def _peak_meter(task: Task, fits: list[Stage], library_mb: float) -> Callable[[], float]:
    """The peak from now on, of a process with this data and library and no earlier work."""
    frames = (task.data.features, task.data.rows, *(stage.X for stage in fits))
    data_mb = sum(len(frame) * frame.shape[1] for frame in frames) * BYTES_PER_VALUE / 1e6
    meter.reset_peak()
    before = meter.used_mb()
    return lambda: IDLE_MB + library_mb + data_mb + max(0, meter.peak_mb() - before)


def _opened(shared: Lent | None) -> tuple[list[Encoded], float]:
    if isinstance(shared, Path):
        with shared.open("rb") as stream:
            return pickle.load(stream)
    return pickle.loads(shared) if shared else ([], 0.0)


def encode(task: Task, recipe: Recipe, fold: int, without: tuple[str, ...]) -> bytes:
    """A shared encoding's fits, and their peak memory."""
    _, library_mb = _load(replace(recipe, encoding={}, model=recipe.network or recipe.model))
    fits = _stages(task, fold, recipe.seed, task.scale(recipe.model), without)
    peak_mb = _peak_meter(task, fits, library_mb)
    return pickle.dumps((run.encode_stages(recipe, fits), peak_mb()), protocol=5)


def trial(task: Task, recipe: Recipe, fold: int, shared: Lent | None) -> float:
    """The error on validation rows of the fold's own, so that its test rows choose nothing."""
    _load(recipe)
    rows, encoded = task.folds[fold], next(iter(_opened(shared)[0]), None)
    stage = _inner(task, fold, recipe.seed, task.scale(recipe.model))
    pipeline = run.validate(recipe, task, rows, stage, encoded)
    return task.truth(rows.val).smooth().error(run.rehearse(pipeline, task, rows))


def execute(
    task: Task, recipe: Recipe, fold: int, shared: Lent | None, keep: bool
) -> tuple[dict[str, Any], bytes | None]:
    """The fields of the run's record and, if it is to be kept, its refitted pipeline."""
    fits = _stages(task, fold, recipe.seed, task.scale(recipe.model), ())
    import_s, library_mb = _load(recipe)
    peak_mb = _peak_meter(task, fits, library_mb)
    encodings, encoding_mb = _opened(shared)
    found = vars(run.execute(recipe, task, task.folds[fold], fits, encodings))
    pipeline, peak = found.pop("pipeline"), max(peak_mb(), encoding_mb)
    stopped = pipeline.stopped_at(pipeline.model.rounds_)
    size = len(Predictor.of(stopped, {}, task.data.about.classes).to_bytes())
    found["metrics"] |= {"size_bytes": size, "peak_mb": peak, "import_s": import_s}
    found["config"] = asdict(with_defaults(recipe))
    return found, pickle.dumps(pipeline) if keep else None


def vectors(shared: Lent) -> pd.DataFrame:
    """The table of a shared embedding's refit."""
    return _opened(shared)[0][-1].encoder.vectors()


def importances(task: Task, tested: bytes, rounds: int | None, factors: list) -> pd.DataFrame:
    return importance(pickle.loads(tested).stopped_at(rounds), task, task.folds[-1].test, factors)


def test_on(task: Task, recipe: Recipe, fold: Fold) -> np.ndarray:
    """The predictions to score, of a run on a fold that is not among the task's own."""
    pipeline, factors = run.fit_validated(recipe, task, fold)
    return run.predict(pipeline, task, fold.test) * (factors or 1)


def _final(task: Task, recipe: Recipe, scored: np.ndarray) -> Stage:
    final = task.split.final(task.data)
    return task.stage(final, task.available(scored), recipe.seed, task.scale(recipe.model))


def predict_future(task: Task, recipe: Recipe, tested: bytes, rows: np.ndarray) -> np.ndarray:
    pipeline = run.refit(recipe, _final(task, recipe, rows), pickle.loads(tested))
    return run.predict(pipeline, task, rows)


def _to_save(task: Task, cells: list[Saved]) -> Iterator[Pipeline]:
    """Cells with one encoding: refitted on all rows, unless their fold left out only a few."""
    tested = (pickle.loads(cell.tested) for cell in cells)
    if not task.is_refitted:
        yield from tested
        return
    stage, encoded = _final(task, cells[0].recipe, task.split.final(task.data)), None
    for cell, like in zip(cells, tested, strict=True):
        like.model.rounds_ = cell.rounds or like.model.rounds_
        encoded = encoded or encode_stage(cell.recipe, like.next_encoder, stage)
        yield fit(cell.recipe, stage, encoded, like=like.model)


def predictor(task: Task, cells: list[Saved], runs: list[Record]) -> bytes:
    """The saved model. `runs` are its records, which set its threshold or its intervals."""

    def inputs(cell: Saved) -> str:
        return repr((cell.recipe.encoding, task.scale(cell.recipe.model)))

    about, members = task.data.about, []
    for _, (*sharing,) in groupby(sorted(cells, key=inputs), inputs):
        same = []
        for cell, pipeline in zip(sharing, _to_save(task, sharing), strict=True):
            if task.corrects(cell.recipe.model):
                pipeline = pipeline.times(*cell.factors)
            same.append(Member.of(pipeline, cell.weight))
        members += [replace(member, encoding=same[0].encoding) for member in same]
    if about.classes:
        return Predictor(members, about.schema, about.classes, saved_factors(runs)).to_bytes()
    intervals = calibration.intervals(task, runs)
    return Predictor(members, about.schema, []).with_intervals(intervals).to_bytes()
