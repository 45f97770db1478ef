"""Permutation importance, by column and by source."""

import numpy as np
import pandas as pd

from catgrid.core import metrics
from catgrid.engine.pipeline import Pipeline
from catgrid.engine.task import Task

ROWS = 2000
REPEATS = 3
MOST_COLUMNS = 200


def importance(pipeline: Pipeline, task: Task, test: np.ndarray) -> pd.DataFrame:
    """How much the error on a sample of `test` rises when a column, or a source, is shuffled."""
    rng = np.random.default_rng(0)
    sample = rng.permutation(test)[:ROWS]
    shuffled = np.concatenate([rng.permutation(sample) for _ in range(REPEATS)])
    repeated = np.tile(sample, REPEATS)
    features = task.data.features[pipeline.columns]
    intact, others = (features.iloc[rows].reset_index(drop=True) for rows in (repeated, shuffled))
    facts, y = task.data.rows.iloc[repeated], task.y(repeated)

    def errors(columns: list[str]) -> np.ndarray:
        changed = intact.copy(deep=False)
        changed[columns] = others[columns]
        losses = metrics.row_loss(task.metric, y, pipeline.predict(changed, facts))
        return metrics.from_mean_loss(task.metric, losses.reshape(REPEATS, -1).mean(axis=1))

    sources: dict[str, list[str]] = {}
    for name in pipeline.columns:
        sources.setdefault(task.data.about.sources.get(name, name), []).append(name)
    groups = {("column", name): [name] for name in pipeline.columns[:MOST_COLUMNS]}
    if len(sources) < len(pipeline.columns):
        groups |= {("source", name): v for name, v in list(sources.items())[:MOST_COLUMNS]}
    before = errors([])
    rises = ((*group, errors(columns) - before) for group, columns in groups.items())
    found = [(kind, name, rise.mean(), rise.std(ddof=1)) for kind, name, rise in rises]
    return pd.DataFrame(found, columns=["kind", "name", "increase", "sd"])
