"""Boosted CART, by XGBoost."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, Self

import numpy as np

from catgrid.core.settings import NotNegative, Positive, Share
from catgrid.design import Design, Target
from catgrid.models.base import Watch
from catgrid.models.booster import Booster, CommonLevels


@dataclass(kw_only=True)
class XGBoost(Booster):
    learning_rate: Positive = 0.1
    min_leaf: NotNegative = 3
    l2: NotNegative = 10.0
    subsample: Share = 1.0
    colsample: Share = 0.3

    def warm_up(self) -> None:
        import_module("xgboost")

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        import xgboost

        def matrix(kind: Any, X: Design, target: Target, **options: Any) -> Any:
            options |= {"label": target.y, "weight": target.weight, "nthread": self.threads}
            return _matrix(kind, self.common(X), **options)

        self._prepare(X, target)
        train = matrix(xgboost.QuantileDMatrix, X, target, max_bin=self.max_bins)
        watched = [matrix(xgboost.DMatrix, *watch)] if watch else []
        # `xgboost.train` does the same, but its callbacks and copies show on a small table.
        booster = xgboost.Booster(self._parameters(target), [train, *watched])
        self.history, kept = [], 0
        for done in range(1, (self.rounds or self.n_trees) + 1):
            booster.update(train, done - 1)
            self.history += [float(booster.eval(rows).rpartition(":")[2]) for rows in watched]
            if not (kept and watch and self.patience) or self.history[-1] < self.history[kept - 1]:
                kept = done
            elif done - kept == self.patience:
                break
        self.rounds_, self.booster = kept, booster[: done if self.overruns else kept]

    def stopped_at(self, rounds: int) -> Self:
        stopped = super().stopped_at(rounds)
        stopped.booster = self.booster[: stopped.rounds_]
        return stopped

    def predict(self, X: Design) -> np.ndarray:
        self.booster.set_param({"device": "cpu", "nthread": self.threads})
        return _predict(self.booster, self.common(X), self.n_classes, self.threads)

    def function(self) -> XGBoostTrees:
        return XGBoostTrees(bytes(self.booster.save_raw("ubj")), self.common, self.n_classes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state.get("booster"), bytes):  # a user's subclass, in a model of format 1
            self.booster = XGBoostTrees(state["booster"], self.common, self.n_classes).booster

    def _parameters(self, target: Target) -> dict[str, Any]:
        regression = "reg:absoluteerror" if self.absolute else "reg:squarederror"
        objectives = {0: regression, 2: "binary:logistic"}
        # XGBoost limits a leaf's summed curvature, which is p(1 - p) a row for classes.
        curvature = float(target.columns().var(axis=0).mean()) if self.n_classes else 1.0
        return {
            "objective": objectives.get(self.n_classes, "multi:softprob"),
            **({"num_class": self.n_classes} if self.n_classes > 2 else {}),
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "max_bin": self.max_bins,
            "min_child_weight": self.min_leaf * curvature,
            "lambda": self.l2,
            "subsample": self.subsample,
            "colsample_bynode": self.colsample,
            "seed": self.seed,
            "nthread": self.threads,
            "device": self.device,
        }


@dataclass
class XGBoostTrees:
    ubj: bytes  # XGBoost's own model format, which its later versions promise to read
    common: CommonLevels
    n_classes: int

    @cached_property
    def booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.ubj))

    def predict(self, X: Design) -> np.ndarray:
        return _predict(self.booster, self.common(X), self.n_classes, threads=1)


def _predict(booster: Any, X: Design, n_classes: int, threads: int) -> np.ndarray:
    import xgboost

    predicted = booster.predict(_matrix(xgboost.DMatrix, X, nthread=threads))
    return np.column_stack([1 - predicted, predicted]) if n_classes == 2 else predicted


def _matrix(kind: Any, X: Design, **options: Any) -> Any:
    if not any(column.kind == "native" for column in X.coded):
        return kind(X.matrix(), **options)
    codes = [np.where(column.codes > 0, column.codes - 1, np.nan) for column in X.coded]
    matrix = np.column_stack([X.numeric, *codes]).astype(np.float32)
    types = ["q"] * len(X.names) + ["c"] * len(codes)
    return kind(matrix, feature_types=types, enable_categorical=True, **options)
