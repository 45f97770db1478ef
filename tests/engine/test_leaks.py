"""Nothing that a fit may not know changes what it predicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import ENCODINGS, MODELS, config, dataset, recipe, run_cell, task_of

from catgrid.counties.panel import build, tasks
from catgrid.counties.sources import demo, tidy
from catgrid.engine import run as runner

QUICK = (
    "model.xgboost.n_trees=15 model.catboost.n_trees=15 model.mlp.epochs=1 model.mlp.min_steps=40"
)
SETTINGS = config(QUICK, "test_years=[2018] first_year=2014", experiment="demo")
# Each encoding and each model at least once.
CELLS = [*zip(ENCODINGS, MODELS, strict=False), ("embedding", "mlp"), ("target_stat", "mlp")]
ORIGIN = 2017 * 12 + 2


@pytest.fixture(scope="module")
def counties(tmp_path_factory):
    """Builds a task's dataset from the demo's tidy tables, after passing each through `change`."""
    mirror = tmp_path_factory.mktemp("mirror")
    demo.generate(mirror, 0)
    for name, source in SETTINGS.source.items():
        tidy.tidy(name, source, {path.name: path for path in mirror.iterdir()}, mirror / name)

    def make(task, change=lambda table, source: table):
        folder = tmp_path_factory.mktemp("panel")
        paths = {name: folder / name for name in SETTINGS.source}
        for name, source in SETTINGS.source.items():
            change(pd.read_parquet(mirror / name), source).to_parquet(paths[name])
        build.build(paths, SETTINGS.source, folder)
        return getattr(tasks, task)(folder, paths)

    return make


def scrambled(data, rows):
    y = data.rows["y"].to_numpy().copy()
    y[rows] *= np.random.default_rng(0).uniform(0.5, 2, len(rows))
    return replace(data, rows=data.rows.assign(y=y))


def test_scrambling_all_after_an_origin_leaves_its_forecast_the_same(counties):
    def scramble(table, source):
        if "time" not in table:
            return table
        later = table["time"] + source["lag"] > ORIGIN
        for name in table.select_dtypes("float").columns.drop("time", errors="ignore"):
            noise = np.random.default_rng(0).uniform(0.5, 2, len(table))
            table[name] = table[name].mask(later, table[name] * noise)
        return table

    true, false = counties("forecast"), counties("forecast", scramble)
    (fold,) = task_of(SETTINGS, true, "forecast").folds
    early = true.rows["time"].to_numpy()[fold.test] <= ORIGIN
    for cell in CELLS:
        a, b = (run_cell(SETTINGS, data, *cell, task="forecast")["test"] for data in (true, false))
        np.testing.assert_array_equal(a[early], b[early])
        assert early.any() and (a[~early] != b[~early]).all()


def test_scrambling_test_targets_changes_no_level_prediction(counties):
    true = counties("level")
    false = scrambled(true, task_of(SETTINGS, true, "level").folds[0].test)
    for cell in CELLS:
        a, b = (run_cell(SETTINGS, data, *cell, task="level") for data in (true, false))
        np.testing.assert_array_equal(a["test"], b["test"])
        assert a["metrics"]["val_rmspe"] == b["metrics"]["val_rmspe"]
        assert a["metrics"]["rmspe"] < b["metrics"]["rmspe"]


@pytest.mark.parametrize("encoding", ["embedding", "target_stat"])
def test_validation_targets_reach_only_the_refitted_encoding(counties, encoding):
    def encoded(data):
        task = task_of(SETTINGS, data, "level")
        both = runner.encode_stages(
            recipe(SETTINGS, encoding, "mlp"), runner.stages(task, task.folds[0], 0)
        )
        return [part.encoder.transform(data.features.iloc[task.folds[0].val]) for part in both]

    true = counties("level")
    false = scrambled(true, task_of(SETTINGS, true, "level").folds[0].val)
    (rehearsed, refitted), (rehearsed_false, refitted_false) = encoded(true), encoded(false)
    np.testing.assert_array_equal(rehearsed, rehearsed_false)
    assert not np.array_equal(refitted, refitted_false, equal_nan=True)


def sorted_by_target(signal):
    rng = np.random.default_rng(1)
    y = np.repeat([0, 1], 4000)
    frame = pd.DataFrame({"noise": rng.integers(1500, size=8000).astype(str)})
    frame["weak"] = rng.normal(size=8000) + signal * y
    return dataset(frame, y, classes="01"), frame["weak"].to_numpy()


@pytest.mark.parametrize("model", ["cart", "xgboost", "catboost", "mlp", "net"])
def test_a_noise_column_earns_nothing_and_drowns_nothing(model):
    from sklearn.metrics import roc_auc_score

    encodings = ["one_hot", "embedding", "target_stat", "mixed"]
    settings = config(f"folds=2 models=[{model}] encodings=[{','.join(encodings)}]")
    (noise, _), (mixed, weak) = sorted_by_target(0), sorted_by_target(0.5)
    test = task_of(settings, mixed).folds[-1].test
    best = roc_auc_score(mixed.rows["y"].iloc[test], weak[test])
    for encoding in encodings:
        alone = run_cell(settings, noise.select(["noise"]), encoding, model)
        assert alone["metrics"]["auc"] == pytest.approx(0.5, abs=0.03), encoding
        assert run_cell(settings, mixed, encoding, model)["metrics"]["auc"] > best - 0.03, encoding
