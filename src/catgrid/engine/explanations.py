"""The fits that explain a comparison: its embeddings, and its error on later dates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.engine import splits
from catgrid.engine.grid import Run
from catgrid.engine.recipe import Recipe
from catgrid.engine.results import Later, TaskResults
from catgrid.engine.schedule import Work
from catgrid.engine.training import WORKER_MODULE, Trainer
from catgrid.engine.workers import Worker

EMBEDDING = "embedding"
MOST_DATES = 3


@dataclass
class Fits:
    """What a conclusion has to fit. All but the last three are fields of `TaskResults`."""

    importance: pd.DataFrame | None = None
    embeddings: pd.DataFrame | None = None
    future: pd.DataFrame | None = None
    later: list[Later] = field(default_factory=list)
    vectors: pd.DataFrame | None = None  # the last fold's embedding, to be reused
    predictor: bytes | None = None  # the saved model
    warnings: list[str] = field(default_factory=list)  # of explanations that failed


@contextmanager
def optional(what: str, fits: Fits) -> Iterator[None]:
    """The comparison and its model are worth having without an explanation."""
    try:
        yield
    except CatgridError as error:
        fits.warnings.append(f"Warning: {what} could not be worked out: {error}.")


def later_dates(trainer: Trainer, recipe: Recipe, worker: Worker) -> list[Later]:
    """Random folds let a model fill in between dates, which it cannot do for dates to come."""
    data = trainer.task.data
    found: list[Later] = []
    if "time" in data.rows or "part" in data.rows:
        return []
    dates = {column: name for column, name in data.about.dates.items() if name in data.features}
    for column, feature in dates.items():
        if len(found) == MOST_DATES:
            break
        days = data.features[feature].to_numpy(np.float64)
        if fold := splits.forward(data, days, trainer.task.folds[-1]):
            predicted = trainer.step(worker, "test_on", recipe, fold)
            found.append(Later(column, fold.test, days[fold.test], predicted))
    return found


def embeddings(trainer: Trainer, found: TaskResults, tables: dict, fits: Fits) -> Iterator[Work]:
    """The work that fills `tables` with the last fold's embedding, for each seed and variant."""
    task, grid = trainer.task, trainer.grid
    # A fold that every cell ran.
    fold = 0 if grid.race and task.choosing.all_folds else len(task.folds) - 1
    finished = (r for r in found.records if r.status == "ok" and r.fold == task.folds[fold].name)
    seeds = dict.fromkeys(record.seed for record in finished if record.encoding == EMBEDDING)
    sources = {task.data.about.sources.get(name) for name in task.data.features}
    variants = {name: tuple(out) for name, out in (task.config.without or {}).items()}
    variants = {"trained": ()} | {name: out for name, out in variants.items() if sources & {*out}}

    def learn(recipe: Recipe, variant: str, worker: Worker) -> None:
        run = Run(EMBEDDING, "", fold, recipe.seed)
        with optional("an embedding", fits):
            shared = trainer.shared(run, recipe, worker, variants[variant])
            table = worker.call(f"{WORKER_MODULE}:vectors", None, shared)
            tables[recipe.seed, variant] = table.assign(variant=variant, seed=recipe.seed)

    for seed, variant in product(seeds if task.data.categorical else (), variants):
        entry = grid.encodings[EMBEDDING] | {"shared": True}
        recipe, tables[seed, variant] = Recipe.of(entry, {}, seed, grid.threads, grid.device), None
        yield Work(recipe.network.get("_target_", ""), partial(learn, recipe, variant))


def stack_embeddings(tables: list[pd.DataFrame], fits: Fits) -> None:
    if not tables or tables[0].empty:
        return
    vectors = pd.concat(tables, ignore_index=True).dropna(subset="level")
    # Tables start at zero, so the untrained reference is the usual random start.
    untrained, rng = vectors[vectors["variant"] == "trained"], np.random.default_rng(0)
    noise = [rng.standard_normal(len(vector), np.float32) for vector in untrained["vector"]]
    untrained = untrained.assign(variant="untrained", vector=noise)
    fits.vectors, fits.embeddings = tables[0], pd.concat([vectors, untrained], ignore_index=True)
