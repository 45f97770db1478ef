"""Any tree shape, alone or in an ensemble, by catgrid's own grower."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from catgrid.design import Design, Target
from catgrid.models.base import Model, Watch
from catgrid.trees.estimators import TreeClassifier, TreeRegressor, warm_up

STAGES = 12
FIRST_DEPTH = 2


@dataclass(kw_only=True)
class Tree(Model):
    """With `patience`, validation chooses a booster's tree count, or a single tree's depth."""

    shape: Literal["cart", "levelwise", "oblivious", "frugal"] = "cart"
    ensemble: Literal["single", "forest", "boosted"] = "single"
    n_trees: int = 1
    depth: int = 16
    learning_rate: float = 0.1
    max_bins: int = 255
    min_leaf: float = 10
    l2: float = 0.0
    subsample: float = 1.0
    colsample: float = 1.0
    patience: int | None = None

    @property
    def grows(self) -> bool:
        return self.ensemble != "single"

    def warm_up(self) -> None:
        warm_up()

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        self.n_classes = target.n_classes
        if self.ensemble == "single" and self.patience and watch:
            self._choose_depth(X, target, watch)
        elif self.ensemble == "single":
            self.rounds_ = self.rounds or self.depth
            self.fitted = self._grow(X, target, None, depth=self.rounds_)
        else:
            self.fitted = self._grow(X, target, watch, n_trees=self.rounds or self.n_trees)
            self.rounds_, self.history = self.fitted.n_trees_, list(self.fitted.history_)

    def _choose_depth(self, X: Design, target: Target, watch: Watch) -> None:
        for tried, depth in enumerate([*range(FIRST_DEPTH, self.depth, 2), self.depth]):
            fitted = self._grow(X, target, watch, depth=depth)
            self.history.append(float(fitted.history_[-1]))
            best = int(np.argmin(self.history))
            if tried == best:
                self.fitted, self.rounds_ = fitted, depth
            if tried - best == self.patience:
                break

    def _grow(self, X: Design, target: Target, watch: Watch | None, **chosen: int) -> Any:
        names = ("shape", "ensemble", "n_trees", "depth", "learning_rate", "max_bins", "min_leaf")
        settings = {name: getattr(self, name) for name in (*names, "l2", "subsample", "colsample")}
        settings |= {"n_jobs": self.threads, "random_state": self.seed, **chosen}
        settings["patience"] = self.patience if watch and self.ensemble == "boosted" else None
        estimator = (TreeClassifier if self.n_classes else TreeRegressor)(**settings)
        watched = (watch[0], watch[1].y, watch[1].weight) if watch else None
        return estimator.fit(X, target.y, sample_weight=target.weight, eval_set=watched)

    def predict(self, X: Design) -> np.ndarray:
        return self.fitted.predict_proba(X) if self.n_classes else self.fitted.predict(X)

    def stages(self, X: Design) -> list[tuple[int, float, np.ndarray]]:
        fitted = self.fitted
        sizes = np.unique(np.geomspace(1, fitted.n_trees_, STAGES).round().astype(int)).tolist()
        predicted = (fitted.predict_proba_at if self.n_classes else fitted.predict_at)(X, sizes)
        shares = [float(fitted.seconds_[size - 1] / fitted.seconds_[-1]) for size in sizes]
        return list(zip(sizes, shares, predicted, strict=True))
