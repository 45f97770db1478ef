"""The file that holds an embedding's vectors, and what they were trained on."""

import hashlib
import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.dataset import write_parquet
from catgrid.core.errors import CatgridError, check_format

FORMAT = 1


def save(path: Path, vectors: pd.DataFrame, trained_on: dict[str, Any]) -> None:
    """Write columns `column`, `level` (null for unknown) and `vector`, and what trained them."""
    table = pa.Table.from_pandas(vectors[["column", "level", "vector"]], preserve_index=False)
    about = json.dumps({"format": FORMAT, **trained_on})
    write_parquet(path, table.replace_schema_metadata({"catgrid": about}))


def load(path: Path, sha256: str | None = None) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The vectors and what trained them, from a file that must still have this hash."""
    try:
        content = path.read_bytes()
        table = pq.ParquetFile(pa.BufferReader(content)).read()
        trained_on = json.loads(table.schema.metadata[b"catgrid"])
        vectors = table.select(["column", "level", "vector"]).to_pandas()
    except (OSError, pa.ArrowException, KeyError, TypeError) as error:
        raise CatgridError(f"{path} is not an embeddings file that catgrid wrote.") from error
    check_format(path, trained_on["format"], FORMAT)
    if sha256 not in (None, hashlib.sha256(content).hexdigest()):
        raise CatgridError(f"{path} changed after this command began. Run it again.")
    return vectors, trained_on
