"""Time and memory of the default `catgrid compare` on large synthetic tables.

    python benchmarks/scale.py SCRATCH [NAME ...]

Measures the named cases, or all, unless SCRATCH has their figures, and then writes the page from
the figures there. It takes about 25 minutes on two idle cores, and runs on Linux.
"""

import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from scale_tables import dated, in_time, many_classes, tall, wide
from timing import CATGRID, children_seconds, compile_bytecode, publish, table, timed

import catgrid
from catgrid.core.files import read_json, write_json

SIZES = {
    "tall_tenth": ("100,000 rows, 10,000 levels", tall, 100_000),
    "tall": ("1,000,000 rows, 100,000 levels", tall, 1_000_000),
    "in_time": ("1,000,000 rows with `--time`", in_time, 1_000_000),
    "classes_tenth": ("10 classes, 10,000 rows", many_classes, 10),
    "classes": ("100 classes, 10,000 rows", many_classes, 100),
    "wide_tenth": ("190 columns, 10,000 rows", wide, 190),
    "wide": ("1,900 columns, 10,000 rows", wide, 1_900),
    "dated": ("3 date columns, 20,000 rows", dated, 20_000),
}
TARGET_MINUTES = {"tall": 10, "in_time": 10, "classes": 5, "wide": 5}
SLOW = ["--effort", "default", "encodings=[mixed]", "models=[oblivious_slow]", "explain=false"]
SHORTCUTS = {
    "split": ("One split and longer steps", tall, 250_000, [*SLOW, "folds=3"]),
    "screen": ("Screened columns", wide, 600, ["--effort", "quick"]),
}
FRESH_SHARE = 0.2
EXPLAINING = ("importances", "vectors", "test_on")  # the steps that only explain
CORES = 2
INTERVAL = 0.25  # seconds between two looks at the processes


def compare(frame, folder, options=()):
    """Run the command, and measure the memory and time of all its processes."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    frame.to_csv(path := folder / "synthetic.csv", index=False)
    words = [*CATGRID, "compare", path, "--target", "y", "--out", folder / "out", "--cores", CORES]
    compile_bytecode()
    with (folder / "output.txt").open("w") as output:
        command = psutil.Popen(
            [*map(str, words), *options], stdout=output, stderr=subprocess.STDOUT
        )
    found = watched(command)
    if command.returncode:
        sys.exit((folder / "output.txt").read_text())
    steps = re.findall(r":(\w+) took ([\d.]+) CPU", (folder / "out/logs/compare.log").read_text())
    return found | {"explaining": sum(float(took) for step, took in steps if step in EXPLAINING)}


def watched(command):
    began, before, peak = time.monotonic(), children_seconds(), 0
    while command.poll() is None:
        with suppress(psutil.Error):
            family = command, *command.children()
            peak = max(peak, sum(process.memory_info().rss for process in family))
        time.sleep(INTERVAL)
    return {"elapsed": time.monotonic() - began, "cpu": children_seconds() - before, "peak": peak}


def shortcut(make, size, options, folder):
    """The saved models' RMSE on rows that neither comparison had, with and without shortcuts."""
    frame, found = make(size), {}
    fresh = frame.tail(round(FRESH_SHARE * len(frame)))
    for taken in ("false", "true"):
        cost = compare(frame.drop(fresh.index), folder / taken, [*options, f"shortcuts={taken}"])
        missed = catgrid.load(folder / taken / "out").predict(fresh)["prediction"] - fresh["y"]
        found[taken] = {"cpu": cost["cpu"], "rmse": float(missed.pow(2).mean() ** 0.5)}
    return found | {"shape": f"{len(frame) - len(fresh):,} x {frame.shape[1] - 1}"}


def measure(name, folder):
    if name in SHORTCUTS:
        return shortcut(*SHORTCUTS[name][1:], folder)
    _, make, size = SIZES[name]
    found = compare(make(size), folder, ["--time", "day"] if make is in_time else [])
    return found | {"report": timed([*CATGRID, "report", folder / "out"])[1]}


def size_row(name, found):
    return [
        SIZES[name][0],
        f"{found['cpu']:,.0f}",
        f"{found['elapsed'] / 60:.1f}",
        TARGET_MINUTES.get(name, "–"),
        f"{found['peak'] / 1e9:.2f}",
        f"{found['explaining'] / found['cpu']:.1%}",
        f"{found['report'] / found['cpu']:.1%}",
    ]


def shortcut_row(name, found):
    without, taken = found["false"], found["true"]
    return [
        SHORTCUTS[name][0],
        found["shape"],
        f"{without['rmse']:.4f}",
        f"{taken['rmse']:.4f}",
        f"{taken['rmse'] / without['rmse'] - 1:+.1%}",
        f"{without['cpu']:.0f}",
        f"{taken['cpu']:.0f}",
    ]


def write_page(found):
    sizes = ["Table", "CPU seconds", "Minutes elapsed", "Target"]
    sizes += ["Peak GB", "Explaining", "Whole report"]
    errors = ["Shortcut", "Table", "RMSE without", "RMSE with", "Change"]
    errors += ["CPU seconds without", "CPU seconds with"]
    absent = [case[0] for name, case in (SIZES | SHORTCUTS).items() if name not in found]
    publish(
        "scale",
        "Very large tables (synthetic)",
        "Each row is one run of `catgrid compare --cores 2` with its defaults, from reading the "
        "CSV to logging the results. The tables are synthetic, from `benchmarks/scale_tables.py`. "
        "Three shapes have a target size, and a tenth of that size. The memory target is 4 GB, "
        "and explanations may take a fifth of a run.",
        table(sizes, [size_row(name, found[name]) for name in SIZES if name in found]),
        "- *Peak GB* is the largest sum of the processes' resident memory. It is read every "
        f"{INTERVAL} seconds, so a shorter peak can be missed.\n"
        "- *Explaining* is the share of the CPU time spent on importances, on reading out the "
        "embeddings and on testing later dates. *Whole report* is the CPU time of `catgrid report` "
        "afterwards, as a share of the run's. It is an upper limit for drawing the explanations.",
        "Ten times the classes or the columns is beyond the limits for input, which are 100 and "
        "2,000. Ten million rows are allowed, but were not run.",
        "## What the shortcuts cost",
        "One candidate is compared with `shortcuts=false` and with `shortcuts=true`. Both saved "
        "models then predict a further fifth of the table, which neither comparison had. Each "
        "figure is from one table and one seed.",
        table(errors, [shortcut_row(name, found[name]) for name in SHORTCUTS if name in found]),
        *[f"Not measured: {'; '.join(absent)}."] * bool(absent),
    )


def main(scratch, *names):
    paths = {name: Path(scratch, f"{name}.json") for name in SIZES | SHORTCUTS}
    for name in names or paths:
        if not paths[name].exists():
            write_json(paths[name], measure(name, paths[name].with_suffix("")))
    write_page({name: read_json(path) for name, path in paths.items() if path.exists()})


if __name__ == "__main__":
    main(*sys.argv[1:])
