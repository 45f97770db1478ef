"""What a fit is given: its settings, its rows and what the trees are to fit."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from catgrid.design import Design
from catgrid.trees.binning import Binned
from catgrid.trees.parameters import checked_depth
from catgrid.trees.team import thread_count

# MEAN fits the target itself, and the rest are boosted. Saved models hold these numbers.
MEAN, SQUARED, LOGISTIC, SOFTMAX, ABSOLUTE = range(5)

DEFAULTS: dict[str, dict[str, Any]] = {
    "single": {"depth": None, "l2": 0.0, "colsample": 1.0},
    "forest": {"depth": None, "l2": 0.0, "colsample": 1 / 3},
    "boosted": {"depth": 6, "l2": 1.0, "colsample": 1.0},
}
TREES = 100
FEW_CLASSES = 5  # that a boosted tree is searched on without a sketch
TREES_PER_BIT = 60  # with more classes, for each doubling of their number


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters, checked and with every default filled in."""

    shape: str
    ensemble: str
    n_trees: int
    depth: int
    learning_rate: float
    max_bins: int
    min_leaf: float
    l2: float
    subsample: float
    colsample: float
    sketch: int | None
    patience: int | None
    threads: int
    seed: int


def settings_of(given: dict[str, Any], n_classes: int, seed: int) -> Settings:
    defaults = DEFAULTS[given["ensemble"]] | {"n_trees": TREES, "sketch": FEW_CLASSES}
    if given["ensemble"] == "boosted" and given["n_trees"] == "auto" and n_classes > FEW_CLASSES:
        # One tree serves every class, so it teaches each less. More trees help; finer ones do not.
        defaults |= {"n_trees": round(TREES_PER_BIT * math.log2(n_classes)), "sketch": 1}
    given = given | {name: value for name, value in defaults.items() if given[name] == "auto"}
    given["depth"] = checked_depth(given["shape"], given["depth"])
    given["n_trees"] = 1 if given["ensemble"] == "single" else int(given["n_trees"])
    if given["ensemble"] != "boosted":
        given["patience"] = None
    threads = thread_count(given.pop("n_jobs"))
    del given["random_state"]
    return Settings(**given, threads=int(threads), seed=seed)


@dataclass(frozen=True)
class Rows:
    """Checked data: `y` holds values or class numbers, and every weight is positive."""

    design: Design
    y: np.ndarray
    weight: np.ndarray
    binned: dict[int, Binned] = field(default_factory=dict)  # by `max_bins`, for further fits


class Task(NamedTuple):
    """What the trees fit. A row's weight is `weight * repeats`."""

    loss: int
    y: np.ndarray  # float64
    start: np.ndarray  # the first score of each output
    weight: np.ndarray  # float32
    repeats: np.ndarray  # int32
    sketch: int  # how many `directions` stand in for the classes in a tree's search, or 0
    directions: np.ndarray  # float32, (any number, classes)
