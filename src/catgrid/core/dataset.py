"""A prepared table: what the engine takes, whatever the rows came from."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.files import atomic, digest
from catgrid.core.metrics import Truth

FEATURE = "x:"  # keeps a user's column names apart from those of `rows`


@dataclass(frozen=True)
class About:
    """What a dataset means."""

    title: str
    target: str
    metric: str  # what cells are chosen on; one of those in `metrics`
    classes: list[str] = field(default_factory=list)  # empty for regression
    synthetic: bool = False
    sources: dict[str, str] = field(default_factory=dict)  # feature -> the source it came from
    inputs: dict[str, str] = field(default_factory=dict)  # file name -> SHA-256
    notes: list[str] = field(default_factory=list)  # sentences for the reader of the report
    text: list[str] = field(default_factory=list)  # the features that are free text
    schema: dict[str, Any] = field(default_factory=dict)  # how to read a new file the same way

    @property
    def dates(self) -> dict[str, str]:
        """For each date column of a user's table, the feature that counts its days."""
        return {
            column["name"]: feature["name"]
            for column in self.schema.get("columns", ())
            for feature in column.get("features", ())
            if feature["part"] == "days"
        }


@dataclass(frozen=True)
class Dataset:
    """Features, and the rows' other facts, in one order under a default index.

    A feature is float32 with NaN for missing, or a pandas category of strings.

    `rows` always has `row` (the number shown in predictions) and `y` (float64: the value in its
    own units, or the class number; NaN where the future is to be predicted). It may have:

    - `time` (float64, when the row is predicted) and `known` (when its target is known; later
      than `time`).
    - `group` (category): rows that are kept, or resampled, together.
    - `twin` (int): the copies of one record share a number, and never see each other's targets.
    - `part`: "train" or "test", for a given split.
    - `weight`: how much the row counts in fitting and scoring; above 0.
    - `base`: models predict the target relative to this positive value.
    - `fit_base`: replaces `base` where models learn and are validated, so it may use hindsight.
    - `naive_*`: a baseline's predictions.
    - Further labels, for the data's own part of the report.
    """

    features: pd.DataFrame
    rows: pd.DataFrame
    about: About
    #: Tables that the data's own report sections need. They are stored with the results.
    extras: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def categorical(self) -> list[str]:
        return [n for n in self.features.select_dtypes("category") if n not in self.about.text]

    @cached_property
    def positive(self) -> int:
        """Of two classes the rarer, by weight, or else the second. A given test part has no say."""
        rows = self.rows[self.rows["part"] == "train"] if "part" in self.rows else self.rows
        two = len(self.about.classes) == 2
        return int(not two or np.average(rows["y"], weights=rows.get("weight")) <= 0.5)

    def truth(self, rows: np.ndarray) -> Truth:
        weight = self.rows["weight"].to_numpy()[rows] if "weight" in self.rows else None
        return Truth(self.about.metric, self.rows["y"].to_numpy()[rows], weight, self.positive)

    def select(self, columns: list[str]) -> Dataset:
        """With these features only. A saved model will ask only for the columns behind them."""
        about, used = self.about, {self.about.sources.get(name) for name in columns}
        if about.schema:
            kept = [column for column in about.schema["columns"] if column["name"] in used]
            about = replace(about, schema=about.schema | {"columns": kept})
        return Dataset(self.features[columns], self.rows, about, self.extras)

    @cached_property
    def _row_hashes(self) -> np.ndarray:
        values = pd.concat([self.features, self.rows.drop(columns="row")], axis=1)
        values.columns = pd.RangeIndex(values.shape[1])
        return pd.util.hash_pandas_object(values, index=False).to_numpy()

    def fingerprint(self, *subsets: np.ndarray) -> str:
        """A hash of the values in these sets of rows, or in all; other rows don't affect it."""
        header = [self.about.metric, self.about.classes, list(self.features), list(self.rows)]
        header.append(self.about.text)
        parts = [self._row_hashes[rows] for rows in subsets] or [self._row_hashes]
        return digest(header, [hashlib.sha256(part.tobytes()).hexdigest() for part in parts])

    def save(self, path: Path) -> None:
        """Write one Parquet file, and one beside it for each of the extras."""
        for name, extra in self.extras.items():
            write_parquet(
                path.with_name(f"{path.stem}.{name}.parquet"), pa.Table.from_pandas(extra)
            )
        frame = pd.concat([self.features.add_prefix(FEATURE), self.rows], axis=1)
        table = pa.Table.from_pandas(frame, preserve_index=False)
        metadata = {**table.schema.metadata, b"catgrid": json.dumps(asdict(self.about))}
        write_parquet(path, table.replace_schema_metadata(metadata))

    @classmethod
    def load(cls, path: Path, rows: bool = True) -> Dataset:
        table = read_parquet(path, rows)
        frame = table.to_pandas(use_threads=False)
        stored = [name for name in frame if name.startswith(FEATURE)]
        features = frame[stored].rename(columns=lambda name: name.removeprefix(FEATURE))
        about = About(**json.loads(table.schema.metadata[b"catgrid"]))
        extras = {
            extra.suffixes[-2][1:]: read_parquet(extra).to_pandas()
            for extra in sorted(path.parent.glob(f"{path.stem}.*.parquet"))
        }
        return cls(features, frame.drop(columns=stored), about, extras)


def write_parquet(path: Path, table: pa.Table, **options: Any) -> None:
    with atomic(path) as scratch, scratch.open("wb") as stream:
        pq.write_table(table, stream, **options)


def read_parquet(path: Path, rows: bool = True) -> pa.Table:
    """Without `rows`, only the columns' types and the metadata are read."""
    with path.open("rb") as stream:
        file = pq.ParquetFile(stream)
        return file.read(use_threads=False) if rows else file.schema_arrow.empty_table()
