"""Opens model format 1, a pickle of catgrid 0.1's classes, without those classes.

Each object is read as a plain stand-in, and the stand-ins become the parts of format 2.
"""

import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from catgrid.saved.parts import build


class StandIn(SimpleNamespace):
    """The attributes of an object of the class named `kind`."""

    kind: ClassVar[str]


@cache
def _stand_in(name: str) -> type:
    return type(name, (StandIn,), {"kind": name})


class _Reader(pickle.Unpickler):
    """With `live`, catgrid's classes are today's where they still exist, as a plug-in expects."""

    def __init__(self, content: bytes, live: bool) -> None:
        super().__init__(io.BytesIO(content))
        self.live = live

    def find_class(self, module: str, name: str) -> Any:
        if not module.startswith("catgrid.") and (module, name) != ("catboost.core", "CatBoost"):
            return super().find_class(module, name)
        if self.live:
            with suppress(ImportError, AttributeError):
                return super().find_class(module, name)
        return _stand_in(name)


def member(content: bytes) -> Any:
    old = _Reader(content, live=False).load()
    live = cache(_Reader(content, live=True).load)
    encoding = _encoding(old.encoder, lambda: live().encoder)
    model = _model(old.model, lambda: live().model)
    outcome = _same(old.outcome)
    return build("member", weight=1.0, encoding=encoding, model=model, outcome=outcome)


def _same(old: StandIn) -> Any:
    """A part whose fields are the old object's attributes."""
    return build("common_levels" if old.kind == "CommonLevels" else old.kind.lower(), **vars(old))


def _encoding(old: Any, live: Callable[[], Any]) -> Any:
    if not isinstance(old, StandIn):
        return live()
    if old.kind == "Transformer":
        categories = [name for name in old.feature_names_in_ if name not in old.numeric]
        return build("transformed", **vars(old), categories=categories, transformers=live().fitted_)
    return build(
        "lookup",
        numeric=list(old.numeric),
        dictionaries={name: _same(dictionary) for name, dictionary in old.dictionaries_.items()},
        tables={name: np.array(table, np.float32) for name, table in _tables(old).items()},
        others="native" if old.kind == "Native" else "one_hot",
        expand=old.kind.endswith("Statistic"),
    )


def _tables(old: StandIn) -> dict[str, np.ndarray]:
    found = old.dictionaries_
    sizes = [d.size + 1 if d.kind == "Buckets" else len(d.levels) + 1 for d in found.values()]
    if old.kind == "Ordinal":
        tables = [np.arange(size)[:, None] for size in sizes]
    elif old.kind == "Frequency":
        tables = [(d.counts / d.counts.sum())[:, None] for d in found.values()]
    elif old.kind == "Embedding":
        blocks = np.split(old.table_, np.cumsum(sizes, dtype=int))
        tables = [block[:, :width] for block, width in zip(blocks, old.widths_, strict=False)]
    elif old.kind.endswith("Statistic"):
        tables = old.tables_
    else:
        return old.saved_ if old.kind == "SavedEmbedding" else {}
    return dict(zip(found, tables, strict=True))


def _model(old: Any, live: Callable[[], Any]) -> Any:
    if not isinstance(old, StandIn):
        return live()
    if old.kind == "Estimator":
        return _estimator(old, live().fitted)
    if old.kind == "Constant":
        return build("mean", value=old.mean)
    if old.kind == "Tree":
        fitted = old.fitted
        columns = sum(width if kind == "table" else 1 for _, kind, width in fitted.layout_)
        trees, objective = _same(fitted.trees_), _same(fitted.objective_)
        return build("ensemble", trees=trees, objective=objective, columns=columns)
    if old.kind == "MLP":
        fields = {"scaler": _same(old.scaler), "embedded": old.widths is not None}
        return build("network", **fields, weights=old.state, n_classes=old.n_classes)
    fields = {"common": _same(old.common), "n_classes": old.n_classes}
    if old.kind == "XGBoost":
        return build("xgboost", **fields, ubj=old.booster)
    return build("catboost", **fields, cbm=vars(old.booster)["__model"])


def _estimator(old: StandIn, estimator: Any) -> Any:
    medians = old.imputer and old.imputer.statistics_
    flagged = old.imputer and old.imputer.indicator_.features_
    return build("estimator", **vars(old), estimator=estimator, medians=medians, flagged=flagged)
