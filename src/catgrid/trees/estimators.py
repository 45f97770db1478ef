"""The scikit-learn estimators."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from catgrid.core.errors import CatgridError
from catgrid.core.settings import check
from catgrid.trees import parameters as kinds
from catgrid.trees.ensemble import fit_trees
from catgrid.trees.inputs import MOST_SCORES, as_design, weighted_rows
from catgrid.trees.objective import Objective
from catgrid.trees.ranks import Cuts
from catgrid.trees.rules import describe
from catgrid.trees.settings import Rows, settings_of
from catgrid.trees.team import thread_count


@dataclass(eq=False, repr=False)
class TreeEstimator(BaseEstimator):
    """Histogram trees of one shape. docs/trees.md describes the parameters.

    `X` is an array, a data frame, a sparse matrix or a `catgrid.design.Design`. NaN is missing:
    each split learns its side, or else sends it with most of the training weight.
    """

    _cuts = Cuts()  # replaced by a fit; pickles of release 0.1 have none

    shape: kinds.Shape = "oblivious"
    ensemble: kinds.Ensembling = "boosted"
    _: KW_ONLY
    n_trees: kinds.Rounds | kinds.Auto = "auto"
    depth: kinds.Depth | kinds.Auto | None = "auto"
    learning_rate: kinds.Rate = 0.1
    max_bins: kinds.Bins = 255
    min_leaf: kinds.Leaf = 1
    l2: kinds.Penalty | kinds.Auto = "auto"
    subsample: kinds.Sample = 1.0
    colsample: kinds.Sample | kinds.Auto = "auto"
    sketch: kinds.Rounds | kinds.Auto | None = "auto"
    patience: kinds.Rounds | None = None
    n_jobs: kinds.Jobs | None = None
    random_state: Any = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None) -> Self:
        """`eval_set` is (X, y) or (X, y, weight). With `patience`, boosting stops early on it."""
        return self.grow(*self.prepare(X, y, sample_weight, eval_set))

    def prepare(self, X: Any, y: Any, weight: Any, eval_set: Any) -> tuple[Rows, Rows | None]:
        """The first half of `fit`. Copies of this estimator can each `grow` from what it gives."""
        for name, kind in KINDS.items():
            check(name, getattr(self, name), kind)
        if eval_set is not None and not (
            isinstance(eval_set, tuple | list) and len(eval_set) in (2, 3)
        ):
            raise CatgridError("eval_set must be one tuple: (X, y) or (X, y, weight).")
        self.__dict__.pop("trees_", None)  # a failed refit must not pair old trees with new columns
        train = self._rows(X, y, weight, reset=True)
        return train, None if eval_set is None else self._rows(*eval_set)

    def grow(
        self, train: Rows, held_out: Rows | None, keep_all: bool = False, absolute: bool = False
    ) -> Self:
        """The rest of `fit`. With `keep_all`, the trees that were tried after the best stay too."""
        n_classes, boosted = len(getattr(self, "classes_", ())), self.ensemble == "boosted"
        seed = check_random_state(self.random_state).randint(1 << 31)
        settings = settings_of({name: getattr(self, name) for name in KINDS}, n_classes, seed)
        self.objective_ = Objective.of(train.y, train.weight, n_classes, boosted, absolute)
        fit = fit_trees(train, held_out, self.objective_, settings, keep_all)
        self.trees_, self.n_trees_ = fit.trees, len(fit.trees)
        self.history_, self.seconds_ = fit.history, fit.seconds
        used = np.flatnonzero(fit.importances)  # few, of perhaps a million one-hot columns
        self._importances = used.astype(np.int32), fit.importances[used]
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the splits' gain; a design counts as its matrix form."""
        check_is_fitted(self)
        return np.bincount(*self._importances, minlength=self.n_features_in_).astype(float)

    def rules(self, tree: int = 0) -> str:
        """One tree as if and else. A leaf shows what the model would predict from it alone."""
        check_is_fitted(self)
        if not 0 <= tree < self.n_trees_:
            raise CatgridError(f"There is no tree {tree}. Give 0 to {self.n_trees_ - 1}.")
        names = []
        for name, kind, width in self.layout_:
            names += [f"{name}[{j}]" for j in range(width)] if kind == "table" else [name]

        def leaf(values: np.ndarray) -> str:
            return self._describe(self.objective_.predictions(values[:, None].astype(float), 1)[0])

        return describe(self.trees_, tree, names, self._cuts, leaf)

    def _rows(self, X: Any, y: Any, weight: Any = None, reset: bool = False) -> Rows:
        design = as_design(self, X, reset)
        if y is None:
            raise CatgridError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        return weighted_rows(design, self._encode(y, reset), weight)

    def _staged(self, X: Any, sizes: Sequence[int | None]) -> list[np.ndarray]:
        check_is_fitted(self)
        counts = [self.n_trees_ if size is None else size for size in sizes]
        for count in counts:
            if count not in range(1, self.n_trees_ + 1):
                raise CatgridError(
                    f"Cannot predict from {count!r} trees. Give 1 to {self.n_trees_}."
                )
        stops, stages = np.unique(counts, return_inverse=True)
        sums = self.trees_.sums(as_design(self, X, reset=False), stops, thread_count(self.n_jobs))
        predictions = list(map(self.objective_.predictions, sums, stops, strict=True))
        return [predictions[stage] for stage in stages]

    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        raise NotImplementedError

    def _describe(self, prediction: Any) -> str:
        raise NotImplementedError


KINDS = {setting.name: setting.type for setting in fields(TreeEstimator)}


class TreeRegressor(RegressorMixin, TreeEstimator):
    """Trees that minimise squared error. See `TreeEstimator`."""

    def predict(self, X: Any, n_trees: int | None = None) -> np.ndarray:
        return self._staged(X, [n_trees])[0]

    def predict_at(self, X: Any, sizes: Sequence[int]) -> np.ndarray:
        """(sizes, rows): the predictions of the first so many trees, in one pass."""
        return np.array(self._staged(X, sizes))

    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")

    def _describe(self, prediction: Any) -> str:
        return f"{prediction:.6g}"


class TreeClassifier(ClassifierMixin, TreeEstimator):
    """Trees that minimise log loss if boosted, and otherwise Gini impurity. See `TreeEstimator`."""

    def predict(self, X: Any, n_trees: int | None = None) -> np.ndarray:
        likeliest = self.predict_proba(X, n_trees).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any, n_trees: int | None = None) -> np.ndarray:
        return self._staged(X, [n_trees])[0]

    def predict_proba_at(self, X: Any, sizes: Sequence[int]) -> np.ndarray:
        """(sizes, rows, classes): the probabilities from the first so many trees, in one pass."""
        return np.array(self._staged(X, sizes))

    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        if reset:
            check_classification_targets(y)
            self.classes_ = np.unique(y)
            if len(y) * len(self.classes_) > MOST_SCORES:
                raise CatgridError(
                    f"{len(y):,} rows x {len(self.classes_):,} classes is more than "
                    f"{MOST_SCORES:,}. Merge rare classes, or use TreeRegressor for amounts."
                )
        elif len(unseen := np.setdiff1d(y, self.classes_)):
            raise CatgridError(
                f"eval_set has the class {unseen.tolist()[0]!r}, which no training row has. "
                "Move one of its rows to training, or leave them out."
            )
        return np.searchsorted(self.classes_, y)

    def _describe(self, prediction: Any) -> str:
        return f"{self.classes_[prediction.argmax()]} ({prediction.max():.0%})"


@cache
def warm_up() -> None:
    """Compile every kernel, or load it from the cache. It is safe to fork afterwards."""
    X = np.arange(4.0).reshape(-1, 1)
    for ensemble in ("single", "boosted"):
        TreeRegressor(ensemble=ensemble, n_trees=1, depth=1).fit(X, X[:, 0]).predict(X)
