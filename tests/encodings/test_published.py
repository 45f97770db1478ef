"""Figures that others published, on their tables and splits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from support import config, dataset, run_cell

from catgrid.encodings.statistics import CrossFittedStatistic, GreedyStatistic

TABLES = {
    "amazon": ("amazon_employee_access.csv", ",", "ACTION", []),
    "internet": (
        "kdd_internet_usage.tsv",
        "\t",
        "Who Pays for Access_Work",
        ["Willingness to Pay Fees", "Years on Internet", "who"],
    ),
}


def read(real_data, name):
    file, separator, target, dropped = TABLES[name]
    path = real_data / "tables" / file
    frame = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)
    return frame.drop(columns=[target, *dropped]), frame[target].astype(int), path


@pytest.mark.parametrize(
    ("name", "plain", "cross_fitted"), [("amazon", 0.6791, 0.8347), ("internet", 0.9399, 0.9414)]
)
def test_matteucci_2023(real_data, name, plain, cross_fitted):
    X, y, _ = read(real_data, name)
    inner = StratifiedKFold(5, shuffle=True, random_state=1444)
    options = {"smoothing": 0, "unseen": -1}
    encoders = GreedyStatistic(**options), CrossFittedStatistic(cv=inner, **options)
    for encoder, published in zip(encoders, (plain, cross_fitted), strict=True):
        model = make_pipeline(encoder, DecisionTreeClassifier(max_depth=5, random_state=3))
        auc = cross_val_score(model, X, y, scoring="roc_auc", cv=StratifiedKFold(5)).mean()
        print(name, type(encoder).__name__, f"{auc:.4f}")
        assert auc == pytest.approx(published, abs=0.001)


def catboost_losses(real_data, name, encodings):
    X, y, path = read(real_data, name)
    test = np.loadtxt(path.with_suffix(".catboost_test_idx.txt"), dtype=int)
    part = np.where(np.isin(np.arange(len(X)), test), "test", "train")
    data = dataset(X, y, classes="01", part=part)
    settings = config(f"encodings=[{','.join(encodings)}]")
    losses = {e: run_cell(settings, data, e, "catboost")["metrics"]["logloss"] for e in encodings}
    print(name, {encoding: round(loss, 4) for encoding, loss in losses.items()})
    return losses


@pytest.mark.slow
def test_prokhorenkova_2018_on_amazon(real_data):
    worse = ["target_greedy", "target_holdout", "target_loo"]
    losses = catboost_losses(real_data, "amazon", ["native", "target_stat", *worse])
    assert losses["native"] < losses["target_stat"] < min(losses[name] for name in worse)
    assert losses["target_greedy"] > losses["target_holdout"]


@pytest.mark.slow
def test_prokhorenkova_2018_on_internet(real_data):
    losses = catboost_losses(real_data, "internet", ["native", "target_stat"])
    assert losses["native"] < losses["target_stat"]
