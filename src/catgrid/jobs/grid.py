"""A task's runs: their resolved configs, and the keys that name their records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from catgrid.core.files import digest
from catgrid.engine.record import TUNED, Record
from catgrid.engine.splits import Fold
from catgrid.jobs.data import load_task
from catgrid.planning.plan import Plan, without_search


@dataclass(frozen=True)
class Run:
    blank: Record  # its key, names and config, with no result yet
    fold: Fold
    job: str
    base_model: str
    search_key: str | None  # names the trials of a tuned run

    @property
    def config(self) -> dict[str, Any]:
        return self.blank.config


class Grid:
    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.name = plan, name
        self.task = load_task(plan, name)

    @cached_property
    def _fold_keys(self) -> dict[str, str]:
        """All that a fold's fits depend on but their encoding, model and seed."""
        config, data = self.task.config, self.task.data
        rules = [config["scale"], config["half_life"], config["split"].get("gap")]
        return {
            fold.name: digest(
                data.fingerprint(fold.train, fold.test, fold.inner, fold.val),
                rules,
                self.plan.code["run"],
            )
            for fold in self.task.folds
        }

    def config(self, fold: Fold, seed: int, **parts: Any) -> dict[str, Any]:
        settings = {name: self.plan.config[name] for name in ("threads", "device")}
        return {"task": self.task.config, **parts, "fold": fold.name, "seed": seed, **settings}

    def encoding_key(self, config: dict[str, Any], name: str) -> str:
        encoding = {key: value for key, value in config["encoding"].items() if key != "path"}
        settings = [config["seed"], config["threads"], config["device"]]
        code = self.plan.code[f"encoding.{name}"]
        return digest(self._fold_keys[config["fold"]], encoding, settings, code)

    def run(
        self, encoding: str, model: str, fold: Fold, seed: int, tuned: bool = False, job: str = ""
    ) -> Run:
        entries = self.plan.config
        parts = {"encoding": entries["encoding"][encoding], "model": entries["model"][model]}
        if parts["encoding"].get("network", {}).get("_target_") == parts["model"]["_target_"]:
            parts["encoding"] = parts["encoding"] | {"network": parts["model"]}  # trained jointly
        config = self.config(fold, seed, **without_search(parts))
        names, search_key = (self.name, encoding, model + TUNED * tuned, fold.name, seed), None
        recipe = [self.encoding_key(config, encoding), config["model"]]
        recipe.append(self.plan.code[f"model.{model}"])
        if tuned:
            first = self.run(encoding, model, fold, entries["seeds"][0])
            search_key = digest(first.blank.key, parts["model"]["search"], self.plan.code["tuning"])
            recipe += [search_key, entries["tune"]]
        blank = Record(digest(names, recipe), *names, config=config)
        return Run(blank, fold, job, model, search_key)

    def runs(self, *jobs: str) -> list[Run]:
        """The runs of these jobs, or of all the task's."""
        planned, folds = self.plan.jobs["train"], self.task.folds
        return [
            self.run(encoding, model, folds[fold], seed, tuned, job)
            for job in jobs or [name for name in planned if planned[name]["task"] == self.name]
            for encoding, model, fold, seed, tuned in planned[job]["runs"]
            if fold < len(folds)
        ]
