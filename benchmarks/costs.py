"""What reading and scoring a table cost: python benchmarks/costs.py

It takes about two minutes, and runs on Linux.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow
from scale_tables import tall, wide
from timing import CATGRID, publish, table, timed

from catgrid.tables.apply import features
from catgrid.tables.prepare import prepare

SCORED = (1, 100_000, 3_000_000)
TRAINED = 3000
# A process inherits its parent's peak memory, so the command is started from a small one.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)"
)


def seconds(action, *arguments):
    began = time.process_time()
    action(*arguments)
    return f"{time.process_time() - began:.2f}"


def reading(frame, folder):
    path, row = folder / "table.csv", folder / "row.csv"
    frame.to_csv(path, index=False)
    frame.head(1).to_csv(row, index=False)
    schema = prepare(frame, "y").about.schema  # which also imports what reading needs
    return [
        f"{len(frame):,} × {frame.shape[1] - 1:,}",
        seconds(pd.read_csv, path),
        *(seconds(prepare, source, "y") for source in (path, frame)),
        *(seconds(features, source, schema) for source in (row, frame.head(1))),
    ]


def scoring(model, path):
    words = [*CATGRID, "predict", model, path, "--out", path.with_stem(f"{path.stem}_scored")]
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *words], text=True)
    cpu, peak = map(float, printed.split()[-2:])
    return f"{cpu:.1f}", f"{peak:.0f}"


def scoring_rows(folder):
    frame, train, model = tall(max(SCORED)), folder / "train.csv", folder / "model"
    frame.head(TRAINED).to_csv(train, index=False)
    timed([*CATGRID, "compare", train, "--target", "y", "--effort", "quick", "--out", model])
    for rows in SCORED:
        frame.head(rows).to_csv(text := folder / f"{rows}.csv", index=False)
        frame.head(rows).to_parquet(packed := folder / f"{rows}.parquet")
        yield f"{rows:,}", *scoring(model, text), *scoring(model, packed)


def main():
    pyarrow.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as name:
        read = [reading(frame, Path(name)) for frame in (wide(1900).head(2000), tall(1_000_000))]
        scored = list(scoring_rows(Path(name)))
    ways = ["Read a CSV", "Read a frame", "One row from a CSV", "One row from a frame"]
    publish(
        "costs",
        "Reading and scoring a table (synthetic)",
        "The tables are synthetic, from `benchmarks/scale_tables.py`. Times are CPU seconds.",
        "## Reading",
        "Reading includes guessing the columns' roles and checking for copies and leaks. One row "
        "is prepared for a saved model, but not predicted. Dates, numbers with units and unseen "
        "levels are read column by column, so thousands of such columns take longer.",
        table(["Rows × columns", "`pandas.read_csv`", *ways], read),
        "## Scoring a file",
        f"The whole of `catgrid predict`, with a model from `--effort quick` on {TRAINED:,} rows.",
        table(["Rows", "CSV, seconds", "Peak MB", "Parquet, seconds", "Peak MB"], scored),
    )


if __name__ == "__main__":
    main()
