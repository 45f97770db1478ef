"""A small comparison beside the first release: python benchmarks/overhead.py DATA CHECKOUT

DATA holds tables/credit_g.csv. CHECKOUT is a clone at commit 454e06a. About three minutes.
"""

import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pandas as pd
import psutil
from timing import CATGRID, publish, table, timed

import catgrid

MODELS = ["cart", "oblivious", "xgboost", "catboost", "mlp"]
FIRST = "The first release's command"
REPEATS = 3
WAYS = {"each run fitted twice, as then": "inner", "each run fitted once, the default": "folds"}


def family_seconds():
    """Of this process and its workers, which outlive a call."""
    workers = psutil.Process().children(recursive=True)
    ended = sum(psutil.Process().cpu_times()[2:4])
    return time.process_time() + ended + sum(sum(worker.cpu_times()[:2]) for worker in workers)


def in_python(frame, validation):
    for _ in range(2):
        before = family_seconds()
        repr(
            catgrid.compare(
                frame, "class", models=MODELS, task={"table": {"validation": validation}}
            )
        )
    return family_seconds() - before


def command(start, path, *words):
    with tempfile.TemporaryDirectory() as folder:
        return timed([*start, "compare", path, "--target", "class", "--out", folder, *words])[1]


def main(data, checkout):
    path = Path(data, "tables", "credit_g.csv").resolve()
    first = [
        "env",
        f"PYTHONPATH={Path(checkout, 'src').resolve()}",
        sys.executable,
        "-Pm",
        "catgrid",
    ]
    os.chdir(tempfile.gettempdir())  # or the first release would take this checkout's conf/
    for start in (first, CATGRID):  # so that Numba's cache is warm
        command(start, path, "models=[cart]", "encodings=[none]", "folds=2")
    runs = defaultdict(list)
    for _ in range(REPEATS):  # in turn, so that a slow spell of the machine falls on all alike
        runs[FIRST].append(command(first, path))
        for way, validation in WAYS.items():
            words = f"models=[{','.join(MODELS)}]", f"task.table.validation={validation}"
            runs[f"The command, {way}"].append(command(CATGRID, path, *words))
    for way, validation in WAYS.items():
        runs[f"A second call in Python, {way}"].append(in_python(pd.read_csv(path), validation))
    seconds = {name: fmean(times) for name, times in runs.items()}
    then = seconds[FIRST]
    rows = [[name, f"{cpu:.1f}", f"{cpu / then:.0%}"] for name, cpu in seconds.items()]
    publish(
        "overhead",
        "A small comparison, beside the first release",
        "The German credit table, of 1,000 rows, with four encodings by five models in five folds. "
        "Times are those of all processes, on two cores. The command includes its report and "
        "MLflow, and its time is the mean of three; the call in Python writes nothing.",
        table(["", "CPU s", "Of the first release's"], rows),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
