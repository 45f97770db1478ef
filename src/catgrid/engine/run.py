"""One run: fit without the validation rows and score on them, then refit and score on the test."""

import pickle
from typing import Any

import numpy as np

from catgrid.core import metrics
from catgrid.engine.build import build_encoder
from catgrid.engine.meter import Stopwatch, peak_mb
from catgrid.engine.pipeline import Encoded, Pipeline, encode, fit
from catgrid.engine.splits import Fold
from catgrid.engine.task import Stage, Task

TRAIN_SAMPLE = 5000  # rows on which a leaky encoding's training error is measured

Stages = tuple[Stage, Stage]  # without the validation rows, and with them


def stages(task: Task, fold: Fold, seed: int, without: tuple[str, ...] = ()) -> Stages:
    sources = task.data.about.sources
    columns = [name for name in task.available(fold.test) if sources.get(name) not in without]
    return task.stage(fold.inner, columns, seed), task.stage(fold.train, columns, seed)


def encode_both(run: dict[str, Any], both: Stages) -> tuple[Encoded, Encoded]:
    first = encode(run, build_encoder(run), both[0])
    return first, encode(run, first.encoder.for_refit(), both[1])


def predict(pipeline: Pipeline, task: Task, rows: np.ndarray) -> np.ndarray:
    predicted = pipeline.predict(task.data.features.iloc[rows], task.data.rows.iloc[rows])
    if not np.isfinite(predicted).all():
        raise ArithmeticError("the model's predictions are not all finite")
    return predicted


def validate(
    run: dict[str, Any], task: Task, fold: Fold, stage: Stage, encoded: Encoded | None
) -> tuple[Pipeline, np.ndarray, float]:
    """The fit without the validation rows, its predictions for them, and the seconds it took."""
    encoded = encoded or encode(run, build_encoder(run), stage)
    watched = task.data.features.iloc[fold.val], task.data.rows.iloc[fold.val]
    pipeline, costs = fit(run, stage, encoded, watched)
    clock = Stopwatch(run)
    predicted = predict(pipeline, task, fold.val)
    return pipeline, predicted, costs["encode_s"] + costs["fit_s"] + clock.lap()


def execute(
    run: dict[str, Any],
    task: Task,
    fold: Fold,
    both: Stages,
    shared: tuple[Encoded, Encoded] | None = None,
) -> tuple[dict[str, Any], bytes]:
    """The fields of the run's record, and its refitted pipeline as a pickle."""
    rehearsal, val, val_s = validate(run, task, fold, both[0], shared[0] if shared else None)
    encoded = shared[1] if shared else encode(run, rehearsal.next_encoder, both[1])
    pipeline, costs = fit(run, both[1], encoded, like=rehearsal.model)
    clock = Stopwatch(run)
    test = predict(pipeline, task, fold.test)
    costs |= {"predict_s": clock.lap(), "val_s": val_s}
    stored = pickle.dumps(pipeline)
    costs |= {"size_bytes": len(stored), "peak_mb": max(peak_mb(), encoded.peak_mb)}
    if pipeline.model.rounds_:
        costs["rounds"] = pipeline.model.rounds_
    found = metrics.scores(task.metric, task.y(fold.test), test)
    found |= metrics.scores(task.metric, task.y(fold.val), val, "val_")
    found[f"train_{task.metric}"] = _training_error(task, fold, both[1], encoded, pipeline)
    fields = {
        "metrics": found | costs,
        "history": [float(value) for value in rehearsal.model.history],
        "curve": _curve(task, fold, pipeline, costs["fit_s"]),
        "left_out": [name for name in task.data.features if name not in pipeline.columns],
    }
    return fields | {"val": val, "test": test}, stored


def _training_error(
    task: Task, fold: Fold, stage: Stage, encoded: Encoded, pipeline: Pipeline
) -> float:
    """On a sample of the rows as the model saw them, which is where a leak shows."""
    sample = np.arange(0, len(fold.train), len(fold.train) // TRAIN_SAMPLE + 1)
    if encoded.design is None:
        design = pipeline.encoder.design(stage.X.iloc[sample])
    else:
        design = encoded.design.take(sample)
    rows = task.data.rows.iloc[fold.train[sample]]
    predicted = pipeline.outcome.backward(pipeline.model.predict(design), rows)
    return metrics.error(task.metric, rows["y"].to_numpy(), predicted)


def _curve(task: Task, fold: Fold, pipeline: Pipeline, fit_s: float) -> list[dict[str, float]]:
    if not pipeline.model.grows:
        return []
    rows, y = task.data.rows.iloc[fold.test], task.y(fold.test)
    design = pipeline.encoder.design(task.data.features.iloc[fold.test])
    return [
        {
            "trees": trees,
            "fit_s": share * fit_s,
            "error": metrics.error(task.metric, y, pipeline.outcome.backward(predicted, rows)),
        }
        for trees, share, predicted in pipeline.model.stages(design)
    ]
