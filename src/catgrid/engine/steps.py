"""What a worker does. Fitted objects cross to the caller as bytes, which it need not open."""

import gc
import pickle
import time
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from catgrid.core import metrics
from catgrid.engine import meter, run
from catgrid.engine.build import build_model, with_defaults
from catgrid.engine.importance import importance
from catgrid.engine.pipeline import Pipeline
from catgrid.engine.recipe import Recipe
from catgrid.engine.splits import Fold
from catgrid.engine.task import Task
from catgrid.store.predictor import Predictor

_imports: dict[str, tuple[float, float]] = {}  # by model class: its seconds and megabytes


@lru_cache(maxsize=1)
def _stages(task: Task, fold: int, seed: int, without: tuple[str, ...]) -> run.Stages:
    return run.stages(task, task.folds[fold], seed, without)


def _load(recipe: Recipe) -> str:
    """Import and compile the model's library, so that neither counts as fitting."""
    if (name := recipe.model["_target_"]) not in _imports:
        seconds, memory = time.process_time(), meter.used_mb()
        build_model(recipe).warm_up()
        gc.freeze()
        _imports[name] = time.process_time() - seconds, meter.used_mb() - memory
    meter.reset_peak()
    return name


def _peak_mb(library: str) -> float:
    """As if the worker had imported no other model's library."""
    return meter.peak_mb() - sum(mb for name, (_, mb) in _imports.items() if name != library)


def _opened(shared: bytes | None) -> tuple[run.Shared, float]:
    return pickle.loads(shared) if shared else ((None, None), 0.0)


def encode(task: Task, recipe: Recipe, fold: int, without: tuple[str, ...]) -> bytes:
    """A shared encoding's two fits, and their peak memory."""
    library = _load(Recipe({}, recipe.network or recipe.model))
    both = run.encode_both(recipe, _stages(task, fold, recipe.seed, without))
    return pickle.dumps((both, _peak_mb(library)))


def trial(task: Task, recipe: Recipe, fold: int, shared: bytes | None) -> float:
    """The validation error."""
    rows, stage = task.folds[fold], _stages(task, fold, recipe.seed, ())[0]
    _load(recipe)
    pipeline = run.validate(recipe, task, rows, stage, _opened(shared)[0][0])
    return metrics.error(task.metric, task.y(rows.val), run.predict(pipeline, task, rows.val))


def execute(
    task: Task, recipe: Recipe, fold: int, shared: bytes | None, keep: bool
) -> tuple[dict[str, Any], bytes | None]:
    """The fields of the run's record and, if it is to be kept, its refitted pipeline."""
    both, library = _stages(task, fold, recipe.seed, ()), _load(recipe)
    encodings, encoding_mb = _opened(shared)
    found = vars(run.execute(recipe, task, task.folds[fold], both, encodings))
    pipeline, peak = found.pop("pipeline"), max(_peak_mb(library), encoding_mb)
    size = len(Predictor.of(pipeline, {}, task.data.about.classes).to_bytes())
    found["metrics"] |= {"size_bytes": size, "peak_mb": peak, "import_s": _imports[library][0]}
    found["config"] = asdict(with_defaults(recipe))
    return found, pickle.dumps(pipeline) if keep else None


def vectors(shared: bytes) -> pd.DataFrame:
    """The table of a shared embedding's refit."""
    return pickle.loads(shared)[0][1].encoder.vectors()


def importances(task: Task, tested: bytes) -> pd.DataFrame:
    return importance(pickle.loads(tested), task, task.folds[-1].test)


def test_on(task: Task, recipe: Recipe, fold: Fold) -> np.ndarray:
    """The test predictions of a run on a fold that is not among the task's own."""
    return run.execute(recipe, task, fold, run.stages(task, fold, recipe.seed)).test


def _final(task: Task, recipe: Recipe, tested: bytes, scored: np.ndarray) -> Pipeline:
    stage = task.stage(task.split.final(task.data), task.available(scored), recipe.seed)
    return run.refit(recipe, stage, pickle.loads(tested))


def predict_future(task: Task, recipe: Recipe, tested: bytes, rows: np.ndarray) -> np.ndarray:
    return run.predict(_final(task, recipe, tested, rows), task, rows)


def predictor(task: Task, recipe: Recipe, tested: bytes) -> bytes:
    """The saved model: the tested pipeline's choices, on all the rows that it may see."""
    pipeline, about = _final(task, recipe, tested, task.folds[-1].test), task.data.about
    return Predictor.of(pipeline, about.schema, about.classes).to_bytes()
