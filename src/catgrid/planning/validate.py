"""Refuses a bad config before any work starts."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, Literal

from catgrid.errors import CatgridError
from catgrid.planning.config import GROUPS, NAME
from catgrid.planning.plan import without_search
from catgrid.planning.request import Request
from catgrid.settings import check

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
}
TASK: dict[str, Any] = {
    "data": dict,
    "split": dict,
    "drop": list,
    "categories": list | None,
    "scale": Literal["plain", "log", "ratio"],
    "half_life": float | None,
}


def validate(request: Request, config: dict[str, Any]) -> None:
    for name, kind in ROOT.items():
        check(name, config.get(name), kind)
    for task, settings in config["task"].items():
        for name, kind in TASK.items():
            check(f"task.{task}.{name}", settings.get(name), kind)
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
    for group in ("model", "encoding"):
        for name in config[group]:
            if _is_custom(request, group, name):
                _build(config, group, name)


def _is_custom(request: Request, group: str, name: str) -> bool:
    """Whether to build the entry as a check. Tests build the shipped ones, which saves imports."""
    parts = [f"{group}.{name}", *["model.mlp"] * (group == "encoding")]
    return len(request.conf_folders) > 1 or any(part in request.set for part in parts)


def _build(config: dict[str, Any], group: str, name: str) -> None:
    from catgrid.experiment.build import build_encoder, build_model

    entry = config[group][name]
    if not isinstance(entry, dict) or "_target_" not in entry:
        raise CatgridError(f"{group} {name!r} needs a _target_, the class to build.")
    run = {group: without_search(entry), "seed": 0, "threads": 1, "device": "cpu"}
    try:
        build_model(run) if group == "model" else build_encoder(run).check()
        for setting, space in entry.get("search", {}).items():
            if not isinstance(space, dict) or not (
                "choices" in space or {"low", "high"} <= {*space}
            ):
                raise CatgridError(f"search.{setting} needs low and high, or choices.")
    except CatgridError as error:
        raise CatgridError(f"{group} {name!r}: {error}") from error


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
