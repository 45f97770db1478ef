"""Composes the Hydra config, in which `conf/model/mlp.yaml` appears as `model.mlp`."""

import re
from pathlib import Path
from typing import Any

from hydra import compose, initialize
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from catgrid.core.errors import CatgridError, nearest
from catgrid.planning.request import Request

GROUPS = ("source", "task", "encoding", "model")
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")


def available(request: Request, group: str) -> dict[str, Path]:
    folders = reversed(request.conf_folders)
    return {
        path.stem: path for folder in folders for path in sorted(folder.glob(f"{group}/*.yaml"))
    }


def _mentioned(request: Request) -> list[tuple[str, str]]:
    """The groups' files that the request can reach by name. Composing all would take seconds."""
    files = {(g, n): p for g in (*GROUPS, "experiment") for n, p in available(request, g).items()}
    roots = (root for folder in request.conf_folders for root in folder.glob("catgrid.yaml"))
    texts = [request.set, request.experiment, next(roots).read_text(encoding="utf-8")]
    reached = []
    while texts:
        words = set(NAME.findall(re.sub(r"(?m)^\s*#.*", "", texts.pop())))
        for group, name in [key for key in files if key[1] in words]:
            texts.append(files.pop((group, name)).read_text(encoding="utf-8", errors="replace"))
            reached.append((group, name))
    return sorted(key for key in reached if key[0] in GROUPS)


def _compose(request: Request, overrides: list[str]) -> DictConfig:
    mounted = [{f"{group}@{group}.{name}": name} for group, name in _mentioned(request)]
    ConfigStore.instance().store(
        "catgrid_request",
        {
            "defaults": ["_self_", "catgrid", *mounted, {"experiment": request.experiment}],
            "hydra": {"searchpath": [f"file://{folder}" for folder in request.conf_folders]},
        },
    )
    with initialize(version_base="1.3", config_path=None):
        return compose("catgrid_request", overrides)


def _explain(request: Request, error: Exception) -> str:
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        *parents, last = unknown[1].split(".")
        node: Any = OmegaConf.to_container(_compose(request, []))
        for part in parents:
            node, last = (node[part], last) if part in node else (node, part)
            if part == last:
                break
        known = node if isinstance(node, dict) else ()
        return f"There is no setting {unknown[1]}. {nearest(last, known)}"
    return f"The configuration cannot be read: {error}"


def resolve(request: Request) -> dict[str, Any]:
    """The config as plain values, with only the entries of each group that are listed."""
    experiments = available(request, "experiment")
    if request.experiment not in experiments:
        hint = nearest(request.experiment, experiments)
        raise CatgridError(f"There is no experiment {request.experiment!r}. {hint}")
    for override in request.overrides:
        if (key := override.partition("=")[0].lstrip("+~")) in (*GROUPS, "experiment"):
            how = "outside set" if key == "experiment" else f"as a list: {key}s=[...]"
            raise CatgridError(f"{override} is no override. Give it {how}.")
    try:
        config: Any = OmegaConf.to_container(_compose(request, request.overrides), resolve=True)
    except (HydraException, OmegaConfBaseException, YAMLError, UnicodeError) as error:
        raise CatgridError(_explain(request, error)) from error
    for group in GROUPS:
        names, entries = config.get(f"{group}s"), config.get(group, {})
        if not isinstance(names, list) or not (names or group == "source"):
            raise CatgridError(f"{group}s is {names!r}, but must be a list such as {group}s=[a,b].")
        for name in names:
            if not isinstance(name, str) or name not in entries:
                hint = nearest(str(name), {*entries, *available(request, group)})
                raise CatgridError(f"There is no {group} {name!r}. {hint}")
        config[group] = {name: entries[name] for name in names}
        config[f"{group}s"] = list(config[group])
    return config
