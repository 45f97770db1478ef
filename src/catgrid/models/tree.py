"""Any tree shape, alone or in an ensemble, by catgrid's own grower."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catgrid.design import Design, Target
from catgrid.models.base import Model, Watch
from catgrid.trees import parameters as kinds

STAGES = 12
FIRST_DEPTH = 2


@dataclass(kw_only=True)
class Tree(Model):
    """With `patience`, validation chooses a booster's tree count, or a single tree's depth."""

    shape: kinds.Shape = "cart"
    ensemble: kinds.Ensembling = "single"
    n_trees: kinds.Rounds = 1
    depth: kinds.Depth = 16
    learning_rate: kinds.Rate = 0.1
    max_bins: kinds.Bins = 255
    min_leaf: kinds.Leaf = 10
    l2: kinds.Penalty = 0.0
    subsample: kinds.Sample = 1.0
    colsample: kinds.Sample = 1.0
    patience: kinds.Rounds | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        kinds.checked_depth(self.shape, self.depth)

    @property
    def grows(self) -> bool:
        return self.ensemble != "single"

    def warm_up(self) -> None:
        from catgrid.trees.estimators import warm_up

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
        from catgrid.trees.estimators import TreeClassifier, TreeRegressor

        names = ("shape", "ensemble", "n_trees", "depth", "learning_rate", "max_bins", "min_leaf")
        settings = {name: getattr(self, name) for name in (*names, "l2", "subsample", "colsample")}
        settings |= {"n_jobs": self.threads, "random_state": self.seed, **chosen}
        settings["patience"] = self.patience if watch and self.ensemble == "boosted" else None
        estimator = (TreeClassifier if self.n_classes else TreeRegressor)(**settings)
        watched = (watch[0], watch[1].y, watch[1].weight) if watch else None
        return estimator.fit(X, target.y, sample_weight=target.weight, eval_set=watched)

    def function(self) -> Any:
        from catgrid.trees.model import Ensemble

        fitted = self.fitted
        columns = sum(width if kind == "table" else 1 for _, kind, width in fitted.layout_)
        return Ensemble(fitted.trees_, fitted.objective_, columns, self.threads)

    def stages(self, X: Design) -> list[tuple[int, float, np.ndarray]]:
        fitted = self.fitted
        sizes = np.unique(np.geomspace(1, fitted.n_trees_, STAGES).round().astype(int)).tolist()
        predicted = (fitted.predict_proba_at if self.n_classes else fitted.predict_at)(X, sizes)
        shares = [float(fitted.seconds_[size - 1] / fitted.seconds_[-1]) for size in sizes]
        return list(zip(sizes, shares, predicted, strict=True))
