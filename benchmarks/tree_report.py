"""The tree benchmark's measurements as Markdown."""

import os
import platform
from importlib.metadata import version

import numpy as np
import pandas as pd
from llvmlite.binding import get_host_cpu_name
from tree_contenders import BINS, DEFAULT_LEAVES, DEPTH, GROWER, L2, LIBRARIES, RATE, SAME_SHAPE
from tree_tables import NARROW, TALL

TOLERANCE = 0.01
FIRST_FIT_S = 5.5
REAL_MANY = "real many classes"
# claim, shape, groups of tables, ratio, target
TARGETS = [
    ("Oblivious fit, tall narrow tables", "oblivious", ["tall"], "fit_ratio", 4),
    ("CART fit, tall narrow tables", "cart", ["tall"], "fit_ratio", 4),
    ("Oblivious fit, a million rows", "oblivious", ["million"], "fit_ratio", 3),
    ("CART fit, a million rows", "cart", ["million"], "fit_ratio", 3),
    ("Oblivious fit, 40 classes", "oblivious", ["many classes"], "fit_ratio", 15),
    ("CART fit, 40 classes", "cart", ["many classes"], "fit_ratio", 15),
    ("Oblivious fit, a real table of many classes", "oblivious", [REAL_MANY], "fit_ratio", 15),
    ("CART fit, a real table of many classes", "cart", [REAL_MANY], "fit_ratio", 15),
    ("Oblivious fit, regression", "oblivious", ["regression"], "fit_ratio", 3),
    ("Oblivious fit, classification", "oblivious", ["classification"], "fit_ratio", 2),
    ("CART fit", "cart", ["regression", "classification"], "fit_ratio", 1.5),
    ("Oblivious fit, embedded columns", "oblivious", ["embedded"], "fit_ratio", 5),
    ("CART fit, embedded columns", "cart", ["embedded"], "fit_ratio", 5),
    ("Oblivious prediction", "oblivious", ["regression", "classification"], "predict_ratio", 1),
]
PAGE = """# Tree grower benchmark

{warning}Written by `python benchmarks/trees.py DATA`. {machine}

Every contender boosts trees of depth {depth} on {bins} bins, with learning rate {rate}, L2 penalty
{l2} and no sampling. The grower (`oblivious`, `cart`) has no least leaf size. The libraries keep
their default leaves: for LightGBM at most 31 a tree, of 20 rows or more, and for XGBoost a hessian
of 1 or more. Those marked `full` have these limits lifted, and run on the smaller tables only.

- Fit time is wall time from a float32 array, with binning and without compilation. On each table
  the contenders take turns, and all are timed equally often: three times, of which the median
  counts, or once if a turn of them all takes over three seconds.
- The page is one run of the script. Other programs took {busy:.0%} of a core during it.
- Error is RMSE or log loss on a random sixth of the rows.
- Tables named `synthetic` are generated. The grower was tuned on those marked *.
- A tall narrow table has {tall:,} rows or more, test rows included, and at most {narrow} columns.
- For several classes, LightGBM and XGBoost grow a tree per class in each round, and CatBoost one
  tree with a value per class. The grower's trees are like CatBoost's. With over five classes it
  grows its default number, 60 log2(classes), against their 100 rounds, and all of them are timed.
  `a tree a round` is the grower held to 100.
- On embedded tables the grower gets codes and random embeddings. The libraries get the expanded
  matrix, built outside the clock.

## Targets

A speed-up is the geometric mean over tables: against each table's fastest library for fitting, and
against CatBoost for prediction. The last two columns count the tables on which the grower's error
is at most 1% above a library's: the best that grows the same shape (CatBoost for oblivious, the
others for CART), and the fastest of any shape. [Trees](../../../docs/trees.md#speed) explains the
misses.

{targets}

The first fit takes {cold:.1f} s with compilation; its target of {cold_target} s is {cold_verdict}.
Once the code is cached, a process's first fit takes {cached:.1f} s.

## Fit time in seconds

{fits}

## Test error

{errors}

## Prediction in microseconds per row

One thread, up to 20,000 rows. Each library gets the faster of row-major and column-major input.

{predictions}

## Growth with rows

Synthetic regression, 24 columns, 30 trees, one thread. Memory is the peak beyond the input.

{growth}
"""


def as_table(frame: pd.DataFrame) -> str:
    cells = frame.map(lambda value: f"{value:.4g}" if isinstance(value, float) else str(value))
    cells = cells.replace("nan", "")
    rows = [list(cells), ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def by_contender(races: pd.DataFrame, measure: str) -> pd.DataFrame:
    keys = ["table", "rows", "columns", "rounds", "threads", "group", "tuned_on"]
    frame = races.pivot_table(measure, keys, "contender", sort=False)
    return frame[[name for name in dict.fromkeys([*GROWER, *LIBRARIES, *frame]) if name in frame]]


def ratios(races: pd.DataFrame, shape: str) -> pd.DataFrame:
    fit, predict, error = (by_contender(races, m) for m in ("fit_s", "predict_us_per_row", "error"))
    libraries = fit[list(LIBRARIES)]
    fastest_error = error[list(LIBRARIES)].where(libraries.eq(libraries.min(axis=1), axis=0))
    columns = {
        "fit_ratio": libraries.min(axis=1) / fit[shape],
        "predict_ratio": predict["catboost"] / predict[shape],
        "same_shape": error[shape] / error[SAME_SHAPE[shape]].min(axis=1) - 1,
        "fastest": error[shape] / fastest_error.min(axis=1) - 1,
    }
    return pd.DataFrame({k: v.reindex(fit.index) for k, v in columns.items()}).reset_index()


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def within(excess: pd.Series) -> str:
    return f"{(excess <= TOLERANCE).sum()} of {len(excess)} (worst {excess.max():+.1%})"


def verdicts(races: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for claim, shape, groups, ratio, target in TARGETS:
        measured = ratios(races, shape).dropna(subset=ratio)
        for threads, part in measured[measured["group"].isin(groups)].groupby("threads"):
            mean, untuned = geometric_mean(part[ratio]), part[ratio][~part["tuned_on"]]
            rows.append(
                {
                    "claim": claim,
                    "threads": threads,
                    "target": f"{target}x",
                    "measured": f"{mean:.2f}x",
                    "speed": "met" if mean >= target else "**missed**",
                    "untuned tables": f"{geometric_mean(untuned):.2f}x" if len(untuned) else "",
                    "worst table": f"{part[ratio].min():.2f}x",
                    "error within 1%, same shape": within(part["same_shape"]),
                    "error within 1%, fastest": within(part["fastest"]),
                }
            )
    return pd.DataFrame(rows)


def listing(races: pd.DataFrame, measure: str) -> pd.DataFrame:
    frame = by_contender(races, measure).reset_index()
    frame["table"] += np.where(frame.pop("tuned_on"), r" \*", "")
    return frame.drop(columns="group")


def markdown(
    races: pd.DataFrame,
    scaling: pd.DataFrame,
    first_fit: tuple[float, float],
    busy: float,
    quick: bool,
) -> str:
    fits, single = listing(races, "fit_s"), races.drop_duplicates(["table", "contender"])
    for shape in GROWER:
        fits[f"{shape} speed-up"] = ratios(races, shape)["fit_ratio"].map("{:.1f}x".format)
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", *DEFAULT_LEAVES))
    per_row = {
        "microseconds per row": 1e6 * scaling["fit_s"] / scaling["rows"],
        "bytes per row": 1e6 * scaling["peak_mb"] / scaling["rows"],
    }
    sizes = ["rows", "columns", "rounds", "threads"]
    return PAGE.format(
        warning="**A quick run: these figures mean nothing.** " * quick,
        machine=f"{os.cpu_count()} {platform.machine()} cores ({get_host_cpu_name()}); {versions}.",
        busy=busy,
        depth=DEPTH,
        bins=BINS,
        rate=RATE,
        l2=L2,
        tall=TALL,
        narrow=NARROW,
        targets=as_table(verdicts(races)),
        cold=first_fit[0],
        cached=first_fit[1],
        cold_target=FIRST_FIT_S,
        cold_verdict="met" if first_fit[0] <= FIRST_FIT_S else "**missed**",
        fits=as_table(fits),
        errors=as_table(listing(single, "error").drop(columns=sizes)),
        predictions=as_table(listing(single, "predict_us_per_row").drop(columns=sizes)),
        growth=as_table(scaling.assign(**per_row).sort_values(["contender", "rows"])),
    )
