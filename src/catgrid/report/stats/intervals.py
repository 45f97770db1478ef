"""Intervals from a studentised bootstrap of whole units: groups, records or blocks of time.

Leaving each unit out in turn shows how far it moves the log of an error, or of a ratio of errors.
The bootstrap resamples those influences, so every resample is a row of one matrix product.
Whole periods and tables are too few to resample, and get Student's t instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

LEVEL = 0.95
RESAMPLES = 2000
FEWEST_UNITS = 5
FEWEST_STUDENT = 3
ENOUGH_UNITS = 100  # with fewer, joint intervals cover nearer 90% of the time
MOST_UNITS = 1000
TIME_BLOCKS = 30
WIDEST = 1000  # an interval that reaches this many times its value says nothing anyway


class Estimate(NamedTuple):
    """A value and its interval, whose ends are NaN where there is too little data for one."""

    value: float
    low: float = np.nan
    high: float = np.nan

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval is on that side of zero, otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)

    def is_within(self, margin: float) -> bool:
        """Whether the interval rules out a value this far from zero, on both sides."""
        return -margin < self.low and self.high < margin


@dataclass(frozen=True)
class Statistic:
    """An error or a ratio of errors, and how far each unit moves its log."""

    value: float
    influence: np.ndarray  # sums to zero
    student: bool = False  # the units are periods or tables, which are too few to resample

    def __truediv__(self, other: Statistic) -> Statistic:
        by_zero = np.inf if self.value else 1.0
        ratio = self.value / other.value if other.value else by_zero
        return Statistic(ratio, self.influence - other.influence, self.student)


def geometric_mean(statistics: Sequence[Statistic]) -> Statistic:
    value = np.prod([statistic.value ** (1 / len(statistics)) for statistic in statistics])
    influence = np.mean([statistic.influence for statistic in statistics], axis=0)
    return replace(statistics[0], value=float(value), influence=influence)


def units(rows: pd.DataFrame, groups: str = "groups") -> tuple[np.ndarray, str]:
    """For each row the number of the unit that it is resampled with, and what the units are."""
    if "group" in rows:
        codes, name = pd.factorize(rows["group"], use_na_sentinel=False)[0], groups
    elif "time" in rows:
        earlier = rows["time"].rank(method="min").to_numpy(int) - 1
        codes, name = pd.factorize(earlier * TIME_BLOCKS // len(rows))[0], "blocks of time"
    else:
        # Copies of one record share their error, so they count once.
        codes = pd.factorize(rows["twin"])[0] if "twin" in rows else np.arange(len(rows))
        name = "rows" if codes.max() + 1 == len(rows) else "distinct rows"
    # Bundles of independent units are independent too, and bound the cost.
    count = int(codes.max()) + 1
    return (np.random.default_rng(0).permutation(count) % MOST_UNITS)[codes], name


def jackknife(folds: Sequence[tuple[np.ndarray, Sequence[np.ndarray]]], root: bool) -> Statistic:
    """The mean over folds and seeds of the mean loss, or of its root.

    A fold is its rows' units, and their losses under each seed.
    """
    count = max(int(unit.max()) for unit, _ in folds) + 1
    # A place for each unit to be left out, and a last one for none to be.
    errors, scored = np.zeros((2, count + 1))
    for unit, seeds in folds:
        remaining = len(unit) - np.bincount(unit, minlength=count + 1)
        scored += remaining > 0
        for loss in seeds:
            sums = np.bincount(unit, loss, count + 1)
            means = np.maximum(sums.sum() - sums, 0) / np.maximum(remaining, 1)
            errors += (np.sqrt(means) if root else means) / len(seeds)
    errors /= np.maximum(scored, 1)
    # The floor is for a unit that holds all of the loss.
    logs = np.log(np.maximum(errors[:-1] / (errors[-1] or 1), 1e-2))
    return Statistic(float(errors[-1]), (logs.mean() - logs) * (count - 1) / count)


def separate(statistics: Sequence[Statistic]) -> list[Estimate]:
    """Intervals that each cover their own true value 95% of the time."""
    return _intervals(statistics, jointly=False)


def changes(ratios: Sequence[Statistic]) -> list[Estimate]:
    """Ratios less one, with intervals that cover all true values at once 95% of the time."""
    return [Estimate(*(end - 1 for end in found)) for found in _intervals(ratios, jointly=True)]


def differences(pairs: Sequence[tuple[Statistic, Statistic]]) -> list[Estimate]:
    """Each first error less the second, with intervals that hold all at once."""
    gaps = [
        Statistic(a.value - b.value, a.value * a.influence - b.value * b.influence, a.student)
        for a, b in pairs
    ]
    margins = zip(gaps, _margins(gaps, jointly=True).tolist(), strict=True)
    return [Estimate(gap.value, gap.value - margin, gap.value + margin) for gap, margin in margins]


def _intervals(statistics: Sequence[Statistic], jointly: bool) -> list[Estimate]:
    factors = np.exp(np.minimum(_margins(statistics, jointly), np.log(WIDEST))).tolist()
    return [
        Estimate(s.value, s.value / factor, s.value * factor)
        for s, factor in zip(statistics, factors, strict=True)
    ]


def _margins(statistics: Sequence[Statistic], jointly: bool) -> np.ndarray:
    """Half of each interval's width, in the units of the influences."""
    count = len(statistics[0].influence) if statistics else 0
    if not count or count < (FEWEST_STUDENT if statistics[0].student else FEWEST_UNITS):
        return np.full(len(statistics), np.nan)
    influence = np.column_stack([statistic.influence for statistic in statistics])
    spread = np.linalg.norm(influence, axis=0)
    if statistics[0].student:
        from scipy.special import stdtrit  # slow to import

        tail = (1 - LEVEL) / 2 / (len(statistics) if jointly else 1)
        return stdtrit(count - 1, 1 - tail) * spread * np.sqrt(count / (count - 1))
    pivots = _pivots(influence / np.where(spread > 0, spread, 1))
    critical = np.quantile(pivots, LEVEL, axis=0)
    if jointly:
        # Each pivot on its own scale, so that one with heavy tails does not widen all the others.
        worst = (pivots / np.where(critical > 0, critical, 1)).max(axis=1)
        critical *= np.quantile(worst, LEVEL)
    return critical * spread


def _pivots(influence: np.ndarray) -> np.ndarray:
    """|t| for each resample and statistic, from influences of norm one."""
    count = len(influence)
    powers = np.hstack([influence, np.square(influence)], dtype=np.float32)
    shift, squares = np.hsplit((_draws(count) @ powers).astype(float), 2)
    variance = squares - np.square(shift) / count
    # A resample of a few units can have no spread at all.
    return np.abs(shift) / np.sqrt(np.maximum(variance, 1e-4))


@lru_cache(maxsize=2)
def _draws(count: int) -> np.ndarray:
    """How often each resample holds each unit."""
    rng, draws = np.random.default_rng(0), np.empty((RESAMPLES, count), np.float32)
    for block in np.split(draws, 40):  # small arrays are reused, where large ones cost page faults
        picks = rng.integers(count, size=block.shape) + count * np.arange(len(block))[:, None]
        block[:] = np.bincount(picks.ravel(), minlength=block.size).reshape(block.shape)
    return draws
