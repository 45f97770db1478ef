"""Checks the settings of encodings and models, and hands out a run's seed and threads."""

from collections.abc import Sequence
from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, get_args, get_origin

from catgrid.errors import CatgridError

# By a setting's name, wherever it appears. Other numbers must not be negative.
POSITIVE = {
    *("n_trees", "depth", "learning_rate", "patience", "hidden", "epochs", "batch_size", "width"),
    *("subsample", "colsample", "buckets", "max_steps", "max_bins", "threads", "runs_per_job"),
    *("half_life", "window", "folds", "test_years", "averaging"),
}
SIGNED = {"unseen"}
SHARES = {"subsample", "colsample", "dropout", "mask", "averaging"}


def _fits(name: str, value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType or str(origin) == "typing.Union":
        return any(_fits(name, value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin is Sequence:
        listed = isinstance(value, list | tuple) and len(value) > 0
        return listed and all(_fits(name, item, parts[0]) for item in value)
    if kind in (int, float):
        if isinstance(value, bool) or not isinstance(value, Integral if kind is int else Real):
            return False
        number = float(value)
        above = number > 0 if name in POSITIVE else number >= 0 or name in SIGNED
        return above and (number <= 1 or name not in SHARES)
    return kind is Any or not isinstance(kind, type) or isinstance(value, kind)


def _describe(name: str, kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        return "one of " + ", ".join(map(str, parts))
    if origin is Sequence:
        return f"a list in brackets, each item {_describe(name, parts[0])}"
    if parts:
        return " or ".join(_describe(name, part) for part in parts)
    if kind in (int, float):
        low = "above 0" if name in POSITIVE else "from 0"
        return f"a {'whole ' * (kind is int)}number {low}{' up to 1' * (name in SHARES)}"
    return {type(None): "null", str: "text", bool: "true or false"}.get(kind, kind.__name__)


def check(name: str, value: Any, kind: Any) -> None:
    """Refuse a value that does not fit this type annotation, or the range that its name implies."""
    last = name.rpartition(".")[2]
    if not _fits(last, value, kind):
        raise CatgridError(f"{name} is {value!r}, but must be {_describe(last, kind)}.")


def offer(estimator: Any, **settings: Any) -> Any:
    """Set each parameter, nested ones too, that this scikit-learn estimator has."""
    names = {name: name.rpartition("__")[2] for name in estimator.get_params()}
    return estimator.set_params(**{k: settings[v] for k, v in names.items() if v in settings})
