"""An encoder and a model, fitted together on one set of rows."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catgrid.core.errors import Unsupported
from catgrid.design import Design, Target
from catgrid.encodings.base import Encoder
from catgrid.engine.build import build_model, is_joint
from catgrid.engine.meter import Stopwatch, peak_mb
from catgrid.engine.task import Stage
from catgrid.models.base import Constant, Model, NothingVaries, Watch, check_varies
from catgrid.outcome import Classes, Values


@dataclass(frozen=True)
class Pipeline:
    encoder: Encoder
    model: Model
    outcome: Classes | Values
    next_encoder: Encoder  # unfitted, with the settings that this fit chose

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
    peak_mb: float
    design: Design | None = None


def encode(run: dict[str, Any], encoder: Encoder, stage: Stage) -> Encoded:
    encoder.set_params(numeric=stage.numeric)
    if network := getattr(encoder, "network", None):
        network.warm_up()
    clock = Stopwatch(run)
    design = encoder.fit_design(stage.X, stage.target)
    return Encoded(encoder, clock.lap(), peak_mb(), design)


def fit(
    run: dict[str, Any],
    stage: Stage,
    encoded: Encoded,
    watched: tuple[pd.DataFrame, pd.DataFrame] | None = None,
    like: Model | None = None,
) -> tuple[Pipeline, dict[str, float]]:
    """Fit the run's model, or refit one, and say what that and the encoding cost."""
    encoder, model = copy(encoded.encoder), like.for_refit() if like else build_model(run)
    model.warm_up()
    next_encoder, clock = encoder.for_refit(), Stopwatch(run)
    # Trees reuse a network's table, and need not carry the network.
    network = encoder.__dict__.pop("network_", None)
    design = encoder.design(stage.X) if encoded.design is None else encoded.design
    costs = {"encode_s": encoded.seconds + clock.lap(), "fit_s": 0.0}
    if is_joint(run):
        model, costs = network, {"encode_s": costs["encode_s"] - encoded.seconds}
        costs["fit_s"] = encoded.seconds
    else:
        rows = slice(None) if encoder.rows_ is None else encoder.rows_
        watch = _watch(encoder, stage, *watched) if watched else None
        model = _fit_model(model, design.take(rows), stage.target.take(rows), watch)
        costs["fit_s"] = clock.lap()
        encoder.rows_ = None
    tables = getattr(encoder, "tables_", [column.table for column in design.coded])
    parameters = sum(table.size for table in tables if table is not None)
    costs |= {"width": design.width, "parameters": parameters or model.table_size()}
    return Pipeline(encoder, model, stage.outcome, next_encoder), costs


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
