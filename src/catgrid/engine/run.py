"""The three steps of a run: validate without some rows, refit with them, and test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from catgrid.core.metrics import Truth, flipped
from catgrid.design import Design
from catgrid.engine.build import build_encoder
from catgrid.engine.meter import Stopwatch
from catgrid.engine.pipeline import Encoded, Pipeline, encode, fit
from catgrid.engine.recipe import Recipe
from catgrid.engine.scoring import choose_factors
from catgrid.engine.splits import Fold
from catgrid.engine.task import Stage, Task

TRAIN_SAMPLE = 5000  # rows on which a leaky encoding's training error is measured
CHECKPOINTS = 8  # the most sizes that other folds choose from, each 1.4 times the last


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
    stages: dict[int, np.ndarray] = field(default_factory=dict)


def stages(
    task: Task, fold: Fold, seed: int, scale: str = "", without: tuple[str, ...] = ()
) -> list[Stage]:
    """The rows of each of a run's fits: without its validation rows, if it has any, and with."""
    sources = task.data.about.sources
    columns = [name for name in task.available(fold.test) if sources.get(name) not in without]
    parts = [fold.train] if task.choosing.pooled or fold.fitted_once else [fold.inner, fold.train]
    return [task.stage(rows, columns, seed, scale) for rows in parts]


def encode_stages(recipe: Recipe, fits: list[Stage]) -> list[Encoded]:
    """The fits of an encoding for several models to share."""
    found: list[Encoded] = []
    for stage in fits:
        encoder = found[0].encoder.for_refit() if found else build_encoder(recipe)
        found.append(_compact(encode(recipe, encoder, stage), stage))
    return found


def _compact(encoded: Encoded, stage: Stage) -> Encoded:
    """Without the training rows' design, unless they are encoded unlike new rows."""

    def values(design: Design) -> list[np.ndarray]:
        tables = (column.table for column in design.coded if column.table is not None)
        return [design.numeric, *(column.codes for column in design.coded), *tables]

    def same(rows: slice) -> bool:
        own = values(encoded.training_design(stage, rows))
        usual = values(encoded.encoder.design(stage.X.iloc[rows]))
        pairs = zip(own, usual, strict=False)
        return len(own) == len(usual) and all(np.array_equal(*p, equal_nan=True) for p in pairs)

    # A difference nearly always shows in the first rows, which spares encoding them all.
    return replace(encoded, design=None) if same(slice(100)) and same(slice(None)) else encoded


def validate(
    recipe: Recipe, task: Task, fold: Fold, stage: Stage, encoded: Encoded | None = None
) -> Pipeline:
    """Fit without the validation rows, which choose how long the model goes on."""
    encoded = encoded or encode(recipe, build_encoder(recipe), stage)
    return fit(recipe, stage, encoded, task.take(fold.val))


def refit(recipe: Recipe, stage: Stage, like: Pipeline) -> Pipeline:
    """Fit these rows with what an earlier fit chose."""
    return fit(recipe, stage, encode(recipe, like.next_encoder, stage), like=like.model)


def fit_validated(recipe: Recipe, task: Task, fold: Fold) -> tuple[Pipeline, list[float]]:
    """Validate, and refit on all of the fold's training rows. The factors decide its classes."""
    settings = task.available(fold.test), recipe.seed, task.scale(recipe.model)
    pipeline = validate(recipe, task, fold, task.stage(fold.inner, *settings))
    factors = choose_factors(
        task, recipe.model, task.truth(fold.val), rehearse(pipeline, task, fold)
    )
    if not fold.fitted_once:
        pipeline = refit(recipe, task.stage(fold.train, *settings), pipeline)
    return (pipeline.times(*factors), []) if task.corrects(recipe.model) else (pipeline, factors)


def predict(pipeline: Pipeline, task: Task, rows: np.ndarray) -> np.ndarray:
    return _finite(pipeline.predict(*task.take(rows)))


def rehearse(pipeline: Pipeline, task: Task, fold: Fold) -> np.ndarray:
    """The validation rows' predictions, from their `fit_base` if they have one.

    The error in `base` is no cell's doing, and would favour the cell whose bias happens to undo it.
    """
    features, rows = task.take(fold.val)
    rows = rows.assign(base=rows["fit_base"]) if "fit_base" in rows else rows
    return _finite(pipeline.predict(features, rows))


def _finite(predicted: np.ndarray) -> np.ndarray:
    if not np.isfinite(predicted).all():
        raise ArithmeticError("the model's predictions are not all finite")
    return predicted


class _Fitted(NamedTuple):
    """A run up to its test."""

    grown: Pipeline  # perhaps beyond its best round
    tested: Pipeline
    encoded: Encoded
    history: list[float]
    val: np.ndarray | None
    metrics: dict[str, float]


def execute(
    recipe: Recipe, task: Task, fold: Fold, fits: list[Stage], shared: Sequence[Encoded] = ()
) -> Tested:
    """Validate, refit and test. There is no refit if no training rows are set aside."""
    shared = shared or [encode(recipe, build_encoder(recipe), fits[0])]
    fitted = (_pooled if task.choosing.pooled else _rehearsed)(recipe, task, fold, fits, shared)
    pipeline, clock = fitted.tested, Stopwatch(recipe)
    features, rows = task.take(fold.test)
    design = pipeline.encoder.design(features)
    test = _finite(pipeline.outcome.backward(pipeline.model.predict(design), rows))
    found = fitted.metrics | pipeline.costs | {"predict_s": clock.lap()}
    truth = task.truth(fold.test)
    found[f"train_{task.metric}"] = _training_error(recipe, task, fold, fits[-1], fitted)
    return Tested(
        fitted.grown,
        truth.scores(test) | found,
        [float(value) for value in fitted.history],
        [] if task.choosing.pooled else _curve(pipeline, design, rows, truth),
        sorted({*task.data.features} - {*fits[-1].X}),
        test[:0] if fitted.val is None else fitted.val,
        test,
        _at_checkpoints(fitted.grown, design, rows),
    )


def _pooled(
    recipe: Recipe, task: Task, fold: Fold, fits: list[Stage], shared: Sequence[Encoded]
) -> _Fitted:
    """One fit, whose size the other folds are yet to choose."""
    grown = fit(recipe, fits[0], shared[0], task.take(fold.test), scored=True)
    tested = grown.stopped_at(grown.model.rounds_)
    return _Fitted(grown, tested, shared[0], tested.model.history, None, {"val_s": 0.0})


def _rehearsed(
    recipe: Recipe, task: Task, fold: Fold, fits: list[Stage], shared: Sequence[Encoded]
) -> _Fitted:
    """A fit without the validation rows and, if they are training rows too, one with them."""
    first = validate(recipe, task, fold, fits[0], shared[0])
    clock = Stopwatch(recipe)
    val, history = rehearse(first, task, fold), first.model.history
    found = {"val_s": clock.lap()} | task.truth(fold.val).scores(val, "val_")
    if fold.fitted_once:
        return _Fitted(first, first, shared[0], history, val, found)
    found["val_s"] += first.costs["encode_s"] + first.costs["fit_s"]
    encoded = shared[1] if shared[1:] else encode(recipe, first.next_encoder, fits[1])
    second = fit(recipe, fits[1], encoded, like=first.model)
    return _Fitted(second, second, encoded, history, val, found)


def _at_checkpoints(grown: Pipeline, design: Design, rows: pd.DataFrame) -> dict[int, np.ndarray]:
    sizes = grown.model.checkpoints()[-CHECKPOINTS:]
    found = {n: grown.model.stopped_at(n).predict(design) for n in sizes}
    return {n: _finite(grown.outcome.backward(predicted, rows)) for n, predicted in found.items()}


def _training_error(recipe: Recipe, task: Task, fold: Fold, stage: Stage, fitted: _Fitted) -> float:
    """On a sample of the rows as the model saw them, which is where a leak shows."""
    pipeline, encoded = fitted.tested, fitted.encoded
    sample = np.arange(0, len(fold.train), len(fold.train) // TRAIN_SAMPLE + 1)
    design, rows = encoded.training_design(stage, sample), task.data.rows.iloc[fold.train[sample]]
    predicted = pipeline.outcome.backward(pipeline.model.predict(design), rows)
    truth = task.truth(fold.train[sample])
    factors = choose_factors(task, recipe.model, truth, predicted)
    return flipped(task.metric, truth.error(predicted * (factors or 1)))


def _curve(
    pipeline: Pipeline, design: Design, rows: pd.DataFrame, truth: Truth
) -> list[dict[str, float]]:
    if not pipeline.model.grows:
        return []
    return [
        {
            "trees": trees,
            "fit_s": share * pipeline.costs["fit_s"],
            "error": truth.error(pipeline.outcome.backward(predicted, rows)),
        }
        for trees, share, predicted in pipeline.model.stages(design)
    ]
