"""Embedding tables on disk, and their reuse as an encoding."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.errors import CatgridError, Unsupported
from catgrid.core.files import atomic
from catgrid.design import Design, Target
from catgrid.encodings.base import Encoder
from catgrid.encodings.dictionary import Dictionary

FORMAT = 1


def save(path: Path, vectors: pd.DataFrame, trained_on: dict) -> None:
    """Write columns `column`, `level` (null for unknown) and `vector`, and what trained them."""
    table = pa.Table.from_pandas(vectors[["column", "level", "vector"]], preserve_index=False)
    facts = json.dumps({"format": FORMAT, **trained_on})
    with atomic(path) as scratch:
        pq.write_table(table.replace_schema_metadata({"catgrid": facts}), scratch)


def trained_on(path: Path) -> dict:
    try:
        facts = json.loads(pq.read_schema(path).metadata[b"catgrid"])
    except (OSError, pa.ArrowException, KeyError, TypeError) as error:
        raise CatgridError(f"{path} is not an embeddings file that catgrid wrote.") from error
    if facts["format"] > FORMAT:
        raise CatgridError(f"{path} has format {facts['format']}. Upgrade catgrid to read it.")
    return facts


class SavedEmbedding(Encoder):
    """Looks levels up in a saved file. Levels that it lacks get its unknown vector.

    Categories that the file does not have stay one-hot.
    """

    def __init__(self, *, path: str, numeric: Sequence[str] = ()) -> None:
        self.path = path
        self.numeric = numeric

    def fit_design(self, X: pd.DataFrame, target: Target | None) -> Design:
        trained_on(Path(self.path))
        saved = pd.read_parquet(self.path).sort_values("level", na_position="first")
        names = self.categories(X)
        parts = {name: part for name, part in saved.groupby("column") if name in names}
        if not parts:
            have = sorted(set(saved["column"]))
            raise Unsupported(f"the saved embeddings cover {have}, and none of these categories")
        self.levels_ = {name: pd.Index(part["level"].iloc[1:]) for name, part in parts.items()}
        self.saved_ = {name: np.stack(part["vector"].to_list()) for name, part in parts.items()}
        return super().fit_design(X, target)

    def dictionary(self, name: str, column: pd.Series) -> tuple[Dictionary, np.ndarray]:
        if name not in self.levels_:
            return Dictionary.fit(column)
        dictionary = Dictionary(self.levels_[name])
        return dictionary, dictionary.codes(column)

    def encode(self, X: Design) -> Design:
        return X.with_tables([self.saved_.get(column.name) for column in X.coded])
