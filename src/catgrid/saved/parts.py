"""The parts of a saved model, and how they become JSON and files. docs/formats.md describes them.

To add a part, write a class of plain data with `design`, `predict` or `backward`, return it from
the training class's `function`, and add its line to `PARTS`. A stored name or field never changes.
"""

import io
import pickle
from collections.abc import Callable
from importlib import import_module
from pkgutil import resolve_name
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError


class Part(NamedTuple):
    home: str  # where the class lives today; it is imported only for a model that has the part
    fields: str
    needs: tuple[str, ...] = ()  # modules that it computes with, besides NumPy and pandas


PARTS = {
    "member": Part("saved.predictor:Member", "weight encoding model outcome"),
    "dictionary": Part("encodings.dictionary:Dictionary", "levels"),
    "buckets": Part("encodings.dictionary:Buckets", "size"),
    "lookup": Part("encodings.functions:Lookup", "numeric dictionaries tables others expand"),
    "transformed": Part(
        "encodings.functions:Transformed", "numeric categories per_column transformers"
    ),
    "composed": Part(
        "encodings.composed:Composed",
        "lookup one_hot grams components edges crosses tables basis slopes",
        ("scipy",),
    ),
    "grams": Part("encodings.grams:Grams", "buckets weights"),
    "cross": Part("encodings.crosses:Cross", "places keys"),
    "basis": Part("models.basis:Basis", "scaler knots"),
    "linear": Part("models.linear:Slopes", "basis slopes n_classes", ("scipy",)),
    "mean": Part("models.base:Mean", "value"),
    "ensemble": Part("trees.model:Ensemble", "trees objective columns", ("numba",)),
    "trees": Part("trees.model:Trees", "splits children values starts"),
    "objective": Part("trees.objective:Objective", "loss n_classes start unit"),
    "network": Part("models.mlp:Network", "scaler weights embedded n_classes"),
    "net": Part(
        "models.net.function:NetFunction", "scaler curved knots weights table embedded n_classes"
    ),
    "nets": Part("models.net.function:Average", "functions"),
    "scaler": Part("models.inputs:Scaler", "low high median width mean scale flagged"),
    "common_levels": Part("models.booster:CommonLevels", "kept"),
    "xgboost": Part("models.xgboost:XGBoostTrees", "ubj common n_classes", ("xgboost", "scipy")),
    "catboost": Part(
        "models.catboost:CatBoostTrees", "cbm common n_classes", ("catboost", "scipy")
    ),
    "estimator": Part(
        "models.estimator:FittedEstimator", "estimator medians flagged sparse n_classes", ("scipy",)
    ),
    "intervals": Part("saved.intervals:Intervals", "encoding models centres misses least"),
    "classes": Part("outcome:Classes", "seen total n_classes floor"),
    "values": Part("outcome:Values", "scale mean spread"),
}
NAMES = {f"catgrid.{part.home}": name for name, part in PARTS.items()}


def build(name: str, /, **fields: Any) -> Any:
    """A part from its stored fields. Its constructor is passed by, since that may fit it."""
    if name not in PARTS:
        raise CatgridError(f"The model has a part named {name!r}. Upgrade catgrid to read it.")
    for module in PARTS[name].needs:  # now, so that the first request neither fails nor waits
        import_module(module)
    part = object.__new__(resolve_name(f"catgrid.{PARTS[name].home}"))
    vars(part).update({field: fields[field] for field in PARTS[name].fields.split()})
    return part


class Packer:
    """Turns parts into JSON values, and gathers the files that those name."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.needs: set[str] = set()

    def pack(self, value: Any, field: str = "") -> Any:
        if isinstance(value, np.generic | pd.Index):
            value = value.tolist()
        if isinstance(value, str | int | float | None):
            return value
        if type(value) in (list, tuple):
            return [item if type(item) is str else self.pack(item, field) for item in value]
        if type(value) is dict:  # as pairs, since a key may be a number or a column named "part"
            return {"pairs": [[key, self.pack(item, field)] for key, item in value.items()]}
        if isinstance(value, bytes):
            return {"file": self._add(value, field)}
        if isinstance(value, np.ndarray):
            np.save(stream := io.BytesIO(), np.asarray(value, order="C"), allow_pickle=False)
            return {"array": self._add(stream.getvalue(), "npy")}
        home = f"{type(value).__module__}:{type(value).__qualname__}"
        if name := NAMES.get(home):
            self.needs.update(PARTS[name].needs)
            fields = PARTS[name].fields.split()
            return {"part": name} | {key: self.pack(getattr(value, key), key) for key in fields}
        _Pickler(stream := io.BytesIO(), self.needs).dump(value)
        return {"pickle": self._add(stream.getvalue(), "pickle"), "plug_in": home}

    def _add(self, content: bytes, suffix: str) -> str:
        name = f"{len(self.files)}.{suffix}"
        self.files[name] = content
        return name


class _Pickler(pickle.Pickler):
    """Notes the modules that a plug-in's classes, their bases and its functions come from."""

    def __init__(self, stream: io.BytesIO, needs: set[str]) -> None:
        super().__init__(stream, protocol=5)
        self.needs = needs

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            sources = getattr(value, "__mro__", [value])
            self.needs.update(str(source.__module__).partition(".")[0] for source in sources)
        return NotImplemented


def unpack(value: Any, read: Callable[[str], bytes]) -> Any:
    """The reverse of `Packer.pack`, given a function that reads a file by name."""
    match value:
        case list():
            return [unpack(item, read) for item in value]
        case {"part": name}:
            return build(name, **{key: unpack(item, read) for key, item in value.items()})
        case {"pairs": pairs}:
            return {key: unpack(item, read) for key, item in pairs}
        case {"file": name}:
            return read(name)
        case {"array": name}:
            return np.load(io.BytesIO(read(name)), allow_pickle=False)
        case {"pickle": name, "plug_in": home}:
            try:
                return pickle.loads(read(name))
            except AttributeError as error:
                raise CatgridError(f"The model's plug-in {home} has changed: {error}") from error
    return value
