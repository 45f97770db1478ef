"""What encodings hand to models: numeric columns, and categories as codes plus a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from catgrid.core.errors import Unsupported

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

MOST_DENSE_VALUES = 250_000_000


@dataclass(frozen=True)
class Coded:
    """One encoded category. Row i stands for `table[codes[i]]`; code 0 is unknown.

    `one_hot` has no stored table: it is the identity under a row of zeros. `native` asks the
    model to handle the codes itself, and has no matrix form.
    """

    name: str
    codes: np.ndarray  # int32, from 0 to n_levels
    n_levels: int
    kind: Literal["one_hot", "table", "native"] = "one_hot"
    table: np.ndarray | None = None  # float32, (n_levels + 1, width)

    @property
    def width(self) -> int:
        return self.n_levels if self.table is None else self.table.shape[1]

    def totals(self, values: np.ndarray, rows: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Per code, the sums of the columns of `values` over these rows, and the count."""
        codes, size = self.codes[rows], self.n_levels + 1
        sums = [np.bincount(codes, column, size) for column in values[rows].T]
        return np.column_stack(sums), np.bincount(codes, minlength=size)


@dataclass(frozen=True)
class Design:
    """A model's input. As a matrix it is `numeric`, then each coded column's block in order."""

    numeric: np.ndarray  # float32, (rows, len(names)); NaN is missing
    names: tuple[str, ...]
    coded: tuple[Coded, ...] = ()

    def __len__(self) -> int:
        return len(self.numeric)

    @property
    def width(self) -> int:
        return len(self.names) + sum(column.width for column in self.coded)

    def take(self, rows: np.ndarray | slice) -> Design:
        coded = tuple(replace(column, codes=column.codes[rows]) for column in self.coded)
        return Design(self.numeric[rows], self.names, coded)

    def feature_names(self) -> list[str]:
        blocks = (f"{column.name}[{j}]" for column in self.coded for j in range(column.width))
        return [*self.names, *blocks]

    def with_tables(self, tables: Sequence[np.ndarray | None]) -> Design:
        """The same codes with a table per coded column; None leaves a column as it is."""
        coded = tuple(
            c if table is None else replace(c, kind="table", table=np.array(table, np.float32))
            for c, table in zip(self.coded, tables, strict=True)
        )
        return replace(self, coded=coded)

    def looked_up(self) -> Design:
        """The same design with every stored table expanded into numeric columns."""
        blocks = [c.table[c.codes] for c in self.coded if c.table is not None]
        if not blocks:
            return self
        tabled = replace(self, coded=tuple(c for c in self.coded if c.table is not None))
        rest = tuple(c for c in self.coded if c.table is None)
        return Design(np.hstack([self.numeric, *blocks]), tuple(tabled.feature_names()), rest)

    def matrix(self) -> np.ndarray | csr_matrix:
        """Dense, or sparse if any column is one-hot.

        Numeric zeros are stored, because XGBoost reads an absent entry as missing.
        """
        if all(column.table is not None for column in self.coded):
            return self.looked_up().numeric
        from scipy.sparse import csr_matrix

        values: list[np.ndarray] = [self.numeric]
        columns = [np.broadcast_to(np.arange(len(self.names), dtype=np.int32), self.numeric.shape)]
        start = len(self.names)
        for column in self.coded:
            if column.table is None:
                values.append(np.ones((len(self), 1), np.float32))
                columns.append(np.where(column.codes > 0, start + column.codes - 1, -1)[:, None])
            else:
                values.append(column.table[column.codes])
                block = np.arange(start, start + column.width, dtype=np.int32)
                columns.append(np.broadcast_to(block, values[-1].shape))
            start += column.width
        indices = np.hstack(columns)
        stored = indices >= 0
        pointers = np.concatenate([[0], np.cumsum(stored.sum(axis=1))])
        return csr_matrix(
            (np.hstack(values)[stored], indices[stored], pointers), shape=(len(self), start)
        )


@dataclass(frozen=True)
class Target:
    """What a fit may know about its rows besides their features."""

    y: np.ndarray  # float64 values, or int64 class numbers from 0
    n_classes: int = 0  # 0 for regression; a class may have no row here
    weight: np.ndarray | None = None
    time: np.ndarray | None = None  # when each row is predicted
    known: np.ndarray | None = None  # when its target is known; a row sees `known <= time` only
    groups: np.ndarray | None = None  # integer codes; rows of one group don't see each other
    holdout: np.ndarray | None = None  # mask of the rows that a fit may set aside to stop early
    absolute: bool = False  # fit values by absolute error, and so their median, not their mean

    def columns(self) -> np.ndarray:
        """The target as a matrix: an indicator per class, or one column for up to two classes."""
        if self.n_classes > 2:
            return np.eye(self.n_classes)[self.y]
        return self.y.astype(np.float64)[:, None]

    def take(self, rows: np.ndarray | slice) -> Target:
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return Target(**{**vars(self), **arrays})


def densify(matrix: Any) -> np.ndarray:
    """A float32 array, unless a sparse matrix would grow beyond a gigabyte."""
    if not hasattr(matrix, "toarray"):
        return np.asarray(matrix, np.float32)
    rows, columns = matrix.shape
    if rows * columns > MOST_DENSE_VALUES:
        raise Unsupported(f"it needs a dense matrix of {rows:,} rows by {columns:,} columns")
    return matrix.astype(np.float32).toarray()
