"""Saves a task's embedding with what it has seen, and refuses to reuse one that would leak."""

from pathlib import Path

import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.core.files import digest
from catgrid.encodings import saved_file
from catgrid.engine.task import Task


def save(path: Path, vectors: pd.DataFrame, task: Task) -> None:
    """`vectors` were fitted on the last fold's training rows."""
    clock = _clock(task)
    last = float(task.data.rows[clock].iloc[task.folds[-1].train].max()) if clock else None
    saved_file.save(path, vectors, {"clock": clock, "through": last, "targets": _targets(task)})


def _clock(task: Task) -> str | None:
    return next((name for name in ("known", "time") if name in task.data.rows), None)


def _targets(task: Task) -> str:
    return digest(sorted(task.data.rows["y"].dropna()))


def refuse_leaking(path: Path, task: Task, sha256: str | None = None) -> None:
    seen, clock = saved_file.load(path, sha256)[1], _clock(task)
    if clock is None or seen["clock"] != clock:
        if seen["targets"] == _targets(task):
            raise CatgridError(f"{path} was trained on this table, so it has seen the test rows.")
        return
    for fold in task.folds:
        allowed = task.data.rows[clock].iloc[fold.inner].max()
        if seen["through"] > allowed:
            tested = seen["through"] >= task.data.rows[clock].iloc[fold.test].min()
            raise CatgridError(
                f"{path} was trained on targets from the {'test' if tested else 'validation'} "
                f"period of fold {fold.name}. Use a table from an earlier fold, or test later."
            )
