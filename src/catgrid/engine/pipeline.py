"""An encoder and a model, fitted together on one set of rows."""

from copy import copy
from dataclasses import dataclass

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
    encoder.set_params(numeric=stage.numeric)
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
) -> Pipeline:
    """Fit the recipe's model on encoded rows, or refit one with what it chose."""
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
        watch = _watch(encoder, stage, *watched) if watched else None
        model = _fit_model(model, design.take(rows), stage.target.take(rows), watch)
        costs["fit_s"] = clock.lap()
        encoder.rows_ = None
    tables = getattr(encoder, "tables_", [column.table for column in design.coded])
    parameters = sum(table.size for table in tables if table is not None)
    costs |= {"width": design.width, "parameters": parameters or model.table_size()}
    costs |= {"rounds": model.rounds_} if model.rounds_ else {}
    return Pipeline(encoder, model, stage.outcome, next_encoder, costs)


def _watch(encoder: Encoder, stage: Stage, features: pd.DataFrame, rows: pd.DataFrame) -> Watch:
    y, weight = stage.outcome.forward(rows)
    target = Target(y, stage.target.n_classes, weight)
    learnable = np.flatnonzero(y >= 0) if target.n_classes else slice(None)
    return encoder.design(features).take(learnable), target.take(learnable)


def _fit_model(model: Model, X: Design, target: Target, watch: Watch | None) -> Model:
    if any(column.kind == "native" for column in X.coded) and not model.handles_categories:
        raise Unsupported("this model has no category handling of its own")
    try:
        check_varies(X, target)
        model.fit(X, target, watch if watch and len(watch[0]) else None)
    except NothingVaries:
        model = Constant()
        model.fit(X, target)
    return model
