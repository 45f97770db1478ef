"""What follows a task's training: the choice, explanations, and the winner fitted on all rows."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from catgrid.core.code import code_hash
from catgrid.core.config import TUNED, Config, plain
from catgrid.core.errors import CatgridError
from catgrid.core.files import digest
from catgrid.engine import derived, pooling, scoring, tuning
from catgrid.engine.explanations import Fits, embeddings, later_dates, optional, stack_embeddings
from catgrid.engine.grid import Cell, Run
from catgrid.engine.recipe import Saved
from catgrid.engine.record import Record
from catgrid.engine.results import TaskResults
from catgrid.engine.schedule import Work, share_out
from catgrid.engine.training import WORKER_MODULE, Trainer, Watcher, train
from catgrid.engine.workers import Worker


def collect(trainer: Trainer, runs: list[Run]) -> list[Record]:
    """These runs' records, in the order of the config. No other record is ever read."""
    cells = {cell: place for place, cell in enumerate(trainer.grid.cells)}
    runs = sorted(runs, key=lambda run: (cells[Cell(run.encoding, run.model)], run.tuned))
    records = list(filter(None, map(trainer.record, runs)))
    if len(records) < len(runs):
        raise CatgridError(f"Records of {trainer.task.name} have gone. Run the command again.")
    return records


def conclude(trainer: Trainer, config: Config, team: list[Worker]) -> tuple[TaskResults, Fits]:
    """The task's results, with the baselines and the blend, and what was fitted for them."""
    task, trained = trainer.task, collect(trainer, [r for heat in trainer.heats() for r in heat])
    records = pooling.settle(task, trained)
    records += derived.records(task, records, config.blend)
    folds = {fold.name: fold for fold in task.folds}
    found = TaskResults(task.name, plain(task.config), task.data, folds, records)
    return _finish(trainer, found, trained, config, team)


def choose(
    trainer: Trainer, found: TaskResults, config: Config, team: list[Worker], watcher: Watcher
) -> tuple[TaskResults, Fits]:
    """The same results, for the cell that `found` has as chosen."""
    runs = [run for run in trainer.runs() if run.cell in found.members]
    trained = collect(trainer, train(trainer, team, watcher, runs))
    if found.chosen in found.dropped:  # its stated error is to be that of all folds too
        own = [r for r in pooling.settle(trainer.task, trained) if r.cell == found.chosen]
        place = [record.cell for record in found.records].index(found.chosen)
        others = [record for record in found.records if record.cell != found.chosen]
        found = replace(found, records=others[:place] + own + others[place:])
    for record in trained:
        if record.status != "ok" and record.cell in found.members:
            raise CatgridError(f"{record.cell} cannot be saved: {record.reason}")
    return _finish(trainer, found, trained, config, team)


def _finish(
    trainer: Trainer, found: TaskResults, trained: list[Record], config: Config, team: list[Worker]
) -> tuple[TaskResults, Fits]:
    task, records, about = trainer.task, found.records, found.data.about
    fits = _fit(trainer, found, trained, config, team)
    shown = {name: getattr(fits, name) for name in ("importance", "future", "later")}
    shown |= {} if found.chosen else {"embeddings": fits.embeddings}
    if task.choosing.pooled:  # they repeat the other folds' test predictions
        records = [r if r.val is None else replace(r, val=r.val[:0].copy()) for r in records]
    return replace(
        found,
        **shown,
        records=records,
        data=replace(found.data, about=replace(about, notes=about.notes + fits.warnings)),
        saved_bytes=len(fits.predictor or b"") or None,
        threshold=scoring.threshold(task, found.runs(found.selected)),
    ), fits


def _fit(
    trainer: Trainer, found: TaskResults, trained: list[Record], config: Config, team: list[Worker]
) -> Fits:
    """From the shelf, if the same was concluded before."""
    data, saves = found.data, bool(found.data.about.schema) and len(config.tasks) == 1
    rules = found.config | {"report": None}
    settings = config.explain, config.outlook, saves, config.seeds, rules, vars(data.about)
    records = [(record.key, record.status) for record in found.records], found.chosen
    key = digest(records, data.fingerprint(), settings, code_hash([__name__, WORKER_MODULE]))
    if kept := trainer.shelf.get("conclusions", key):
        return pickle.loads(kept)
    fits = Fits()
    tables: dict[tuple[int, str], pd.DataFrame | None] = {}
    works: list[Work] = []
    if config.explain and not found.chosen:
        works += embeddings(trainer, found, tables, fits)
    if members := [_Member(trainer, found, trained, cell) for cell in found.members]:
        explain = partial(_explain, members[0], fits, config)
        works.append(Work(members[0].recipe.model["_target_"], explain))
        if saves:
            save = partial(_save, found, members, fits)
            works.append(Work(_slowest_import(members, trained), save))
    share_out(works, team)
    stack_embeddings([table for table in tables.values() if table is not None], fits)
    if not fits.warnings:
        trainer.shelf.put("conclusions", key, pickle.dumps(fits))
    return fits


def _slowest_import(members: list[_Member], trained: list[Record]) -> str:
    """Of the libraries that the refits need, the one that is least worth importing again."""
    seconds = {r.config["model"]["_target_"]: r.metrics["import_s"] for r in trained if r.metrics}
    nodes = (node for m in members for node in (m.recipe.model, m.recipe.network) if node)
    return max((node["_target_"] for node in nodes), key=lambda name: seconds.get(name, 0))


class _Member:
    """A cell of the selected model, with the first seed."""

    def __init__(
        self, trainer: Trainer, found: TaskResults, trained: list[Record], cell: Cell
    ) -> None:
        task, seed, tuned = trainer.task, trainer.grid.seeds[0], cell.model.endswith(TUNED)
        records = [record for record in trained if (record.cell, record.seed) == (cell, seed)]
        self.trainer, self.weight = trainer, found.members[cell]
        self.rounds = pooling.best_rounds(task, records)
        if task.choosing.all_folds and not task.choosing.pooled:
            # One odd period may stop after a handful of trees.
            periods = [record.metrics.get("rounds", 0) for record in records]
            self.rounds = int(max(np.median(periods), periods[-1])) or None
        self.factors = scoring.saved_factors(found.runs(cell))
        self.last = Run(
            cell.encoding, cell.model.removesuffix(TUNED), len(task.folds) - 1, seed, tuned
        )
        self.recipe = trainer.grid.recipe(self.last).with_params(tuning.best(records[-1].trials))

    def tested(self, worker: Worker) -> bytes:
        return self.trainer.tested(self.last, worker)


def _explain(member: _Member, fits: Fits, config: Config, worker: Worker) -> None:
    """For a blend, its heaviest cell stands in."""
    trainer, rows = member.trainer, member.trainer.task.data.rows
    if config.explain:
        with optional("the importances", fits):
            tested = member.tested(worker)
            fits.importance = trainer.step(
                worker, "importances", tested, member.rounds, member.factors
            )
    if len(future := np.flatnonzero(rows["y"].isna() & config.outlook)):
        predicted = trainer.step(
            worker, "predict_future", member.recipe, member.tested(worker), future
        )
        fits.future = rows.iloc[future].assign(prediction=predicted)
    with optional("the error on later dates", fits):
        fits.later = later_dates(trainer, member.recipe, worker)


def _save(found: TaskResults, members: list[_Member], fits: Fits, worker: Worker) -> None:
    cells = [Saved(m.recipe, m.weight, m.rounds, m.factors, m.tested(worker)) for m in members]
    fits.predictor = members[0].trainer.step(worker, "predictor", cells, found.runs(found.selected))
