"""Boosted CART, by XGBoost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost

from catgrid.design import Design, Target
from catgrid.models.base import Watch
from catgrid.models.booster import Booster


@dataclass(kw_only=True)
class XGBoost(Booster):
    learning_rate: float = 0.1
    min_leaf: float = 3
    l2: float = 10.0
    subsample: float = 1.0
    colsample: float = 0.3

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        self._prepare(X, target)
        train = self._matrix(xgboost.QuantileDMatrix, X, target, max_bin=self.max_bins)
        watched = [(self._matrix(xgboost.DMatrix, *watch), "val")] if watch else []
        log: dict[str, Any] = {}
        booster = xgboost.train(
            self._parameters(target),
            train,
            self.rounds or self.n_trees,
            evals=watched,
            evals_result=log,
            early_stopping_rounds=self.patience if watch else None,
            verbose_eval=False,
        )
        self.history = next(iter(log["val"].values())) if watch else []
        stopped = watch and self.patience
        self.rounds_ = booster.best_iteration + 1 if stopped else booster.num_boosted_rounds()
        self.booster = booster[: self.rounds_]

    def predict(self, X: Design) -> np.ndarray:
        self.booster.set_param({"device": "cpu", "nthread": self.threads})
        predicted = self.booster.predict(self._matrix(xgboost.DMatrix, X))
        return np.column_stack([1 - predicted, predicted]) if self.n_classes == 2 else predicted

    def __getstate__(self) -> dict[str, Any]:
        # XGBoost promises that later versions read its model format, but not its pickles.
        return vars(self) | {"booster": bytes(self.booster.save_raw("ubj"))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, booster=xgboost.Booster(model_file=bytearray(state["booster"])))

    def _matrix(self, kind: Any, X: Design, target: Target | None = None, **options: Any) -> Any:
        X = self.common(X)
        if any(column.kind == "native" for column in X.coded):
            codes = [np.where(column.codes > 0, column.codes - 1, np.nan) for column in X.coded]
            matrix = np.column_stack([X.numeric, *codes]).astype(np.float32)
            types = ["q"] * len(X.names) + ["c"] * len(codes)
            options |= {"feature_types": types, "enable_categorical": True}
        else:
            matrix = X.matrix()
        if target:
            options |= {"label": target.y, "weight": target.weight}
        return kind(matrix, nthread=self.threads, **options)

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
