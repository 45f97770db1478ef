"""Intervals from a studentised bootstrap of whole units: counties, groups or blocks of time.

An error is linearised into one influence value per unit. Differences and ratios of errors are then
sums of those values, and every resample is a row of one matrix product.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

LEVEL = 0.95
RESAMPLES = 2000
FEWEST_UNITS = 5
ENOUGH_UNITS = 50  # with fewer, intervals cover nearer 90% of the time
MOST_UNITS = 1000
TIME_BLOCKS = 30


class Estimate(NamedTuple):
    """A value and its interval, whose ends are NaN where there is too little data for one."""

    value: float
    low: float = np.nan
    high: float = np.nan

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval is on that side of zero, otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)


@dataclass(frozen=True)
class Statistic:
    """A value, and how far each unit moves it. The influences sum to zero."""

    value: float
    influence: np.ndarray

    def __sub__(self, other: Statistic) -> Statistic:
        return Statistic(self.value - other.value, self.influence - other.influence)

    def relative_to(self, other: Statistic) -> Statistic:
        """`self / other - 1`."""
        if not other.value:
            return Statistic(np.nan, other.influence)
        ratio = self.value / other.value
        return Statistic(ratio - 1, (self.influence - ratio * other.influence) / other.value)


def units(rows: pd.DataFrame) -> tuple[np.ndarray, str]:
    """For each row the number of the unit that it is resampled with, and what the units are."""
    if "group" in rows:
        codes = pd.factorize(rows["group"], use_na_sentinel=False)[0]
        name = "counties" if "fips" in rows else "groups"
    elif "time" in rows:
        earlier = rows["time"].rank(method="min").to_numpy(int) - 1
        codes, name = pd.factorize(earlier * TIME_BLOCKS // len(rows))[0], "blocks of time"
    else:
        codes, name = np.arange(len(rows)), "rows"
    # Bundles of independent units are independent too, and bound the cost.
    count = int(codes.max()) + 1
    return (np.random.default_rng(0).permutation(count) % MOST_UNITS)[codes], name


def linearise(folds: Sequence[tuple[np.ndarray, Sequence[np.ndarray]]], root: bool) -> Statistic:
    """The mean over folds and seeds of the mean loss, or of its root.

    A fold is its rows' units, and their losses under each seed.
    """
    count = max(int(unit.max()) for unit, _ in folds) + 1
    parts, shares = np.zeros(count), np.zeros(count)
    for unit, seeds in folds:
        share = np.bincount(unit, minlength=count) / len(unit)
        shares += share
        for loss in seeds:
            part = np.bincount(unit, loss, count) / len(unit)
            if root and (error := np.sqrt(part.sum())):
                part = (share * error + part / error) / 2
            parts += part / len(seeds)
    value = parts.sum() / len(folds)
    # A large unit pulls the mean towards itself, which hides part of its own influence.
    leverage = (1 - 1 / count) / np.maximum(1 - shares / len(folds), 1e-9)
    influence = leverage * (parts - value * shares) / len(folds)
    return Statistic(float(value), influence - influence.mean())


def separate(statistics: Sequence[Statistic]) -> list[Estimate]:
    """Intervals that each cover their own true value 95% of the time."""
    return _intervals(statistics, jointly=False)


def joint(statistics: Sequence[Statistic]) -> list[Estimate]:
    """Intervals that cover all of their true values at once 95% of the time."""
    return _intervals(statistics, jointly=True)


def _intervals(statistics: Sequence[Statistic], jointly: bool) -> list[Estimate]:
    if not statistics or len(statistics[0].influence) < FEWEST_UNITS:
        return [Estimate(statistic.value) for statistic in statistics]
    influence = np.column_stack([statistic.influence for statistic in statistics])
    spread = np.linalg.norm(influence, axis=0)
    pivots = _pivots(influence / np.where(spread > 0, spread, 1))
    critical = np.quantile(pivots, LEVEL, axis=0)
    if jointly:
        # Each pivot on its own scale, so that one with heavy tails does not widen all the others.
        worst = np.nan_to_num(pivots / np.where(critical > 0, critical, 1)).max(axis=1)
        critical *= np.quantile(worst, LEVEL)
    margins = critical * spread
    return [
        Estimate(s.value, s.value - float(margin), s.value + float(margin))
        for s, margin in zip(statistics, margins, strict=True)
    ]


def _pivots(influence: np.ndarray) -> np.ndarray:
    """|t| for each resample and statistic, from influences of norm one."""
    count = len(influence)
    draws = _draws(count)
    shift = draws @ influence
    variance = draws @ np.square(influence) - np.square(shift) / count
    # A resample of a few units can have no spread at all.
    return np.abs(shift) / np.sqrt(np.maximum(variance, 1e-4))


@lru_cache(maxsize=2)
def _draws(count: int) -> np.ndarray:
    """How often each resample holds each unit."""
    picks = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    return np.array([np.bincount(row, minlength=count) for row in picks], float)
