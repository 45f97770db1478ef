"""Fixed point under outliers, extreme scales and many rows."""

import numpy as np
import pytest

from catgrid import TreeRegressor


def steps(rows):
    X = np.random.default_rng(0).integers(4, size=(rows, 3)).astype(np.float32)
    return X, X[:, 1].astype(float) + 0.01 * X[:, 2]


@pytest.mark.parametrize("shape", ["cart", "levelwise", "oblivious"])
@pytest.mark.parametrize("outlier", [1e4, 1e8, 1e12])
@pytest.mark.parametrize("weighted", [False, True])
def test_an_outlier_does_not_hide_fine_structure_from_a_single_tree(shape, outlier, weighted):
    X, y = steps(20_000)
    X[0, 0], y[0] = 9, outlier
    weight = np.linspace(0.2, 1, len(y)) if weighted else None
    model = TreeRegressor(shape, "single", depth=7).fit(X, y, weight)
    assert model.predict(X[1:]) == pytest.approx(y[1:], abs=1e-3)


def test_boosting_recovers_from_an_outlier():
    X, y = steps(20_000)
    X[0, 0], y[0] = 9, 1e9
    model = TreeRegressor(n_trees=60, learning_rate=0.5, l2=0).fit(X, y)
    assert model.predict(X[1:]) == pytest.approx(y[1:], abs=2e-3)


@pytest.mark.parametrize("ensemble", ["single", "boosted"])
def test_a_million_weighted_rows_keep_a_hundredth_of_the_signal(ensemble):
    X, y = steps(1_000_000)
    model = TreeRegressor("cart", ensemble, n_trees=2, depth=4, learning_rate=1)
    model.fit(X, y, np.linspace(0.01, 1, len(y)))
    assert np.abs(model.predict(X) - y).max() < 1e-4


@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e100, 0), (1, 1e9)])
def test_the_targets_unit_and_origin_do_not_matter(scale, shift):
    X, y = steps(1000)
    plain = TreeRegressor(n_trees=20).fit(X, y).predict(X)
    moved = TreeRegressor(n_trees=20).fit(X, y * scale + shift).predict(X)
    assert (moved - shift) / scale == pytest.approx(plain, abs=1e-4)


def test_weights_that_sum_to_one_act_like_weights_that_average_one():
    X, y = steps(1000)
    weight = np.linspace(0.5, 1.5, 1000)
    fits = [TreeRegressor(n_trees=9, min_leaf=20).fit(X, y, w) for w in (weight, weight / 1000)]
    assert fits[0].predict(X) == pytest.approx(fits[1].predict(X), abs=1e-5)
