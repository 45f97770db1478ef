"""Folds whose validation rehearses their test."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from catgrid.core.dataset import Dataset
from catgrid.core.errors import CatgridError

VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Fold:
    """Row positions. Fits on `inner` are scored on `val`, and refits on `train` on `test`."""

    name: str
    train: np.ndarray
    test: np.ndarray
    inner: np.ndarray
    val: np.ndarray


def labelled(data: Dataset) -> np.ndarray:
    return np.flatnonzero(data.rows["y"].notna())


def deal(data: Dataset, rows: np.ndarray, piles: int, seed: int) -> np.ndarray:
    """A pile number per row: whole groups together, or else stratified on the target."""
    rng = np.random.default_rng(seed)
    if "group" in data.rows:
        groups, names = pd.factorize(data.rows["group"].iloc[rows], use_na_sentinel=False)
        order = np.lexsort((rng.random(len(names)), -np.bincount(groups)))
    else:
        groups, y = np.arange(len(rows)), data.rows["y"].to_numpy()[rows]
        # Classes in order of appearance, so that renaming them moves no row.
        strata = pd.factorize(y)[0] if data.about.classes else y
        order = np.lexsort((rng.random(len(rows)), strata))
    rounds = np.tile(np.arange(piles), (len(order) // piles + 1, 1))
    if not data.about.classes and "group" not in data.rows and len(order) >= piles:
        rounds = rng.permuted(rounds, axis=1)  # or one pile would always get the largest values
    pile = np.empty(len(order), int)
    pile[order] = rounds.ravel()[: len(order)]
    return pile[groups]


def set_aside(data: Dataset, rows: np.ndarray, share: float, seed: int = 0) -> np.ndarray:
    """A mask of about this share of the rows: the latest, whole groups, or a stratified sample."""
    if "time" in data.rows:
        time = data.rows["time"].to_numpy()[rows]
        cut = np.quantile(time, 1 - share, method="higher")
        return time >= cut if cut > time.min() else time > cut
    piles = round(1 / share)
    pile = deal(data, rows, piles, seed)
    # The last pile holds neither the largest group nor, for a rare class, its first row.
    return pile == pile.max() if pile.max() else np.zeros(len(rows), bool)


@dataclass(frozen=True)
class Table:
    """Splits by what the rows have: a given part, a time, groups, or only the target."""

    folds: int = 5
    seed: int = 0

    def final(self, data: Dataset) -> np.ndarray:
        """The rows that the selected cell is refitted on."""
        return labelled(data)

    def __call__(self, data: Dataset) -> list[Fold]:
        rows, folds = labelled(data), []
        for name, train, test in self._masks(data, rows):
            fitted = rows[train]
            if train.any() and test.any():
                aside = set_aside(data, fitted, VALIDATION_SHARE, self.seed)
                if aside.any():
                    folds.append(Fold(name, fitted, rows[test], fitted[~aside], fitted[aside]))
        if not folds:
            raise CatgridError(
                f"{data.about.title} cannot be split into training, validation and test rows: "
                "that takes at least three distinct times, groups or rows."
            )
        return folds

    def describe(self, data: Dataset, folds: list[Fold]) -> str:
        ways = {
            "part": "the given training and test rows; a fifth of the first validates",
            "time": f"{len(folds)} periods, each tested after training on all earlier rows",
            "group": f"{len(folds)} folds of whole groups",
            "y": f"{len(folds)} folds, stratified on the target",
        }
        return f"Split: {next(way for column, way in ways.items() if column in data.rows)}."

    def _masks(self, data: Dataset, rows: np.ndarray) -> list[tuple[str, np.ndarray, np.ndarray]]:
        if "part" in data.rows:
            test = (data.rows["part"] == "test").to_numpy()[rows]
            return [("test", ~test, test)]
        if "time" in data.rows:
            time = data.rows["time"].to_numpy()[rows]
            starts = np.linspace(0.5, 1, self.folds, endpoint=False)
            earliest = np.unique(time)[:3][-1]  # one time to fit on and one to validate come first
            edges = [*np.unique(np.quantile(time, starts, method="higher").clip(earliest)), np.inf]
            return [
                (str(number), time < start, (time >= start) & (time < end))
                for number, (start, end) in enumerate(pairwise(edges), 1)
            ]
        pile = deal(data, rows, self.folds, self.seed)
        return [(str(number + 1), pile != number, pile == number) for number in range(self.folds)]
