import pickle
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from support import MODELS, config, recipe, sales

from catgrid.core.errors import CatgridError, Unsupported
from catgrid.design import Coded, Design, Target
from catgrid.encodings.unsupervised import OneHot
from catgrid.engine.build import build_model
from catgrid.models.base import Model
from catgrid.models.booster import CommonLevels
from catgrid.models.catboost import CatBoost
from catgrid.models.estimator import Estimator
from catgrid.models.inputs import Scaler
from catgrid.models.mlp import MLP
from catgrid.models.tree import Tree
from catgrid.models.xgboost import XGBoost

FITTED = [*MODELS, "oblivious_boosted", "net", "linear"]
SETTINGS = config(
    f"models=[{','.join(FITTED)}]", "model.xgboost.n_trees=60", "model.catboost.n_trees=60"
)
every = pytest.mark.parametrize("name", MODELS)


def model(name):
    return build_model(recipe(SETTINGS, "one_hot", name))


def problem(rows=300):
    table = sales(rows)
    y = (table["price"] - table["price"].mean()) / table["price"].std()
    design = OneHot(numeric=["size"]).fit_design(table.drop(columns="price"), None)
    return design, Target(y.to_numpy())


@every
def test_it_learns_and_survives_a_pickle_and_leaves_no_files(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, target = problem()
    fitted = model(name)
    fitted.fit(X, target)
    predicted = fitted.predict(X)
    assert np.corrcoef(predicted, target.y)[0, 1] > 0.8
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), predicted)
    np.testing.assert_array_equal(fitted.predict(X.take(slice(7, 8))), predicted[7:8])
    assert not list(tmp_path.iterdir())


@every
@pytest.mark.parametrize("classes", [2, 3])
def test_it_gives_a_probability_per_class(name, classes):
    X, target = problem()
    y = pd.qcut(target.y, classes, labels=False)
    fitted = model(name)
    fitted.fit(X, Target(y, classes), watch=(X, Target(y, classes)))
    probabilities = fitted.predict(X)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (probabilities.argmax(axis=1) == y).mean() > 0.65


@every
def test_a_number_missing_only_at_prediction_time_gives_a_finite_prediction(name):
    X, target = problem()
    fitted = model(name)
    fitted.fit(X, target)
    assert np.isfinite(fitted.predict(Design(X.numeric * np.nan, X.names, X.coded))).all()


@pytest.mark.parametrize("name", FITTED)
@pytest.mark.parametrize("classes", [0, 2])
def test_weights_count(name, classes):
    x = np.tile([[0.0], [1.0]], (200, 1)).astype(np.float32)
    y = np.repeat([0, 1], 200)
    weight = np.where(y == x[:, 0], 1.8, 0.2)
    fitted = model(name)
    fitted.fit(Design(x, ("x",)), Target(y if classes else y * 1.0, classes, weight))
    predicted = fitted.predict(Design(x[:2], ("x",))).reshape(2, -1)[:, -1]
    assert predicted == pytest.approx([0.1, 0.9], abs=0.09)


@pytest.mark.parametrize(
    "name", ["oblivious_boosted", "xgboost", "catboost", "mlp", "net", "linear"]
)
@pytest.mark.parametrize("absolute", [False, True])
def test_it_fits_the_mean_or_the_median_and_states_that_error(name, absolute):
    rng = np.random.default_rng(0)
    x = np.tile([0.0, 1.0], 400)
    y = x + 0.1 * rng.normal(size=800) + 3 * (np.arange(800) % 10 < 2)
    X = Design(np.float32(x[:, None]), ("x",))
    target = Target(y, holdout=np.arange(800) < 100, absolute=absolute)
    fitted = model(name)
    fitted.fit(X, target, watch=(X, target))
    expected = np.array([0, 1]) + (0.03 if absolute else 0.6)
    assert fitted.predict(X)[:2] == pytest.approx(expected, abs=0.15)
    if name != "linear":
        assert min(fitted.history) == pytest.approx(0.66 if absolute else 1.2, abs=0.08)


@pytest.mark.parametrize("rows", [10, 65, 1025])
def test_the_network_trains_whatever_the_last_batch(rows):
    X, target = problem(rows)
    network = MLP(batch_size=64, min_steps=100, epochs=1)
    network.fit(X, target)
    assert np.mean((network.predict(X) - target.y) ** 2) < 0.5


def test_sparse_gradients_learn_what_dense_ones_do():
    X, target = problem()
    errors = []
    for gradients in ("dense", "sparse"):
        network = MLP(gradients=gradients)
        network.fit(X, target)
        errors.append(np.mean((network.predict(X) - target.y) ** 2))
    assert max(errors) < 0.02


def test_the_network_sees_nothing_beyond_the_training_range():
    scaler = Scaler(np.array([[0.0], [1.0]], np.float32))
    assert scaler(np.float32([[1e9]])) == scaler(np.float32([[1.0]]))


def test_an_infinite_number_is_clipped_and_does_not_erase_its_column():
    numbers = np.float32([[-np.inf], [0], [1], [np.inf]])
    assert Scaler(numbers)(numbers)[:, 0].tolist() == [-1, -1, 1, 1]


def test_the_network_stops_after_its_last_round_if_more_are_asked_for():
    network = MLP(rounds=99, min_steps=20, epochs=1)
    network.fit(*problem(40))
    assert network.rounds_ == 20


@pytest.mark.parametrize("kind", [XGBoost, CatBoost])
def test_without_patience_a_booster_keeps_all_its_trees(kind):
    (X, target), booster = problem(), kind(n_trees=9, patience=None)
    booster.overruns = True
    booster.fit(X, target, watch=(X, Target(-target.y)))
    assert booster.rounds_ == 9 and not booster.checkpoints()


def fitted_network(numeric, y, classes=0, **codes):
    coded = tuple(Coded(name, c.astype(np.int32), c.max()) for name, c in codes.items())
    X = Design(np.float32(numeric).reshape(len(y), -1), ("x",), coded)
    network = MLP()
    network.fit(X, Target(y, classes, holdout=np.arange(len(y)) % 10 == 0))
    return network, X


def test_the_network_ignores_noise_but_not_a_category_that_only_sets_a_slope():
    rng = np.random.default_rng(0)
    (shop, noise), x = rng.integers(1, 41, (2, 4000)), rng.normal(size=4000)
    y = rng.normal(size=41)[shop] * x + 0.3 * rng.normal(size=4000)
    network, _ = fitted_network(x, y, shop=shop, noise=noise)
    assert network.for_refit().ignore == ("noise",)


def test_a_few_wild_values_do_not_erase_a_column():
    y = np.random.default_rng(0).normal(size=2000)
    network, X = fitted_network(np.where(np.arange(2000) < 5, 999_999, y), y)
    assert np.std((network.predict(X) - y)[5:]) < 0.2


def test_the_network_does_not_memorise_a_small_table():
    rng = np.random.default_rng(0)
    network, X = fitted_network(rng.normal(size=(150, 8)), rng.integers(2, size=150), classes=2)
    assert np.abs(network.predict(X) - 0.5).mean() < 0.2


def test_boosters_keep_the_commonest_levels():
    codes = np.repeat(np.arange(1, 5, dtype=np.int32), [9, 1, 7, 8])
    X = Design(np.zeros((25, 0), np.float32), (), (Coded("c", codes, 4),))
    assert CommonLevels(X, 2, 9)(X).matrix().sum(axis=0).tolist() == [[9, 7, 8]]
    assert CommonLevels(X, 1, 2)(X).matrix().sum(axis=0).tolist() == [[9, 8]]


@pytest.mark.parametrize("regressor", [Ridge(), DecisionTreeRegressor(), KNeighborsRegressor()])
def test_any_estimator_copes_with_one_hot_and_missing_numbers(regressor):
    X, target = problem()
    X.numeric[::9] = np.nan
    adapter = Estimator(regressor=regressor)
    adapter.fit(X, target)
    assert np.corrcoef(adapter.predict(X), target.y)[0, 1] > 0.8


def test_a_regressor_that_gives_a_column_gives_a_value_per_row():
    class Column(Ridge):
        def predict(self, X):
            return super().predict(X)[:, None]

    (X, target), adapter = problem(), Estimator(regressor=Column())
    adapter.fit(X, target)
    assert adapter.predict(X).shape == target.y.shape


def test_a_classifier_is_skipped_for_regression():
    with pytest.raises(Unsupported, match="no regressor"):
        Estimator(classifier=LogisticRegression()).fit(*problem())


@pytest.mark.parametrize("setting", [{"epochs": 0}, {"mask": 2}, {"hidden": 3}, {"dropout": "x"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(CatgridError, match=next(iter(setting))):
        MLP(**setting)


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (Tree, {"shape": "oblivious", "depth": 20}, "at most 16"),
        (Tree, {"max_bins": 256}, "max_bins is 256"),
        (CatBoost, {"depth": 17}, "depth is 17"),
        (XGBoost, {"colsample": 0}, "colsample is 0"),
        (MLP, {"hidden": [8, 0]}, "hidden is"),
        (MLP, {"dropout": 1.5}, "dropout is 1.5"),
    ],
)
def test_a_setting_out_of_range_is_refused_when_the_model_is_built(kind, settings, message):
    with pytest.raises(CatgridError, match=message):
        kind(**settings)


def test_a_users_setting_is_judged_by_its_annotation_not_its_name():
    @dataclass(kw_only=True)
    class Own(Model):
        n_jobs: int = 1
        depth: int = 1

    assert Own(n_jobs=-1, depth=-1).n_jobs == -1
    with pytest.raises(CatgridError, match="a whole number"):
        Own(n_jobs="all")


def test_building_a_model_imports_no_library():
    code = (
        "import sys; sys.modules.update(torch=None, xgboost=None, catboost=None, numba=None);"
        "from catgrid.models import catboost, mlp, tree, xgboost;"
        "catboost.CatBoost(), mlp.MLP(), tree.Tree(), xgboost.XGBoost()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_catboost_leaves_most_of_a_gpu_to_other_runs():
    on_gpu = CatBoost(device="cuda")
    on_gpu.n_classes = 0
    assert on_gpu._parameters()["gpu_ram_part"] <= 0.25
