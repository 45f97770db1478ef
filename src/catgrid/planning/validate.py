"""Refuses a bad config before any work starts."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, Literal

from catgrid.core.errors import CatgridError, nearest
from catgrid.core.settings import check
from catgrid.planning.config import GROUPS, NAME, available
from catgrid.planning.plan import without_search
from catgrid.planning.request import HOME, Request

MOST_RUNS = 1_000_000
ROOT: dict[str, Any] = {
    "seeds": Sequence[int],
    "test_years": Sequence[int] | int,
    "first_year": int,
    "window": int | None,
    "folds": int,
    "tune": int,
    "threads": int,
    "device": Literal["cpu", "cuda"],
    "check_hashes": bool,
    "runs_per_job": int,
    "blend": bool,
    "explain": bool,
    "outlook": bool,
    "slurm": dict,
    "report": dict,
    **dict.fromkeys(GROUPS, dict),
    **{f"{group}s": list for group in GROUPS},
}
REPORT: dict[str, Any] = {
    "kind": Literal["grid", "trees", "cardinality", "tables", "ablation"],
    "title": str,
    "caveats": list,
}
TASK: dict[str, Any] = {
    "data": dict,
    "split": dict,
    "drop": list,
    "categories": list | None,
    "scale": Literal["plain", "log", "ratio"],
    "half_life": float | None,
    "table": dict | None,
    **dict.fromkeys(("panel", "migration"), bool | None),
    **dict.fromkeys(("description", "label", "series", "credit"), str | None),
}
TABLE: dict[str, Any] = {
    **dict.fromkeys(("path", "target"), str),
    **dict.fromkeys(("categorical", "numeric", "dates", "drop"), list | str | None),
    **dict.fromkeys(("task", "time", "group", "split_column"), str | None),
    **dict.fromkeys(("separator", "decimal", "date_order", "sheet"), str | None),
    "header_row": int | None,
}


def _check_keys(prefix: str, settings: dict[str, Any], kinds: dict[str, Any]) -> None:
    for name in settings.keys() - kinds.keys():
        hint = nearest(str(name), kinds)
        if name == "experiment":
            hint = "Start the experiment's file with the line: # @package _global_"
        raise CatgridError(f"There is no setting {prefix}{name}. {hint}")
    for name, kind in kinds.items():
        check(prefix + name, settings.get(name), kind)


def check_settings(config: dict[str, Any]) -> None:
    """The checks that import nothing."""
    _check_keys("", config, ROOT)
    _check_keys("report.", config["report"], REPORT)
    for task, settings in config["task"].items():
        _check_keys(f"task.{task}.", settings, TASK)
        if "table" in settings or settings["data"].get("_target_", "").endswith(".prepare"):
            _check_keys(f"task.{task}.table.", settings.get("table", {}), TABLE)
        for name in settings["split"].keys() & ROOT.keys():
            check(f"task.{task}.split.{name}", settings["split"][name], ROOT[name])
    for name in ("seeds", "test_years"):
        if isinstance(config[name], list) and len(set(config[name])) < len(config[name]):
            raise CatgridError(f"{name}={config[name]} lists a value twice.")
    if max(config["seeds"]) >= 2**31 or config["folds"] < 2:
        raise CatgridError("Seeds must be below 2**31, and folds at least 2.")
    for name in (name for group in GROUPS for name in config[group]):
        if not NAME.fullmatch(name) or name.startswith("naive") or name.endswith("_tuned"):
            raise CatgridError(
                f"{name!r} cannot be a name: use letters, digits, _ and -, "
                "and neither start with naive nor end in _tuned."
            )


def check_entries(request: Request, config: dict[str, Any]) -> None:
    """Build the models and encodings that the user may have changed. Tests build the rest."""
    for group in ("model", "encoding"):
        for name in config[group]:
            parts = [f"{group}.{name}", *["model.mlp"] * (group == "encoding")]
            if len(request.conf_folders) > 1 or any(part in request.set for part in parts):
                try:
                    _build(group, config[group][name])
                except CatgridError as error:
                    file = available(request, group).get(name)
                    own = f" in {file}" if file and not file.is_relative_to(HOME / "conf") else ""
                    raise CatgridError(f"{group} {name!r}{own}: {error}") from error


def _build(group: str, entry: Any) -> None:
    from catgrid.engine.build import build_encoder, build_model
    from catgrid.engine.tuning import with_params

    if not isinstance(entry, dict) or "_target_" not in entry:
        raise CatgridError("it needs a _target_, the class to build.")
    run = {"encoding": {}, group: without_search(entry), "seed": 0, "threads": 1, "device": "cpu"}
    build_model(run) if group == "model" else build_encoder(run).check()
    for setting, space in entry.get("search", {}).items():
        space = space if isinstance(space, dict) else {}
        tried = space.get("choices", [space.get("low"), space.get("high")])
        numbers = all(isinstance(value, int | float) for value in tried)
        if not tried or ("choices" not in space and not (numbers and tried[0] <= tried[1])):
            raise CatgridError(f"search.{setting} needs choices, or a low below its high.")
        for value in tried:
            build_model(with_params(run, {setting: value}))


def check_gpu(on_cluster: bool) -> None:
    if on_cluster and shutil.which("sinfo"):
        listed = subprocess.run(["sinfo", "-h", "-o", "%G"], capture_output=True, text=True)
        found, where = "gpu" in listed.stdout, "Slurm lists no node with a GPU"
    else:
        probe = "import sys, torch; sys.exit(not torch.cuda.is_available())"
        found = subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0
        where = "torch finds no GPU on this machine"
    if not found:
        raise CatgridError(f"device=cuda, but {where}. Use device=cpu.")
