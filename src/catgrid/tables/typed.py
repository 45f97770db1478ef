"""Data frames, Parquet and ARFF, whose columns have types and whose rows are all data."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.errors import CatgridError
from catgrid.tables import limits, names
from catgrid.tables.cells import Cells, Column, Table, cell_text
from catgrid.tables.text import decode, quoted


def read_parquet(data: bytes, title: str) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
        return _from_arrow(file.read(use_threads=False))
    except (pa.ArrowException, OSError) as error:
        raise CatgridError(f"{title} cannot be read as Parquet: {error}") from None


def read_arff(data: bytes, title: str) -> Table:
    from scipy.io import arff

    try:
        frame = pd.DataFrame(arff.loadarff(io.StringIO(decode(data)))[0])
    except (OSError, ValueError, LookupError, NotImplementedError, StopIteration) as error:
        raise CatgridError(
            f"{title} is ARFF that SciPy cannot read ({error}). Save it as CSV."
        ) from None
    for name, nominal in frame.select_dtypes(exclude=["number", "datetime"]).items():
        frame[name] = nominal.str.decode("ascii").mask(nominal == b"?").astype("category")
    return read_frame(frame)


def read_frame(frame: Any) -> Table:
    """A pandas frame, or any other that offers its columns to Arrow, as Polars does."""
    if not isinstance(frame, pd.DataFrame):
        try:
            return _from_arrow(frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame))
        except (TypeError, ValueError, AttributeError) as error:
            raise CatgridError(
                f"This {type(frame).__name__} cannot be read as a table ({error}). Give a path, "
                "or a pandas or Polars DataFrame of types that Arrow has."
            ) from None
    levels = frame.index.names
    index = [n for n in levels if n is not None and n not in frame.columns and levels.count(n) == 1]
    columns: dict[int, Cells] = {}
    kinds = pd.factorize(frame.dtypes)
    for kind, dtype in enumerate(kinds[1]):
        positions = np.flatnonzero(kinds[0] == kind)
        block = frame.iloc[:, positions]
        # A wide frame gives its numbers far sooner as one array than as a series each.
        whole = isinstance(dtype, np.dtype) and dtype.kind in "biufO"
        arrays = block.to_numpy().T if whole else (series.array for _, series in block.items())
        columns.update(zip(positions, map(_cells, arrays), strict=True))
    cells = [columns[position] for position in range(frame.shape[1])]
    cells += [_cells(frame.index.get_level_values(name).array) for name in index]
    return _assemble(map(str, [*frame.columns.tolist(), *index]), cells, map(str, index))


def _cells(values: Any) -> Cells:
    try:
        cells = pa.array(values, from_pandas=True)
        if not isinstance(getattr(cells.type, "value_type", cells.type), pa.BaseExtensionType):
            return cells
    except UnicodeError as error:
        raise CatgridError(f"The data frame holds text that is not Unicode: {error}") from None
    except (pa.ArrowException, OverflowError, TypeError):  # values of several types
        pass
    texts = pa.array(map(cell_text, np.where(pd.isna(values), None, values.astype(object))))
    if isinstance(values, pd.Categorical):
        return texts.dictionary_encode()
    return Column.of("", texts)


def _from_arrow(cells: pa.Table) -> Table:
    index = (cells.schema.pandas_metadata or {}).get("index_columns", [])
    named = [i for i, n in enumerate(cells.column_names) if not n.startswith("__index_level_")]
    cells = cells.select(named)
    return _assemble(cells.column_names, cells.columns, map(str, index))


def _assemble(header: Iterable[str], columns: Sequence[Cells], index: Iterable[str]) -> Table:
    read, unread = [], []
    for name, cells in zip(header, columns, strict=True):
        try:
            read.append((name, cells if Column.takes(cells) else Column.of(name, cells)))
        except pa.ArrowException:
            unread.append(name)
    table = names.assemble([name for name, _ in read], [cells for _, cells in read], typed=True)
    table = replace(table, index=frozenset(index))
    if unread:
        return table.noting(f"Left out, as neither text, numbers nor dates: {quoted(unread)}.")
    return table
