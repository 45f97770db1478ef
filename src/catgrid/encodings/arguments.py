"""Reads the `X` and `y` of scikit-learn's interface as a frame and a `Target`."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from catgrid.core.errors import CatgridError
from catgrid.design import Target

TargetType = Literal["auto", "continuous", "binary", "multiclass"]
MOST_CLASSES = 100  # more distinct whole numbers than this are amounts, such as prices
FEWEST_STEPS = 1000  # of float32 across a column's range; with fewer, it merges values that matter


def as_frame(X: Any) -> pd.DataFrame:
    if type(X).__module__.startswith("polars."):  # as NumPy, whole numbers with a null would round
        X = X.to_pandas(use_pyarrow_extension_array=True)
    return pd.DataFrame(X).rename(columns=str)


def as_target(y: Any, kind: TargetType) -> Target:
    if isinstance(y, Target):
        arrays: dict[str, Any] = {k: np.asarray(v) for k, v in vars(y).items() if np.ndim(v)}
        target = replace(y, **arrays)
        _check_finite(pd.Series(target.y))
        if target.groups is None:
            return target
        groups, _ = pd.factorize(target.groups, sort=True, use_na_sentinel=False)
        return replace(target, groups=groups)
    named = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    y = pd.Series(column_or_1d(np.asarray(y, object))).infer_objects()
    _check_finite(y)
    numbers, classes = pd.factorize(y, sort=True)
    if kind == "auto" and not named and pd.api.types.is_numeric_dtype(y):
        most = min(MOST_CLASSES, len(y) / 2) if y.dtype.kind == "f" else MOST_CLASSES
        few = 1 < len(classes) <= most
        kind = type_of_target(y.to_numpy()) if few else "continuous"
    return Target(y.to_numpy(np.float64)) if kind == "continuous" else Target(numbers, len(classes))


def _check_finite(y: pd.Series) -> None:
    if unusable := (y.isna() | y.isin([np.inf, -np.inf])).sum():
        raise CatgridError(f"y has {unusable} missing or infinite values. Leave those rows out.")


def needs_float64(numeric: np.ndarray) -> bool:
    """Whether a column, such as a timestamp, lies far from zero for its range."""
    low, high = np.fmin.reduce(numeric), np.fmax.reduce(numeric)
    step = np.abs(high) * np.finfo(np.float32).eps
    return bool(((low < high) & (high < low + FEWEST_STEPS * step) & np.isfinite(high)).any())
