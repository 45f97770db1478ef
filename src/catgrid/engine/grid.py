"""The runs of a comparison, and the keys that name their results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, Self

from catgrid.core.code import code_hash, targets
from catgrid.core.config import LOGGED, TUNED, Config, Node
from catgrid.core.errors import CatgridError
from catgrid.core.files import digest
from catgrid.engine.recipe import Recipe

if TYPE_CHECKING:  # planning lists the runs without loading pandas
    from catgrid.engine.task import Task


class Cell(NamedTuple):
    encoding: str
    model: str

    def __str__(self) -> str:
        return f"{self.encoding} x {self.model}"


class Run(NamedTuple):
    encoding: str
    model: str
    fold: int  # its position among the task's folds
    seed: int
    tuned: bool = False

    @property
    def cell(self) -> Cell:
        return Cell(self.encoding, self.model + TUNED * self.tuned)


@dataclass(frozen=True)
class Grid:
    encodings: dict[str, Node]
    models: dict[str, Node]
    pairs: list[list[str]]  # of an encoding and a model
    favourite: list[str]  # the pair that a race never drops, if any
    logged: list[list[str]]  # the pairs that only a skewed target gets
    race: list[int]
    seeds: list[int]
    tune: int
    threads: int
    device: str
    code: dict[str, str]  # hashes of what every run uses, and of each encoding and model

    @classmethod
    def of(cls, config: Config) -> Self:
        code = {"run": code_hash(["catgrid.engine.run"])}
        if config.tune:
            code["tuning"] = code_hash(["catgrid.engine.tuning"])
        logs = {m + LOGGED: config.model[m] | {"scale": "log"} for _, m in config.logged}
        for group, entries in {"encoding": config.encoding, "model": config.model | logs}.items():
            code |= {f"{group}.{name}": code_hash(targets(e)) for name, e in entries.items()}
        settings = config.race, config.seeds, config.tune, config.threads, config.device, code
        logged = [[encoding, model + LOGGED] for encoding, model in config.logged]
        listed = [*product(config.encodings, config.models), *config.cells, *logged]
        pairs = [*map(list, dict.fromkeys(map(tuple, listed)))]
        favourite = list(config.cells[0]) if config.cells else []
        return cls(config.encoding, config.model | logs, pairs, favourite, logged, *settings)

    def suited(self, task: Task) -> Self:
        """With the task's own settings, and the cells that its target calls for."""
        left_out = self.logged if self.logged not in ([], self.pairs) and not task.is_skewed else []
        own = task.config.settings or {}
        models = _merged(self.models, own.get("model", {}))
        if task.config.shortcuts:
            from catgrid.engine.shortcuts import changes

            models = {name: model | changes(model, task.data) for name, model in models.items()}
        return replace(
            self,
            encodings=_merged(self.encodings, own.get("encoding", {})),
            models=models,
            pairs=[pair for pair in self.pairs if pair not in left_out],
        )

    @property
    def cells(self) -> list[Cell]:
        return [Cell(*pair) for pair in self.pairs]

    def runs(self, folds: int) -> Iterator[Run]:
        """By fold and seed, since those runs share their prepared rows."""
        for fold, seed, (encoding, model) in product(range(folds), self.seeds, self.pairs):
            yield Run(encoding, model, fold, seed)
            if self.tune and self.models[model].get("search"):
                yield Run(encoding, model, fold, seed, tuned=True)

    def recipe(self, run: Run) -> Recipe:
        entries = self.encodings[run.encoding], self.models[run.model]
        return Recipe.of(*entries, run.seed, self.threads, self.device)

    def encoding_key(self, task: Task, run: Run, recipe: Recipe) -> str:
        encoding = recipe.encoding | ({"path": None} if "sha256" in recipe.encoding else {})
        code = [self.code["run"], self.code[f"encoding.{run.encoding}"]]
        rows = task.fold_keys[task.folds[run.fold].name], task.scale(recipe.model)
        return digest(rows, encoding, recipe.seed, recipe.threads, recipe.device, code)

    def search_key(self, task: Task, run: Run) -> str:
        """Names a tuned run's trials, which all of its seeds share."""
        first = self.key(task, run._replace(seed=self.seeds[0], tuned=False))
        return digest(first, self.models[run.model]["search"], self.code["tuning"])

    def key(self, task: Task, run: Run) -> str:
        """A hash of all that the run's result depends on."""
        recipe, fold = self.recipe(run), task.folds[run.fold].name
        names = task.name, *run.cell, fold
        model = recipe.model, self.code[f"model.{run.model}"]
        search = (self.search_key(task, run), self.tune) if run.tuned else None
        return digest(names, self.encoding_key(task, run, recipe), model, search)

    def check_code(self, run: Run) -> None:
        """Refuse a result of code that was edited after the keys were made."""
        used = {
            "run": ["catgrid.engine.run"],
            f"encoding.{run.encoding}": list(targets(self.encodings[run.encoding])),
            f"model.{run.model}": list(targets(self.models[run.model])),
        }
        if any(code_hash(names) != self.code[part] for part, names in used.items()):
            raise CatgridError("The code changed after this command began. Run it again.")


def _merged(node: Node, changes: Node) -> Node:
    return node | {
        key: _merged(node.get(key) or {}, value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }
