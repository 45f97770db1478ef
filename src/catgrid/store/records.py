"""Records on disk: one atomic Parquet file for each run, named by its key."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from catgrid.core.dataset import read_parquet, write_parquet
from catgrid.core.errors import check_format
from catgrid.core.files import locked, write_bytes
from catgrid.engine.record import Record
from catgrid.engine.shelf import Shelf

FORMAT = 2


def path_of(folder: Path, key: str) -> Path:
    return folder / f"{key}.parquet"


def save(record: Record, folder: Path) -> None:
    fields = {k: v for k, v in vars(record).items() if k not in ("val", "test", "stages")}
    columns = {}
    if record.val is not None and record.test is not None:
        both = np.concatenate([record.val, record.test])
        columns["test"] = np.arange(len(both)) >= len(record.val)
        for name, array in [("", both), *record.stages.items()]:
            columns |= {f"{name}p{k}": v for k, v in enumerate(array.reshape(len(both), -1).T)}
    table = pa.table(columns, metadata={"catgrid": json.dumps({"format": FORMAT, **fields})})
    write_parquet(path_of(folder, record.key), table, use_dictionary=False)


def _fields(path: Path, table: pa.Table) -> dict[str, Any]:
    fields = json.loads(table.schema.metadata[b"catgrid"])
    check_format(path, fields.pop("format"), FORMAT)
    return fields


def load(path: Path) -> Record:
    """Format 1 is format 2 without stages."""
    fields = _fields(path, table := read_parquet(path))
    parts: dict[str, list[np.ndarray]] = {}
    for name in table.column_names[1:]:
        parts.setdefault(name.partition("p")[0], []).append(table[name].to_numpy())
    arrays = {k: v[0] if len(v) == 1 else np.column_stack(v) for k, v in parts.items()}
    if arrays:
        both, test = arrays.pop(""), table["test"].to_numpy()
        fields |= {"val": both[~test], "test": both[test]}
    return Record(**fields, stages={int(rounds): array for rounds, array in arrays.items()})


def load_scores(path: Path) -> Record:
    """Only what ranks and labels the run, so that thousands take little memory."""
    fields = _fields(path, read_parquet(path, rows=False))
    config = fields["config"]
    fields |= {"history": [], "curve": [], "trials": []}
    fields["metrics"] = {sys.intern(name): value for name, value in fields["metrics"].items()}
    fields["provenance"] = {"hardware": fields["provenance"].get("hardware")}
    fields["config"] = {
        group: {name: config[group][name]}
        for group, name in {"encoding": "leaky", "model": "saved"}.items()
        if name in config.get(group, ())
    }
    return Record(**fields)


def find(folder: Path, key: str, whole: bool = True) -> Record | None:
    """The record with this key, unless it is absent or damaged."""
    try:
        return (load if whole else load_scores)(path_of(folder, key))
    except OSError, pa.ArrowException:
        return None


class FolderShelf(Shelf):
    """Keeps records and trials in `records/`, and the rest in `work/`.

    With `since`, whatever was written before that time counts as absent, and is fitted again.
    """

    def __init__(self, folder: Path, since: float = 0) -> None:
        self.records, self.work, self.since = folder / "records", folder / "work", since

    def _path(self, kind: str, key: str) -> Path:
        if kind == "trials":
            return self.records / kind / f"{key}.json"
        return self.work / kind / f"{key}.pickle"

    def _has(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size > 0 and path.stat().st_mtime >= self.since

    def record(self, key: str) -> Record | None:
        return find(self.records, key) if self._has(path_of(self.records, key)) else None

    def add(self, record: Record) -> None:
        save(record, self.records)

    def get(self, kind: str, key: str) -> bytes | None:
        return path.read_bytes() if self._has(path := self._path(kind, key)) else None

    def put(self, kind: str, key: str, content: bytes) -> None:
        write_bytes(self._path(kind, key), content)

    def discard(self, kind: str, keys: list[str]) -> None:
        for key in keys:
            self._path(kind, key).unlink(missing_ok=True)

    def lend(self, kind: str, key: str, make: Callable[[], bytes]) -> Path:
        if not self._has(path := self._path(kind, key)):
            self.once(kind, key, make)
        return path.absolute()

    def lock(self, kind: str, key: str) -> AbstractContextManager:
        return locked(self.work / kind / f"{key.partition('/')[0]}.lock")
