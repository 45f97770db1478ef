import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_digits, make_friedman1
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from catgrid import TreeClassifier, TreeRegressor
from catgrid.core.errors import CatgridError
from catgrid.design import Design
from catgrid.trees import model
from catgrid.trees.settings import DEFAULTS
from catgrid.trees.watch import Watch
from catgrid.trees.workspace import SHAPES

X, Y = make_friedman1(600, noise=2, random_state=0)
NEW_X, NEW_Y = make_friedman1(600, noise=2, random_state=1)
QUICK = [("oblivious", "boosted"), ("cart", "single"), ("levelwise", "forest")]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [TreeRegressor, TreeClassifier])
@pytest.mark.parametrize(
    ("shape", "ensemble"),
    [
        pytest.param(shape, ensemble, marks=() if (shape, ensemble) in QUICK else pytest.mark.slow)
        for shape in SHAPES
        for ensemble in DEFAULTS
    ],
)
def test_scikit_learns_checks_pass(kind, shape, ensemble):
    check_estimator(kind(shape, ensemble, n_trees=20))


def test_a_search_over_a_pipeline_prefers_boosting_to_one_tree():
    pipeline = make_pipeline(StandardScaler(), TreeRegressor(n_trees=50, depth=3))
    search = GridSearchCV(pipeline, {"treeregressor__ensemble": ["single", "boosted"]}, cv=2)
    assert search.fit(X, Y).best_params_ == {"treeregressor__ensemble": "boosted"}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ensemble", ["forest", "boosted"])
def test_ensembles_beat_their_single_tree(shape, ensemble):
    single = TreeRegressor(shape, "single", depth=5).fit(X, Y)
    many = TreeRegressor(shape, ensemble, n_trees=60, depth=5, colsample=0.7).fit(X, Y)
    assert many.score(NEW_X, NEW_Y) > single.score(NEW_X, NEW_Y) + 0.03
    assert many.feature_importances_[:5].sum() > 0.8


@pytest.mark.parametrize(
    "sampling", [{"subsample": 0.5}, {"colsample": 0.5}, {"ensemble": "forest"}]
)
def test_sampling_follows_the_seed_and_not_the_order_of_rows(sampling):
    def predict(seed, rows=slice(None)):
        return (
            TreeRegressor(n_trees=5, depth=4, random_state=seed, **sampling)
            .fit(X[rows], Y[rows])
            .predict(X)
        )

    assert predict(0, np.argsort(Y)) == pytest.approx(predict(0))
    assert predict(1) != pytest.approx(predict(0))


def test_a_sample_of_useless_columns_does_not_end_a_tree():
    padded = np.column_stack([np.zeros((600, 30)), X[:, 0] > 0.5])
    for shape in SHAPES:
        forest = TreeRegressor(shape, "forest", n_trees=5, colsample=0.05).fit(
            padded, padded[:, -1]
        )
        assert forest.predict(padded) == pytest.approx(padded[:, -1], abs=1e-6)


def test_boosting_stops_early_and_keeps_its_best_trees():
    weight, settings = np.linspace(1, 2, 600), {"shape": "cart", "learning_rate": 0.5}
    stopped = TreeRegressor(n_trees=500, patience=7, **settings)
    stopped.fit(X, Y, eval_set=(NEW_X, NEW_Y, weight))
    assert stopped.n_trees_ == stopped.history_.argmin() + 1 == len(stopped.history_) - 7
    assert len(stopped.seconds_) == stopped.n_trees_ and (np.diff(stopped.seconds_) >= 0).all()
    short = TreeRegressor(n_trees=stopped.n_trees_, **settings).fit(X, Y)
    assert np.array_equal(stopped.predict(NEW_X), short.predict(NEW_X))
    assert stopped.feature_importances_ == pytest.approx(short.feature_importances_)
    error = np.average((short.predict(NEW_X) - NEW_Y) ** 2, weights=weight)
    assert stopped.history_.min() == pytest.approx(error)


@pytest.mark.parametrize("ensemble", ["forest", "boosted"])
def test_the_first_trees_predict_as_a_smaller_ensemble_does(ensemble):
    staged = TreeRegressor("cart", ensemble, n_trees=40).fit(X, Y).predict_at(NEW_X, [33, 2])
    for size, predicted in zip([33, 2], staged, strict=True):
        smaller = TreeRegressor("cart", ensemble, n_trees=size).fit(X, Y)
        assert np.array_equal(predicted, smaller.predict(NEW_X))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_value_missing_only_at_prediction_follows_most_rows(shape):
    x = np.arange(10.0)[:, None]
    for y in (x[:, 0] > 1, x[:, 0] < 8):
        assert TreeRegressor(shape, "single").fit(x, y).predict([[np.nan]]) == pytest.approx(1)


def test_a_class_with_one_row_keeps_its_column():
    labels = np.array(["rare", *np.where(Y[1:] > 14, "high", "low")])
    tree = TreeClassifier("cart", "single").fit(X, labels)
    assert tree.classes_.tolist() == ["high", "low", "rare"]
    assert tree.predict_proba(X[:1]).tolist() == [[0, 0, 1]]


def test_many_classes_get_more_trees_unless_their_number_is_given():
    pixels, digit = load_digits(return_X_y=True)
    default, given = (TreeClassifier(n_trees=n).fit(pixels[::2], digit[::2]) for n in ("auto", 100))
    assert (default.n_trees_, given.n_trees_) == (199, 100)
    losses = [log_loss(digit[1::2], fit.predict_proba(pixels[1::2])) for fit in (default, given)]
    assert losses[0] < 0.95 * losses[1]
    assert TreeClassifier().fit(pixels[:99], digit[:99] % 5).n_trees_ == 100


def test_a_pure_leaf_of_a_rare_class_does_not_overshoot():
    labels = np.arange(4000) % 40
    fitted = TreeClassifier("cart", n_trees=1, depth=1, learning_rate=0.5)
    shares = fitted.fit(labels[:, None] == 0, labels).predict_proba([[True]])[0]
    # Newton's step for the class would be 14, and is -0.36 for each of the others.
    assert np.log(shares[0] / shares[1]) == pytest.approx(1 + 0.5 * 2.5 / 3.4375, abs=1e-4)


def test_early_stopping_grows_no_tree_beyond_its_patience(monkeypatch):
    sizes, follow = [], Watch.follow
    monkeypatch.setattr(Watch, "follow", lambda *a: sizes.append(len(a[1])) or follow(*a))
    stopped = TreeRegressor(n_trees=500, learning_rate=0.5, subsample=0.8, patience=7)
    assert stopped.fit(X, Y, eval_set=(NEW_X, NEW_Y)).n_trees_ + 7 == sum(sizes)


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ([1, 2], r"the shape \(2,\)"),
        ([1, -1, 1], "from -1 to 1"),
        (0, "above zero"),
        ([1, np.nan, 1], "NaN"),
    ],
)
def test_bad_weights_are_named(weight, message):
    with pytest.raises(ValueError, match=message):
        TreeRegressor().fit(X[:3], Y[:3], weight)


def test_rules_name_columns_classes_and_missing_values():
    frame = pd.DataFrame({"age": [20, 30, 60, np.nan, 25, 35], "debt": [0, 0, 0, 0, 1, 1]})
    labels = ["no", "no", "yes", "yes", "ask", "ask"]
    weight = [1, 1, 2, 2, 1, 1]
    assert TreeClassifier("frugal", "single").fit(frame, labels, weight).rules().splitlines() == [
        "if age > 47.5 or missing: yes (100%)",
        "elif debt > 0.5: ask (100%)",
        "else: no (100%)",
    ]


def test_rules_spell_out_an_oblivious_tree():
    tree = TreeRegressor("oblivious", "single").fit([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 2, 7, 8])
    assert tree.rules().splitlines() == [
        "if x0 > 0.5:",
        "    if x1 > 0.5: 8",
        "    else: 7",
        "elif x1 > 0.5: 2",
        "else: 1",
    ]
    assert TreeRegressor("cart", "single").fit([[0], [1]], [3, 3]).rules() == "always: 3"


def test_a_pickle_is_little_more_than_its_leaves_and_knows_its_format(monkeypatch):
    saved = pickle.dumps(TreeRegressor(n_trees=200).fit(X, Y))
    assert len(saved) < 1.4 * 200 * 64 * 4
    monkeypatch.setattr(model, "FORMAT", 2)
    with pytest.raises(CatgridError, match="saved in format 1"):
        pickle.loads(saved)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shape": "oblivous"}, "must be one of cart, levelwise, oblivious"),
        ({"ensemble": "bagged"}, "ensemble is 'bagged'"),
        ({"depth": 17}, "at most 16"),
        ({"max_bins": 256}, "max_bins is 256"),
        ({"n_trees": 2.5}, "a whole number"),
        ({"learning_rate": float("nan")}, "learning_rate is nan"),
        ({"n_jobs": 0}, "n_jobs is 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(CatgridError, match=message):
        TreeRegressor(**settings).fit(X, Y)


def test_bad_calls_are_named():
    with pytest.raises(CatgridError, match="one tuple"):
        TreeRegressor().fit(X, Y, eval_set=[(X, Y)])
    with pytest.raises(CatgridError, match="the class 7"):
        TreeClassifier().fit(X, (Y > 9).astype(int), eval_set=(X[:1], [7]))
    with pytest.raises(CatgridError, match="from 3 trees"):
        TreeRegressor(n_trees=2).fit(X, Y).predict(X, n_trees=3)
    with pytest.raises(CatgridError, match="smaller depth"):
        TreeRegressor("cart", "single").fit(np.vstack([X, NEW_X]), np.append(Y, NEW_Y)).rules()


def test_a_frugal_tree_reads_as_a_list_whichever_side_exits():
    x = [[0], [np.nan], [1], [2], [3]]
    assert TreeRegressor("frugal", "single").fit(x, [100, 100, 0, 1, 9]).rules().splitlines() == [
        "if x0 <= 0.5 or missing: 100",
        "elif x0 > 2.5: 9",
        "elif x0 > 1.5: 1",
        "else: 0",
    ]


STEPS = np.arange(4000)


@pytest.mark.parametrize(
    "x",
    [
        1.7e9 + STEPS,
        STEPS + 1_700_000_000_000,
        1 + STEPS * 1e-12,
        1e300 * (1 + STEPS),
        np.where(STEPS < 50, np.nan, np.where(STEPS < 100, 0, 1.7e9 + STEPS)),
    ],
)
def test_values_that_float32_would_merge_stay_apart(x):
    y = np.sin(STEPS / 40) * (STEPS >= 100)
    given = x[:, None].copy()
    fitted = pickle.loads(pickle.dumps(TreeRegressor("cart", "single").fit(given, y)))
    assert fitted.score(given, y) > 0.98
    np.testing.assert_array_equal(given[:, 0], x)


def test_rules_give_a_fine_column_in_its_own_units():
    fitted = TreeRegressor("cart", "single").fit(1.7e9 + STEPS[:4, None], [0, 0, 1, 1])
    assert fitted.rules().startswith("if x0 > 1700000001.5: 1")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("start", [0, 1.7e9])
def test_infinities_are_the_smallest_and_largest_values(shape, start):
    x = start + np.array([-np.inf, 0, 1, np.inf, np.nan])[:, None]
    fitted = TreeRegressor(shape, n_trees=300, learning_rate=0.5).fit(x, [1, 2, 3, 4, 5])
    assert fitted.predict(x) == pytest.approx([1, 2, 3, 4, 5], abs=0.01)
    finite = TreeRegressor(shape, "single").fit(x[1:3], [2, 3])
    assert finite.predict(x[[0, 3]]) == pytest.approx([2, 3])


def test_polars_frames_are_fitted_and_scored():
    table = pd.DataFrame(np.where(X > 0.95, np.nan, X)).add_prefix("c")
    polars, labels = pl.from_pandas(table), np.where(Y > 14, "high", "low")
    fitted = TreeClassifier(n_trees=5).fit(polars, pl.Series(labels))
    expected = TreeClassifier(n_trees=5).fit(table, labels).predict_proba(table)
    np.testing.assert_array_equal(fitted.predict_proba(polars), expected)
    assert list(fitted.feature_names_in_) == list(table)


def test_many_classes_are_scored_alike_alone_and_in_company():
    fitted = TreeClassifier(n_trees=3).fit(X, np.arange(len(X)) % 20)
    alone = np.vstack([fitted.predict_proba(row[None]) for row in X[:30]])
    np.testing.assert_array_equal(alone, fitted.predict_proba(X[:30]))


FIT = (
    "from catgrid import TreeRegressor as T; assert T().fit([[0], [1]], [0, 1]).predict([[1]]) > .9"
)


def test_a_fit_needs_no_module_that_windows_lacks():
    windows = "import os, sys; sys.modules.update(fcntl=None, resource=None); del os.fork"
    # The standard library and pandas test for fork before they use its companion.
    code = f"{windows}; import logging, pandas, sklearn, numba; del os.register_at_fork; {FIT}"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=300)


@pytest.mark.slow
def test_a_newer_numba_predicts_the_same_without_its_private_names(tmp_path):
    fitted = TreeRegressor(n_trees=5).fit(X, Y)
    (tmp_path / "fit").write_bytes(pickle.dumps((fitted.trees_, Design(X, ("",) * 10))))
    code = (
        "import numba, pickle, sys; numba.version_info = numba.version_info._replace(short=(9, 0));"
        "sys.modules['catgrid.trees.compiler'] = None; trees, X = pickle.load(open('fit', 'rb'));"
        "pickle.dump(trees.sums(X, [5]).ravel(), sys.stdout.buffer)"
    )
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    sums = subprocess.check_output([sys.executable, "-c", code], env=fresh, cwd=tmp_path)
    assert np.array_equal(
        fitted.objective_.predictions(pickle.loads(sums)[None], 5), fitted.predict(X)
    )


@pytest.mark.slow
def test_a_fit_needs_no_writable_cache_folder(tmp_path):
    (tmp_path / "file").touch()  # nobody, root included, can make a folder under a file
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    subprocess.run([sys.executable, "-c", FIT], check=True, env=os.environ | nowhere)
