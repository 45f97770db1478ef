"""Which categorical encoding and which kind of model to use, and what each costs."""

from importlib import import_module
from typing import Any

__all__ = ["TreeClassifier", "TreeRegressor"]


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that the command line does not wait for Numba.
    if name in __all__:
        return getattr(import_module("catgrid.trees.estimators"), name)
    raise AttributeError(f"module 'catgrid' has no attribute {name!r}")
