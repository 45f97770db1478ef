"""catgrid from Python: `compare` and `load`."""

import warnings
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from catgrid.saved.predictor import Predictor

if TYPE_CHECKING:  # `load` must work where only a model's requirements are installed
    from catgrid.workflow.result import Result


def compare(
    table: Any,
    target: Any,
    *,
    effort: str | None = None,
    out: str | PathLike | None = None,
    conf: str | PathLike | None = None,
    cores: int | None = None,
    **options: Any,
) -> "Result":  # noqa: UP037 (`inspect.signature` would look the name up)
    """Compare encodings and models on a table, and fit the best on all of its rows.

    `table` is a pandas or Polars frame, or a file's path. The other keywords are the options of
    `catgrid compare`, such as `group="shop"` or `categorical=["zip"]`, and its overrides, such as
    `models=["cart", "mlp"]` or `model={"mlp": {"epochs": 30}}`.

    `effort` is "quick", "default" or "best".

    Nothing is written unless `out` names a folder, which then gets what the command writes.
    """
    from catgrid.workflow import keywords, local, progress, result

    request = keywords.request(table, options | {"target": target}, out, conf, effort)
    frame, write = None if "path" in request.table else table, out is not None
    compared = local.compare(request, progress.for_python(), cores, frame, write, keep_workers=True)
    for text in compared.warnings:
        warnings.warn(text, stacklevel=2)
    return result.Result(compared.results, compared.predictor, request)


def load(folder: str | PathLike) -> Predictor:
    """The model that `compare` saved in this folder, with this release or an earlier one."""
    return Predictor.load(Path(folder).expanduser())
