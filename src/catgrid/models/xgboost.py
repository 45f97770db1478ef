"""Boosted CART, by XGBoost."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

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
        log: dict[str, Any] = {}
        booster = xgboost.train(
            self._parameters(target),
            matrix(xgboost.QuantileDMatrix, X, target, max_bin=self.max_bins),
            self.rounds or self.n_trees,
            evals=[(matrix(xgboost.DMatrix, *watch), "val")] if watch else [],
            evals_result=log,
            early_stopping_rounds=self.patience if watch else None,
            verbose_eval=False,
        )
        self.history = next(iter(log["val"].values())) if watch else []
        stopped = watch and self.patience
        self.rounds_ = booster.best_iteration + 1 if stopped else booster.num_boosted_rounds()
        self.booster = bytes(booster[: self.rounds_].save_raw("ubj"))

    def function(self) -> "XGBoostTrees":
        return XGBoostTrees(self.booster, self.common, self.n_classes, self.threads)

    def _parameters(self, target: Target) -> dict[str, Any]:
        objectives = {0: "reg:squarederror", 2: "binary:logistic"}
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
    threads: int = 1

    @cached_property
    def booster(self) -> Any:
        import xgboost

        settings = {"device": "cpu", "nthread": self.threads}
        return xgboost.Booster(settings, model_file=bytearray(self.ubj))

    def predict(self, X: Design) -> np.ndarray:
        import xgboost

        predicted = self.booster.predict(
            _matrix(xgboost.DMatrix, self.common(X), nthread=self.threads)
        )
        return np.column_stack([1 - predicted, predicted]) if self.n_classes == 2 else predicted


def _matrix(kind: Any, X: Design, **options: Any) -> Any:
    if not any(column.kind == "native" for column in X.coded):
        return kind(X.matrix(), **options)
    codes = [np.where(column.codes > 0, column.codes - 1, np.nan) for column in X.coded]
    matrix = np.column_stack([X.numeric, *codes]).astype(np.float32)
    types = ["q"] * len(X.names) + ["c"] * len(codes)
    return kind(matrix, feature_types=types, enable_categorical=True, **options)
