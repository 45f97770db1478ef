"""What all encodings share: the scikit-learn interface around `fit_design` and `design`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, Self, cast, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from catgrid.core.errors import CatgridError
from catgrid.core.settings import check
from catgrid.design import Coded, Design, Target
from catgrid.encodings.arguments import TargetType as TargetType
from catgrid.encodings.arguments import as_frame, as_target, needs_float64
from catgrid.encodings.dictionary import Dictionary
from catgrid.encodings.functions import Lookup, columns, numbers

COLUMN_LISTS = ("numeric", "text")


@dataclass_transform(kw_only_default=True, eq_default=False)
def settings[Kind](kind: type[Kind]) -> type[Kind]:
    """Makes the fields a constructor that only stores them, as scikit-learn asks."""
    return dataclass(kind, kw_only=True, eq=False, repr=False)


@settings
class Encoder(TransformerMixin, BaseEstimator):
    """Encodes every column but those named in `numeric`, which pass through.

    A subclass sees a design of one-hot columns: it may `learn` from it, and must `encode` it.
    `y` is a `Target`, which can carry times and groups, or else is read as scikit-learn reads it:
    labels and whole numbers are classes, and other numbers are amounts. So are whole numbers with
    over 100 distinct values, and floats that mostly differ. `target_type` overrides the rule.
    """

    numeric: Sequence[str] = ()

    #: The training rows that a model may be fitted on; None for all.
    rows_ = cast(np.ndarray | None, None)
    #: Whether `transform` gives float64, since float32 would merge the values of a number.
    exact_ = False

    def learn(self, X: Design, target: Target | None) -> Design:
        """Learn what `encode` needs, and return the training rows' own encoding."""
        return self.encode(X)

    def encode(self, X: Design) -> Design:
        raise NotImplementedError

    def categories(self, X: pd.DataFrame) -> list[str]:
        numeric = set(self.numeric)
        return [name for name in X.columns.tolist() if name not in numeric]

    def dictionary(self, name: str, column: pd.Series) -> tuple[Any, np.ndarray]:
        return Dictionary.fit(column)

    def check(self) -> None:
        """Refuse settings that do not fit the constructor's annotations."""
        for name, parameter in signature(type(self)).parameters.items():
            value, kind = getattr(self, name), parameter.annotation
            if name in COLUMN_LISTS:
                check(name, list(value) if pd.api.types.is_list_like(value) else value, list[str])
            elif kind is not parameter.empty and (name, value) != ("random_state", None):
                check(name, value, kind)

    def for_refit(self) -> Self:
        """An unfitted copy that keeps any setting which this fit chose."""
        return clone(self)

    def fit_design(self, X: pd.DataFrame, target: Target | None) -> Design:
        self._note_columns(X)
        self.dictionaries_, coded = {}, []
        for name, column in columns(X, self.categories(X)):
            self.dictionaries_[name], codes = self.dictionary(name, column)
            coded.append(Coded(str(name), codes, len(self.dictionaries_[name])))
        numeric = numbers(X, self.numeric)
        return self.learn(Design(numeric, tuple(self.numeric), tuple(coded)), target)

    def design(self, X: pd.DataFrame) -> Design:
        return self.encode(Lookup(self.numeric, self.dictionaries_, {}).design(X))

    def function(self) -> Any:
        """`design` as plain data, for the saved model. Here, the tables that `encode` attaches."""
        coded = self.encode(self._no_rows()).coded
        tables = {column.name: column.table for column in coded if column.table is not None}
        native = any(column.kind == "native" for column in coded)
        return Lookup(self.numeric, self.dictionaries_, tables, "native" if native else "one_hot")

    def _no_rows(self) -> Design:
        numeric, codes = np.zeros((0, len(self.numeric)), np.float32), np.zeros(0, np.int32)
        coded = (Coded(name, codes, len(levels)) for name, levels in self.dictionaries_.items())
        return Design(numeric, tuple(self.numeric), tuple(coded))

    def _note_columns(self, X: pd.DataFrame) -> None:
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.n_features_in_ = X.shape[1]

    def _check_names(self, names: Any) -> None:
        check_is_fitted(self, "feature_names_in_")
        if names is not None and len(names) != self.n_features_in_:
            raise CatgridError(
                f"input_features should have length equal to the {self.n_features_in_} columns "
                f"that were fitted, but has {len(names)}."
            )

    def _read_target(self, y: Any) -> Target | None:
        return None if y is None else as_target(y, getattr(self, "target_type", "auto"))

    def _fit(self, X: pd.DataFrame, y: Any) -> Design:
        """`fit_design`, after the checks that a comparison makes before it trains."""
        self.check()
        columns(X, getattr(self, "text", ()))
        if not len(X):
            raise CatgridError("X has no rows.")
        if (target := self._read_target(y)) and len(target.y) != len(X):
            raise CatgridError(f"X has {len(X)} rows, but y has {len(target.y)}.")
        rounded = [name for name, column in columns(X, self.numeric) if column.dtype != np.float32]
        self.exact_ = needs_float64(numbers(X, rounded, np.float64))
        return self.fit_design(X, target)

    def _matrix(self, X: pd.DataFrame, design: Design) -> Any:
        if self.exact_:
            exact, rest = numbers(X, self.numeric, np.float64), len(self.numeric)
            # A subclass may have changed the numbers.
            if np.array_equal(design.numeric[:, :rest], exact.astype(np.float32), equal_nan=True):
                design = replace(design, numeric=np.hstack([exact, design.numeric[:, rest:]]))
        return design.matrix()

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(as_frame(X), y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Encode the training rows, which for a target statistic differs from `transform`."""
        design = self._fit(X := as_frame(X), y)
        return self._matrix(X, design)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self, "feature_names_in_")
        frame = as_frame(X)
        if not hasattr(X, "columns") and frame.shape[1] != self.n_features_in_:
            raise CatgridError(
                f"X has {frame.shape[1]} columns, but {self.n_features_in_} were fitted."
            )
        return self._matrix(frame, self.design(frame))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        self._check_names(input_features)
        return np.asarray(self.encode(self._no_rows()).feature_names(), dtype=object)


def required(target: Target | None) -> Target:
    if target is None:
        raise CatgridError("This encoding learns from the target, so fit needs y.")
    return target
