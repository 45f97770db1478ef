"""Fitted encodings as plain data: what a saved model keeps. Nothing here needs scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.design import Coded, Design, densify
from catgrid.encodings.dictionary import spelled


def select(X: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    places = dict(zip(X.columns.tolist(), range(X.shape[1]), strict=True))
    if absent := [name for name in names if name not in places]:
        raise CatgridError(f"The encoding was fitted with columns that are absent: {absent}.")
    return X.take([places[name] for name in names], axis=1)


def numbers(X: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    return np.array(select(X, names).to_numpy(np.float32), order="C")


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
        columns = select(X, list(self.dictionaries)).items()
        for (name, dictionary), (_, column) in zip(self.dictionaries.items(), columns, strict=True):
            table = self.tables.get(name)
            kind = self.others if table is None else "table"
            coded.append(Coded(name, dictionary.codes(column), len(dictionary), kind, table))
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
        columns = []
        for name, column in select(X, self.categories).items():
            positions, texts = spelled(column)
            columns.append(pd.Series(np.array(texts, object)[positions], name=name, dtype="str"))
        return columns if self.per_column or not columns else [pd.concat(columns, axis=1)]

    def join(self, X: pd.DataFrame, outputs: list[Any]) -> Design:
        blocks = [densify(output).reshape(len(X), -1) for output in outputs]
        matrix = np.hstack([numbers(X, self.numeric), *blocks])
        encoded = (f"encoded[{j}]" for j in range(matrix.shape[1] - len(self.numeric)))
        return Design(matrix, (*self.numeric, *encoded))

    def design(self, X: pd.DataFrame) -> Design:
        pairs = zip(self.transformers, self.inputs(X), strict=True)
        return self.join(X, [transformer.transform(part) for transformer, part in pairs])
