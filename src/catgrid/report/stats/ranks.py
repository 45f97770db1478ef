"""Friedman's test and Nemenyi's critical difference, by permutation.

The usual approximations need more tables than most comparisons have.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from catgrid.report.stats.intervals import LEVEL

PERMUTATIONS = 9999


@dataclass(frozen=True)
class Ranking:
    means: pd.Series  # best first
    p_value: float  # if all methods were alike
    critical: float  # two mean ranks differ if they are further apart than this

    @property
    def leaders(self) -> list[str]:
        """The first method, and those that cannot be told apart from it."""
        return list(self.means.index[self.means - self.means.iloc[0] <= self.critical + 1e-9])


def rank(errors: pd.DataFrame) -> Ranking:
    """From a row per table and a column per method. Lower is better."""
    ranks = errors.rank(axis=1)
    rng = np.random.default_rng(0)
    chance = np.zeros((PERMUTATIONS, ranks.shape[1]))
    for row in ranks.to_numpy():
        chance += rng.permuted(np.tile(row, (PERMUTATIONS, 1)), axis=1) / len(ranks)
    means = ranks.mean()
    as_extreme = (chance.var(axis=1) >= means.var(ddof=0) - 1e-12).sum()
    return Ranking(
        means.sort_values(kind="stable"),
        float((as_extreme + 1) / (PERMUTATIONS + 1)),
        float(np.quantile(np.ptp(chance, axis=1), LEVEL, method="higher")),
    )
