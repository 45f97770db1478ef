"""An encoder and a model, fitted together on one set of rows."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from catgrid.core.errors import Unsupported
from catgrid.design import Design, Target
from catgrid.encodings.base import Encoder
from catgrid.engine.build import build_model
from catgrid.engine.meter import Stopwatch
from catgrid.engine.recipe import Recipe
from catgrid.engine.task import Stage
from catgrid.models.base import Constant, Model, NothingVaries, Watch, check_varies
from catgrid.models.inputs import holdout
from catgrid.outcome import Classes, Values


@dataclass(frozen=True)
class Pipeline:
    encoder: Encoder
    model: Model
    outcome: Classes | Values
    next_encoder: Encoder  # unfitted, with the settings that this fit chose
    costs: dict[str, float]

    @property
    def columns(self) -> list[str]:
        return list(self.encoder.feature_names_in_)

    def stopped_at(self, rounds: int | None) -> Pipeline:
        """With a model that overran, as it was after at most so many rounds."""
        if rounds is None or not self.model.checkpoints():
            return self
        return replace(self, model=self.model.stopped_at(rounds))

    def times(self, factor: float) -> Pipeline:
        assert isinstance(self.outcome, Values)
        return replace(self, outcome=self.outcome.times(factor))

    def predict(self, features: pd.DataFrame, rows: pd.DataFrame | None = None) -> np.ndarray:
        return self.outcome.backward(self.model.predict(self.encoder.design(features)), rows)


@dataclass(frozen=True)
class Encoded:
    """A fitted encoder and what it cost. Without `design`, the training rows encode as any do."""

    encoder: Encoder
    seconds: float
    design: Design | None = None

    def training_design(self, stage: Stage, rows: np.ndarray | slice = slice(None)) -> Design:
        if self.design is None:
            return self.encoder.design(stage.X.iloc[rows])
        return self.design.take(rows)


def encode(recipe: Recipe, encoder: Encoder, stage: Stage) -> Encoded:
    settings = {"numeric": stage.numeric, "text": stage.text}
    if "text" not in encoder.get_params():
        stage = replace(stage, X=stage.X.drop(columns=settings.pop("text")))
    encoder.set_params(**settings)
    if network := getattr(encoder, "network", None):
        network.warm_up()
    clock = Stopwatch(recipe)
    design = encoder.fit_design(stage.X, stage.target)
    return Encoded(encoder, clock.lap(), design)


def fit(
    recipe: Recipe,
    stage: Stage,
    encoded: Encoded,
    watched: tuple[pd.DataFrame, pd.DataFrame] | None = None,
    like: Model | None = None,
    scored: bool = False,
) -> Pipeline:
    """Fit the recipe's model on encoded rows, or refit one with what it chose.

    With `scored`, the watched rows are to be scored, so they must choose nothing for good.
    """
    encoder, model = copy(encoded.encoder), like.for_refit() if like else build_model(recipe)
    model.warm_up()
    next_encoder, clock = encoder.for_refit(), Stopwatch(recipe)
    # Trees reuse a network's table, and need not carry the network.
    network = encoder.__dict__.pop("network_", None)
    design = encoded.training_design(stage)
    if recipe.is_joint:
        model, costs = network, {"encode_s": clock.lap(), "fit_s": encoded.seconds}
    else:
        costs = {"encode_s": encoded.seconds + clock.lap()}
        rows = slice(None) if encoder.rows_ is None else encoder.rows_
        X, target, model.overruns = design.take(rows), stage.target.take(rows), scored
        if scored and not model.rewinds:
            model, watched = _rehearsed(model, X, target), None
        model = fit_model(model, X, target, _watch(encoder, stage, *watched) if watched else None)
        costs["fit_s"] = clock.lap()
        encoder.rows_ = None
    tables = getattr(encoder, "tables_", [column.table for column in design.coded])
    parameters = sum(table.size for table in tables if table is not None)
    costs |= {"width": design.width, "parameters": parameters or model.table_size()}
    costs |= {"rounds": model.rounds_} if model.rounds_ else {}
    return Pipeline(encoder, model, stage.outcome, next_encoder, costs)


def _rehearsed(model: Model, X: Design, target: Target) -> Model:
    """A user's own model may need rows to watch, so it first gets some of its training rows."""
    if type(model).__module__.startswith("catgrid.") or not (parts := holdout(target)):
        return model
    fitted, watched = ((X.take(rows), target.take(rows)) for rows in parts)
    first = fit_model(copy(model), *fitted, watched)
    return model if isinstance(first, Constant) else first.for_refit()


def _watch(encoder: Encoder, stage: Stage, features: pd.DataFrame, rows: pd.DataFrame) -> Watch:
    y, weight = stage.outcome.forward(rows)
    target = Target(y, stage.target.n_classes, weight, absolute=stage.target.absolute)
    learnable = np.flatnonzero(y >= 0) if target.n_classes else slice(None)
    return encoder.design(features).take(learnable), target.take(learnable)


def fit_model(model: Model, X: Design, target: Target, watch: Watch | None) -> Model:
    if any(column.kind == "native" for column in X.coded) and not model.handles_categories:
        raise Unsupported("this model has no category handling of its own")
    try:
        check_varies(X, target)
        model.fit(X, target, watch if watch and len(watch[0]) else None)
    except NothingVaries:
        model = Constant()
        model.fit(X, target)
    return model
