"""The three steps of a run: validate without some rows, refit with them, and test."""

from dataclasses import dataclass, replace

import numpy as np

from catgrid.core import metrics
from catgrid.design import Design
from catgrid.engine.build import build_encoder
from catgrid.engine.meter import Stopwatch
from catgrid.engine.pipeline import Encoded, Pipeline, encode, fit
from catgrid.engine.recipe import Recipe
from catgrid.engine.splits import Fold
from catgrid.engine.task import Stage, Task

TRAIN_SAMPLE = 5000  # rows on which a leaky encoding's training error is measured

Stages = tuple[Stage, Stage]  # without the validation rows, and with them
Shared = tuple[Encoded, Encoded] | tuple[None, None]


@dataclass(frozen=True)
class Tested:
    """All that a run found. The fields but `pipeline` are those of its record."""

    pipeline: Pipeline
    metrics: dict[str, float]
    history: list[float]
    curve: list[dict[str, float]]
    left_out: list[str]
    val: np.ndarray
    test: np.ndarray


def stages(task: Task, fold: Fold, seed: int, without: tuple[str, ...] = ()) -> Stages:
    sources = task.data.about.sources
    columns = [name for name in task.available(fold.test) if sources.get(name) not in without]
    return task.stage(fold.inner, columns, seed), task.stage(fold.train, columns, seed)


def encode_both(recipe: Recipe, both: Stages) -> tuple[Encoded, Encoded]:
    """The fits of an encoding for several models to share."""
    first = encode(recipe, build_encoder(recipe), both[0])
    second = encode(recipe, first.encoder.for_refit(), both[1])
    return _compact(first, both[0]), _compact(second, both[1])


def _compact(encoded: Encoded, stage: Stage) -> Encoded:
    """Without the training rows' design, unless they are encoded unlike new rows."""

    def values(design: Design) -> list[np.ndarray]:
        tables = (column.table for column in design.coded if column.table is not None)
        return [design.numeric, *(column.codes for column in design.coded), *tables]

    own, usual = values(encoded.training_design(stage)), values(encoded.encoder.design(stage.X))
    pairs = zip(own, usual, strict=False)
    same = len(own) == len(usual) and all(np.array_equal(*p, equal_nan=True) for p in pairs)
    return replace(encoded, design=None) if same else encoded


def validate(
    recipe: Recipe, task: Task, fold: Fold, stage: Stage, encoded: Encoded | None = None
) -> Pipeline:
    """Fit without the validation rows, which choose how long the model goes on."""
    watched = task.data.features.iloc[fold.val], task.data.rows.iloc[fold.val]
    return fit(recipe, stage, encoded or encode(recipe, build_encoder(recipe), stage), watched)


def refit(recipe: Recipe, stage: Stage, like: Pipeline) -> Pipeline:
    """Fit these rows with what an earlier fit chose."""
    return fit(recipe, stage, encode(recipe, like.next_encoder, stage), like=like.model)


def predict(pipeline: Pipeline, task: Task, rows: np.ndarray) -> np.ndarray:
    predicted = pipeline.predict(task.data.features.iloc[rows], task.data.rows.iloc[rows])
    if not np.isfinite(predicted).all():
        raise ArithmeticError("the model's predictions are not all finite")
    return predicted


def execute(
    recipe: Recipe, task: Task, fold: Fold, both: Stages, shared: Shared = (None, None)
) -> Tested:
    """Validate, refit and test."""
    rehearsal = validate(recipe, task, fold, both[0], shared[0])
    clock = Stopwatch(recipe)
    val = predict(rehearsal, task, fold.val)
    val_s = clock.lap() + rehearsal.costs["encode_s"] + rehearsal.costs["fit_s"]

    encoded = shared[1] or encode(recipe, rehearsal.next_encoder, both[1])
    pipeline = fit(recipe, both[1], encoded, like=rehearsal.model)

    clock.lap()
    test = predict(pipeline, task, fold.test)
    costs = pipeline.costs | {"predict_s": clock.lap(), "val_s": val_s}
    found = metrics.scores(task.metric, task.y(fold.test), test)
    found |= metrics.scores(task.metric, task.y(fold.val), val, "val_")
    found[f"train_{task.metric}"] = _training_error(task, fold, both[1], encoded, pipeline)
    left_out = sorted({*task.data.features} - {*pipeline.columns})
    history = [float(value) for value in rehearsal.model.history]
    return Tested(
        pipeline, found | costs, history, _curve(task, fold, pipeline), left_out, val, test
    )


def _training_error(
    task: Task, fold: Fold, stage: Stage, encoded: Encoded, pipeline: Pipeline
) -> float:
    """On a sample of the rows as the model saw them, which is where a leak shows."""
    sample = np.arange(0, len(fold.train), len(fold.train) // TRAIN_SAMPLE + 1)
    design, rows = encoded.training_design(stage, sample), task.data.rows.iloc[fold.train[sample]]
    predicted = pipeline.outcome.backward(pipeline.model.predict(design), rows)
    return metrics.error(task.metric, rows["y"].to_numpy(), predicted)


def _curve(task: Task, fold: Fold, pipeline: Pipeline) -> list[dict[str, float]]:
    if not pipeline.model.grows:
        return []
    rows, y = task.data.rows.iloc[fold.test], task.y(fold.test)
    design = pipeline.encoder.design(task.data.features.iloc[fold.test])
    return [
        {
            "trees": trees,
            "fit_s": share * pipeline.costs["fit_s"],
            "error": metrics.error(task.metric, y, pipeline.outcome.backward(predicted, rows)),
        }
        for trees, share, predicted in pipeline.model.stages(design)
    ]
