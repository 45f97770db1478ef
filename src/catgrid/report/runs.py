"""runs.csv and comparison.csv."""

import pandas as pd

from catgrid.engine.results import Results

CELL = ["task", "encoding", "model"]
COSTS = ["encode_s", "fit_s", "predict_s", "peak_mb", "size_bytes"]
KEYS = [*CELL, "fold", "seed", "status", "selected"]
LABELS = ["leaky", "synthetic"]


def runs(results: Results) -> pd.DataFrame:
    """A row per run."""
    rows = [
        {name: getattr(record, name) for name in [*KEYS[:-1], "reason", "log"]}
        | {
            "selected": task.choices.get(record.fold) == record.cell,
            "leaky": bool(record.config.get("encoding", {}).get("leaky")),
            "synthetic": task.data.about.synthetic,
        }
        | record.metrics
        for task in results.tasks.values()
        for record in task.records
    ]
    main = [task.metric for task in results.tasks.values()]
    found = [*main, *(f"val_{m}" for m in main), *(m for r in results.records for m in r.metrics)]
    measures = sorted(dict.fromkeys([*found, *COSTS]), key=_place)
    return pd.DataFrame(rows, columns=[*KEYS, *measures, *LABELS, "reason", "log"])


def _place(measure: str) -> int:
    """Test metrics, then validation and training, then costs."""
    if measure.endswith(("_s", "_mb", "_bytes")) or measure in ("width", "parameters", "rounds"):
        return 3
    return measure.startswith("val_") + 2 * measure.startswith("train_")


def comparison(results: Results, runs: pd.DataFrame) -> pd.DataFrame:
    """A row per cell, with the means over its finished runs."""
    measures = list(runs.columns[len(KEYS) : runs.columns.get_loc(LABELS[0])])
    finished = runs["status"] == "ok"
    keys = [runs[key] for key in CELL]
    table = runs[measures].astype(float).where(finished).groupby(keys, sort=False).mean()
    status = runs["status"].groupby(keys, sort=False).agg(_status)
    dropped = [(name, *cell) for name, task in results.tasks.items() for cell in task.dropped]
    status = status.mask(status.index.isin(dropped), "dropped") if dropped else status
    chosen = [(name, *task.selected) for name, task in results.tasks.items() if task.selected]
    table.insert(0, "selected", [cell in chosen for cell in table.index])
    table.insert(0, "runs", finished.groupby(keys, sort=False).sum())
    table.insert(0, "status", status)
    return table.join(runs.groupby(CELL)[LABELS].max()).reset_index()


def _status(statuses: pd.Series) -> str:
    return statuses.iloc[0] if statuses.nunique() == 1 else "partial"
