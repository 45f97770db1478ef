"""Time `catgrid compare` beside practitioner.py: python benchmarks/compare.py MIRROR

It needs fastai, and about 7 minutes.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import practitioner
import torch
from timing import CATGRID, publish, table, timed

from catgrid.design import Target
from catgrid.encodings.embedding import Embedding
from catgrid.encodings.unsupervised import OneHot
from catgrid.models.mlp import MLP
from catgrid.store import results

ENCODINGS = "encodings=[one_hot,embedding,target_stat]"
GRIDS = {
    "catgrid, same libraries": ["models=[cart,xgboost,catboost,mlp]"],
    "catgrid, own grower": [
        "models=[cart,cart_boosted,oblivious_boosted,mlp]",
        *(f"model.oblivious_boosted.{k}={practitioner.CAT[k]}" for k in ("learning_rate", "l2")),
    ],
}
STANDS_FOR = {"cart_boosted": "xgboost", "oblivious_boosted": "catboost"}


def level_table(mirror, scratch):
    """The rows of the `level` task with targets in 2011 to 2018; the last year is the test."""
    grid = ["tasks=[level]", "encodings=[none]", "models=[cart_boosted]", "test_years=[2017]"]
    timed([*CATGRID, "run", "experiment=study", f"mirror={mirror}", f"results={scratch}", *grid])
    data = results.load(scratch / "study").tasks["level"].data
    year = data.rows["known"] // 12
    frame = data.features.assign(log_price=np.log(data.rows["y"]))[year.between(2011, 2018)]
    frame["part"] = np.where(year[frame.index] == 2018, "test", "train")
    empty = frame[frame["part"] == "test"].isna().all()
    return frame[[c for c in frame if not empty[c] and data.about.sources.get(c) != "fred"]]


def commands(path, scratch):
    script = [sys.executable, practitioner.__file__, path, scratch / "script.csv"]
    seconds = {"script": timed(script, threads=1)[1]}
    errors = {"script": pd.read_csv(scratch / "script.csv")}
    for name, grid in GRIDS.items():
        words = ["compare", path, "--target", "log_price", "--split-column", "part"]
        words += ["--out", scratch / name, "--cores", 1, ENCODINGS, *grid]
        seconds[name] = timed([*CATGRID, *words])[1]
        errors[name] = pd.read_csv(scratch / name / "comparison.csv").replace({"model": STANDS_FOR})
    rows = [
        [name, f"{cpu:.1f}", f"{seconds['script'] / cpu:.1f}x"] for name, cpu in seconds.items()
    ]
    rmse = pd.DataFrame({k: v.set_index(["encoding", "model"])["rmse"] for k, v in errors.items()})
    cells = [[" × ".join(c), *map("{:.4f}".format, row)] for c, row in rmse.dropna().iterrows()]
    return (
        table(["Contender", "CPU s", "Faster than the script"], rows),
        table(["Test RMSE of log price", *rmse], cells),
    )


def networks(frame):
    """The network alone, with equal layers, epochs and batch size, and no early stopping."""
    torch.set_num_threads(1)
    test, y = (frame["part"] == "test").to_numpy(), frame["log_price"].to_numpy()
    z, X = (y - y[~test].mean()) / y[~test].std(), frame.drop(columns=["part", "log_price"])
    numeric = [name for name in X if name not in practitioner.CATEGORIES]
    X = practitioner.standardised(X, X[~test])
    dense = pd.get_dummies(X, dtype=np.float32)

    def ours(encoder):
        design, network = encoder.fit_design(X[~test], Target(z[~test])), MLP()
        if isinstance(encoder, Embedding):
            network = encoder.network_
        else:
            network.fit(design, Target(z[~test]))
        return network.predict(encoder.design(X[test]))

    def theirs(inputs, categories):
        learn = practitioner.learner(inputs[~test], z[~test], categories, not categories)
        return practitioner.network_predictions(learn, inputs[test])

    def measure(action, *arguments):
        start = time.process_time()
        error = np.sqrt(np.mean((action(*arguments) - z[test]) ** 2)) * y[~test].std()
        return time.process_time() - start, error

    MLP().warm_up()
    pairs = {
        "embedding": (measure(theirs, X, practitioner.CATEGORIES), Embedding(numeric=numeric)),
        "one_hot": (measure(theirs, dense, []), OneHot(numeric=numeric)),
    }
    rows = []
    for name, ((fastai_s, fastai_error), encoder) in pairs.items():
        seconds, error = measure(ours, encoder)
        speeds = f"{fastai_s:.1f}", f"{seconds:.1f}", f"{fastai_s / seconds:.1f}x"
        rows.append([name, *speeds, f"{fastai_error:.4f}", f"{error:.4f}"])
    return table(
        ["Encoding", "fastai s", "catgrid s", "Faster", "fastai RMSE", "catgrid RMSE"], rows
    )


def main(mirror):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        frame = level_table(Path(mirror).resolve(), scratch)
        frame.to_csv(scratch / "level.csv", index=False)
        times, errors = commands(scratch / "level.csv", scratch)
    publish(
        "compare",
        "The whole comparison, beside a practitioner's script",
        f"Three encodings by four models on the `level` table: {len(frame):,} rows and "
        f"{frame.shape[1] - 2} columns. catgrid's time includes start-up, reading the CSV file, "
        "MLflow, the report, importances and the saved model; the script does none of the last "
        "four. Numba's cache is warm. Each command is timed once, on one core.",
        times,
        "With the own grower, `cart_boosted` stands for XGBoost and `oblivious_boosted` for "
        "CatBoost. The script's embeddings have fastai's default widths.",
        errors,
        "## The network alone",
        networks.__doc__ + " CPU seconds on one thread.",
        networks(frame),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
