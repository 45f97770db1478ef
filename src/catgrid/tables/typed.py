"""Parquet files and data frames, whose columns have types and whose rows are all data."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.errors import CatgridError
from catgrid.tables import limits, names
from catgrid.tables.cells import Column, Table
from catgrid.tables.text import quoted


def read_parquet(path: Path) -> Table:
    header, columns, unread = [], [], []
    try:
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream)
            limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
            cells = file.read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise CatgridError(f"{path.name} cannot be read as Parquet: {error}") from None
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if name.startswith("__index_level_"):  # pandas' unnamed index
            continue
        try:
            columns.append(Column.of(name, column))
            header.append(name)
        except pa.ArrowException:
            unread.append(name)
    table = names.assemble(header, columns)
    if unread:
        return table.noting(f"Left out, as neither text, numbers nor dates: {quoted(unread)}.")
    return table


def read_frame(frame: pd.DataFrame) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_column(series) for _, series in frame.items()]
    return names.assemble([str(name) for name in frame.columns], columns)


def _column(series: pd.Series) -> Column:
    try:
        return Column.of("", pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError):  # values of several types
        return Column.of_objects("", series.astype(object).where(series.notna(), None).tolist())
