"""The interface of a model."""

from copy import copy
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from catgrid.core.settings import Count, Whole, check
from catgrid.design import Design, Target
from catgrid.models.loss import best_constant

Watch = tuple[Design, Target]


@dataclass(kw_only=True)
class Model:
    """Settings are fields. A fit may choose how long to go on, which `for_refit` then fixes."""

    seed: Whole = 0
    threads: Count = 1
    device: Literal["cpu", "cuda"] = "cpu"
    rounds: Count | None = None  # exactly this many trees, levels or twentieths of a network's fit

    rounds_: int | None = field(default=None, init=False)
    #: The held-out RMSE, mean absolute error or log loss after each round.
    history: list[float] = field(default_factory=list, init=False)

    handles_categories: ClassVar[bool] = False
    #: Whether it has `checkpoints` after a fit with `overruns` set, which keeps every round that
    #: it tried on the watched rows, so that other rows can choose among them.
    rewinds: ClassVar[bool] = False
    overruns = False

    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.init:
                check(setting.name, getattr(self, setting.name), setting.type)

    @property
    def grows(self) -> bool:
        """Whether it has `stages`."""
        return False

    def for_refit(self) -> Self:
        """An unfitted copy that keeps what this fit chose."""
        return replace(self, rounds=self.rounds_)

    def warm_up(self) -> None:
        """Import and compile, so that neither is timed as fitting."""

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        raise NotImplementedError

    def predict(self, X: Design) -> np.ndarray:
        """A value per row, or a probability per row and class."""
        return self.function().predict(X)

    def function(self) -> Any:
        """`predict` as plain data, for the saved model. A user's own class needs only `predict`."""
        raise NotImplementedError

    def stages(self, X: Design) -> list[tuple[int, float, np.ndarray]]:
        """For growing parts of an ensemble: trees, share of the fit time, and predictions."""
        raise NotImplementedError

    def checkpoints(self) -> list[int]:
        """The rounds, in rising order, that a fit which overran can be stopped at."""
        stops = getattr(self, "patience", True)
        if not (self.rewinds and self.overruns and self.history and stops):
            return []
        steps = np.arange(np.ceil(2 * np.log2(len(self.history))) + 1)
        most = getattr(self, "n_trees", np.inf)
        return np.unique(np.round(2 ** (steps / 2)).clip(max=most)).astype(int).tolist()

    def stopped_at(self, rounds: int) -> Self:
        """A copy of a fit that overran, as it was after so many rounds, or after its last."""
        stopped = copy(self)
        stopped.overruns, stopped.rounds_ = False, min(rounds, len(self.history))
        return stopped

    def table_size(self) -> int:
        """The number of weights that the model keeps for one-hot levels."""
        return 0


@dataclass(kw_only=True)
class Constant(Model):
    """The mean, median or class shares: what any model comes to when no input varies."""

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        self.mean = best_constant(target)

    def function(self) -> Mean:
        return Mean(self.mean)


@dataclass(frozen=True)
class Mean:
    value: float | np.ndarray

    def predict(self, X: Design) -> np.ndarray:
        return np.broadcast_to(self.value, (len(X), *np.shape(self.value))).copy()


class NothingVaries(Exception):
    """The target, or every input that the model would use, is the same in all training rows."""


def check_varies(X: Design, target: Target) -> None:
    if not np.ptp(target.y) or not (_varies(X.take(slice(1000))) or _varies(X)):
        raise NothingVaries


def _varies(X: Design) -> bool:
    X = X.looked_up()
    values = np.nan_to_num(X.numeric, nan=np.inf)
    return bool((values != values[0]).any() or any(np.ptp(c.codes) for c in X.coded))
