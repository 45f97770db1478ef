"""Opens a model folder for `mlflow.pyfunc`. Stored folders name this module, so it cannot move."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from catgrid.core.errors import CatgridError
from catgrid.saved.predictor import Predictor


class BadInput(MlflowException, CatgridError):
    """MLflow's server passes on the message of its own exceptions only."""


@dataclass(frozen=True)
class Served:
    predictor: Predictor

    def predict(self, table: Any, params: dict[str, Any] | None = None) -> Any:
        try:
            return self.predictor.predict(_named(table))
        except CatgridError as error:
            raise BadInput.invalid_parameter_value(str(error)) from error


def _named(table: Any) -> Any:
    """A request's `inputs` or `instances`: columns by name, one row, or a list of rows."""
    if isinstance(table, str | PathLike) or hasattr(table, "columns"):
        return table
    if isinstance(table, dict):
        # Lists, because an array would turn a column with a null into text.
        table = {name: np.atleast_1d(np.asarray(cells, object)) for name, cells in table.items()}
        if len({cells.shape for cells in table.values()}) == 1:
            return pd.DataFrame(table).infer_objects()
    elif np.ndim(table) == 1 and all(isinstance(row, dict) for row in table):
        return pd.DataFrame(list(table))
    raise CatgridError(
        "Send the columns by name: a list of rows that are objects, or an object of equal lists."
    )


def _load_pyfunc(path: str) -> Served:
    """MLflow calls this by name."""
    return Served(Predictor.load(path))
