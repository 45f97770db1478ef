"""Fitted encodings as plain data: what a saved model keeps. Nothing here needs scikit-learn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.design import Coded, Design, densify
from catgrid.encodings.dictionary import spelled


def _places(X: pd.DataFrame, names: Collection[str]) -> list[int]:
    places = {name: place for place, name in enumerate(X.columns.tolist())}
    if len(places) < X.shape[1]:
        raise CatgridError(f"Several columns are named {X.columns[X.columns.duplicated()][0]!r}.")
    if absent := [name for name in names if name not in places]:
        raise CatgridError(f"The encoding needs columns that are absent: {absent}.")
    return [places[name] for name in names]


def columns(X: pd.DataFrame, names: Collection[str]) -> list[tuple[str, pd.Series]]:
    """In one pass, which on a wide row is several times quicker than asking for each by name."""
    places = _places(X, names)
    if 2 * len(places) <= X.shape[1]:
        X = X.take(places, axis=1)
    found = dict(X.items())
    return [(name, found[name]) for name in names]


def numbers(X: pd.DataFrame, names: Collection[str], dtype: type = np.float32) -> np.ndarray:
    taken = X.take(_places(X, names), axis=1)
    try:
        return np.array(taken.to_numpy(dtype, na_value=np.nan), order="C")
    except TypeError, ValueError:  # pd.NA among objects, or text
        return np.column_stack([_parsed(column) for _, column in taken.items()]).astype(dtype)


def _parsed(column: pd.Series) -> np.ndarray:
    try:
        return column.to_numpy(object, na_value=np.nan).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise CatgridError(f"{column.name!r} is listed as numeric, but: {error}.") from error


@dataclass(frozen=True)
class Lookup:
    """Each category's dictionary, and then its table if it has one."""

    numeric: Sequence[str]
    dictionaries: dict[str, Any]
    tables: dict[str, np.ndarray]
    others: Literal["one_hot", "native"] = "one_hot"  # the kind of a category with no table
    expand: bool = False  # hand the tables' rows on as numeric columns

    def design(self, X: pd.DataFrame) -> Design:
        coded = []
        for name, column in columns(X, self.dictionaries):
            dictionary, table = self.dictionaries[name], self.tables.get(name)
            kind = self.others if table is None else "table"
            coded.append(Coded(str(name), dictionary.codes(column), len(dictionary), kind, table))
        design = Design(numbers(X, self.numeric), tuple(self.numeric), tuple(coded))
        return design.looked_up() if self.expand else design


@dataclass(frozen=True)
class Transformed:
    """Scikit-learn transformers: one for all the categories, or one for each."""

    numeric: Sequence[str]
    categories: Sequence[str]
    per_column: bool
    transformers: Sequence[Any]

    def inputs(self, X: pd.DataFrame) -> list[Any]:
        inputs = []
        for name, column in columns(X, self.categories):
            positions, texts = spelled(column)
            inputs.append(pd.Series(np.array(texts, object)[positions], name=name, dtype="str"))
        return inputs if self.per_column or not inputs else [pd.concat(inputs, axis=1)]

    def join(self, X: pd.DataFrame, outputs: list[Any]) -> Design:
        blocks = [densify(output).reshape(len(X), -1) for output in outputs]
        matrix = np.hstack([numbers(X, self.numeric), *blocks])
        encoded = (f"encoded[{j}]" for j in range(matrix.shape[1] - len(self.numeric)))
        return Design(matrix, (*self.numeric, *encoded))

    def design(self, X: pd.DataFrame) -> Design:
        pairs = zip(self.transformers, self.inputs(X), strict=True)
        return self.join(X, [transformer.transform(part) for transformer, part in pairs])
