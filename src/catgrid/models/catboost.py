"""Boosted oblivious trees, by CatBoost."""

from dataclasses import dataclass
from typing import Any

import catboost
import numpy as np
import pandas as pd

from catgrid.design import Design, Target
from catgrid.models.base import Watch
from catgrid.models.booster import Booster


@dataclass(kw_only=True)
class CatBoost(Booster):
    learning_rate: float = 0.15
    l2: float = 3.0
    colsample: float = 0.5

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        self._prepare(X, target)
        self.booster = catboost.CatBoost(self._parameters())
        self.booster.fit(
            self._pool(X, target),
            eval_set=self._pool(*watch) if watch else None,
            early_stopping_rounds=self.patience if watch else None,
            use_best_model=bool(watch and self.patience),
        )
        self.history = (
            next(iter(self.booster.evals_result_["validation"].values())) if watch else []
        )
        self.rounds_ = self.booster.tree_count_

    def predict(self, X: Design) -> np.ndarray:
        kind = "Probability" if self.n_classes else "RawFormulaVal"
        return self.booster.predict(self._pool(X), kind, thread_count=self.threads)

    def _pool(self, X: Design, target: Target | None = None) -> catboost.Pool:
        X = self.common(X)
        options: dict[str, Any] = {"label": target.y, "weight": target.weight} if target else {}
        if any(column.kind == "native" for column in X.coded):
            codes = {j: column.codes for j, column in enumerate(X.coded, len(X.names))}
            matrix = pd.concat([pd.DataFrame(X.numeric), pd.DataFrame(codes)], axis=1)
            options["cat_features"] = list(codes)
        else:
            matrix = X.matrix()
            matrix = np.asfortranarray(matrix) if isinstance(matrix, np.ndarray) else matrix.tocsc()
        return catboost.Pool(matrix, thread_count=self.threads, **options)

    def _parameters(self) -> dict[str, Any]:
        on_gpu = self.device == "cuda"
        return {
            "loss_function": {0: "RMSE", 2: "Logloss"}.get(self.n_classes, "MultiClass"),
            "iterations": self.rounds or self.n_trees,
            "depth": self.depth,
            "learning_rate": self.learning_rate,
            "border_count": self.max_bins - 1,
            "l2_leaf_reg": self.l2,
            "rsm": 1.0 if on_gpu else self.colsample,  # its GPU trainer cannot sample columns
            "bootstrap_type": "No",
            "boosting_type": "Plain",
            "leaf_estimation_iterations": 1,
            "random_seed": self.seed,
            "thread_count": self.threads,
            "task_type": "GPU" if on_gpu else "CPU",
            "allow_writing_files": False,
            "logging_level": "Silent",
        }
