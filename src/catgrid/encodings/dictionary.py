"""The first step of every encoding: from level to index, with 0 for unknown."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np
import pandas as pd

MISSING = ""  # the level of an empty cell


def _spell(value: Any) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    # An empty cell makes pandas read the identifier 2 as 2.0, and Polars keeps NaN as a value.
    return MISSING if value != value else str(int(value) if float(value).is_integer() else value)


def spelled(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position in a list of texts. The list may repeat a text, or hold unused ones."""
    array = column.array
    if isinstance(array, pd.Categorical) and len(array.categories) <= len(array) + 100:
        positions, values = array.codes, array.categories
    else:
        positions, values = pd.factorize(column)
    texts = [value if type(value) is str else _spell(value) for value in _listed(values)]
    return positions, [*texts, MISSING]  # a missing cell's position is -1


def _listed(values: pd.Index) -> list[Any]:
    # Arrow's own conversion is several times faster than going through pandas.
    in_arrow = isinstance(values.array, pd.arrays.ArrowExtensionArray)
    return values.array.__arrow_array__().to_pylist() if in_arrow else values.tolist()


@dataclass(frozen=True)
class Dictionary:
    """Level `levels[i]` has code `i + 1`. Missing is a level; an unseen level has code 0."""

    levels: pd.Index  # sorted, so that the order of the rows does not matter
    counts: Any = None  # training rows by code

    @classmethod
    def fit(cls, column: pd.Series) -> tuple[Self, np.ndarray]:
        """The dictionary of a column, and the column's codes."""
        positions, texts = spelled(column)
        used = np.zeros(len(texts), bool)
        used[positions] = True
        levels = sorted({texts[position] for position in np.flatnonzero(used).tolist()})
        codes = _look_up(_numbered(levels), texts)[positions]
        return cls(pd.Index(levels, dtype=object), np.bincount(codes).astype(np.int32)), codes

    def __len__(self) -> int:
        return len(self.levels)

    def __getstate__(self) -> dict[str, Any]:
        return {"levels": self.levels, "counts": self.counts}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return _numbered(list(self.levels))

    def codes(self, column: pd.Series) -> np.ndarray:
        positions, texts = spelled(column)
        return _look_up(self._numbers, texts)[positions]


def _numbered(levels: list[str]) -> dict[str, int]:
    return dict(zip(levels, range(1, len(levels) + 1), strict=True))


def _look_up(numbers: dict[str, int], texts: list[str]) -> np.ndarray:
    return np.fromiter(map(numbers.get, texts, repeat(0)), np.int32, len(texts))


@dataclass(frozen=True)
class Buckets:
    """A dictionary that stores nothing: a level's code is its hash, seen or not."""

    size: int

    def __len__(self) -> int:
        return self.size

    def codes(self, column: pd.Series) -> np.ndarray:
        positions, texts = spelled(column)
        hashes = pd.util.hash_array(np.array(texts, object), categorize=False)
        return (hashes % np.uint64(self.size) + 1).astype(np.int32)[positions]
