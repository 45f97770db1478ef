"""The columns that folds are cut by: a time, a group or a given split."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from catgrid.core.errors import CatgridError
from catgrid.tables import levels, limits, roles
from catgrid.tables.cells import Column
from catgrid.tables.parser import Parser
from catgrid.tables.text import counted, quoted


def times(column: Column, parser: Parser) -> np.ndarray:
    """Days since 1970, or the numbers themselves. NaN where the time is missing."""
    as_dates, as_numbers = parser.dates(column), parser.numbers(column)
    parsed = as_dates if as_dates.valid.sum() >= as_numbers.valid.sum() else as_numbers
    if (stray := parsed.stray | np.isinf(parsed.values)).any():
        kind = "date or number" if roles.share(column, parsed) < 0.5 else "time like the others"
        raise CatgridError(
            f"--time: {parser.table.locate(column, stray)}, which is not a {kind}. "
            "Write dates as 2024-01-31, or empty the cell."
        )
    return parsed.sure()[column.codes]


def groups(column: Column, parser: Parser) -> pd.Categorical:
    """Rows with an empty cell form one group."""
    tidy = levels.tidy(column, parser.numbers(column))
    found = levels.categorical(tidy)
    if tidy.empty.any():
        found = found.add_categories("").fillna("")
    return found


def check_blocks(values: np.ndarray | pd.Categorical, name: str, flag: str) -> None:
    distinct = len(pd.unique(values))
    if distinct < limits.MIN_BLOCKS:
        raise CatgridError(
            f"{flag}: {name!r} has {counted(distinct, 'different value')}, and training, "
            f"validation and test need {limits.MIN_BLOCKS}. Choose a finer column."
        )


def parts(column: Column, parser: Parser, y: np.ndarray, classes: list[str]) -> np.ndarray:
    column = column.respelled(pc.utf8_lower(column.values))
    train, test = column.matches("^train(ing)?$"), column.matches("^test(ing)?$")
    if not (train | test).all():
        raise CatgridError(
            f"--split-column: {parser.table.locate(column, ~(train | test))}, but it may hold "
            "only 'train' and 'test'."
        )
    training = train[column.codes]
    if training.all() or training.sum() < limits.MIN_ROWS:
        raise CatgridError(
            f"--split-column: {column.name!r} marks {training.sum():,} rows with a target as "
            f"'train' and {(~training).sum():,} as 'test'. At least {limits.MIN_ROWS} and 1 are "
            "needed."
        )
    if absent := [name for i, name in enumerate(classes) if (y[training] == i).sum() < 2]:
        raise CatgridError(
            f"--split-column: fewer than two 'train' rows have the class {quoted(absent)}. "
            "Move rows of it there, or remove the class."
        )
    return np.where(training, "train", "test")
