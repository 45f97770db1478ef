"""Opens results of format 1, which stored only the published tables and the records.

The dataset and the explanations were in `work/`, a cache. Where that is gone, the scores come from
`predictions.parquet`, and what needs the table's columns is left out.
"""

from dataclasses import fields, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
import yaml

from catgrid.core.config import TableConfig, TaskConfig, plain
from catgrid.core.dataset import About, Dataset, read_parquet
from catgrid.core.errors import CatgridError
from catgrid.core.files import HOME, digest, read_json, size
from catgrid.engine import derived
from catgrid.engine.record import BLEND, Record
from catgrid.engine.results import TaskResults
from catgrid.engine.splits import Fold
from catgrid.engine.task import Task
from catgrid.store import records
from catgrid.store.results import portable

NAMES = ["task", "encoding", "model", "fold", "seed"]
TABLES = {"importance": "importance", "embeddings": "embeddings", "outlook": "future"}
WITHOUT_ROWS = (
    "Warning: these results were stored without the table's columns, groups and times. Sections "
    "that need them are left out, and the intervals may be too narrow."
)


def load_tasks(folder: Path, config: dict[str, Any], inputs: dict) -> dict[str, TaskResults]:
    if not all((folder / name).is_file() for name in ("runs.csv", "predictions.parquet")):
        raise CatgridError(f"{folder} needs its runs.csv and predictions.parquet for a report.")
    texts = dict.fromkeys((*NAMES[:-1], "reason", "log"), str)
    runs = pd.read_csv(folder / "runs.csv", dtype=texts)
    shelf = (records.find(folder / "records", p.stem) for p in folder.glob("records/*.parquet"))
    known = {_identity(vars(record) | record.metrics): record for record in shelf if record}
    jobs, tasks = _jobs(folder), {}
    for name, rows in runs.groupby("task", sort=False):
        settings = _settings(config["task"][name])
        found = [known.get(_identity(row)) or _record(row) for row in rows.to_dict("records")]
        trained = [record for record in found if not record.is_baseline and record.cell != BLEND]
        whole = all(record.status != "ok" or record.val is not None for record in trained)
        if whole and (task := _task(str(name), settings, jobs)):
            found = trained + derived.records(task, trained, config["blend"])
            folds = {fold.name: fold for fold in task.folds}
            tables = _tables(jobs["finish"].get(name), TABLES)
            tasks[task.name] = TaskResults(
                task.name, plain(settings), task.data, folds, found, **tables
            )
        else:
            tasks[str(name)] = _from_predictions(folder, settings, found, rows, inputs)
    config["tasks"] = list(tasks)
    saved = size(folder / "model/data/predictor.zip")  # only an experiment of one table has one
    return {name: replace(task, saved_bytes=saved) for name, task in tasks.items()}


def _identity(run: Any) -> str:
    """Records of superseded runs have the same names, but not the same timings."""
    return repr([*(str(run[name]) for name in NAMES), *(run.get(k) for k in ("val_s", "fit_s"))])


def _record(row: Any) -> Record:
    numbers = {k: v for k, v in row.items() if type(v) is float and np.isfinite(v)}
    texts = {k: row[k] for k in ("status", "reason", "log") if isinstance(row[k], str)}
    names = {name: row[name] for name in NAMES}
    config = {"encoding": {"leaky": row["leaky"]}}
    return Record(digest(names), **names | texts, metrics=numbers, config=config)


def _settings(old: dict[str, Any]) -> TaskConfig:
    """The classes that split have moved, and a `panel` is now the shipped `level`'s subject."""
    like = "level" if old.get("panel") else "table"
    today = yaml.safe_load((HOME / "conf" / "task" / f"{like}.yaml").read_text(encoding="utf-8"))
    kept = {f.name: old[f.name] for f in fields(TaskConfig) if f.name in old and f.name != "table"}
    kept["split"] = old["split"] | {"_target_": today["split"]["_target_"]}
    table = TableConfig(**{k: v for k, v in old.get("table", {}).items() if k != "sha256"})
    return TaskConfig(**kept, subject=today.get("subject"), table=table if table.path else None)


def _jobs(folder: Path) -> dict[str, dict[str, Path]]:
    """By rule and label, the files of the jobs behind the last report."""
    found = {rule: dict[str, Path]() for rule in ("tidy", "panel", "dataset", "finish")}
    work = folder / "work"
    config = read_json(folder / "experiment.json")["config"]
    for path in sorted(folder.glob("work/plans/[0-9a-f]*.json"), key=lambda p: p.stat().st_mtime):
        plan = read_json(path)
        done = [work / "done/report" / f"{name}.json" for name in plan["jobs"].get("report", ())]
        if any(map(Path.exists, done)) and portable(plan["config"]) == config:
            for rule, jobs in found.items():
                jobs |= {n.rpartition("-")[0]: work / rule / n for n in plan["jobs"][rule]}
    return found


def _tables(folder: Path | None, names: dict[str, str]) -> dict[str, Any]:
    paths = {new: folder / f"{old}.parquet" for old, new in names.items()} if folder else {}
    return {name: read_parquet(path).to_pandas() for name, path in paths.items() if path.is_file()}


def _task(name: str, settings: TaskConfig, jobs: dict[str, dict[str, Path]]) -> Task | None:
    if name not in jobs["dataset"] or not jobs["dataset"][name].is_file():
        return None
    data = Dataset.load(jobs["dataset"][name])
    if settings.subject:
        extras = resolve_name(settings.subject).panel_extras(jobs["panel"]["panel"], jobs["tidy"])
        extras |= _tables(jobs["finish"].get(name), {"migration": "migration"})
        data = replace(data, extras=extras)
    return Task(name, settings, data)


def _from_predictions(
    folder: Path, settings: TaskConfig, found: list[Record], runs: pd.DataFrame, inputs: dict
) -> TaskResults:
    name = found[0].task
    table = pd.read_parquet(folder / "predictions.parquet", filters=[("task", "=", name)])
    table = table.dropna(axis=1, how="all")
    classes = [column.removeprefix("p_") for column in table if column.startswith("p_")]
    values = [f"p_{label}" for label in classes] or "y_pred"
    by_run = dict(iter(table.groupby(NAMES, sort=False)))
    for number, record in enumerate(found):
        if (own := by_run.get(tuple(getattr(record, key) for key in NAMES))) is not None:
            test = own[values].to_numpy(np.float64)
            found[number] = replace(record, val=test[:0], test=test)
    rows = table.drop_duplicates("row").reset_index(drop=True)
    truth = rows["y_true"]
    if classes and truth.dtype.kind == "f":  # whole labels, beside another task's values
        truth = truth.astype(np.int64)
    rows["y"] = pd.Index(classes).get_indexer(truth.astype(str)) if classes else truth.astype(float)
    own_columns = (*NAMES, "row", "y_true", "y_pred", "synthetic", *values)
    labels = [column for column in table if column not in own_columns]
    if settings.subject or (settings.table and settings.table.time):
        rows["time"] = pd.factorize(rows["fold"])[0] + rows.index / len(rows)
    if labels:  # the first names the place
        rows["group"] = rows["place"] = rows[labels[0]]
    none = np.zeros(0, int)
    tested = rows.groupby("fold", sort=False).indices
    folds = {str(k): Fold(str(k), none, test, none, none) for k, test in tested.items()}
    scored = runs.dropna(axis=1, how="all")
    metric = next(c.removeprefix("train_") for c in scored if c.startswith("train_"))
    given, synthetic = settings.table, bool(runs["synthetic"].any())
    title, target = (str(given.path), given.target) if given else (name, "target")
    about = About(title, target, metric, classes, synthetic, inputs=inputs, notes=[WITHOUT_ROWS])
    kept = rows[[c for c in ("row", "y", "time", "group", "place", *labels) if c in rows]]
    data = Dataset(pd.DataFrame(index=rows.index), kept.astype({"y": float}), about)
    return TaskResults(name, plain(settings), data, folds, found)
