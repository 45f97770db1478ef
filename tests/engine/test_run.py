from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import ENCODINGS, MODELS, config, dataset, run_cell, sales, task_of

from catgrid.core import metrics
from catgrid.core.errors import CatgridError, Unsupported
from catgrid.engine import blending
from catgrid.engine.record import Cell, Record
from catgrid.engine.results import TaskResults
from catgrid.outcome import Values

OTHERS = ["ordinal", "frequency", "hashed", "target_greedy", "target_holdout", "target_loo"]
OTHERS += ["target_cv", "native", "hashed_embedding", "sparse_embedding"]
SETTINGS = config(
    f"encodings=[{','.join(ENCODINGS + OTHERS)}]",
    "model.xgboost.n_trees=40 model.catboost.n_trees=40 model.mlp.min_steps=100",
)
TABLE = sales()
X, PRICE = TABLE.drop(columns="price"), TABLE["price"]


@pytest.fixture(scope="module")
def control():
    return run_cell(SETTINGS, dataset(X, PRICE), "none", "xgboost")


@pytest.mark.parametrize("encoding", OTHERS)
def test_every_encoding_finds_the_shops(control, encoding):
    found = run_cell(SETTINGS, dataset(X, PRICE), encoding, "xgboost")
    assert found["metrics"]["rmse"] < 0.9 * control["metrics"]["rmse"]


@pytest.mark.parametrize("model", MODELS)
def test_ten_rows_train_in_every_cell(model):
    for encoding in ENCODINGS:
        for data in dataset(X[:10], PRICE[:10]), dataset(X[:10], [0] * 5 + [1] * 5, classes="ab"):
            assert np.isfinite(run_cell(SETTINGS, data, encoding, model)["test"]).all()


@pytest.mark.parametrize("model", MODELS)
def test_renaming_classes_and_reordering_columns_changes_nothing(model):
    y, renamed = pd.qcut(PRICE, 3, labels=False).to_numpy(), np.array([2, 0, 1])
    first = run_cell(SETTINGS, dataset(X, y, "abc"), "target_stat", model)
    second = run_cell(SETTINGS, dataset(X.iloc[:, ::-1], renamed[y], "abc"), "target_stat", model)
    np.testing.assert_allclose(first["test"], second["test"][:, renamed], rtol=1e-12)


def test_a_misspelt_setting_of_the_split_is_named():
    with pytest.raises(CatgridError, match="foldz"):
        task_of(config("+task.table.split.foldz=3"), dataset(X, PRICE))


def test_a_class_that_training_lacks_keeps_its_column():
    y = np.where(np.arange(400) > 390, 0, 1 + (PRICE.median() < PRICE))
    found = run_cell(SETTINGS, dataset(X, y, "abc", time=np.arange(400.0)), "one_hot", "xgboost")
    assert found["test"].shape[1] == 3 and 0 < found["test"][:, 0].max() < 0.01


def test_native_needs_a_model_that_handles_categories():
    assert run_cell(SETTINGS, dataset(X, PRICE), "native", "catboost")["metrics"]["r2"] > 0.8
    with pytest.raises(Unsupported, match="no category handling"):
        run_cell(SETTINGS, dataset(X, PRICE), "native", "mlp")


def test_columns_that_are_constant_or_empty_at_the_test_are_left_out():
    part = np.where(np.arange(400) < 300, "train", "test")
    frame = X.assign(constant=1.0, ended=np.where(part == "train", PRICE, np.nan))
    found = run_cell(SETTINGS, dataset(frame, PRICE, part=part), "one_hot", "cart")
    assert found["left_out"] == ["constant", "ended"]


def test_a_misspelled_drop_gets_the_nearest_name():
    with pytest.raises(CatgridError, match="Did you mean 'colour'"):
        task_of(config("task.table.drop=[color]"), dataset(X, PRICE))


def test_weighted_squared_error_on_the_ratio_is_squared_percentage_error():
    rows = pd.DataFrame({"y": [90.0, 240, 330], "base": [100.0, 200, 300]})
    scale, guess = Values(rows, "ratio"), np.array([0.3, -1, 2])
    y, weight = scale.forward(rows)
    percent = metrics.row_loss("rmspe", rows["y"], scale.backward(guess, rows))
    assert weight * (scale.spread * (guess - y)) ** 2 == pytest.approx(percent.to_numpy())


@pytest.mark.parametrize(("timed", "selected"), [(True, "b"), (False, "a")])
def test_cells_are_chosen_on_validation_alone(timed, selected):
    errors = {("a", "1"): 1, ("a", "2"): 3, ("b", "1"): 5, ("b", "2"): 2, ("naive", "1"): 0}
    records = [
        Record("", "t", "e", model, fold, 0, metrics={"val_rmse": error, "rmse": -error})
        for (model, fold), error in errors.items()
    ]
    records += [Record("", "t", "e", "c", "1", 0, status="failed")]
    data = dataset(X, PRICE, **({"time": np.arange(400.0)} if timed else {}))
    found = TaskResults("t", {}, data, dict.fromkeys("12"), records)
    assert found.choices == {"1": Cell("e", "a"), "2": Cell("e", "b")}
    assert found.selected == Cell("e", selected)


def test_a_cumulative_split_chooses_on_the_periods_so_far_and_on_no_later_one():
    errors = {"steady": [1, 1, 1.1], "lucky": [2, 0.9, 1], "late": [3, 1, -9], "gone": [0.5]}
    records = [
        Record("", "t", "e", model, str(fold), 0, metrics={"val_rmse": error})
        for model, values in errors.items()
        for fold, error in enumerate(values)
    ]
    data, config = dataset(X, PRICE, time=np.arange(400.0)), {"split": {"cumulative": True}}
    found = TaskResults("t", config, data, dict.fromkeys("012"), records)
    assert [cell.model for cell in found.choices.values()] == ["gone", "steady", "late"]


def test_the_blend_averages_cells_whose_errors_cancel():
    task = task_of(SETTINGS, dataset(X, PRICE))
    fold, costs = task.folds[0], dict.fromkeys((*blending.COSTS, "peak_mb"), 1.0)
    template = Record("", "t", "e", "", "1", 0, metrics=costs)
    members = [
        replace(
            template,
            model=str(off),
            val=task.truth(fold.val).y + off,
            test=task.truth(fold.test).y + off,
        )
        for off in (-4, 4, 50)
    ]
    blend = blending.on_validation(task, template, fold, members)
    assert blend.config["model"]["weights"] == {"e x -4": 0.5, "e x 4": 0.5}
    assert blend.test == pytest.approx(task.truth(fold.test).y) and blend.metrics["fit_s"] == 2


def test_an_error_in_the_base_shows_on_test_rows_and_not_in_validation():
    true, off = (
        run_cell(SETTINGS, dataset(X, PRICE, base=base, fit_base=2.0), "one_hot", "cart")
        for base in (2.0, 3.0)
    )
    np.testing.assert_array_equal(true["val"], off["val"])
    assert off["test"] == pytest.approx(1.5 * true["test"])
