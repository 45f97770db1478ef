"""The linear model, on synthetic tables."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from catgrid.design import Coded, Design, Target
from catgrid.models.basis import Columns, Strings, indicators
from catgrid.models.linear import Linear
from catgrid.models.ridge import fit_ridges

ROWS = 3000
RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(ROWS, 2)).astype(np.float32)
SHOP, NOISE = RNG.integers(1, 51, ROWS), RNG.integers(1, 501, ROWS)
X = Design(NUMBERS, ("u", "v"), (Coded("shop", SHOP, 50), Coded("noise", NOISE, 500)))
SIGNAL = NUMBERS[:, 0] + np.abs(NUMBERS[:, 1]) + RNG.normal(size=51)[SHOP]
Y = SIGNAL + RNG.normal(0, 0.5, ROWS)
TRAIN, TEST = slice(2000), slice(2000, None)
HOLDOUT = np.arange(ROWS) % 10 == 0


def predicted(target, design=X, **settings):
    model = Linear(**settings)
    model.fit(design.take(TRAIN), target.take(TRAIN))
    return model.predict(design.take(TEST))


def test_it_learns_slopes_curves_and_levels_but_not_noise():
    assert np.std(predicted(Target(Y, holdout=HOLDOUT)) - SIGNAL[TEST]) < 0.15
    assert np.std(predicted(Target(Y), curves=0) - SIGNAL[TEST]) > 0.5


def test_the_learned_penalties_are_the_true_ratios_of_variances():
    rng, spreads = np.random.default_rng(1), np.array([1.0, 0.3])
    codes = rng.integers(300, size=(2, 6000))
    y = sum(rng.normal(0, s, 300)[c] for s, c in zip(spreads, codes, strict=True))
    y = (y + rng.normal(size=6000)).astype(np.float32)[:, None]
    ones = np.ones_like(y)
    found = fit_ridges(Columns.of(ones, [indicators(c, 299) for c in codes]), y, ones, 0)
    np.testing.assert_allclose(found.penalties[[1, -1], 0], spreads**-2, rtol=0.35)


@pytest.mark.parametrize("width", [1, 12, 16, 37])
def test_columns_multiply_as_their_expansion_does(width):
    rng = np.random.default_rng(width)
    grams = sparse.random(51, 30, 0.2, "csr", np.float32, width)
    columns = Columns.of(NUMBERS, [indicators(NOISE, 500)], [Strings(grams, SHOP)])
    whole = np.hstack([NUMBERS, np.eye(501)[NOISE], grams.toarray()[SHOP]])
    slopes, values = (rng.random((size, width), np.float32) for size in whole.shape[::-1])
    for found, expected in [
        (columns.times(slopes), whole @ slopes),
        (columns.predict(slopes), whole @ slopes),
        (columns.totals(values), whole.T @ values),
        (columns.squares(values), whole.T**2 @ values),
        (columns.filled(), (whole != 0).mean(axis=0)),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("classes", [2, 4, 20])
def test_classes_do_as_well_as_under_one_tuned_penalty(classes):
    y = np.argsort(np.argsort(Y)) * classes // ROWS
    matrix = X.matrix()
    peers = (LogisticRegression(alpha=a).fit(matrix[TRAIN], y[TRAIN]) for a in (10, 1))
    least = min(log_loss(y[TEST], peer.predict_proba(matrix[TEST])) for peer in peers)
    assert log_loss(y[TEST], predicted(Target(y, classes, holdout=HOLDOUT))) < least


def test_held_out_rows_raise_a_penalty_that_groups_made_too_light():
    group = np.arange(ROWS) // 60
    traits = RNG.normal(size=(50, 30)).astype(np.float32)[group]
    y, model = RNG.normal(size=50)[group], Linear(curves=0)
    design = Design(traits, tuple(map(str, range(30))))
    model.fit(design, Target(y, groups=group, holdout=group < 10))
    assert model.penalty_ > 1


def test_weights_count():
    weight = np.arange(ROWS) % 2 * 1.0
    found = predicted(Target(np.where(weight > 0, Y, -Y), weight=weight))
    assert np.std(found - SIGNAL[TEST]) < 0.25


def test_missing_extreme_and_unseen_values_give_probabilities():
    model = Linear()
    model.fit(X, Target((Y > 1).astype(int), 3))  # the third class has no row
    coded = tuple(Coded(c.name, np.zeros(2, int), c.n_levels) for c in X.coded)
    found = model.predict(Design(np.float32([[np.nan, 3e38], [-np.inf, 0]]), X.names, coded))
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert found[:, 2].max() < 0.05
