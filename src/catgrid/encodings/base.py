"""What all encodings share: the scikit-learn interface around `fit_design` and `design`."""

from collections.abc import Sequence
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone

from catgrid.core.errors import CatgridError
from catgrid.core.settings import check
from catgrid.design import Coded, Design, Target
from catgrid.encodings.dictionary import Dictionary


class Encoder(TransformerMixin, BaseEstimator):
    """Encodes every column but those named in `numeric`, which pass through.

    A subclass sees a design of one-hot columns: it may `learn` from it, and must `encode` it.
    `y` is numbers to regress on, labels of any other type, or a `Target`, which can also carry
    class numbers, times and groups.
    """

    #: The training rows that a model may be fitted on; None for all.
    rows_: np.ndarray | None = None

    def __init__(self, *, numeric: Sequence[str] = ()) -> None:
        self.numeric = numeric

    def learn(self, X: Design, target: Target | None) -> Design:
        """Learn what `encode` needs, and return the training rows' own encoding."""
        return self.encode(X)

    def encode(self, X: Design) -> Design:
        raise NotImplementedError

    def categories(self, X: pd.DataFrame) -> list[str]:
        return [name for name in X if name not in self.numeric]

    def dictionary(self, name: str, column: pd.Series) -> tuple[Any, np.ndarray]:
        return Dictionary.fit(column)

    def check(self) -> None:
        """Refuse settings that do not fit the constructor's annotations."""
        for name, parameter in signature(type(self)).parameters.items():
            if name != "numeric":
                check(name, getattr(self, name), parameter.annotation)

    def for_refit(self) -> Self:
        """An unfitted copy that keeps any setting which this fit chose."""
        return clone(self)

    def fit_design(self, X: pd.DataFrame, target: Target | None) -> Design:
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.n_features_in_ = X.shape[1]
        fitted = {name: self.dictionary(name, X[name]) for name in self.categories(X)}
        self.dictionaries_ = {name: dictionary for name, (dictionary, _) in fitted.items()}
        return self.learn(self._one_hot(X, [codes for _, codes in fitted.values()]), target)

    def design(self, X: pd.DataFrame) -> Design:
        if absent := [name for name in self.feature_names_in_ if name not in X]:
            raise CatgridError(f"The encoding was fitted with columns that are absent: {absent}.")
        codes = [dictionary.codes(X[name]) for name, dictionary in self.dictionaries_.items()]
        return self.encode(self._one_hot(X, codes))

    def _one_hot(self, X: pd.DataFrame, codes: list[np.ndarray]) -> Design:
        coded = zip(self.dictionaries_.items(), codes, strict=True)
        return Design(
            np.array(X[list(self.numeric)].to_numpy(np.float32), order="C"),
            tuple(self.numeric),
            tuple(Coded(str(name), column, len(levels)) for (name, levels), column in coded),
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_design(_frame(X), _target(y))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Encode the training rows, which for a target statistic differs from `transform`."""
        return self.fit_design(_frame(X), _target(y)).matrix()

    def transform(self, X: Any) -> Any:
        return self.design(_frame(X)).matrix()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        nothing = pd.DataFrame(columns=self.feature_names_in_)
        return np.asarray(self.design(nothing).feature_names(), dtype=object)


def required(target: Target | None) -> Target:
    if target is None:
        raise CatgridError("This encoding learns from the target, so fit needs y.")
    return target


def _frame(X: Any) -> pd.DataFrame:
    return pd.DataFrame(X).rename(columns=str)


def _target(y: Any) -> Target | None:
    if y is None or isinstance(y, Target):
        return y
    y = pd.Series(y)
    if y.isna().any():
        raise CatgridError(f"y has {y.isna().sum()} missing values. Leave those rows out.")
    if pd.api.types.is_numeric_dtype(y):
        return Target(y.to_numpy(np.float64))
    numbers, classes = pd.factorize(y, sort=True)
    return Target(numbers, len(classes))
