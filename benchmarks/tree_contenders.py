"""The grower and the libraries under equal settings, each through its fastest usual route."""

from collections.abc import Callable
from functools import partial

import catboost
import lightgbm
import numpy as np
import xgboost
from tree_tables import Table

from catgrid.trees.estimators import TreeClassifier, TreeRegressor
from catgrid.trees.settings import FEW_CLASSES, TREES

DEPTH, BINS, RATE, L2 = 6, 255, 0.1, 1.0
Predict = Callable[[object], np.ndarray]


def fit_grower(shape: str, strict: bool = False) -> Callable[..., Predict]:
    """Where a library's round is a tree for each of many classes, the grower takes its default.

    That is its match for 100 rounds. With `strict`, it grows one tree a round all the same.
    """

    def fit(X: object, train: Table, trees: int, threads: int) -> Predict:
        default = trees == TREES and train.n_classes > FEW_CLASSES and not strict
        model = (TreeClassifier if train.n_classes else TreeRegressor)(
            shape,
            n_trees="auto" if default else trees,
            depth=DEPTH,
            max_bins=BINS,
            learning_rate=RATE,
            l2=L2,
            n_jobs=threads,
        ).fit(X, train.y, train.weight)
        return model.predict_proba if train.n_classes else model.predict

    return fit


def objective(train: Table, name: str, choices: tuple[str, str, str]) -> dict[str, object]:
    """`choices` are for regression, two classes and more."""
    return {name: choices[(train.n_classes > 0) + (train.n_classes > 2)]}


def fit_lightgbm(X: object, train: Table, trees: int, threads: int, **leaves: float) -> Predict:
    settings = objective(train, "objective", ("l2", "binary", "multiclass")) | {
        "num_class": train.n_classes if train.n_classes > 2 else 1,
        "max_depth": DEPTH,
        **leaves,
        "max_bin": BINS,
        "learning_rate": RATE,
        "lambda_l2": L2,
        "num_threads": threads,
        "verbose": -1,
    }
    model = lightgbm.train(settings, lightgbm.Dataset(X, train.y, weight=train.weight), trees)
    return lambda X: model.predict(X, num_threads=threads)


def fit_xgboost(X: object, train: Table, trees: int, threads: int, **leaves: float) -> Predict:
    choices = ("reg:squarederror", "binary:logistic", "multi:softprob")
    settings = objective(train, "objective", choices) | {
        "num_class": train.n_classes if train.n_classes > 2 else 0,
        "max_depth": DEPTH,
        **leaves,
        "max_bin": BINS,
        "eta": RATE,
        "lambda": L2,
        "nthread": threads,
    }
    rows = xgboost.QuantileDMatrix(X, train.y, weight=train.weight, max_bin=BINS, nthread=threads)
    return xgboost.train(settings, rows, trees).inplace_predict


def fit_catboost(X: object, train: Table, trees: int, threads: int) -> Predict:
    """Without the sampling, score noise and repeated leaf steps that its defaults pay for."""
    settings = objective(train, "loss_function", ("RMSE", "Logloss", "MultiClass")) | {
        "iterations": trees,
        "depth": DEPTH,
        "border_count": BINS - 1,
        "learning_rate": RATE,
        "l2_leaf_reg": L2,
        "boosting_type": "Plain",
        "bootstrap_type": "No",
        "random_strength": 0,
        "score_function": "L2",
        "leaf_estimation_iterations": 1,
        "metric_period": trees,
        "thread_count": threads,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }
    model = catboost.CatBoost(settings).fit(X, train.y, sample_weight=train.weight)
    kind = "Probability" if train.n_classes else "RawFormulaVal"
    return lambda X: model.predict(X, prediction_type=kind, thread_count=threads)


GROWER = {"oblivious": fit_grower("oblivious"), "cart": fit_grower("cart")}
STRICT = {"oblivious, a tree a round": fit_grower("oblivious", strict=True)}
DEFAULT_LEAVES = {"lightgbm": fit_lightgbm, "xgboost": fit_xgboost, "catboost": fit_catboost}
FULL_LEAVES = {
    "lightgbm, full": partial(fit_lightgbm, num_leaves=2**DEPTH, min_data_in_leaf=1),
    "xgboost, full": partial(fit_xgboost, min_child_weight=1e-3),
}
LIBRARIES = DEFAULT_LEAVES | FULL_LEAVES
SAME_SHAPE = {"oblivious": ["catboost"], "cart": ["lightgbm", "xgboost", *FULL_LEAVES]}


def contenders(group: str) -> dict[str, Callable[..., Predict]]:
    """Full trees slow the libraries down, so on the costly tables they keep to their defaults."""
    full = FULL_LEAVES if group in ("regression", "classification") else {}
    return GROWER | DEFAULT_LEAVES | full | (STRICT if "many classes" in group else {})


def error(predicted: np.ndarray, test: Table) -> float:
    """RMSE, or log loss."""
    if not test.n_classes:
        return float(np.sqrt(np.mean((predicted - test.y) ** 2)))
    if predicted.ndim == 1:
        predicted = np.column_stack([1 - predicted, predicted])
    return float(-np.log(predicted[np.arange(len(test.y)), test.y].clip(1e-15)).mean())
