"""A dataset under a task's rules: which columns count, and how rows are split and weighted."""

import uuid
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from catgrid.core.config import Node, TaskConfig
from catgrid.core.dataset import Dataset
from catgrid.core.errors import CatgridError, nearest
from catgrid.core.files import digest
from catgrid.core.metrics import Truth
from catgrid.design import Target
from catgrid.engine import shortcuts
from catgrid.engine.splits import Choosing, Fold, set_aside, units
from catgrid.outcome import Classes, Values

HOLDOUT_SHARE = 0.1
SKEWED = 1.0  # the skewness from which a log scale is worth trying
SCALES = {"rmsle": "log1p", "rmspe": "log"}  # for a table, unless its scale is set


@dataclass(frozen=True)
class Stage:
    """Rows that are ready to be fitted."""

    X: pd.DataFrame
    target: Target
    outcome: Classes | Values
    text: list[str]  # the columns of `X` that only an encoding for text gets

    @property
    def numeric(self) -> list[str]:
        return list(self.X.select_dtypes(exclude="category"))


class Task:
    def __init__(self, name: str, config: TaskConfig, data: Dataset) -> None:
        self.name, self.config = name, config
        self.identity = uuid.uuid4().hex  # by which a worker knows that it has this task
        self.data = data.select(_columns(config, data))
        least = 0 if config.scale == "log1p" else np.nextafter(0, 1)
        if config.scale != "plain" and not data.about.classes and (data.rows["y"] < least).any():
            allowed = "above 0" if least else "of 0 or more"
            raise CatgridError(f"scale={config.scale} needs a target {allowed} in every row.")
        options = dict(config.split)
        kind = resolve_name(options.pop("_target_"))
        try:
            signature(kind).bind(**options)
        except TypeError as error:
            raise CatgridError(f"task.{name}.split: {error}.") from None
        self.split = kind(**options)

    @property
    def metric(self) -> str:
        return self.data.about.metric

    @cached_property
    def folds(self) -> list[Fold]:
        alone = self.config.shortcuts and shortcuts.one_split(self.data, self.split)
        folds = [alone] if alone else self.split(self.data)
        pooled = Choosing.of(self.config.validation, self.data, len(folds)).pooled
        for fold in folds if self.metric in ("auc", "ap", "f1") else ():
            for part, rows in {"test": fold.test, "validation": fold.val}.items():
                if not (np.ptp(self.truth(rows).y) or (pooled and rows is fold.val)):
                    raise CatgridError(
                        f"The {part} rows of fold {fold.name} have one class only, so they have "
                        f"no {self.metric}. Use --metric logloss, or try fewer folds."
                    )
        return folds

    def describe(self, models: list[Node]) -> list[str]:
        """How the rows are split, and what is done differently for the table's size."""
        first = self.folds[0]
        usual = [] if first.fitted_once else [self.split.describe(self.data, self.folds)]
        taken = shortcuts.describe(self.data, first, models) if self.config.shortcuts else []
        return usual + taken

    def scale(self, model: Node) -> str:
        """The scale that this model sees the target on."""
        if self.config.scale != "plain" or not self.data.about.schema:
            return self.config.scale
        return SCALES.get(self.metric) or model.get("scale", "plain")

    def corrects(self, model: Node) -> bool:
        """Whether validation sets a factor on its predictions, to aim them at the mean."""
        on_logs = model.get("_target_") and self.scale(model) == "log"
        return bool(on_logs and self.data.about.schema) and self.metric in ("rmse", "rmspe")

    @cached_property
    def is_skewed(self) -> bool:
        """Whether the target is positive with a long upper tail, and not yet on a log scale."""
        if self.data.about.classes or not self.data.about.schema or self.scale({}) != "plain":
            return False
        positive = self.truth(self.split.final(self.data)).y.min() > 0
        return positive and self.data.rows["y"].iloc[self.folds[0].train].skew() > SKEWED

    @property
    def choosing(self) -> Choosing:
        return Choosing.of(self.config.validation, self.data, len(self.folds))

    @property
    def is_refitted(self) -> bool:
        """Whether the model to save is fitted anew. It can spare a few rows, but not the latest."""
        return not self.folds[0].fitted_once or "time" in self.data.rows

    def fold(self, name: str) -> Fold:
        return next(fold for fold in self.folds if fold.name == name)

    def validating(self, fold: Fold) -> np.ndarray:
        """The rows on which choices are made for this fold."""
        if not self.choosing.pooled:
            return fold.val
        return np.concatenate([other.test for other in self.folds if other is not fold])

    @cached_property
    def fold_keys(self) -> dict[str, str]:
        """By fold, a hash of all that its fits depend on but their encoding, model and seed."""
        rules = [
            self.config.scale,
            self.config.half_life,
            self.config.split.get("gap"),
            self.choosing.pooled,
        ]
        return {
            fold.name: digest(
                self.data.fingerprint(fold.train, fold.test, fold.inner, fold.val), rules
            )
            for fold in self.folds
        }

    def truth(self, rows: np.ndarray) -> Truth:
        return self.data.truth(rows)

    def take(self, rows: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        """These rows' features, and what else is known of them."""
        return self.data.features.iloc[rows], self.data.rows.iloc[rows]

    def available(self, scored: np.ndarray) -> list[str]:
        """The columns that have values where predictions are made: in a panel, at most origins."""
        present = self.data.features.iloc[scored].notna()
        if "known" not in self.data.rows:
            return list(present.columns[present.any()])
        times = self.data.rows["time"].to_numpy()[scored]
        return list(present.columns[present.groupby(times).any().mean() > 0.5])

    def stage(self, rows: np.ndarray, columns: list[str], seed: int, scale: str = "") -> Stage:
        X, about = self.data.features[columns].iloc[rows], self.data.rows.iloc[rows]
        X = X[[name for name, column in X.items() if _varies(column)]]
        classes, scale = len(self.data.about.classes), scale or self.scale({})
        if scale == "log" and not classes and (about["y"] <= 0).any():
            raise CatgridError("A model of the log needs a target above 0 in every row.")
        outcome = Classes(about, classes) if classes else Values(about, scale)
        time = about["time"].to_numpy() if "time" in about else None
        y, weight = outcome.forward(about)
        if self.config.half_life and time is not None:
            recency = 0.5 ** ((time.max() - time) / self.config.half_life)
            weight = recency if weight is None else recency * weight
        gap = self.config.split.get("gap")
        target = Target(
            y,
            outcome.n_classes,
            weight=None if weight is None else weight / weight.mean(),
            time=time,
            known=about["known"].to_numpy() if gap else None,
            groups=units(about),
            absolute=self.metric == "mae",
            holdout=set_aside(self.data, rows, HOLDOUT_SHARE, seed),
        )
        return Stage(X, target, outcome, [name for name in self.data.about.text if name in X])


def _varies(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return bool(np.ptp(column.cat.codes.to_numpy()))
    values = np.nan_to_num(column.to_numpy(), nan=np.inf)
    return bool((values != values[0]).any())


def _columns(config: TaskConfig, data: Dataset) -> list[str]:
    """The features less those dropped, sorted so that their order in a file affects nothing."""
    sources, wanted = data.about.sources, config.categories
    for name in wanted or ():
        if name not in data.categorical:
            raise CatgridError(f"There is no category {name!r}. {nearest(name, data.categorical)}")
    known = {*data.features, *sources, *sources.values()}
    if unknown := [name for name in config.drop if name not in known]:
        hint = nearest(str(unknown[0]), known)
        raise CatgridError(f"There is no column or source {unknown[0]!r} to drop. {hint}")
    unwanted = {name for name in data.categorical if wanted is not None and name not in wanted}
    dropped = {*config.drop, *unwanted}
    return sorted(name for name in data.features if not {name, sources.get(name)} & dropped)
