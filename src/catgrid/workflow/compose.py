"""Composes the Hydra config, in which `conf/model/mlp.yaml` appears as `model.mlp`."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import Any

from hydra import compose, initialize
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.utils import get_object
from omegaconf import MISSING, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from catgrid.core.config import GROUPS, NAME, Config
from catgrid.core.errors import CatgridError, nearest
from catgrid.workflow.request import Request

OVERLAYS = ("experiment", "effort")
SETTING = re.compile(r"(model|encoding)\.([\w-]+)\.(\w+)=")

_one_at_a_time = threading.RLock()


def available(request: Request, group: str) -> dict[str, Path]:
    folders = reversed(request.conf_folders)
    return {
        path.stem: path for folder in folders for path in sorted(folder.glob(f"{group}/*.yaml"))
    }


def mentioned(request: Request) -> dict[tuple[str, str], Path]:
    """The groups' files that the request can reach by name. Composing all would take seconds."""
    files = {(g, n): p for g in (*GROUPS, *OVERLAYS) for n, p in available(request, g).items()}
    roots = (root for folder in request.conf_folders for root in folder.glob("catgrid.yaml"))
    texts = [*request.overrides, request.experiment, request.overlay or ""]
    texts.append(next(roots).read_text(encoding="utf-8"))
    reached = {}
    while texts:
        words = set(NAME.findall(re.sub(r"(?m)^\s*#.*", "", texts.pop())))
        for key in [key for key in files if key[1] in words]:
            reached[key] = files.pop(key)
            texts.append(reached[key].read_text(encoding="utf-8", errors="replace"))
    return dict(sorted(reached.items()))


@contextmanager
def _own_hydra(**nodes: Any) -> Iterator[None]:
    """Hydra keeps its state in singletons, and the caller may be using it too."""
    with _one_at_a_time:
        store, hydra = ConfigStore.instance(), GlobalHydra.instance()
        stored, running, resolvers = dict(store.repo), hydra.hydra, dict(BaseContainer._resolvers)
        hydra.clear()
        try:
            for name, node in nodes.items():
                store.store(name, node)
            with initialize(version_base="1.3", config_path=None):
                yield
        finally:
            store.repo, GlobalHydra.instance().hydra = stored, running
            BaseContainer._resolvers = resolvers  # OmegaConf has no public way to read them


def _compose(
    request: Request, overrides: list[str], resolved: bool = False, bare: bool = False
) -> Any:
    """If `bare`, without the experiment and the effort."""
    mounted = [{f"{g}@{g}.{name}": name} for g, name in mentioned(request) if g in GROUPS]
    defaults = ["catgrid_schema", "_self_", "catgrid", *mounted]
    defaults += [] if bare else [{"experiment": request.experiment}]
    if request.overlay and not bare:
        defaults.append({"effort": request.overlay})
        overrides = ["cells=[]", "logged=[]", "race=[]"] * request.lists_grid + overrides
    searched = {"searchpath": [f"file://{folder}" for folder in request.conf_folders]}
    root = {"defaults": defaults, "hydra": searched}
    with _own_hydra(catgrid_schema=Config, catgrid_request=root):
        OmegaConf.register_new_resolver("while_folds_are", _while_folds_are(request), replace=True)
        composed = compose("catgrid_request", overrides)
        return OmegaConf.to_container(composed, resolve=resolved, throw_on_missing=resolved)


def _while_folds_are(request: Request) -> Callable[..., bool]:
    """For an effort's `shortcuts`, whose one split must not replace folds that were asked for."""
    path = "task.table.split.folds"
    asked = {"folds", path}.intersection(request.overridden)
    return lambda usual, _root_: not asked and OmegaConf.select(_root_, path) in (usual, None)


def _with_class_settings(request: Request) -> list[str]:
    """A YAML file holds only what differs from its class, whose other settings can be set too."""
    if not any(map(SETTING.match, request.overrides)):
        return request.overrides
    config = _compose(request, [])
    overrides = []
    for override in request.overrides:
        if found := SETTING.match(override):
            group, name, key = found.groups()
            entry = config[group].get(name, {})
            if key not in entry and "_target_" in entry:
                known = [*signature(get_object(entry["_target_"])).parameters, *entry]
                if key not in known:
                    raise CatgridError(
                        f"There is no setting {found[0][:-1]}. {nearest(key, known)}"
                    )
                override = "++" + override
        overrides.append(override)
    return overrides


def _explain(request: Request, error: BaseException) -> str:
    cause, key = error, None
    while not isinstance(cause, OmegaConfBaseException) and cause.__cause__:
        cause = cause.__cause__
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        key = unknown[1]
    elif isinstance(cause, ConfigKeyError | AttributeError):
        key = getattr(cause, "full_key", None)
    if key == "experiment":
        return "Start the experiment's file with the line: # @package _global_"
    if key:
        return f"There is no setting {key}. {_nearest_setting(request, key, cause)}"
    if name := getattr(cause, "full_key", None):
        problem = str(cause).partition("\n")[0]
        return (
            f"{name} is not set."
            if isinstance(cause, MissingMandatoryValue)
            else f"{name}: {problem}."
        )
    return f"The configuration cannot be read: {error}"


def _nearest_setting(request: Request, key: str, cause: BaseException) -> str:
    if fields := getattr(getattr(cause, "object_type", None), "__dataclass_fields__", None):
        return nearest(str(getattr(cause, "key", key)), fields)
    node = _compose(request, [])
    for part in key.split("."):
        if not isinstance(node, dict) or part not in node:
            break
        node = node[part]
    return nearest(part, node if isinstance(node, dict) else ())


def resolve(request: Request) -> Config:
    """The config, with only those entries of each group that are listed."""
    _check_request(request)
    try:
        values = _compose(request, _with_class_settings(request), resolved=True)
    except (HydraException, OmegaConfBaseException, YAMLError, UnicodeError, ImportError) as error:
        raise CatgridError(_explain(request, error)) from error
    _keep_listed(request, values)
    _let_users_settings_win(request, values)
    return Config.from_plain(values)


def _check_request(request: Request) -> None:
    """The mistakes for which Hydra's own message would mislead."""
    for group, name in {"experiment": request.experiment, "effort": request.effort}.items():
        if name is not None and name not in (known := available(request, group)):
            raise CatgridError(f"There is no {group} {name!r}. {nearest(str(name), known)}")
    for override, key in zip(request.overrides, request.overridden, strict=True):
        value = override.partition("=")[2]
        if key in (*GROUPS, *OVERLAYS):
            ways = {"experiment": "outside set", "effort": f"as --effort {value}"}
            how = ways.get(key, f"as a list: {key}s=[...]")
            raise CatgridError(f"{override} is no override. Give it {how}.")
        if key[:-1] in GROUPS and key[-1] == "s" and not value.startswith(("[", "$")):
            raise CatgridError(f"{key} must be a list, such as {key}=[{value or 'a,b'}].")


def _keep_listed(request: Request, values: dict[str, Any]) -> None:
    for key in ("cells", "logged"):
        pairs = values[key] if isinstance(values[key], list) else [None]
        if any(not isinstance(pair, list) or len(pair) != 2 for pair in pairs):
            raise CatgridError(f"{key} must be a list of pairs, such as {key}=[[one_hot,linear]].")
    cells = values["cells"] + values["logged"]
    paired = {"encoding": [str(e) for e, _ in cells], "model": [str(m) for _, m in cells]}
    for group in GROUPS:
        values[f"{group}s"] = list(dict.fromkeys(values[f"{group}s"]))
        names, entries = values[f"{group}s"] + paired.get(group, []), values[group]
        if not names and group != "source":
            raise CatgridError(f"{group}s must be a list with a name in it.")
        for name in names:
            if name not in entries:
                hint = nearest(name, {*entries, *available(request, group)})
                raise CatgridError(f"There is no {group} {name!r}. {hint}")
        values[group] = {name: entries[name] for name in names}


def _let_users_settings_win(request: Request, values: dict[str, Any]) -> None:
    """A task keeps only those of its `settings` that no experiment or override has changed."""

    def kept(settings: dict[str, Any], usual: Any, actual: Any, path: str = "") -> dict[str, Any]:
        if usual.get("_target_") != actual.get("_target_"):
            return {}
        found = {}
        for key, value in settings.items():
            was, now = usual.get(key, MISSING), actual.get(key, MISSING)
            if isinstance(value, dict) and isinstance(now, dict):
                found[key] = kept(
                    value, was if isinstance(was, dict) else now, now, f"{path}{key}."
                )
            elif (
                not isinstance(value, dict) and was == now and path + key not in request.overridden
            ):
                found[key] = value
        return found

    if tasks := [task for task in values["task"].values() if task.get("settings")]:
        usual = _compose(request, [], resolved=True, bare=True)
        for task in tasks:
            if odd := task["settings"].keys() - {"model", "encoding"}:
                raise CatgridError(f"A task's settings are for model and encoding, not {min(odd)}.")
            task["settings"] = kept(task["settings"], usual, values)
