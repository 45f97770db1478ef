"""An encoding with a model, as a scikit-learn estimator of raw frames."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from catgrid.core.config import TaskConfig
from catgrid.core.errors import CatgridError
from catgrid.engine import run, splits
from catgrid.engine.recipe import Recipe
from catgrid.engine.task import Task
from catgrid.saved.predictor import Member, Predictor
from catgrid.tables import target as targets
from catgrid.tables.columns import FLAGS
from catgrid.tables.names import key
from catgrid.tables.prepare import prepare

TARGET, WEIGHT = "catgrid target", "catgrid weight"


class Settings:
    """An entry of the config, whose keys scikit-learn can set, as in `model__depth`."""

    def __init__(self, **values: Any) -> None:
        self.values = values

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self.values)

    def set_params(self, **values: Any) -> Self:
        self.values |= values
        return self

    def __repr__(self) -> str:
        return self.values["_target_"].rpartition(".")[2]


@dataclass(repr=False, eq=False)
class TableEstimator(BaseEstimator):
    """`fit` validates on a fifth of its rows, as a comparison does, and then refits on all.

    `roles` says whether a column is a "category", "text", a "number" or a "date"; others are
    ignored. `time` or `group` names a column that decides which rows validate, and whose targets a
    row may see, and `weight` one that stands in for `sample_weight`. `metric` sets the loss, the
    scale and the threshold. `decimal` and `date_order` say how text is read as numbers and dates.
    """

    encoding: Settings
    model: Settings
    roles: dict[str, str]
    time: str | None = None
    group: str | None = None
    weight: str | None = None
    metric: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    scale: str = "plain"
    half_life: float | None = None
    random_state: int = 0

    def _fit(self, X: Any, y: np.ndarray, weight: Any) -> Self:
        check_consistent_length(X, y, weight)
        task = self._task(X, {TARGET: y} | ({} if weight is None else {WEIGHT: np.asarray(weight)}))
        rows = splits.labelled(task.data)
        if not (fold := splits.validated("all", task.data, rows, rows)):
            raise CatgridError("There are too few rows, times or groups to validate on some.")
        recipe = Recipe.of(self.encoding.values, self.model.values, self.random_state)
        pipeline, factors = run.fit_validated(recipe, task, fold)
        about = task.data.about
        self.predictor_ = Predictor([Member.of(pipeline)], about.schema, about.classes, factors)
        self.feature_names_in_ = np.array([str(name) for name in X.columns], object)
        self.n_features_in_ = len(self.feature_names_in_)
        return self

    def _task(self, X: Any, added: dict[str, np.ndarray]) -> Task:
        if not hasattr(X, "columns"):
            raise CatgridError(f"X must be a data frame with the columns {list(self.roles)}.")
        table = X.assign(**added) if isinstance(X, pd.DataFrame) else X.with_columns(**added)
        names = {key(str(name)): str(name) for name in X.columns}
        used = {key(name) for name in self.roles}
        options: dict[str, Any] = {"drop": [name for k, name in names.items() if k not in used]}
        for name, role in self.roles.items():
            options.setdefault(FLAGS[role].removeprefix("--"), []).append(name)
        options |= {"time": self.time, "group": self.group, **self._reading()}
        options["weight"] = WEIGHT if WEIGHT in added else self.weight
        options["metric"] = None if is_classifier(self) else self.metric
        # Classes are read as numbers, since a part of a table may have few rows of one.
        data = prepare(table, TARGET, "regression", **options)
        if is_classifier(self):
            classes = [str(number) for number in range(len(self.classes_))]
            targets.asked("classification", metric := self.metric or "logloss")
            data = replace(data, about=replace(data.about, classes=classes, metric=metric))
        for column in data.about.schema["columns"]:
            column["novelty"] = 1.0  # a splitter may well hold out whole levels
        split = {"_target_": f"{splits.__name__}.TableSplit"}
        return Task("table", TaskConfig({}, split, [], None, self.scale, self.half_life), data)

    def _reading(self) -> dict[str, Any]:
        return {"decimal": self.decimal, "date_order": self.date_order}

    def _scored(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.predictor_.predict(X, **self._reading())


class TableRegressor(RegressorMixin, TableEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values = check_array(column_or_1d(y), ensure_2d=False, input_name="y")
        return self._fit(X, values, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self._scored(X)["prediction"])


class TableClassifier(ClassifierMixin, TableEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        numbers, classes = pd.factorize(column_or_1d(y), sort=True)
        if (numbers < 0).any():
            raise CatgridError(f"y has {(numbers < 0).sum()} missing values. Leave those rows out.")
        self.classes_ = np.asarray(classes)
        return self._fit(X, numbers, sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        columns = [f"probability_{number}" for number in range(len(self.classes_))]
        return np.asarray(self._scored(X)[columns])

    def predict(self, X: Any) -> np.ndarray:
        leaning = self.predict_proba(X) * (self.predictor_.factors or 1)
        return self.classes_[leaning.argmax(axis=1)]
