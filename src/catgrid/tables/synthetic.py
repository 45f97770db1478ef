"""A synthetic table with one category of any size, for the experiment `cardinality`."""

import numpy as np
import pandas as pd

from catgrid.core.dataset import About, Dataset
from catgrid.core.errors import CatgridError

NOISE = 0.5
TEST_SHARE = 0.2


def effects(levels: int, seed: int) -> np.ndarray:
    """What level `L<i>` adds to the target."""
    return np.random.default_rng([seed, 0]).normal(size=levels)


def levels(levels: int, rows: int, seed: int) -> Dataset:
    """Draw rows whose level of rank r has a frequency proportional to r ** -0.7.

    The target is the level's effect, plus a smooth function of three numbers, plus noise. Rare
    levels may never be drawn; the notes say how many were.
    """
    if levels < 1 or rows < 10:
        raise CatgridError(f"Synthetic data needs a level and 10 rows, not {levels} and {rows}.")
    rng = np.random.default_rng([seed, 1])
    frequency = np.arange(1, levels + 1) ** -0.7
    rank = rng.choice(levels, rows, p=frequency / frequency.sum())
    level = rng.permutation(levels)[rank]  # so that a name says nothing about its frequency
    x = rng.normal(size=(rows, 3)).astype(np.float32)
    y = effects(levels, seed)[level] + 0.5 * x[:, 0] + np.sin(x[:, 1]) + 0.3 * x[:, 0] * x[:, 2]
    drawn, codes = np.unique(level, return_inverse=True)

    features = pd.DataFrame(x, columns=["x1", "x2", "x3"])
    features["level"] = pd.Categorical.from_codes(codes, "L" + pd.Index(drawn).astype("str"))
    row = np.arange(rows)
    part = np.where(row < round(rows * (1 - TEST_SHARE)), "train", "test")
    about = About(
        title=f"Synthetic table with {levels:,} levels",
        target="synthetic target",
        metric="rmse",
        synthetic=True,
        sources=dict.fromkeys(features, "synthetic"),
        notes=[
            f"Synthetic data: {len(drawn):,} of {levels:,} levels occur in {rows:,} rows. "
            f"Noise alone gives an RMSE of {NOISE}."
        ],
    )
    targets = pd.DataFrame({"row": row, "y": y + rng.normal(0, NOISE, rows), "part": part})
    return Dataset(features, targets, about)
