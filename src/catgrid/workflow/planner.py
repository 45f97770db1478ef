"""Lays out the jobs of a request."""

import math
import os
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Any

from catgrid.core.errors import CatgridError
from catgrid.core.files import digest, sha256
from catgrid.planning import provenance
from catgrid.planning.code import code_hash, grid_code, targets
from catgrid.planning.config import resolve
from catgrid.planning.plan import Job, Plan, without_search
from catgrid.planning.request import Request
from catgrid.planning.validate import MOST_RUNS, check_entries, check_settings

RULES = ("generate", "download", "tidy", "panel", "dataset", "train", "finish", "report", "track")
Need = tuple[str, str]


def make_plan(request: Request) -> Plan:
    if set("{}") & set(str(request.folder)):
        raise CatgridError(f"Snakemake cannot use a path with braces: {request.folder}.")
    config = resolve(request)
    if request.table:
        if config["tasks"] != ["table"] or "table" in config["task"]["table"]:
            raise CatgridError("catgrid compare has one task, whose table is set by its flags.")
        config["task"]["table"]["table"] = dict(request.table)
    check_settings(config)
    _hash_files(config, request)
    planner = _Planner(config, request)
    plan = Plan(
        experiment=request.experiment,
        root=str(request.root),
        output=str(request.folder),
        mirror=request.address,
        overrides=request.overrides,
        command=request.reproduce(),
        config=config,
        code=planner.code,
        provenance={"commit": provenance.commit(), "packages": provenance.packages()},
        jobs=planner.jobs,
    )
    # Checking a changed model imports its library, which a repeated request can do without.
    passed = plan.work / "plans" / f"{digest(config, planner.code)}.valid"
    if not passed.exists():
        check_entries(request, config)
    planner.lay_out()
    if passed.parent.exists():
        passed.touch()
    return plan


def _hash_files(config: dict[str, Any], request: Request) -> None:
    """Make absolute the paths of tables and saved embeddings, and note what the files hold."""
    tables = [task["table"] for task in config["task"].values() if "table" in task]
    saved = [entry for entry in config["encoding"].values() if "path" in entry]
    for entry in tables + saved:
        base = request.address if entry in tables and request.address else ""
        path = request.path(str(Path(base, str(entry["path"]))))
        if entry["path"] is None:
            raise CatgridError("There is no file to read: set encoding.saved_embedding.path.")
        if not path.is_file():
            hint = " Give its folder as mirror=." if entry in tables and not request.table else ""
            raise CatgridError(f"There is no file {entry['path']}.{hint}")
        entry |= {"path": str(path), "sha256": sha256(path)}


class _Planner:
    def __init__(self, config: dict[str, Any], request: Request) -> None:
        self.config, self.request = config, request
        self.code = grid_code(config, bool(config.get("tune")))
        self.jobs: dict[str, dict[str, Job]] = {rule: {} for rule in RULES}

    def add(self, rule: str, label: str, recipe: Any, needs: list[Need], **job: Any) -> Need:
        name = f"{label}-{digest(recipe, needs, job)[:12]}"
        self.jobs[rule][name] = {"needs": needs, **job}
        return rule, name

    def lay_out(self) -> None:
        config = self.config
        tidy = [self.source(name, source) for name, source in config["source"].items()]
        code = code_hash(["catgrid.counties.panel.build"])
        panel = [self.add("panel", "panel", code, tidy)] if tidy else []
        finished = [self.task(name, task, panel) for name, task in config["task"].items()]
        page = [sha256(path) for path in sorted((_package() / "report").rglob("*.*"))
                if "__pycache__" not in path.parts]  # fmt: skip
        code = code_hash(["catgrid.jobs.publish", "catgrid.tracking.sync"])
        recipe = [code, page, config["report"], config["blend"], self.request.reproduce()]
        self.add("report", "report", recipe, finished)
        store = os.environ.get("MLFLOW_TRACKING_URI") or str(self.request.root)
        self.add("track", "track", [code, config["blend"], store], finished)

    def source(self, name: str, source: dict[str, Any]) -> Need:
        mirror, needs = self.request.address, []
        if source.get("synthetic"):
            needs = [
                self.add("generate", "synthetic", code_hash(["catgrid.counties.sources.demo"]), [])
            ]
        downloads = []
        for file in source["files"]:
            copy = Path(mirror or "") / file["name"]
            content = sha256(copy) if mirror and copy.is_file() else None
            recipe = [mirror, content, self.config["check_hashes"]]
            downloads.append(self.add("download", name, recipe, needs, source=name, file=file))
        recipe = [source, code_hash(["catgrid.counties.sources.tidy", *targets(source)])]
        return self.add("tidy", name, recipe, downloads, source=name)

    def task(self, name: str, task: dict[str, Any], panel: list[Need]) -> Need:
        code = code_hash(["catgrid.jobs.data", *targets(task["data"])])
        saved = [entry["sha256"] for entry in self.config["encoding"].values() if "path" in entry]
        needs = panel if task.get("panel") else []
        dataset = self.add("dataset", name, [task, code, saved], needs, task=name)
        trained = self.training(name, task, dataset)
        settings = [self.config[key] for key in ("explain", "outlook", "seeds", "tasks")]
        recipe = [code_hash(["catgrid.jobs.finish"]), settings]
        return self.add("finish", name, recipe, [dataset, *trained], task=name)

    def training(self, name: str, task: dict[str, Any], dataset: Need) -> list[Need]:
        """Jobs of runs that share a model's library, so that it is imported once for many."""
        config = self.config
        batches: dict[tuple[str, Any], list[list]] = defaultdict(list)
        cells = list(product(config["encodings"], config["models"]))
        folds, seeds = range(_fold_count(task)), config["seeds"]
        if len(cells) * len(folds) * len(seeds) * len(config["task"]) > MOST_RUNS:
            raise CatgridError(f"The grid has more than {MOST_RUNS:,} runs. List fewer.")
        for fold, seed, (encoding, model) in product(folds, seeds, cells):
            library = config["model"][model]["_target_"].rpartition(".")[2].lower()
            batches[library, None].append([encoding, model, fold, seed, False])
            if config["tune"] and config["model"][model].get("search"):
                batches[f"{model}-tuned", (encoding, fold)].append(
                    [encoding, model, fold, seed, True]
                )
        jobs = []
        for (label, search), runs in batches.items():
            size = len(runs) if search else _even(len(runs), config["runs_per_job"])
            for start in range(0, len(runs), size):
                part = runs[start : start + size]
                recipe = self.recipe(part, bool(search))
                jobs.append(
                    self.add("train", f"{name}-{label}", recipe, [dataset], task=name, runs=part)
                )
        return jobs

    def recipe(self, runs: list[list], tuned: bool) -> Any:
        config = self.config
        used = {("encoding", run[0]) for run in runs} | {("model", run[1]) for run in runs}
        entries = {f"{group}.{name}": config[group][name] for group, name in used}
        code = [self.code[name] for name in ["run", *sorted(entries)]]
        search = (
            [config["tune"], config["seeds"][0], self.code["tuning"], entries] if tuned else None
        )
        return [without_search(entries), code, search, config["threads"], config["device"]]


def _package() -> Path:
    return Path(__file__).parents[1]


def _even(total: int, most: int) -> int:
    return math.ceil(total / math.ceil(total / most))


def _fold_count(task: dict[str, Any]) -> int:
    """The most folds that the task can have. Their names depend on the data."""
    if task.get("table", {}).get("split_column"):
        return 1
    count = task["split"].get("test_years") or task["split"].get("folds") or 1
    return count if isinstance(count, int) else len(count)
