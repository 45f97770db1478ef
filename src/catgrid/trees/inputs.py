"""Check data before it reaches kernels that check nothing."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, validate_data

from catgrid.core.errors import CatgridError, Unsupported
from catgrid.design import Design
from catgrid.trees.ranks import find_cuts, narrowed
from catgrid.trees.settings import Rows

MOST_ROWS = 20_000_000  # an average row then still has 50 fixed-point units
MOST_SCORES = 250_000_000  # rows x classes, at 24 bytes each
MOST_LEVELS = 1 << 24  # codes are compared as float32
MOST_SPARSE_CELLS = 1 << 28


def layout_of(design: Design) -> list[tuple[str, str, int]]:
    """Each input's name, kind and width: what must be the same at prediction."""
    coded = [(c.name, "one_hot" if c.table is None else "table", c.width) for c in design.coded]
    return [*((name, "numeric", 1) for name in design.names), *coded]


def check_design(design: Design) -> None:
    if design.numeric.shape[1:] != (len(design.names),) or not design.width:
        raise CatgridError(
            f"The design has {len(design.names)} numeric names for an array of shape "
            f"{design.numeric.shape}. Give one name per column, and at least one feature."
        )
    for column in design.coded:
        codes, levels = column.codes, column.n_levels
        if column.kind == "native":
            raise Unsupported(f"These trees have no native categories; encode {column.name!r}.")
        if levels > MOST_LEVELS:
            raise CatgridError(
                f"{column.name!r} has {levels:,} levels. Hash it to {MOST_LEVELS:,}."
            )
        if (
            codes.shape != (len(design),)
            or codes.min(initial=0) < 0
            or codes.max(initial=0) > levels
        ):
            raise CatgridError(f"{column.name!r} needs one code per row, from 0 to {levels}.")
        if column.table is not None and len(column.table) != levels + 1:
            raise CatgridError(
                f"The table of {column.name!r} has {len(column.table)} rows. "
                f"It needs {levels + 1}: one for unknown, and one per level."
            )


def as_design(estimator: Any, X: Any, reset: bool) -> Design:
    """Any accepted input as a design. `reset` records its columns; otherwise they must match."""
    if isinstance(X, Design):
        check_design(X)
        if reset:
            estimator.n_features_in_ = X.width
            vars(estimator).pop("feature_names_in_", None)
        design = X
    else:
        if issparse(X) and np.prod(X.shape, dtype=float) > MOST_SPARSE_CELLS:
            raise CatgridError(
                f"A sparse matrix is made dense, and one of shape {X.shape} is too large for that. "
                "Pass its categories as the codes of a catgrid.design.Design."
            )
        dense = X.toarray() if issparse(X) else X
        matrix = validate_data(
            estimator, dense, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
        )
        names = [f"x{j}" for j in range(matrix.shape[1])]
        if reset:
            names = list(getattr(estimator, "feature_names_in_", names))
        elif len(names) == len(estimator.layout_):
            names = [name for name, _, _ in estimator.layout_]
        design = Design(matrix, tuple(names))
    if reset:
        estimator.layout_ = layout_of(design)
        estimator._cuts = find_cuts(design.numeric, estimator.max_bins)
    elif (layout := layout_of(design)) != estimator.layout_:
        pairs = zip([*layout, None], [*estimator.layout_, None], strict=False)
        found, expected = next(pair for pair in pairs if pair[0] != pair[1])
        raise CatgridError(
            f"The input has {found} where the model was fitted on {expected}. "
            "Encode it as the training rows were."
        )
    return replace(design, numeric=narrowed(design.numeric, estimator._cuts))


def checked_weights(given: Any, rows: int) -> np.ndarray:
    given = np.full(rows, given) if np.isscalar(given) else given
    weight = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weight.shape != (rows,):
        raise CatgridError(f"sample_weight has the shape {weight.shape}. Give {rows:,} numbers.")
    if weight.min() < 0 or not weight.any():
        raise CatgridError(
            f"sample_weight runs from {weight.min():g} to {weight.max():g}. "
            "No weight may be negative, and one must be above zero."
        )
    return weight


def weighted_rows(design: Design, y: np.ndarray, sample_weight: Any) -> Rows:
    """Rows of weight 0 are dropped, and weights that average under 1 are scaled up to it."""
    if len(y) != len(design) or not 0 < len(y) <= MOST_ROWS:
        raise CatgridError(
            f"X has {len(design):,} rows and y has {len(y):,}. "
            f"Give the same number of each, from 1 to {MOST_ROWS:,}."
        )
    if sample_weight is None:
        return Rows(design, y, np.ones(len(y)))
    weight = checked_weights(sample_weight, len(y))
    if not weight.all():
        kept = np.flatnonzero(weight)
        design, y, weight = design.take(kept), y[kept], weight[kept]
    mean = weight.mean()
    return Rows(design, y, np.maximum(weight / mean * np.clip(mean, 1, 1e12), 1e-30))
