"""The first step of every encoding: from level to index, with 0 for unknown."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

MISSING = ""  # the level of an empty cell


def _spell(value: Any) -> str:
    # An empty cell makes pandas read the identifier 2 as 2.0.
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if whole else str(value)


def spelled(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """A column's distinct levels as text, and each row's position among them."""
    positions, values = pd.factorize(column)
    values = pd.Index(values)
    if isinstance(values, pd.CategoricalIndex):
        values = values.categories.take(values.codes)
    if not isinstance(values.dtype, pd.StringDtype):
        values = pd.Index([_spell(value) for value in values], dtype="str")
    if (positions < 0).any():
        values = values.append(pd.Index([MISSING], dtype="str"))
    merged, levels = pd.factorize(values, sort=True)
    return merged[positions], pd.Index(levels)


@dataclass(frozen=True)
class Dictionary:
    """Level `levels[i]` has code `i + 1`. Missing is a level; an unseen level has code 0."""

    levels: pd.Index  # sorted, so that the order of the rows does not matter
    counts: np.ndarray  # by code

    @classmethod
    def fit(cls, column: pd.Series) -> tuple[Self, np.ndarray]:
        """The dictionary of a column, and the column's codes."""
        positions, levels = spelled(column)
        codes = (positions + 1).astype(np.int32)
        return cls(levels, np.bincount(codes).astype(np.int32)), codes

    def __len__(self) -> int:
        return len(self.levels)

    def codes(self, column: pd.Series) -> np.ndarray:
        positions, levels = spelled(column)
        return (self.levels.get_indexer(levels) + 1).astype(np.int32)[positions]


@dataclass(frozen=True)
class Buckets:
    """A dictionary that stores nothing: a level's code is its hash, seen or not."""

    size: int

    def __len__(self) -> int:
        return self.size

    def codes(self, column: pd.Series) -> np.ndarray:
        positions, levels = spelled(column)
        hashes = pd.util.hash_array(levels.to_numpy(object), categorize=False)
        return (hashes % np.uint64(self.size) + 1).astype(np.int32)[positions]
