"""What a comparison spares itself on a very large table. The rules go by its shape alone."""

import math

import numpy as np

from catgrid.core.config import Node
from catgrid.core.dataset import Dataset
from catgrid.engine.splits import Fold, TableSplit, fold_numbers, labelled, latest, units

PLENTY = 200_000  # rows, from which one split takes the place of the folds
HELD_ROWS = 25_000  # are enough to test on, and as many to validate on
FEWEST_PARTS = 20  # so neither takes over a twentieth of the rows
LEAST_HELD = 200  # groups, and rows outside the commonest class, in each of the two
FEWEST_TIMES = 5  # in the test rows, since their interval resamples blocks of time
UNHURRIED = 100_000  # rows, beyond which slow boosters take longer steps
SLOW = 500  # trees; a booster with more is a slow one
WIDE = 300  # columns, beyond which boosters screen them
MANY_CLASSES = 20
SCREENED = 128  # the columns that they keep
TREE = "catgrid.models.tree.Tree"


def one_split(data: Dataset, split: object) -> Fold | None:
    """A fold that is fitted once, if two small parts of the rows can choose and score a model."""
    if not isinstance(split, TableSplit):  # another kind may have rules, such as a gap in time
        return None
    rows = split.final(data)
    if len(rows) < PLENTY:
        return None
    if "time" in data.rows:
        return _by_time(data, rows)
    given = np.setdiff1d(labelled(data), rows, assume_unique=True)
    evidence = _evidence(data, rows, units(data.rows.iloc[rows]))
    parts = min(max(len(rows) // HELD_ROWS, FEWEST_PARTS), evidence // LEAST_HELD)
    if parts < FEWEST_PARTS:
        return None
    # The middle parts, since the first get the largest groups and the last the smallest.
    numbers = fold_numbers(data, rows, parts, split.seed) - parts // 2
    test, val = given if len(given) else rows[numbers == 0], rows[numbers == 1]
    train = rows[~np.isin(rows, np.r_[test, val])]
    return Fold("test", train, test, train, val)


def _by_time(data: Dataset, rows: np.ndarray) -> Fold | None:
    """The latest rows test, and those before them validate."""
    time, train, held = data.rows["time"].to_numpy(), rows, list[np.ndarray]()
    for _ in range(2):
        late = latest(time[train], len(rows) / FEWEST_PARTS / len(train))
        train, held = train[~late], [train[late], *held]
        if len(train) < len(rows) / 2 or _evidence(data, held[0], None) < LEAST_HELD:
            return None
    val, test = held
    if np.unique_counts(time[test]).counts.max() > len(test) / FEWEST_TIMES:
        return None
    return Fold("test", train, test, train, val)


def _evidence(data: Dataset, rows: np.ndarray, unit: np.ndarray | None) -> int:
    """The rows or their units, or the rows outside the commonest class if those are fewer."""
    count = len(rows) if unit is None else unit.max() + 1
    if data.about.classes and len(rows):
        return min(count, len(rows) - data.rows["y"].iloc[rows].value_counts().max())
    return count


def _hurry(data: Dataset) -> float:
    """The more rows, the steadier a tree, and the less a small step gains over a longer one."""
    return round(math.sqrt(max(len(data.rows) / UNHURRIED, 1)), 1)


def _is_wide(data: Dataset) -> bool:
    """A target statistic gives every category a column for each class."""
    classes = len(data.about.classes)
    statistics = classes * len(data.categorical) * (classes > MANY_CLASSES)
    return max(data.features.shape[1], statistics) > WIDE


def changes(model: Node, data: Dataset) -> Node:
    """The settings that this model gets on this table. Only catgrid's own boosters get any."""
    if (model["_target_"], model.get("ensemble")) != (TREE, "boosted"):
        return {}
    found: Node = {}
    if (hurry := _hurry(data)) > 1 and model.get("n_trees", 1) > SLOW and "learning_rate" in model:
        found["learning_rate"] = min(round(model["learning_rate"] * hurry, 4), 1.0)
        found |= {k: math.ceil(model[k] / hurry) for k in ("n_trees", "patience") if model.get(k)}
    if _is_wide(data) and "screen" not in model:
        found["screen"] = SCREENED
    return found


def describe(data: Dataset, fold: Fold, models: list[Node]) -> list[str]:
    """A sentence for each shortcut that is taken."""
    changed = {name for model in models for name in changes(model, data)}
    notes = []
    if fold.fitted_once:
        others, saved = "others", "It is saved as it was tested."
        if "time" in data.rows:
            others, saved = "later ones", "It is then fitted again, with the latest rows too."
        notes.append(
            "Split: rows are plentiful, so each candidate is fitted once, on "
            f"{len(fold.train):,}. {len(fold.val):,} {others} choose the model and "
            f"{len(fold.test):,} test it. {saved}"
        )
    if "n_trees" in changed:
        notes.append(
            f"On so many rows, boosters of over {SLOW} trees take steps {_hurry(data)} times as "
            "long, and that many times fewer."
        )
    if "screen" in changed:
        notes.append(
            f"Encodings give many columns here, so a booster keeps at most {SCREENED}: those that "
            "a short first fit on its training rows gains most from. Other models get them all."
        )
    return [*notes, "shortcuts=false does without these savings."] if notes else []
