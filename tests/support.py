"""Synthetic tables and helpers that tests in several folders share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from catgrid.core.dataset import About, Dataset
from catgrid.engine import run as runner
from catgrid.engine.task import Task
from catgrid.planning.config import resolve
from catgrid.planning.plan import without_search
from catgrid.planning.request import Request

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
ENCODINGS = ["one_hot", "embedding", "target_stat", "none"]
MODELS = ["cart", "oblivious", "xgboost", "catboost", "mlp"]
KEYS = ["task", "encoding", "model", "fold", "seed"]


def sales(rows=400, seed=0):
    """A synthetic table whose price depends on the shop, the size and little else."""
    rng = np.random.default_rng(seed)
    shop, size = rng.integers(12, size=rows), rng.uniform(1, 5, rows).round(2)
    price = (100 + 9 * ((shop * 7) % 12) + 20 * size + rng.normal(0, 3, rows)).round(2)
    colour = rng.choice(["red", "green", "blue"], rows)
    shops = [f"shop {number}" for number in shop]
    return pd.DataFrame({"shop": shops, "colour": colour, "size": size, "price": price})


def dataset(frame, y, classes=(), **rows):
    kinds = {c: "float32" if pd.api.types.is_numeric_dtype(frame[c]) else "category" for c in frame}
    facts = pd.DataFrame({"row": np.arange(len(frame)), "y": np.asarray(y, float), **rows})
    about = About("Synthetic", "y", "logloss" if classes else "rmse", list(classes), synthetic=True)
    return Dataset(frame.astype(kinds).reset_index(drop=True), facts, about)


def config(*overrides, experiment="compare"):
    return without_search(resolve(Request(experiment=experiment, set=" ".join(overrides))))


def run_config(settings, encoding, model, seed=0):
    parts = {"encoding": settings["encoding"][encoding], "model": settings["model"][model]}
    return parts | {"seed": seed, "threads": 1, "device": "cpu"}


def run_cell(settings, data, encoding, model, task="table", fold=-1):
    """The fields of one run's record."""
    task = Task(settings["task"][task], data)
    fold = task.folds[fold]
    run = run_config(settings, encoding, model)
    return runner.execute(run, task, fold, runner.stages(task, fold, 0))[0]


def command(*words, cwd=None, env=None, check=True):
    """Run an installed command as a user would; stderr is folded into stdout."""
    done = subprocess.run(
        [str(BIN / words[0]), *map(str, words[1:])],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert not check or done.returncode == 0, done.stdout
    return done


def trained(output):
    """The (encoding, model) of every run that a command's progress lines say it trained."""
    lines = [line.split(",")[0].split() for line in output.splitlines() if ": validation " in line]
    return [(words[-3], words[-1]) for words in lines]


def predictions(folder):
    frame = pd.read_parquet(folder / "predictions.parquet")
    frame = frame.astype(dict.fromkeys(KEYS, str))
    return frame.sort_values([*KEYS, "row"], ignore_index=True)


def tracked(root):
    """Every run in the results folder's store."""
    import mlflow

    client = mlflow.MlflowClient(f"sqlite:///{root / 'mlflow.db'}")
    ids = [experiment.experiment_id for experiment in client.search_experiments()]
    return client.search_runs(ids, max_results=5000)
