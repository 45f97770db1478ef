"""`catgrid predict`: scores a file with a saved model, a block of rows at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.errors import CatgridError
from catgrid.core.files import atomic
from catgrid.core.spreadsheets import csv, marked
from catgrid.saved.predictor import Predictor
from catgrid.store.ownership import check_writable
from catgrid.tables import stream
from catgrid.tables.text import counted

OTHER_FORMATS = r"\.(xls.?|ods|tsv|jsonl?|feather|arrow|pkl|pickle|gz|zip|bz2|xz|zst)"
Blocks = Iterator[tuple[pa.Table, pd.DataFrame]]  # the kept columns, and the predictions


def score(
    folder: Path,
    file: Path,
    out: Path,
    keep: Sequence[str] | None = None,
    interval: float | None = None,
    **reading: Any,
) -> str:
    """Write the predictions, all or none, and return what to tell the user."""
    check_writable(out, [file, folder])
    if re.fullmatch(OTHER_FORMATS, out.suffix.lower()):
        raise CatgridError(f"--out must name a CSV or a Parquet file, not {out}.")
    predictor, notes, rows = Predictor.load(folder), list[str](), 0

    def blocks() -> Blocks:
        nonlocal rows
        for kept, features in stream.blocks(file, predictor.schema, keep, notes, **reading):
            scored = predictor.scored(features, interval)
            if clash := [name for name in kept.column_names if name in scored]:
                raise CatgridError(
                    f"--keep: the output has a column {clash[0]!r} of its own. Rename the one in "
                    f"{file.name}, or don't keep it."
                )
            rows += len(scored)
            yield kept, scored

    with atomic(out.resolve()) as scratch, scratch.open("wb") as written:
        if out.suffix.lower() in (".parquet", ".pq"):
            _write_parquet(blocks(), written)
        elif changed := _write_csv(blocks(), written):
            notes.append(
                f"A spreadsheet would run {', '.join(map(repr, changed))} as a formula, so "
                "the CSV has an apostrophe before such text. Parquet holds it exactly: "
                "name a file that ends in .parquet."
            )
    return "\n".join([*notes, f"Wrote {counted(rows, 'row')} to {out}."])


def _write_csv(blocks: Blocks, file: IO[bytes]) -> list[str]:
    """Returns the first few values that were given an apostrophe."""
    changed: list[str] = []
    for kept, scored in blocks:
        frame = pd.DataFrame(
            {name: _cells(kept[name]) for name in kept.column_names} | dict(scored)
        )
        header = len(csv(frame.head(0))) if file.tell() else 0
        file.write(csv(frame)[header:].encode())
        changed = sorted({*changed, *marked(frame)})[:3]
    return changed


def _cells(kept: pa.ChunkedArray) -> Any:
    """Left to itself, pandas would spell an integer or a time by what else the block holds."""
    if pa.types.is_floating(kept.type):
        return kept.to_numpy()
    return [None if cell is None else str(cell) for cell in kept.to_pylist()]


def _write_parquet(blocks: Blocks, file: IO[bytes]) -> None:
    tables = (_side_by_side(kept, scored) for kept, scored in blocks)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _side_by_side(kept: pa.Table, scored: pd.DataFrame) -> pa.Table:
    table = pa.table(dict(zip(kept.column_names, kept.columns, strict=True)) | dict(scored))
    if not (about := kept.schema.pandas_metadata):
        return table
    # So pandas reads its own types back, such as integers with gaps. An index is now a column.
    columns = [column for column in about["columns"] if column["name"] in kept.column_names]
    about |= {"columns": columns, "index_columns": [], "column_indexes": []}
    return table.replace_schema_metadata({"pandas": json.dumps(about)})
