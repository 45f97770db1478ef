"""What a fit is given: its settings, its rows and what the trees are to fit."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from catgrid.design import Design
from catgrid.trees.binning import Binned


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
