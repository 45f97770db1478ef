"""Which categorical encoding and which kind of model to use, and what each costs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catgrid.api import compare, load
    from catgrid.core.errors import CatgridError
    from catgrid.trees.estimators import TreeClassifier, TreeRegressor

__all__ = ["CatgridError", "TreeClassifier", "TreeRegressor", "compare", "load"]
_HOMES = {"compare": "api", "load": "api", "CatgridError": "core.errors"}


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that the command line does not wait for pandas or Numba.
    if name in __all__:
        return getattr(import_module(f"catgrid.{_HOMES.get(name, 'trees.estimators')}"), name)
    raise AttributeError(f"module 'catgrid' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
