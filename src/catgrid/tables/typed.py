"""Data frames, Parquet and ARFF, whose columns have types and whose rows are all data."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.errors import CatgridError
from catgrid.tables import limits, names
from catgrid.tables.cells import RawTable, cell_text
from catgrid.tables.options import Reading
from catgrid.tables.text import decode


def parquet(file: IO[bytes], reading: Reading) -> Iterator[RawTable]:
    try:
        # Unbuffered, or read ahead, a row group of any size would be held whole.
        source = pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
        width = len(source.schema_arrow)
        if reading.block is None:
            limits.check_shape(source.metadata.num_rows, width)
            yield _from_arrow(source.read(use_threads=False))
            return
        # A cell takes about as much memory as ten bytes of a CSV do.
        for batch in source.iter_batches(1 + reading.block // (10 * width or 1), use_threads=False):
            yield _from_arrow(pa.Table.from_batches([batch], source.schema_arrow))
    except (pa.ArrowException, OSError) as error:
        raise CatgridError(f"{reading.title} cannot be read as Parquet: {error}") from None


def arff(file: IO[bytes], reading: Reading) -> Iterator[RawTable]:
    from scipy.io.arff import loadarff

    try:
        frame = pd.DataFrame(loadarff(io.StringIO(decode(file.read())))[0])
    except (OSError, ValueError, LookupError, NotImplementedError, StopIteration) as error:
        raise CatgridError(
            f"{reading.title} is ARFF that SciPy cannot read ({error}). Save it as CSV."
        ) from None
    for name, nominal in frame.select_dtypes(exclude=["number", "datetime"]).items():
        frame[name] = nominal.str.decode("ascii").mask(nominal == b"?").astype("category")
    yield read_frame(frame)


def read_frame(frame: Any) -> RawTable:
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
    columns: dict[int, tuple[pa.Array, bool]] = {}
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
    header = [str(name) for name in [*frame.columns.tolist(), *index]]
    table = names.assemble(header, [values for values, _ in cells], typed=True)
    mixed = frozenset(name for name, (_, mix) in zip(table.names, cells, strict=True) if mix)
    return replace(table, mixed=mixed, index=frozenset(map(str, index)))


def _cells(values: Any) -> tuple[pa.Array, bool]:
    """The values, and whether they had to be written as text for want of one type."""
    try:
        cells = pa.array(values, from_pandas=True)
        if not isinstance(getattr(cells.type, "value_type", cells.type), pa.BaseExtensionType):
            return cells, False
    except UnicodeError as error:
        raise CatgridError(f"The data frame holds text that is not Unicode: {error}") from None
    except pa.ArrowException, OverflowError, TypeError:
        pass
    texts = pa.array(map(cell_text, np.where(pd.isna(values), None, values.astype(object))))
    if isinstance(values, pd.Categorical):
        return texts.dictionary_encode(), False
    return texts, True


def _from_arrow(cells: pa.Table) -> RawTable:
    index = frozenset(map(str, (cells.schema.pandas_metadata or {}).get("index_columns", [])))
    named = [i for i, n in enumerate(cells.column_names) if not n.startswith("__index_level_")]
    cells = cells.select(named)
    # Arrow cannot pick rows from a view.
    columns = [c.cast("large_string") if c.type == pa.string_view() else c for c in cells.columns]
    table = names.assemble(cells.column_names, columns, typed=True, index=index)
    return replace(table, raw=table.raw.replace_schema_metadata(cells.schema.metadata))
