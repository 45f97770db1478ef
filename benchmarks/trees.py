"""Time the tree grower beside LightGBM, XGBoost and CatBoost. About 6 minutes, on an idle machine.

python benchmarks/trees.py DATA
"""

import argparse
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil
from tree_contenders import GROWER, LIBRARIES, Predict, contenders, error
from tree_report import markdown
from tree_tables import Table, synthetic, tables

from catgrid.core.files import write_text
from catgrid.design import Design
from catgrid.trees.estimators import warm_up

PUBLISHED = Path(__file__).parents[1] / "results" / "published" / "benchmarks"
PREDICTED_ROWS = 20_000
TURNS, FIT_BUDGET, PREDICT_BUDGET = 3, 3.0, 1.0  # see `in_turn`
THREADS = {  # by group of tables; the others are raced on one thread and on two
    "million": [2],
    "tall": [1],
    "many classes": [1],
    "real many classes": [1],
    "embedded": [1],
}
FIRST_FIT = """
import time
from catgrid import TreeRegressor
began = time.perf_counter()
TreeRegressor().fit([[0], [1]], [0, 1])
print(time.perf_counter() - began)
"""


def in_turn(actions: dict[str, Callable[[], Any]], budget: float) -> dict[str, tuple[float, Any]]:
    """Each action's median wall time, and its result. All run equally often, one after another.

    That is three times, or once if the first turn takes over `budget` seconds.
    """
    times: dict[str, list[float]] = {name: [] for name in actions}
    results = {}
    for _ in range(TURNS):
        for name, action in actions.items():
            began = time.perf_counter()
            results[name] = action()
            times[name].append(time.perf_counter() - began)
        if sum(seconds[0] for seconds in times.values()) > budget:
            break
    return {name: (median(times[name]), results[name]) for name in actions}


def others_seconds() -> float:
    """The CPU time that everything but this process has taken since the machine started."""
    times = psutil.cpu_times()
    return times.user + times.system + getattr(times, "nice", 0) - time.process_time()


def first_fit() -> tuple[float, float]:
    """Seconds in a new process whose cache is empty, and then in one that finds it filled."""
    with TemporaryDirectory() as cache:
        command, variables = [sys.executable, "-c", FIRST_FIT], {"NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.check_output, command, env=os.environ | variables)
        return float(run()), float(run())


def inputs(name: str, design: Design) -> Any:
    return design.matrix() if name in LIBRARIES else design


def prediction_times(predictors: dict[str, Predict], design: Design) -> dict[str, float]:
    """Microseconds per row. A library gets the faster of row-major and column-major input."""
    by_rows = {name: inputs(name, design) for name in predictors}
    by_columns = {name: np.asfortranarray(X) for name, X in by_rows.items() if name in LIBRARIES}
    actions = {name: partial(predictors[name], X) for name, X in by_rows.items()}
    actions |= {
        f"{name} by columns": partial(predictors[name], X) for name, X in by_columns.items()
    }
    times = in_turn(actions, PREDICT_BUDGET)
    return {
        name: 1e6 * min(times[name][0], times.get(f"{name} by columns", [np.inf])[0]) / len(design)
        for name in predictors
    }


def race(table: Table, quick: bool) -> Iterator[dict[str, Any]]:
    train, test = table.split()
    rows, columns = len(train.y), train.design.width
    costly = table.group in THREADS or rows * columns > 2_000_000 or train.n_classes > 2
    rounds, matrix = 5 if quick else 100 if costly else 300, train.design.matrix()
    for threads in THREADS.get(table.group, [1, 2]):
        fits = {
            name: partial(
                fit, matrix if name in LIBRARIES else train.design, train, rounds, threads
            )
            for name, fit in contenders(table.group).items()
        }
        fitted = in_turn(fits, 0 if quick else FIT_BUDGET)
        predictors = {name: predict for name, (_, predict) in fitted.items()}
        errors = {name: error(predictors[name](inputs(name, test.design)), test) for name in fits}
        speeds = {}
        if table.group not in THREADS and threads == 1:
            speeds = prediction_times(predictors, train.design.take(slice(PREDICTED_ROWS)))
        for name, (seconds, _) in fitted.items():
            yield {
                "table": table.name,
                "group": table.group,
                "tuned_on": table.tuned_on,
                "rows": rows,
                "columns": columns,
                "rounds": rounds,
                "threads": threads,
                "contender": name,
                "fit_s": seconds,
                "predict_us_per_row": speeds.get(name, np.nan),
                "error": errors[name],
            }


def growth(quick: bool) -> Iterator[dict[str, Any]]:
    """Kernels allocate nothing, so Python's tracer sees all of a fit's memory."""
    for rows in (5_000, 10_000) if quick else (10_000, 100_000, 1_000_000):
        train, _ = synthetic(rows, "regression").split()
        fits = {name: partial(fit, train.design, train, 30, 1) for name, fit in GROWER.items()}
        for name, (fit_s, _) in in_turn(fits, 1).items():
            tracemalloc.start()
            GROWER[name](train.design, train, 2, 1)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield {"contender": name, "rows": rows, "fit_s": fit_s, "peak_mb": peak / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/ and mirror/")
    parser.add_argument("--out", type=Path, help=f"default: {PUBLISHED}")
    parser.add_argument("--quick", action="store_true", help="only check that it runs; needs --out")
    options = parser.parse_args()
    if options.quick and not options.out:
        parser.error("--quick needs --out, so that it does not replace the published figures")
    if not (options.data / "tables").is_dir():
        parser.error(f"{options.data} has no folder tables/")
    warm_up()
    records: list[dict[str, Any]] = []
    began, before = time.perf_counter(), others_seconds()
    for table in tables(options.data, options.quick):
        print(table.name, flush=True)
        records += race(table, options.quick)
    races, scaling = pd.DataFrame(records), pd.DataFrame(growth(options.quick))
    busy = max(0, others_seconds() - before) / (time.perf_counter() - began)
    out = options.out or PUBLISHED
    write_text(out / "trees.md", markdown(races, scaling, first_fit(), busy, options.quick))
    print(f"Wrote {out / 'trees.md'}")


if __name__ == "__main__":
    main()
