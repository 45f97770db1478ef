"""Folds whose validation rehearses their test."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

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

    @property
    def fitted_once(self) -> bool:
        """Whether `val` lies outside `train`, so that one fit is validated, tested and saved."""
        return np.array_equal(self.inner, self.train)


class Choosing(NamedTuple):
    """Which rows a task's choices are made on."""

    all_folds: bool  # the scores of all folds choose the model to save, and a race may drop cells
    pooled: bool  # the other folds validate each fold, which with time would be to look ahead

    @classmethod
    def of(cls, validation: str | None, data: Dataset, folds: int) -> Choosing:
        all_folds = validation == "folds" and folds > 1
        return cls(all_folds, all_folds and "time" not in data.rows)


def labelled(data: Dataset) -> np.ndarray:
    return np.flatnonzero(data.rows["y"].notna())


def units(rows: pd.DataFrame) -> np.ndarray | None:
    """A number for each set of rows that stays together: a group, or the copies of a record."""
    names = [name for name in ("group", "twin") if name in rows]
    codes = [pd.factorize(rows[name], use_na_sentinel=False)[0] for name in names]
    if len(codes) < 2:
        return codes[0] if codes else None
    from scipy.sparse import coo_array, csgraph

    # Groups that hold copies of one record are joined.
    group, twin = codes[0], codes[1] + codes[0].max() + 1
    links = coo_array((np.ones(len(rows)), (group, twin)), shape=(twin.max() + 1,) * 2)
    return pd.factorize(csgraph.connected_components(links, directed=False)[1][group])[0]


def halves(data: Dataset, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Twice, the places among `rows` of every other unit, and of the rest, or else of all."""
    unit = units(data.rows.iloc[rows])
    odd = (np.arange(len(rows)) if unit is None else unit) % 2 == 1
    return [(np.flatnonzero(h), np.flatnonzero(~h | h.all())) for h in (odd, ~odd)]


def fold_numbers(data: Dataset, rows: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each row: whole groups, largest first, or else stratified on the target."""
    rng, about = np.random.default_rng(seed), data.rows.iloc[rows]
    unit = np.arange(len(rows)) if (found := units(about)) is None else found
    if "group" in about:
        strata = -np.bincount(unit)
    else:
        y = about["y"].to_numpy()[np.unique(unit, return_index=True)[1]]
        # Classes in order of appearance, so that renaming them moves no row.
        strata = pd.factorize(y)[0] if data.about.classes else y
    order = np.lexsort((rng.random(len(strata)), strata))
    rounds = np.tile(np.arange(folds), (len(order) // folds + 1, 1))
    if not data.about.classes and "group" not in about and len(order) >= folds:
        rounds = rng.permuted(rounds, axis=1)  # or one fold would always get the largest values
    numbers = np.empty(len(order), int)
    numbers[order] = rounds.ravel()[: len(order)]
    return numbers[unit]


def set_aside(data: Dataset, rows: np.ndarray, share: float, seed: int = 0) -> np.ndarray:
    """A mask of about this share of the rows: the latest, whole groups, or a stratified sample."""
    if "time" in data.rows:
        return latest(data.rows["time"].to_numpy()[rows], share)
    number = fold_numbers(data, rows, round(1 / share), seed)
    # The last fold holds neither the largest group nor, for a rare class, its first row.
    return number == number.max() if number.max() else np.zeros(len(rows), bool)


def validated(
    name: str, data: Dataset, train: np.ndarray, test: np.ndarray, seed: int = 0
) -> Fold | None:
    """The fold with a fifth of `train` set aside, unless some part would have no rows."""
    aside = set_aside(data, train, VALIDATION_SHARE, seed) if len(train) and len(test) else None
    if aside is None or not aside.any():
        return None
    return Fold(name, train, test, train[~aside], train[aside])


def forward(data: Dataset, days: np.ndarray, last: Fold) -> Fold | None:
    """For rows that were split without regard to their dates: the earlier, then the latest."""
    dated = np.flatnonzero(np.isfinite(days) & data.rows["y"].notna())
    if len(dated) < len(days) / 2:
        return None
    late = latest(days[dated], VALIDATION_SHARE)
    train, test = dated[~late], dated[late]
    val = np.intersect1d(train, last.val)
    if "group" in data.rows or last.fitted_once:  # or the test's groups would no longer be new
        train, test = np.intersect1d(train, last.train), np.intersect1d(test, last.test)
    test = test[np.argsort(days[test], kind="stable")]
    if last.fitted_once and len(val) and len(test):
        return Fold("later", train, test, train, val)
    return validated("later", data, train, test)


def latest(time: np.ndarray, share: float) -> np.ndarray:
    """A mask of about this share of the rows. It parts no rows of one time, and leaves some."""
    cut = np.quantile(time, 1 - share, method="higher")
    return time >= cut if cut > time.min() else time > cut


@dataclass(frozen=True)
class TableSplit:
    """Splits by what the rows have: a given part, a time, groups, or only the target."""

    folds: int = 5
    seed: int = 0

    def final(self, data: Dataset) -> np.ndarray:
        """The rows that the selected cell is refitted on. A given test part stays unseen."""
        rows = labelled(data)
        return rows[data.rows["part"].to_numpy()[rows] == "train"] if "part" in data.rows else rows

    def __call__(self, data: Dataset) -> list[Fold]:
        rows = labelled(data)
        folds = [
            fold
            for name, train, test in self._masks(data, rows)
            if (fold := validated(name, data, rows[train], rows[test], self.seed))
        ]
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
        numbers = fold_numbers(data, rows, self.folds, self.seed)
        return [(str(k + 1), numbers != k, numbers == k) for k in range(self.folds)]
