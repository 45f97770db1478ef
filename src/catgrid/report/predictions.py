"""predictions.parquet, written a few runs at a time so that memory stays flat."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from catgrid.engine.record import Record
from catgrid.engine.results import Results, TaskResults
from catgrid.report.subject import subject_of

KEYS = ["task", "encoding", "model", "fold"]
GROUP_VALUES = 4_000_000  # the writer keeps notes on every group, so small ones fill memory
TEXT = pa.dictionary(pa.int32(), pa.string())


def write_predictions(results: Results, path: Path) -> None:
    schema = _schema(list(results.tasks.values()))
    repeated = ["seed", *(field.name for field in schema if field.type in (TEXT, pa.string()))]
    # Without Arrow's schema in the file, readers get plain text back rather than categories.
    with pq.ParquetWriter(path, schema, use_dictionary=repeated, store_schema=False) as writer:
        waiting: list[pa.Table] = []
        for columns in (run for task in results.tasks.values() for run in _runs(task.whole())):
            absent = pa.nulls(len(columns["row"]))
            waiting.append(pa.table([columns.get(f.name, absent) for f in schema], schema))
            if sum(map(len, waiting)) * len(schema) >= GROUP_VALUES:
                writer.write_table(pa.concat_tables(waiting))
                waiting.clear()
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def _labels(task: TaskResults) -> pa.Array:
    """The classes, as whole numbers if that loses nothing."""
    classes = task.data.about.classes
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in classes):
        return pa.array([int(label) for label in classes], pa.int64())
    return pa.array(classes, pa.string())


def _widest(types: set[pa.DataType]) -> pa.DataType:
    return next((t for t in (pa.string(), pa.float64(), pa.int64()) if t in types), pa.float64())


def _schema(tasks: list[TaskResults]) -> pa.Schema:
    true, predicted = set(), set()
    for task in tasks:
        classes = len(task.data.about.classes)
        true.add(_labels(task).type if classes else pa.float64())
        predicted.add(_labels(task).type if classes > 2 else pa.float64())
    fields = dict.fromkeys(KEYS, TEXT) | {"seed": pa.int64(), "row": pa.int64()}
    fields |= {"y_true": _widest(true), "y_pred": _widest(predicted)}
    for task in tasks:
        fields |= dict.fromkeys(subject_of(task).row_columns, TEXT)
        fields |= {"weight": pa.float64()} if "weight" in task.data.rows else {}
        fields |= {f"p_{label}": pa.float64() for label in task.data.about.classes}
    if any(task.data.about.synthetic for task in tasks):
        fields["synthetic"] = pa.bool_()
    return pa.schema(fields)


def _runs(task: TaskResults) -> Iterator[dict[str, pa.Array]]:
    rows, named = task.data.rows, subject_of(task).row_columns
    by_row = {name: pa.array(rows[name].astype(str).tolist(), TEXT) for name in named}
    by_row |= {name: pa.array(rows[name]) for name in ("row", "weight") if name in rows}
    for record in task.records:
        if record.status == "ok" and record.test is not None:
            test = task.folds[record.fold].test
            same = {key: pa.array([getattr(record, key)], TEXT) for key in KEYS}
            same["seed"] = pa.array([record.seed])
            same["synthetic"] = pa.array([task.data.about.synthetic])
            columns = {name: value.take(np.zeros_like(test)) for name, value in same.items()}
            columns |= {name: values.take(test) for name, values in by_row.items()}
            yield columns | _values(task, rows["y"].to_numpy()[test], record)


def _values(task: TaskResults, y: np.ndarray, record: Record) -> dict[str, pa.Array]:
    classes, predicted = task.data.about.classes, np.asarray(record.test)
    if not classes:
        return {"y_true": pa.array(y), "y_pred": pa.array(predicted)}
    labels = _labels(task)
    columns = {f"p_{label}": pa.array(predicted[:, k]) for k, label in enumerate(classes)}
    two = len(classes) == 2
    best = pa.array(predicted[:, 1]) if two else labels.take(record.decided.argmax(axis=1))
    return columns | {"y_true": labels.take(y.astype(int)), "y_pred": best}
