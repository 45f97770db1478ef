"""The result of one run, stored as one atomic Parquet file that is named by its key."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.core.errors import CatgridError
from catgrid.core.files import atomic

FORMAT = 1
TUNED = "_tuned"  # ends the model name of a tuned run


class Cell(NamedTuple):
    encoding: str
    model: str


BLEND = Cell("all", "blend")


@dataclass(frozen=True)
class Record:
    key: str  # a hash of the config, the fold's rows and the code
    task: str
    encoding: str
    model: str
    fold: str
    seed: int
    status: Literal["ok", "skipped", "failed"] = "ok"
    reason: str = ""  # why it was skipped or failed
    log: str = ""  # of a failed run, relative to the experiment's folder
    config: dict[str, Any] = field(default_factory=dict)  # resolved: task, encoding, model, ...
    # Test metrics, the same after `val_`, the main one after `train_`, and the costs: encode_s,
    # fit_s and predict_s (of the refit), val_s (the whole validation stage), import_s, peak_mb,
    # size_bytes, width (encoded columns), parameters (in the encoding's tables) and rounds.
    metrics: dict[str, float] = field(default_factory=dict)
    history: list[float] = field(default_factory=list)  # held-out loss per round or epoch
    curve: list[dict[str, float]] = field(default_factory=list)  # trees, fit_s, error (on test)
    trials: list[dict[str, Any]] = field(default_factory=list)  # number, params, error (on val)
    left_out: list[str] = field(default_factory=list)  # empty or constant columns
    # data (file -> SHA-256), commit, packages (name -> version), hardware, finished (ISO time)
    provenance: dict[str, Any] = field(default_factory=dict)
    val: np.ndarray | None = None  # predictions for the fold's `val` rows, in order
    test: np.ndarray | None = None

    @property
    def cell(self) -> Cell:
        return Cell(self.encoding, self.model)

    @property
    def is_baseline(self) -> bool:
        return self.model.startswith("naive")

    def save(self, folder: Path) -> None:
        facts = {k: v for k, v in vars(self).items() if k not in ("val", "test")}
        columns = {}
        if self.val is not None and self.test is not None:
            both = np.concatenate([self.val, self.test])
            columns["test"] = np.arange(len(both)) >= len(self.val)
            columns |= {f"p{k}": values for k, values in enumerate(both.reshape(len(both), -1).T)}
        table = pa.table(columns, metadata={"catgrid": json.dumps({"format": FORMAT, **facts})})
        with atomic(record_path(folder, self.key)) as scratch:
            pq.write_table(table, scratch, use_dictionary=False)

    @classmethod
    def load(cls, path: Path) -> Record:
        with path.open("rb") as stream:
            table = pq.ParquetFile(stream).read(use_threads=False)
        facts = json.loads(table.schema.metadata[b"catgrid"])
        if (version := facts.pop("format")) > FORMAT:
            raise CatgridError(f"{path} has record format {version}. Upgrade catgrid to read it.")
        if table.num_columns:
            test, *values = (column.to_numpy() for column in table.columns)
            both = values[0] if len(values) == 1 else np.column_stack(values)
            facts |= {"val": both[~test], "test": both[test]}
        return cls(**facts)


def record_path(folder: Path, key: str) -> Path:
    return folder / f"{key}.parquet"


def find(folder: Path, key: str) -> Record | None:
    """The record with this key, unless it is absent or damaged."""
    try:
        return Record.load(record_path(folder, key))
    except (OSError, pa.ArrowException):
        return None
