"""Cut the suite's tables for every tool alike: python benchmarks/suite_tables.py DATA SCRATCH

DATA holds SUITE.tsv and tables/. Each table becomes a folder in SCRATCH with train.csv, test.csv
(which lacks the target), truth.csv and table.json.
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from catgrid.core.files import write_text

SEED = 0
TRAIN_SHARE = 0.7
MOST_ROWS = 10_000, 6_000
SMALLEST_CLASS = 10
FULL_SIZE = ["amazon", "diamonds", "nyc_flights"]


def read_suite(data):
    """The tables by name, smallest first within each part: development, held_apart and full.

    A seeded hash of the name ranks each task's tables. The first third is held apart, and the first
    two also serve the five-minute contest, `best`. Neither depends on which files are present.
    """
    suite = pd.read_csv(data / "SUITE.tsv", sep="\t", keep_default_na=False, index_col="name")
    lots = [hashlib.sha256(f"{SEED} {name}".encode()).hexdigest() for name in suite.index]
    by_task = suite.assign(lot=lots).sort_values("lot").groupby("task")
    rank = by_task.cumcount()
    apart = rank < by_task["task"].transform("size") // 3
    suite["part"] = apart.map({False: "development", True: "held_apart"})
    suite["best"] = apart & (rank < 2)
    suite = suite.sort_values(["part", "rows", "name"])
    full = suite[suite.index.isin(FULL_SIZE)].assign(part="full", best=False)
    return pd.concat([suite, full.sort_values("rows").add_suffix("_full", axis="index")])


def present(suite, data):
    found = suite["file"].map(lambda file: (data / "tables" / file).is_file())
    for name, file in suite.loc[~found, "file"].items():
        print(f"Skipping {name}: {file} is not in {data / 'tables'}")
    return suite[found]


def names(listed):
    return listed.split(",") if listed else []


def read_source(path, read_options):
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    parsers = {
        "sep": lambda text: text.replace(r"\t", "\t"),
        "skiprows": int,
        "keep_default_na": lambda text: text == "True",
    }
    pairs = (word.split("=", 1) for word in read_options.split())
    return pd.read_csv(path, low_memory=False, **{k: parsers.get(k, str)(v) for k, v in pairs})


def usable_rows(entry, data):
    frame = read_source(data / "tables" / entry["file"], entry["read_options"])
    frame = frame.drop(columns=names(entry["drop"])).dropna(subset=entry["target"])
    if entry["task"] != "regression":
        classes = frame[entry["target"]]
        frame = frame[classes.map(classes.value_counts()) >= SMALLEST_CLASS]
    if entry["time"] and not pd.api.types.is_numeric_dtype(frame[entry["time"]]):
        frame = frame.assign(**{entry["time"]: pd.to_datetime(frame[entry["time"]])})
    return frame


def split_by_time(shuffled, time):
    """The cut falls between two times, so that every test row is later than every training row."""
    past = shuffled[time] <= shuffled[time].quantile(TRAIN_SHARE, interpolation="lower")
    return shuffled[past], shuffled[~past]


def split_by_group(shuffled, group):
    """Groups come in random order, so that a part's first rows are whole groups too."""
    codes, groups = pd.factorize(shuffled[group], use_na_sentinel=False)
    ranks = np.random.RandomState(SEED).permutation(len(groups))[codes]
    ordered = shuffled.iloc[np.argsort(ranks, kind="stable")]
    known = np.sort(ranks) < TRAIN_SHARE * len(groups)
    return ordered[known], ordered[~known]


def split_at_random(frame, entry, most):
    y = frame[entry["target"]]
    strata = pd.qcut(y.rank(method="first"), 10) if entry["task"] == "regression" else y
    train = round(TRAIN_SHARE * len(frame))
    sizes = {"train_size": min(train, most[0]), "test_size": min(len(frame) - train, most[1])}
    return train_test_split(frame, **sizes, stratify=strata, random_state=SEED)


def split(frame, entry):
    """Training and test rows, 70 to 30 and then thinned to the limits, in the source's order."""
    most = (len(frame), len(frame)) if entry["part"] == "full" else MOST_ROWS
    shuffled = frame.sample(frac=1, random_state=SEED)
    if entry["time"]:
        parts = split_by_time(shuffled, entry["time"])
    elif entry["group"]:
        parts = split_by_group(shuffled, entry["group"])
    else:
        parts = split_at_random(frame, entry, most)
    return [part.head(rows).sort_index() for part, rows in zip(parts, most, strict=True)]


def describe(entry, frame):
    """What every tool is told. `strings` keeps a column's type the same in both files."""
    features = frame.drop(columns=entry["target"])
    codes = list(features) if entry["categorical"] == "*" else names(entry["categorical"])
    return {
        **entry[["target", "task", "time", "group"]],
        "categorical": codes,
        "dates": list(features.select_dtypes("datetime")),
        "strings": list(features.select_dtypes(exclude=["number", "bool", "datetime"])),
    }


def cut(entry, data, folder):
    """Write one table's files, and return a digest of them that its scores are filed under."""
    frame = usable_rows(entry, data)
    about = describe(entry, frame)
    # Codes with gaps were read as floats, and are to be written as whole numbers again.
    frame = frame.astype(dict.fromkeys(frame[about["categorical"]].select_dtypes("float"), "Int64"))
    train, test = split(frame, entry)
    target = entry["target"]
    parts = {"train": train, "test": test.drop(columns=target), "truth": test[target]}
    files = {f"{k}.csv": v.to_csv(index=False, lineterminator="\n") for k, v in parts.items()}
    files["table.json"] = json.dumps(about, indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_text(folder / name, text)
    print(f"{folder.name} ({entry['part']}): {len(train):,} training and {len(test):,} test rows")
    return hashlib.sha256("".join(files.values()).encode()).hexdigest()[:12]


def main(data, scratch):
    for name, entry in present(read_suite(data), data).iterrows():
        cut(entry, data, scratch / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
