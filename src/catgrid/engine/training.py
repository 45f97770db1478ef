"""Trains the runs that have no record yet."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from catgrid.core.config import plain
from catgrid.core.errors import CatgridError, Unsupported
from catgrid.engine import race, tuning
from catgrid.engine.grid import Grid, Run
from catgrid.engine.recipe import Recipe
from catgrid.engine.record import Record
from catgrid.engine.schedule import Work, share_out
from catgrid.engine.shelf import Lent, Shelf
from catgrid.engine.task import Task
from catgrid.engine.workers import Worker

WORKER_MODULE = "catgrid.engine.steps"


class Watcher:
    """Is told how training goes. This one says nothing."""

    def begin(self, task: Task) -> None:
        """What follows is about this task."""

    def queued(self, kept: list[Record], due: int, later: int) -> None:
        """Some runs have records from before, `due` are next, and about `later` will follow."""

    def finished(self, record: Record) -> None:
        """Called from several threads."""


@dataclass
class Trainer:
    """One task under one grid. Whatever it finishes goes on the shelf at once."""

    task: Task
    grid: Grid
    shelf: Shelf
    provenance: dict[str, Any] = field(default_factory=dict)
    log: str = ""  # where a failed run's traceback is

    def __post_init__(self) -> None:
        self.grid = self.grid.suited(self.task)

    def runs(self) -> list[Run]:
        return list(self.grid.runs(len(self.task.folds)))

    def heats(self) -> Iterator[list[Run]]:
        return race.heats(self.task, self.grid, self.record)

    def record(self, run: Run) -> Record | None:
        return self.shelf.record(self.grid.key(self.task, run))

    def step(self, worker: Worker, name: str, *arguments: Any) -> Any:
        return worker.call(f"{WORKER_MODULE}:{name}", self.task, *arguments)

    def works(self, runs: Iterable[Run], finished: Callable[[Record], None]) -> Iterator[Work]:
        """The work for these runs. A shared encoding is work of its own, ahead of its runs."""
        encodings: dict[str, Work] = {}
        checked: set[tuple[int, str]] = set()

        def train(run: Run, worker: Worker) -> None:
            record = self.train(run, worker)
            if not (used := {(id(worker), run.encoding), (id(worker), run.model)}) <= checked:
                self.grid.check_code(run)
                checked.update(used)
            self.shelf.add(record)
            finished(record)

        for run in runs:
            recipe, first = self.grid.recipe(run), None
            if recipe.is_shared:
                key = self.grid.encoding_key(self.task, run, recipe)
                if key not in encodings:
                    library = (recipe.network or recipe.model)["_target_"]
                    encodings[key] = Work(library, partial(self._encode_ahead, run))
                    yield encodings[key]
                first = encodings[key]
            yield Work(recipe.model["_target_"], partial(train, run), first)

    def _encode_ahead(self, run: Run, worker: Worker) -> None:
        with suppress(CatgridError):  # its runs try again, and record the reason
            self.shared(run, self.grid.recipe(run), worker)

    def shared(
        self, run: Run, recipe: Recipe, worker: Worker, without: tuple[str, ...] = ()
    ) -> Lent | None:
        """The fits of an encoding that is too dear to fit for each model."""
        if not recipe.is_shared:
            return None
        key = "-".join([self.grid.encoding_key(self.task, run, recipe), *without])
        fit = partial(self.step, worker, "encode", recipe, run.fold, without)
        return self.shelf.lend("encoders", key, fit)

    def train(self, run: Run, worker: Worker) -> Record:
        """The run's record, whatever became of it."""
        recipe, fold = self.grid.recipe(run), self.task.folds[run.fold].name
        names = self.task.name, *run.cell, fold, run.seed
        try:
            found = self._fit(run, recipe, worker)
        except Unsupported as error:
            found = {"status": "skipped", "reason": str(error)}
        except CatgridError as error:
            found = {"status": "failed", "reason": str(error), "log": self.log}
        config = {"task": plain(self.task.config), "fold": fold}
        config |= found.pop("config", None) or asdict(recipe)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        provenance = self.provenance | {"data": self.task.data.about.inputs, "finished": now}
        key = self.grid.key(self.task, run)
        return Record(key, *names, config=config, provenance=provenance, **found)

    def _fit(self, run: Run, recipe: Recipe, worker: Worker) -> dict[str, Any]:
        """The last fold's first seed also keeps its pipeline, to be explained and refitted."""
        first_seed = run.seed == self.grid.seeds[0]
        trials = self._search(run, worker) if run.tuned else []
        recipe = recipe.with_params(tuning.best(trials))
        keep = first_seed and run.fold == len(self.task.folds) - 1
        shared = self.shared(run, recipe, worker)
        found, pipeline = self.step(worker, "execute", recipe, run.fold, shared, keep)
        if pipeline:
            self.shelf.put("models", self.grid.key(self.task, run), pipeline)
        return found | {"trials": trials if first_seed else []}

    def _search(self, run: Run, worker: Worker) -> list[tuning.Trial]:
        """Each trial goes on the shelf, so that a search resumes and its seeds share it."""
        seed, key = self.grid.seeds[0], self.grid.search_key(self.task, run)
        base, spaces = replace(self.grid.recipe(run), seed=seed), self.grid.models[run.model]

        def attempt(number: int, params: tuning.Params) -> tuning.Trial:
            def score() -> bytes:
                recipe, trial = base.with_params(params), {"number": number, "params": params}
                # A shared fit would have seen the rows that score the trial.
                alone = recipe.is_joint or self.task.choosing.pooled
                shared = None if alone else self.shared(run, recipe, worker)
                try:
                    trial["error"] = self.step(worker, "trial", recipe, run.fold, shared)
                except CatgridError as error:
                    if not number:  # nothing is stored, so the same command tries it again
                        raise
                    trial["reason"] = str(error)
                return json.dumps(trial).encode()

            return json.loads(self.shelf.once("trials", f"{key}/{number}", score))

        suggest = partial(
            worker.call, "catgrid.engine.tuning:suggest", None, spaces["search"], seed
        )
        return tuning.search(self.grid.tune, suggest, attempt)

    def tested(self, run: Run, worker: Worker) -> bytes:
        """The pipeline that the run tested. It is fitted again if the shelf has lost it."""
        key = self.grid.key(self.task, run)
        if self.shelf.get("models", key) is None:
            self._fit(run, self.grid.recipe(run), worker)
        return self.shelf.get("models", key) or b""


def train(
    trainer: Trainer, team: list[Worker], watcher: Watcher, batch: list[Run] | None = None
) -> list[Run]:
    """Train the task's runs, or a batch of them, but for those that have a record of no failure."""
    grid, every = trainer.grid, []
    watcher.begin(trainer.task)
    for number, runs in enumerate([batch] if batch else trainer.heats()):
        kept, due = [], []
        for run in runs:
            if (record := trainer.record(run)) and record.status != "failed":
                kept.append(replace(record, val=None, test=None, stages={}))
            else:
                due.append(run)
        ahead = range(number, len(trainer.task.folds) - 1) if number < len(grid.race) else ()
        later = sum(grid.race[min(k, len(grid.race) - 1)] for k in ahead) * len(grid.seeds)
        watcher.queued(kept, len(due), later * bool(due) * trainer.task.choosing.all_folds)
        share_out(trainer.works(due, watcher.finished), team)
        every += runs
    return every
