"""Turns a request into a config, and refuses a bad one before any work starts."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from catgrid.core.config import Config, TableConfig, check_config, plain
from catgrid.core.errors import CatgridError
from catgrid.core.files import HOME, existing, sha256
from catgrid.engine.recipe import Recipe
from catgrid.workflow.compose import mentioned, resolve
from catgrid.workflow.request import Request

MOST_RUNS = 1_000_000
FOR_COUNTIES = r"(sources?|test_years|first_year|window|prefer|task\.(?!table\b)[\w-]+)(\..*)?"
ON_CPU = ("catgrid.models.tree.", "catgrid.models.linear.", "catgrid.models.net.")
# The Slurm plugin comes to poll every 180 s, and a job that squeue has forgotten never ends for it.
LEAST_JOB_AGE_S = 200


def configure(request: Request) -> Config:
    config = resolve(request)
    if request.overlay and not request.lists_grid and (unused := _unused(config, request)):
        group, name = unused[0]
        raise CatgridError(
            f"The effort {request.overlay!r} does not try the {group} {name!r}, so its settings "
            f"would change nothing. To try it, add '{group}s=[{name}]'."
        )
    if request.table:
        if config.tasks != ["table"] or config.task["table"].table:
            raise CatgridError("catgrid compare has one task, whose table is set by its flags.")
        if ignored := [name for name in request.overridden if re.fullmatch(FOR_COUNTIES, name)]:
            raise CatgridError(
                f"{ignored[0]} is for the county experiments, and would change nothing on a table."
            )
        config.task["table"].table = TableConfig(**request.table)
    check_config(config)
    _check_tasks(config)
    _find_files(config, request)
    _check_entries(config, request)
    if _all_on_cpu(config):  # a GPU would only make them wait their turn
        config = replace(config, device="cpu")
    for group, name in _unused(config, request):
        listed = replace(request, overrides=[*request.overrides, f"{group}s=[{name}]"])
        _check_entries(resolve(listed), listed)
    return config


def _all_on_cpu(config: Config) -> bool:
    networks = [entry["network"] for entry in config.encoding.values() if entry.get("network")]
    models = [*config.model.values(), *networks]
    return all(str(model.get("_target_")).startswith(ON_CPU) for model in models)


def _unused(config: Config, request: Request) -> list[tuple[str, str]]:
    """The models and encodings that an override names, but the grid does not."""
    named = (re.match(r"(model|encoding)\.([\w-]+)\.", name) for name in request.overridden)
    return [(m[1], m[2]) for m in named if m and m[2] not in getattr(config, m[1])]


def fold_count(config: Config, name: str) -> int:
    """The most folds that the task can have. Their names depend on the data."""
    task = config.task[name]
    if task.table and task.table.split_column:
        return 1
    count = task.split.get("test_years") or task.split.get("folds") or 1
    return count if isinstance(count, int) else len(count)


def input_files(config: Config) -> list[Path]:
    """The user's tables and saved embeddings."""
    tables = (task.table.path for task in config.task.values() if task.table and not task.download)
    saved = (entry["path"] for entry in config.encoding.values() if "sha256" in entry)
    return [Path(path) for path in (*tables, *saved) if path]


def _check_tasks(config: Config) -> None:
    for name, task in config.task.items():
        if (task.download or task.data.get("_target_", "").endswith(".prepare")) and not task.table:
            raise CatgridError(f"task.{name}.table needs a path and a target.")
        if task.table and (odd := task.data.keys() - {"_target_", *plain(task.table)}):
            raise CatgridError(f"There is no setting task.{name}.data.{min(odd)}.")
        if task.half_life and task.table and not task.table.time:
            raise CatgridError(f"task.{name}.half_life weights rows by age, so it needs --time.")
    if config.outlook and not any(task.subject for task in config.task.values()):
        raise CatgridError(
            "outlook=true looks beyond a panel of months. To score new rows of a table, use "
            "catgrid predict."
        )
    if config.max_rows and not all(task.table for task in config.task.values()):
        raise CatgridError("max_rows samples a table that is read from a file or a frame.")
    if config.race and any(task.validation != "folds" for task in config.task.values()):
        raise CatgridError("race needs every task to have validation: folds.")
    runs = (len(config.encodings) * len(config.models) + len(config.cells)) * len(config.seeds)
    if runs * sum(fold_count(config, name) for name in config.tasks) > MOST_RUNS:
        raise CatgridError(f"The grid has more than {MOST_RUNS:,} runs. List fewer.")


def _find_files(config: Config, request: Request) -> None:
    """Make absolute the paths of tables and saved embeddings."""

    def found(path: Path, hint: str = "") -> str:
        return str(existing(path, request.cwd, hint).absolute())

    for name, task in config.task.items():
        if task.table and task.table.path and task.download:
            task.table.path = str(request.root / "downloads" / Path(task.table.path).name)
        elif task.table and task.table.path:
            hint = "" if request.table else " Give its folder as mirror=."
            task.table.path = found(Path(request.address or "", task.table.path), hint)
        elif task.table and not request.table:
            raise CatgridError(f"task.{name}.table needs a path and a target.")
    for name, entry in config.encoding.items():
        if entry.get("_target_", "").endswith(".SavedEmbedding"):
            if entry["path"] is None:
                raise CatgridError(f"There is no file to read: set encoding.{name}.path.")
            entry["path"] = found(Path(entry["path"]))
            entry["sha256"] = sha256(Path(entry["path"]))


def _check_entries(config: Config, request: Request) -> None:
    """Build the models and encodings that the user may have changed. Tests build the rest."""
    own = {k: p for k, p in mentioned(request).items() if not p.is_relative_to(HOME / "conf")}
    for group in ("model", "encoding"):
        for name, entry in getattr(config, group).items():
            parts = (f"{group}.{name}", *["model."] * ("network" in entry))
            if own or any(setting.startswith(parts) for setting in request.overridden):
                try:
                    _build(group, entry)
                except CatgridError as error:
                    where = f" in {own[group, name]}" if (group, name) in own else ""
                    raise CatgridError(f"{group} {name!r}{where}: {error}") from error


def _build(group: str, entry: Any) -> None:
    from catgrid.engine.build import build_encoder, build_model

    if "_target_" not in entry:
        raise CatgridError("it needs a _target_, the class to build.")
    if group == "encoding":
        return build_encoder(Recipe.of(entry, {})).check()
    build_model(recipe := Recipe.of({}, entry))
    for setting, space in entry.get("search", {}).items():
        space = space if isinstance(space, dict) else {}
        tried = space.get("choices", [space.get("low"), space.get("high")])
        numbers = all(isinstance(value, int | float) for value in tried)
        if not tried or ("choices" not in space and not (numbers and tried[0] <= tried[1])):
            raise CatgridError(f"search.{setting} needs choices, or a low below its high.")
        for value in tried:
            build_model(recipe.with_params({setting: value}))


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def check_gpu(on_cluster: bool) -> None:
    if on_cluster and shutil.which("sinfo"):
        found, why = "gpu" in _output("sinfo", "-h", "-o", "%G"), "Slurm lists no node with a GPU"
    else:
        # Torch also lists GPUs that its build has no kernels for, so one is run.
        probe = "import torch; print((torch.ones(1, device='cuda') + 1).item())"
        found = _output(sys.executable, "-P", "-c", probe).strip() == "2.0"
        why = "torch finds no GPU on this machine that it can use"
    if not found:
        raise CatgridError(f"device=cuda, but {why}. Use device=cpu.")


def check_polling() -> None:
    """For a Slurm that is polled with squeue."""
    age = re.search(r"MinJobAge\s*= (\d+)", _output("scontrol", "show", "config"))
    if age and 0 < int(age[1]) < LEAST_JOB_AGE_S:
        raise CatgridError(
            f"This Slurm forgets a finished job after {age[1]} s, which may be before squeue is "
            "next asked. Add --slurm-status-command sacct, or have MinJobAge raised to "
            f"{LEAST_JOB_AGE_S}."
        )
