"""Permutation importance, by column and by source."""

from functools import cache

import numpy as np
import pandas as pd

from catgrid.engine.pipeline import Pipeline
from catgrid.engine.task import Task

ROWS = 2000
WIDE = 40  # columns, beyond which half as many rows are shuffled
REPEATS = 3
# Each shuffle costs in proportion to the table's width. So in a very wide table, only the columns
# that move the predictions most are shuffled alone, and the others in blocks that share the rise.
EFFORT = 60_000  # the columns that are shuffled alone, times all columns
BLOCKS = 5
GLANCE = 40  # rows that tell how far a column moves the predictions


class _Shuffler:
    """Predicts a sample's rows, with some of their values taken from other rows."""

    def __init__(self, pipeline: Pipeline, task: Task, sample: np.ndarray) -> None:
        features, self.rows = task.take(sample)
        self.pipeline, self.features = pipeline, features[pipeline.columns].copy()

    def predict(self, rows: np.ndarray, donors: dict[str, np.ndarray]) -> np.ndarray:
        changed = self.features.iloc[rows].reset_index(drop=True)
        for name, own in donors.items():
            changed[name] = self.features[name].array.take(own)
        return self.pipeline.predict(changed, self.rows.iloc[rows])

    def ranked(self, rows: np.ndarray, donors: np.ndarray) -> list[str]:
        """The columns, by how far predictions move. That shows on far fewer rows than an error."""
        usual, moves = self.predict(rows, {}), {}
        for batch in np.array_split(self.features.columns, self.features.shape[1] // 100 + 1):
            # A column that is mostly one value is tried on the rows that it changes.
            values = (pd.factorize(self.features[name])[0] for name in batch)
            differing = [np.flatnonzero(own[rows] != own[donors]) for own in values]
            tried = np.concatenate([places[:GLANCE] for places in differing] + [np.arange(1)])
            owner = np.repeat([*batch, ""], [min(len(p), GLANCE) for p in differing] + [1])
            swaps = {name: np.where(owner == name, donors[tried], rows[tried]) for name in batch}
            squares = np.square(self.predict(rows[tried], swaps) - usual[tried])
            for name, places in zip(batch, differing, strict=True):
                moves[name] = squares[owner == name].sum() * max(len(places) / GLANCE, 1)
        return sorted(moves, key=lambda name: -moves[name])


def importance(pipeline: Pipeline, task: Task, test: np.ndarray, factors: list) -> pd.DataFrame:
    """How much the error on a sample of `test` rises when a column, or a source, is shuffled."""
    rng, names = np.random.default_rng(0), pipeline.columns
    sample = rng.permutation(test)[: ROWS // 2 if len(names) > WIDE else ROWS]
    donors = np.concatenate([rng.permutation(len(sample)) for _ in range(REPEATS)])
    rows = np.tile(np.arange(len(sample)), REPEATS)
    shuffler, truth = _Shuffler(pipeline, task, sample), task.truth(sample)

    @cache
    def errors(*columns: str) -> np.ndarray:
        predicted = shuffler.predict(rows, dict.fromkeys(columns, donors)) * (factors or 1)
        return np.array([truth.error(part) for part in np.split(predicted, REPEATS)])

    alone = EFFORT // max(len(names), 1)
    ranked = shuffler.ranked(rows, donors) if len(names) > alone else names
    rest = (block.tolist() for block in np.array_split(ranked[alone:], BLOCKS))
    shares = {
        name: (errors(*block) - errors()) / len(block)
        for block in [*([name] for name in ranked[:alone]), *rest]
        for name in block
    }
    rises = {("column", name): shares[name] for name in names}
    sources: dict[str, list[str]] = {}
    for name in names:
        sources.setdefault(task.data.about.sources.get(name, name), []).append(name)
    if len(sources) < len(names):
        for name, (first, *more) in sources.items():
            rises["source", name] = errors(first, *more) - errors() if more else shares[first]
    found = [(*group, rise.mean(), rise.std(ddof=1)) for group, rise in rises.items()]
    return pd.DataFrame(found, columns=["kind", "name", "increase", "sd"])
