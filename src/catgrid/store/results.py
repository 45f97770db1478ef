"""All that a report is rendered from, kept with it so that it can be rendered again."""

from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from catgrid.core.config import ReportConfig
from catgrid.core.dataset import Dataset, read_parquet, write_parquet
from catgrid.core.errors import CatgridError, check_format
from catgrid.core.files import read_json, write_json
from catgrid.engine.record import BLEND, Cell, Record
from catgrid.engine.results import Later, Results, TaskResults
from catgrid.engine.scoring import Threshold
from catgrid.engine.splits import Fold
from catgrid.store import records
from catgrid.store.ownership import LATEST

FORMAT = 2  # the folders of format 1 had none of these files; see `results_v1`
EXPERIMENT_FORMAT = 1
TABLES = ("importance", "embeddings", "future")
LARGE = "embeddings"  # it has a vector for each level
PARTS = [part.name for part in fields(Fold)][1:]


def save_task(found: TaskResults, folder: Path) -> None:
    """A finished run is named by its key. A record that depends on others too is kept here."""
    folder = folder / LATEST / found.name
    found.data.save(folder / "dataset.parquet")
    for name in TABLES:
        if (table := getattr(found, name)) is not None:
            write_parquet(folder / f"{name}.parquet", pa.Table.from_pandas(table))
    for record in found.records:
        if found.choosing.pooled or record.factors or not _is_trained(record):
            records.save(record, folder / "records")
    arrays: dict[str, Any] = {}
    for number, fold in enumerate(found.folds.values()):
        arrays |= {f"{part}{number}": getattr(fold, part).astype(np.int32) for part in PARTS}
    for number, later in enumerate(found.later):
        arrays |= {f"{k}{number}": v for k, v in vars(later).items() if k != "column"}
    np.savez(folder / "rows.npz", **arrays)
    index = {
        "format": FORMAT,
        "config": found.config,
        "saved_bytes": found.saved_bytes,
        "threshold": found.threshold and vars(found.threshold),
        "chosen": found.chosen,
        "folds": list(found.folds),
        "later": [later.column for later in found.later],
        "records": [record.key for record in found.records],
    }
    write_json(folder / "task.json", index)


def _is_trained(record: Record) -> bool:
    derived = record.is_baseline or record.cell == BLEND
    return record.status == "ok" and not derived and bool(record.provenance)


def load_task(name: str, folder: Path, shelf: Path, whole: bool = True) -> TaskResults:
    """From what `save_task` wrote in `folder`, and the records in `shelf`.

    Unless `whole`, it has the scores and the table's shape, and `TaskResults.whole` reads the rest.
    """
    own = folder / LATEST / name
    index = read_json(own / "task.json")
    check_format(own, index["format"], FORMAT)
    with np.load(own / "rows.npz") as arrays:
        read = arrays.__getitem__ if whole else lambda key: np.empty((len(arrays[key]), 0))
        folds = {
            fold: Fold(fold, *(read(f"{part}{number}") for part in PARTS))
            for number, fold in enumerate(index["folds"])
        }
        later = [
            Later(column, *(read(f"{part.name}{number}") for part in fields(Later)[1:]))
            for number, column in enumerate(index["later"])
        ]
    paths = {table: own / f"{table}.parquet" for table in TABLES if whole or table != LARGE}
    tables = {k: read_parquet(path).to_pandas() for k, path in paths.items() if path.exists()}
    data = Dataset.load(own / "dataset.parquet", rows=whole)
    return TaskResults(
        name,
        index["config"],
        data if whole else replace(data, about=replace(data.about, schema={})),  # lists each level
        folds,
        [_record(key, own / "records", shelf, whole) for key in index["records"]],
        later=later,
        saved_bytes=index["saved_bytes"],
        threshold=(threshold := index.get("threshold")) and Threshold(**threshold),
        chosen=(chosen := index.get("chosen")) and Cell(*chosen),
        reload=None if whole else partial(load_task, name, folder, shelf),
        **tables,
    )


def _record(key: str, own: Path, shelf: Path, whole: bool) -> Record:
    if record := records.find(own, key, whole) or records.find(shelf, key, whole):
        return record
    path = records.path_of(shelf, key)
    raise CatgridError(f"{path} is gone or damaged. Repeat the command that made it.")


def save_experiment(results: Results, folder: Path) -> None:
    about = {"format": EXPERIMENT_FORMAT, "experiment": results.name, "command": results.command}
    about |= {"overrides": results.overrides, **results.provenance}
    write_json(folder / "experiment.json", about | {"config": portable(results.config)})


def portable(value: object) -> object:
    """A config with each file's name in place of its path on this machine."""
    if not isinstance(value, dict):
        return value
    return {k: Path(v).name if k == "path" and v else portable(v) for k, v in value.items()}


def experiment(folder: Path) -> dict[str, Any]:
    if not (folder / "experiment.json").is_file():
        raise CatgridError(
            f"{folder} has no results. Name the --out folder of catgrid compare, or an "
            "experiment's folder, such as results/study."
        )
    about = read_json(folder / "experiment.json")
    check_format(folder / "experiment.json", about.pop("format"), EXPERIMENT_FORMAT)
    return about


def load(folder: Path) -> Results:
    """The results that were published in this folder, by this release or an earlier one."""
    about = experiment(folder)
    name, config = about.pop("experiment"), about.pop("config")
    command, overrides = about.pop("command"), about.pop("overrides")
    if (folder / LATEST).is_dir():
        names = (task for task in config["tasks"] if task not in about.get("not_fetched", ()))
        whole = not ReportConfig(**config["report"]).in_turn
        tasks = {task: load_task(task, folder, folder / "records", whole) for task in names}
    else:
        from catgrid.store import results_v1

        tasks = results_v1.load_tasks(folder, config, about["data"])
    return Results(name, folder, config, command, about, tasks, overrides)
