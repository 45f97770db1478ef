"""Time each interface on small and large synthetic tables: python benchmarks/scale.py

About 12 minutes on an idle machine.
"""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import preprocessing
from timing import CATGRID, publish, table, timed

from catgrid.encodings import statistics, unsupervised
from catgrid.store.predictor import Predictor

SIZES = {1_000: 100, 30_000: 3_000, 1_000_000: 100_000}  # rows, and levels of the largest category
MODELS = "models=[cart,oblivious,xgboost,catboost,mlp]"
LARGE = 1_000_000
PEERS = {
    "one_hot": (unsupervised.OneHot(), preprocessing.OneHotEncoder(handle_unknown="ignore")),
    "ordinal": (unsupervised.Ordinal(), preprocessing.OrdinalEncoder()),
    "target_cv": (
        statistics.CrossFittedStatistic(),
        preprocessing.TargetEncoder(target_type="continuous"),
    ),
}


def synthetic(rows, levels):
    """Four categories and eight numbers, with effects and interactions."""
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame(rng.normal(size=(rows, 8)).round(3)).add_prefix("x")
    y = frame["x0"] + np.sin(2 * frame["x1"]) + frame["x2"] * frame["x3"] + rng.normal(size=rows)
    for name, size in {"customer": levels, "shop": 200, "town": 30, "channel": 4}.items():
        codes = rng.integers(size, size=rows)
        frame[name] = name + pd.Series(codes).astype(str)
        y += 0.5 * rng.normal(size=size)[codes]
    return frame.assign(y=y.round(3))


def seconds(action, *arguments):
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def encoders(frame):
    X = frame.select_dtypes(exclude="number")
    for name, pair in PEERS.items():
        ours, theirs = (
            min(seconds(encoder.fit_transform, X, frame["y"]) for _ in range(2)) for encoder in pair
        )
        yield [f"{len(frame):,}", name, f"{ours:.4f}", f"{theirs:.4f}", f"{theirs / ours:.1f}x"]


def commands(frame, folder):
    path, out, split = folder / "synthetic.csv", folder / "out", []
    if len(frame) >= LARGE:
        frame = frame.assign(part=np.where(np.arange(len(frame)) % 5, "train", "test"))
        split = ["--split-column", "part"]
    frame.to_csv(path, index=False)
    elapsed, compare = timed(
        [*CATGRID, "compare", path, "--target", "y", "--out", out, MODELS, *split]
    )
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    _, predict = timed([*CATGRID, "predict", out, path, "--out", folder / "predictions.csv"])
    model = Predictor.load(out / "model/data/predictor.zip")
    python = min(seconds(model.predict, frame) for _ in range(2))
    cells = pd.read_csv(out / "comparison.csv").query("encoding != 'all' and fit_s + encode_s > 0")
    cost = cells.assign(s=cells["encode_s"] + cells["fit_s"]).pivot_table("s", "model", "encoding")
    times = [
        f"{len(frame):,}",
        f"{elapsed:.0f}" if not split else "–",
        f"{compare:.0f}",
        f"{largest:.0f}",
        f"{predict:.1f}",
        f"{python:.3f}",
    ]
    rows = [[f"{len(frame):,}", name, *map("{:.2f}".format, row)] for name, row in cost.iterrows()]
    return times, rows, list(cost)


def main():
    encoded, times, costs = [], [], []
    for rows, levels in SIZES.items():
        frame = synthetic(rows, levels)
        encoded += encoders(frame)
        with tempfile.TemporaryDirectory() as folder:
            row, cost, encodings = commands(frame, Path(folder))
        times.append(row)
        costs += cost
    publish(
        "scale",
        "Small and large tables (synthetic)",
        "Generated regression tables with eight numbers and four categories, the largest with a "
        "level per ten rows. `compare` runs four encodings by five models on two cores, with five "
        "folds; at a million rows it runs one fold of the same size. Times are CPU seconds unless "
        "marked.",
        table(
            [
                "Rows",
                "compare, elapsed",
                "compare",
                "Largest process, MB",
                "predict",
                "predict in Python",
            ],
            times,
        ),
        "## Encoding and fitting, in CPU seconds",
        table(["Rows", "Model", *encodings], costs),
        "## Encoders beside scikit-learn's",
        "CPU seconds of `fit_transform` on the four text columns.",
        table(["Rows", "Encoding", "catgrid", "scikit-learn", "Faster"], encoded),
    )


if __name__ == "__main__":
    main()
