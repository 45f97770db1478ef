"""What follows a task's training: the choice, explanations, and the winner fitted on all rows."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from catgrid.core.code import code_hash
from catgrid.core.config import TUNED, Config, plain
from catgrid.core.errors import CatgridError
from catgrid.core.files import digest
from catgrid.engine import derived, splits
from catgrid.engine.grid import Run
from catgrid.engine.recipe import Recipe
from catgrid.engine.results import Later, TaskResults
from catgrid.engine.schedule import Work, share_out
from catgrid.engine.training import STEPS, Trainer
from catgrid.engine.workers import Worker

EMBEDDING = "embedding"
MOST_DATES = 3


@dataclass
class Fits:
    """What a conclusion has to fit. All but the last two are fields of `TaskResults`."""

    importance: pd.DataFrame | None = None
    embeddings: pd.DataFrame | None = None
    future: pd.DataFrame | None = None
    later: list[Later] = field(default_factory=list)
    vectors: pd.DataFrame | None = None  # the last fold's embedding, to be reused
    predictor: bytes | None = None  # the saved model


def collect(trainer: Trainer) -> TaskResults:
    """The task's current records, in the order of the config. No other record is ever read."""
    task, grid = trainer.task, trainer.grid
    encodings, models = list(grid.encodings), list(grid.models)
    runs = trainer.runs()
    runs.sort(key=lambda run: (encodings.index(run.encoding), models.index(run.model), run.tuned))
    records = list(filter(None, map(trainer.record, runs)))
    if len(records) < len(runs):
        raise CatgridError(f"Records of {task.name} have gone. Run the same command again.")
    folds = {fold.name: fold for fold in task.folds}
    return TaskResults(task.name, plain(task.config), task.data, folds, records)


def conclude(trainer: Trainer, config: Config, team: list[Worker]) -> tuple[TaskResults, Fits]:
    """The task's results, with the baselines and the blend, and what was fitted for them."""
    found = collect(trainer)
    fits = fit_conclusion(trainer, found, config, team)
    found.records += derived.records(trainer.task, found.records, config.blend)
    shown = {name: getattr(fits, name) for name in ("importance", "embeddings", "future", "later")}
    return replace(found, **shown), fits


def fit_conclusion(
    trainer: Trainer, found: TaskResults, config: Config, team: list[Worker]
) -> Fits:
    """From the shelf, if the same was concluded before."""
    data, saves = found.data, bool(found.data.about.schema) and len(config.tasks) == 1
    settings = config.explain, config.outlook, saves, config.seeds, found.config, vars(data.about)
    records = [(record.key, record.status) for record in found.records]
    key = digest(records, data.fingerprint(), settings, code_hash([__name__, STEPS]))

    def fit() -> bytes:
        fits = Fits()
        tables: dict[tuple[int, str], pd.DataFrame] = {}
        works = list(_embeddings(trainer, found, tables)) if config.explain else []
        if found.selected:
            library = trainer.grid.models[found.selected.model.removesuffix(TUNED)]["_target_"]
            works.append(Work(library, partial(_winner, trainer, found, fits, config, saves)))
        share_out(works, team)
        _stack(list(tables.values()), fits)
        return pickle.dumps(fits)

    return pickle.loads(trainer.shelf.once("conclusions", key, fit))


def _winner(
    trainer: Trainer, found: TaskResults, fits: Fits, config: Config, saves: bool, worker: Worker
) -> None:
    task, (encoding, model) = trainer.task, found.selected or ("", "")
    last, tuned = len(task.folds) - 1, model.endswith(TUNED)
    run = Run(encoding, model.removesuffix(TUNED), last, config.seeds[0], tuned)
    key = trainer.grid.key(task, run)
    settings = next(record.config for record in found.records if record.key == key)
    recipe = replace(trainer.grid.recipe(run), model=settings["model"]).with_params({})
    future = np.flatnonzero(task.data.rows["y"].isna() & config.outlook)
    tested = trainer.tested(run, worker) if config.explain or saves or len(future) else b""
    if config.explain:
        fits.importance = trainer.step(worker, "importances", tested)
    if len(future):
        predicted = trainer.step(worker, "predict_future", recipe, tested, future)
        fits.future = task.data.rows.iloc[future].assign(prediction=predicted)
    if saves:
        fits.predictor = trainer.step(worker, "predictor", recipe, tested)
    fits.later = _later(trainer, recipe, worker)


def _later(trainer: Trainer, recipe: Recipe, worker: Worker) -> list[Later]:
    """Random folds let a model fill in between dates, which it cannot do for dates to come."""
    data = trainer.task.data
    found: list[Later] = []
    if "time" in data.rows or "part" in data.rows:
        return []
    dates = {column: name for column, name in data.about.dates.items() if name in data.features}
    for column, feature in dates.items():
        days = data.features[feature].to_numpy(np.float64)
        fold = splits.forward(data, days, trainer.task.folds[-1])
        if fold and len(found) < MOST_DATES:
            predicted = trainer.step(worker, "test_on", recipe, fold)
            found.append(Later(column, fold.test, days[fold.test], predicted))
    return found


def _embeddings(trainer: Trainer, found: TaskResults, tables: dict) -> Iterator[Work]:
    """The work that fills `tables` with the last fold's embedding, for each seed and variant."""
    task, grid = trainer.task, trainer.grid
    finished = (r for r in found.records if r.status == "ok" and r.fold == task.folds[-1].name)
    seeds = dict.fromkeys(record.seed for record in finished if record.encoding == EMBEDDING)
    sources = {task.data.about.sources.get(name) for name in task.data.features}
    variants = {name: tuple(out) for name, out in (task.config.without or {}).items()}
    variants = {"trained": ()} | {name: out for name, out in variants.items() if sources & {*out}}

    def learn(recipe: Recipe, variant: str, worker: Worker) -> None:
        run = Run(EMBEDDING, "", len(task.folds) - 1, recipe.seed)
        shared = trainer.shared(run, recipe, worker, variants[variant])
        table = worker.call(f"{STEPS}:vectors", None, shared)
        tables[recipe.seed, variant] = table.assign(variant=variant, seed=recipe.seed)

    for seed, variant in product(seeds if task.data.categorical else (), variants):
        entry = grid.encodings[EMBEDDING] | {"shared": True}
        recipe, tables[seed, variant] = Recipe.of(entry, {}, seed, grid.threads, grid.device), None
        yield Work(recipe.network.get("_target_", ""), partial(learn, recipe, variant))


def _stack(tables: list[pd.DataFrame], fits: Fits) -> None:
    if not tables or tables[0].empty:
        return
    vectors = pd.concat(tables, ignore_index=True).dropna(subset="level")
    # Tables start at zero, so the untrained reference is the usual random start.
    untrained, rng = vectors[vectors["variant"] == "trained"], np.random.default_rng(0)
    noise = [rng.standard_normal(len(vector), np.float32) for vector in untrained["vector"]]
    untrained = untrained.assign(variant="untrained", vector=noise)
    fits.vectors, fits.embeddings = tables[0], pd.concat([vectors, untrained], ignore_index=True)
