"""Fitted encodings as plain data: what a saved model keeps. Nothing here needs scikit-learn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.design import Coded, Design, densify
from catgrid.encodings.dictionary import spelled


def columns_of(X: pd.DataFrame, needed: Iterable[str]) -> dict[Any, pd.Series]:
    """One pass over the columns is several times quicker than asking pandas for each."""
    columns = dict(X.items())
    if absent := [name for name in needed if name not in columns]:
        raise CatgridError(f"The encoding needs columns that are absent: {absent}.")
    return columns


def numbers(columns: dict[Any, pd.Series], names: Sequence[str], rows: int) -> np.ndarray:
    by_column = np.array([columns[name].to_numpy(np.float32) for name in names], np.float32)
    return by_column.reshape(len(names), rows).T.copy()


@dataclass(frozen=True)
class Lookup:
    """Each category's dictionary, and then its table if it has one."""

    numeric: Sequence[str]
    dictionaries: dict[str, Any]
    tables: dict[str, np.ndarray]
    others: Literal["one_hot", "native"] = "one_hot"  # the kind of a category with no table
    expand: bool = False  # hand the tables' rows on as numeric columns

    def design(self, X: pd.DataFrame) -> Design:
        columns, coded = columns_of(X, [*self.numeric, *self.dictionaries]), []
        for name, dictionary in self.dictionaries.items():
            codes, table = dictionary.codes(columns[name]), self.tables.get(name)
            kind = self.others if table is None else "table"
            coded.append(Coded(str(name), codes, len(dictionary), kind, table))
        design = Design(numbers(columns, self.numeric, len(X)), tuple(self.numeric), tuple(coded))
        return design.looked_up() if self.expand else design


@dataclass(frozen=True)
class Transformed:
    """Scikit-learn transformers: one for all the categories, or one for each."""

    numeric: Sequence[str]
    categories: Sequence[str]
    per_column: bool
    transformers: Sequence[Any]

    def inputs(self, X: pd.DataFrame) -> list[Any]:
        columns, inputs = columns_of(X, self.categories), []
        for name in self.categories:
            positions, texts = spelled(columns[name])
            inputs.append(pd.Series(np.array(texts, object)[positions], name=name, dtype="str"))
        return inputs if self.per_column or not inputs else [pd.concat(inputs, axis=1)]

    def join(self, X: pd.DataFrame, outputs: list[Any]) -> Design:
        blocks = [densify(output).reshape(len(X), -1) for output in outputs]
        matrix = np.hstack([numbers(columns_of(X, self.numeric), self.numeric, len(X)), *blocks])
        encoded = (f"encoded[{j}]" for j in range(matrix.shape[1] - len(self.numeric)))
        return Design(matrix, (*self.numeric, *encoded))

    def design(self, X: pd.DataFrame) -> Design:
        pairs = zip(self.transformers, self.inputs(X), strict=True)
        return self.join(X, [transformer.transform(part) for transformer, part in pairs])
