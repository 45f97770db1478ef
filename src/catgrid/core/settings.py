"""The one check of settings: a value must fit its type annotation, and the range in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from catgrid.core.errors import CatgridError


@dataclass(frozen=True)
class Range:
    """The numbers that a setting may be. Both ends count, unless `above` leaves out the lower."""

    low: float = 0
    high: float = math.inf
    above: bool = False

    def holds(self, value: float) -> bool:
        lowest = value > self.low if self.above else value >= self.low
        return bool(lowest and value <= self.high and value != math.inf)

    def __str__(self) -> str:
        start = f"{'above' if self.above else 'from'} {self.low:,}"
        return start + f" up to {self.high:,}" * (self.high < math.inf)


Count = Annotated[int, Range(0, above=True)]
Whole = Annotated[int, Range(0)]
Positive = Annotated[float, Range(0, above=True)]
NotNegative = Annotated[float, Range(0)]
Share = Annotated[float, Range(0, 1, above=True)]
Chance = Annotated[float, Range(0, 1)]


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _fits(value, parts[0]) and all(
            rule.holds(value) if isinstance(rule, Range) else _fits(value, rule)
            for rule in parts[1:]
        )
    if origin is Union:
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, str | Real | None) and value in parts
    if origin in (Sequence, list):
        listed = isinstance(value, list | tuple) and (origin is list or len(value) > 0)
        return listed and all(_fits(item, parts[0]) for item in value)
    if kind in (int, float):
        return not isinstance(value, bool) and isinstance(value, Integral if kind is int else Real)
    return kind is Any or not isinstance(kind, type) or isinstance(value, kind)


def _describe(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        rule = parts[-1]
        return f"{_describe(parts[0])} {rule}" if isinstance(rule, Range) else _describe(rule)
    if origin is Literal:
        return "one of " * (len(parts) > 1) + ", ".join(map(str, parts))
    if origin in (Sequence, list):
        return "a list in brackets" + f", each item {_describe(parts[0])}" * (parts[0] is not Any)
    if parts:
        return " or ".join(map(_describe, parts))
    words = {type(None): "null", str: "text", bool: "true or false"}
    return (words | {int: "a whole number", float: "a number"}).get(kind, kind.__name__)


def check(name: str, value: Any, kind: Any) -> None:
    """Refuse a value that does not fit this annotation. `Annotated` adds a range or a type."""
    if not _fits(value, kind):
        raise CatgridError(f"{name} is {value!r}, but must be {_describe(kind)}.")


def set_if_present(estimator: Any, **settings: Any) -> Any:
    """Set each parameter, nested ones too, that this scikit-learn estimator has."""
    names = {name: name.rpartition("__")[2] for name in estimator.get_params()}
    return estimator.set_params(**{k: settings[v] for k, v in names.items() if v in settings})
