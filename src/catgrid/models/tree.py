"""Any tree shape, alone or in an ensemble, by catgrid's own grower."""

from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np

from catgrid.design import Design, Target
from catgrid.models.base import Model, Watch
from catgrid.models.loss import as_errors
from catgrid.models.narrowing import Narrowing
from catgrid.trees import parameters as kinds

STAGES = 12
FIRST_DEPTH = 2


@dataclass(kw_only=True)
class Tree(Model):
    """With `patience`, validation chooses a booster's tree count, or a single tree's depth.

    With `screen`, it gets only so many columns: those that a short first fit gains most from.
    """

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
    sketch: kinds.Rounds | None = 5
    patience: kinds.Rounds | None = None
    screen: kinds.Rounds | None = None

    rewinds: ClassVar[bool] = True
    narrowing = cast(Narrowing | None, None)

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
        self.n_classes, single = target.n_classes, self.ensemble == "single"
        if self.screen:
            self.narrowing = Narrowing.fit(self._estimator(stops=False), X, target, self.screen)
        estimator = self._estimator(stops=bool(watch))
        watched = (self._narrow(watch[0]), watch[1].y, watch[1].weight) if watch else None
        train, held_out = estimator.prepare(self._narrow(X), target.y, target.weight, watched)
        if single and self.patience and watch:
            self._choose_depth(estimator, target, train, held_out)
        elif single:
            self.rounds_ = estimator.depth = self.rounds or self.depth
            self.fitted = estimator.grow(train, None)
        else:
            estimator.n_trees = self.rounds or self.n_trees
            self.fitted = estimator.grow(train, held_out, self.overruns, target.absolute)
            self.rounds_, self.history = (
                self.fitted.n_trees_,
                as_errors(target, self.fitted.history_),
            )
            if self.checkpoints():
                self.rounds_ = int(np.argmin(self.history)) + 1

    def _narrow(self, X: Design) -> Design:
        return self.narrowing(X) if self.narrowing else X

    def checkpoints(self) -> list[int]:
        sizes = [] if self.ensemble == "forest" else super().checkpoints()
        return list(self.by_depth) if sizes and self.ensemble == "single" else sizes

    def stopped_at(self, rounds: int) -> Self:
        stopped = super().stopped_at(rounds)
        if self.ensemble == "single":
            stopped.rounds_ = max(depth for depth in self.by_depth if depth <= rounds)
            stopped.fitted, stopped.by_depth = self.by_depth[stopped.rounds_], {}
        else:
            stopped.fitted = copy(self.fitted)
            stopped.fitted.trees_ = self.fitted.trees_.first(stopped.rounds_)
        return stopped

    def _choose_depth(self, estimator: Any, target: Target, *rows: Any) -> None:
        self.by_depth: dict[int, Any] = {}
        self.history = []
        for tried, depth in enumerate([*range(FIRST_DEPTH, self.depth, 2), self.depth]):
            estimator.depth = depth
            fitted = copy(estimator).grow(*rows, absolute=target.absolute)
            self.history += as_errors(target, fitted.history_[-1:])
            self.by_depth |= {depth: fitted} if self.overruns else {}
            best = int(np.argmin(self.history))
            if tried == best:
                self.fitted, self.rounds_ = fitted, depth
            if tried - best == self.patience:
                break

    def _estimator(self, stops: bool) -> Any:
        from catgrid.trees.estimators import KINDS, TreeClassifier, TreeRegressor

        settings = {name: getattr(self, name) for name in KINDS if hasattr(self, name)}
        settings |= {"n_jobs": self.threads, "random_state": self.seed}
        settings["patience"] = self.patience if stops else None
        return (TreeClassifier if self.n_classes else TreeRegressor)(**settings)

    def function(self) -> Any:
        from catgrid.trees.model import Ensemble

        fitted, trees = self.fitted, self.fitted.trees_
        columns = sum(width if kind == "table" else 1 for _, kind, width in fitted.layout_)
        if self.narrowing:
            trees, columns = self.narrowing.widened(trees), len(self.narrowing.kept)
        return Ensemble(trees, fitted.objective_, columns, self.threads)

    def stages(self, X: Design) -> list[tuple[int, float, np.ndarray]]:
        fitted, X = self.fitted, self._narrow(X)
        sizes = np.unique(np.geomspace(1, fitted.n_trees_, STAGES).round().astype(int)).tolist()
        predicted = (fitted.predict_proba_at if self.n_classes else fitted.predict_at)(X, sizes)
        shares = [float(fitted.seconds_[size - 1] / fitted.seconds_[-1]) for size in sizes]
        return list(zip(sizes, shares, predicted, strict=True))
