import os
import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import config, recipe
from threadpoolctl import threadpool_info

from catgrid.core.errors import CatgridError
from catgrid.core.metrics import Truth
from catgrid.design import Coded, Design, Target
from catgrid.encodings.embedding import Embedding
from catgrid.engine.build import build_encoder, build_model
from catgrid.models.base import Constant
from catgrid.models.net import layers
from catgrid.models.net.model import Net
from catgrid.models.net.optimisers import LevelTable

both_ways = pytest.mark.parametrize("embedded", [False, True])


def design(numeric, **codes):
    numeric = np.float32(numeric).reshape(len(numeric), np.size(numeric) // len(numeric))
    coded = tuple(Coded(name, c.astype(np.int32), int(c.max())) for name, c in codes.items())
    return Design(numeric, tuple(map(str, range(numeric.shape[1]))), coded)


def synthetic(rows, noise=0.2, seed=0):
    """A wavy number, a shop that sets a level and a slope, and a number that is often missing."""
    rng = np.random.default_rng(seed)
    x, shop = rng.uniform(-1, 1, (rows, 3)), rng.integers(1, 13, rows)
    x[rng.random(rows) < 0.2, 2] = np.nan
    y = np.sin(9 * x[:, 0]) + np.cos(shop) + np.sin(shop) * x[:, 1] + np.isnan(x[:, 2]) / 2
    return design(x, shop=shop), y + noise * rng.normal(size=rows)


def fitted(X, target, embedded=False, **settings):
    net = Net(**settings)
    net.embed(X, target, [2 + j % 2 for j in range(len(X.coded))] if embedded else None)
    return net


def held_out_error(X, y, rows, embedded=False, **settings):
    net = fitted(X.take(slice(rows)), Target(y[:rows]), embedded, **settings)
    return np.sqrt(np.mean((net.predict(X.take(slice(rows, None))) - y[rows:]) ** 2))


@both_ways
@pytest.mark.parametrize(("n_classes", "outputs"), [(0, 1), (2, 1), (3, 3)])
def test_the_gradients_are_the_losss_differences(embedded, n_classes, outputs):
    rng = np.random.default_rng(0)
    shapes = layers.initial(3, (2, 4, 2), 5 * embedded, [4, 3, outputs], 2, rng)
    weights = {name: rng.normal(size=w.shape) / 2 for name, w in shapes.items()}
    numbers, places = rng.normal(size=(7, 3)), rng.uniform(0, 4, (7, 2))
    found = rng.normal(size=(7, 5 if embedded else 8))
    kept = [2.0 * rng.integers(2, size=(7, 2 * units)) for units in (4, 3)]
    y = Target(rng.integers(n_classes or 5, size=7), n_classes)

    def forward():
        return layers.forward(weights, numbers, places, found, embedded, kept)

    def loss():
        each = np.array([layers.predicted(own[None], n_classes) for own in forward().outputs])
        return -np.log(each[:, range(7), y.y]).sum() if n_classes else ((each - y.y) ** 2).sum() / 2

    gradients = {name: np.empty_like(w) for name, w in weights.items()}
    slope = layers.expected(forward().outputs, n_classes) - y.columns()
    gradients["found"] = layers.backward(weights, forward(), slope, embedded, gradients)
    for name, values in (weights | {"found": found}).items():
        direction, before = 1e-7 * rng.normal(size=values.shape), loss()
        values += direction
        assert loss() - before == pytest.approx((gradients[name] * direction).sum(), 1e-3), name


@both_ways
@pytest.mark.parametrize("sparse", [False, True])
def test_a_step_of_the_table_is_the_transpose_of_its_lookup(embedded, sparse):
    rng = np.random.default_rng(0)
    table, rows = LevelTable(np.ones(9), 2, embedded, sparse), rng.integers(7, size=(20, 3))
    values = rng.normal(size=(9, 2)).astype(np.float32)
    found = table.look_up(values, rows)
    slope = rng.choice(np.float32([-1, 1]), found.shape)
    table.step(rows, slope, 1.0)
    assert np.vdot(table.values, values) == pytest.approx(-np.vdot(slope, found), rel=1e-4)


@both_ways
def test_it_learns_curves_levels_interactions_and_what_is_missing(embedded):
    assert held_out_error(*synthetic(4000), 3000, embedded) < 0.26


def test_numeric_embeddings_are_what_fit_a_wavy_number():
    assert held_out_error(*synthetic(4000), 3000, curves=0) > 0.35


@pytest.mark.parametrize("classes", [2, 3, 100])
def test_it_gives_a_probability_per_class_even_for_one_with_no_row(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(max(classes - 1, 2), size=1500)
    X = design(rng.normal(size=1500), code=y + 1)
    probabilities = fitted(X, Target(y, classes), steps=250).predict(X)
    assert probabilities.shape == (1500, classes) and (probabilities > 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities.argmax(axis=1) == y).mean() > 0.95


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize(("rows", "excess"), [(10, 0.05), (30, 0.05), (400, 0.03), (1500, 0.01)])
def test_on_pure_noise_it_is_about_as_good_as_the_mean(rows, excess, classes):
    ratios = []
    for seed in range(8 if rows < 1000 else 2):
        rng, n = np.random.default_rng(seed), rows + 1000
        X = design(rng.normal(size=(n, 15)), a=rng.integers(1, 9, n), b=rng.integers(1, 300, n))
        y, errors = np.arange(n) % 2 if classes else rng.normal(size=n), []
        for model in Net(), Constant():
            model.fit(X.take(slice(rows)), Target(y[:rows], classes))
            errors.append(
                Truth("logloss" if classes else "rmse", y[rows:]).error(model.predict(X)[rows:])
            )
        ratios.append(errors[0] / errors[1])
    assert np.mean(ratios) < 1 + excess


@both_ways
def test_a_noise_column_of_thousands_of_levels_drowns_nothing(embedded):
    X, y = synthetic(6000, noise=0.7)
    codes = np.random.default_rng(1).integers(1, 2001, 6000)
    noisy = design(X.numeric, shop=X.coded[0].codes, noise=codes)
    assert held_out_error(noisy, y, 4000, embedded) < 1.02 * held_out_error(X, y, 4000, embedded)


def test_trees_get_its_embeddings_without_the_memorised_ones():
    X, y = synthetic(3000)
    noise = np.random.default_rng(1).integers(300, size=3000)
    frame = pd.DataFrame({"x": X.numeric[:, 0], "shop": X.coded[0].codes, "noise": noise})
    encoder = Embedding(network=Net(), numeric=["x"])
    shop, noise = encoder.fit_design(frame, Target(y)).coded
    assert not np.ptp(noise.table, axis=0).any()
    vectors, effects = shop.table[shop.codes], np.cos(frame["shop"])
    vectors = np.column_stack([vectors, np.ones(3000)])
    assert np.std(vectors @ np.linalg.lstsq(vectors, effects)[0] - effects) < 0.15


def test_the_padding_of_a_narrow_embedding_stays_zero():
    X, y = synthetic(500)
    X = replace(X, coded=(X.coded[0], replace(X.coded[0], name="again")))
    table = Net().embed(X, Target(y), [1, 3])
    assert np.abs(table[:13, 1:]).max() < 1e-6 < 1e-3 < np.abs(table[13:]).max(axis=0).min()


def test_an_unseen_level_is_predicted_as_a_typical_one():
    rng = np.random.default_rng(0)
    shop = rng.integers(1, 201, 3000)
    y = rng.exponential(size=201)[shop]
    X = design(np.zeros((3000, 0)), shop=shop)
    unseen = replace(X, coded=(replace(X.coded[0], codes=0 * X.coded[0].codes),))
    assert fitted(X, Target(y)).predict(unseen) == pytest.approx(y.mean(), abs=0.25)


def test_a_small_clean_table_is_not_mistaken_for_noise():
    x = np.random.default_rng(0).uniform(-1, 1, (260, 2))
    assert held_out_error(design(x), x[:, 0] + x[:, 1] ** 2, 60) < 0.2  # the mean's is 0.65


def test_the_latest_rows_are_learned_although_they_were_held_out():
    shop = np.where(np.arange(3000) < 2700, np.arange(3000) % 10 + 1, np.arange(3000) % 11 + 1)
    X, y, day = (
        design(np.zeros((3000, 0)), shop=shop),
        np.cos(shop) + (shop == 11),
        np.arange(3000),
    )
    net = fitted(X, Target(y, time=day, holdout=day >= 2700))
    assert net.predict(X)[shop == 11].min() > 0.4


@both_ways
@pytest.mark.parametrize("classes", [0, 2, 10])
def test_a_rows_prediction_does_not_depend_on_its_company(embedded, classes):
    X, y = synthetic(700)
    y = pd.qcut(y, classes, labels=False) if classes else y
    net = fitted(X, Target(y, classes), embedded, members=9, repeats=2, steps=100)
    together = net.predict(X)
    for rows in (slice(0), slice(3, 4), slice(500, 523), slice(699, 700)):
        np.testing.assert_array_equal(net.predict(X.take(rows)), together[rows])


FIT = """
import pickle, sys
net, X, target = pickle.load(sys.stdin.buffer)
net.fit(X, target)
assert "torch" not in sys.modules
pickle.dump(net.predict(X), sys.stdout.buffer)
"""


def test_a_seed_gives_the_same_bits_in_another_process_without_torch_or_side_effects():
    X, y = synthetic(1000)
    before = threadpool_info(), pickle.dumps((X, y, np.random.get_state(), np.geterr()))
    net, sent = Net(seed=3), pickle.dumps((Net(seed=3), X, Target(y)))
    net.fit(X, Target(y), watch=(None, None))
    assert before == (threadpool_info(), pickle.dumps((X, y, np.random.get_state(), np.geterr())))
    env = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    other = subprocess.check_output([sys.executable, "-c", FIT], input=sent, env=env)
    np.testing.assert_array_equal(pickle.loads(other), net.predict(X))
    assert not np.array_equal(fitted(X, Target(y), seed=4).predict(X), net.predict(X))


def test_repeats_are_averaged_and_the_first_gives_the_embeddings():
    X, y = synthetic(300)
    alone = [fitted(X, Target(y), True, seed=seed) for seed in (2, 3)]
    net = Net(seed=1, repeats=2)
    table = net.embed(X, Target(y), [2])
    np.testing.assert_array_equal(table, alone[0].function().functions[0].table)
    np.testing.assert_allclose(net.predict(X), np.mean([one.predict(X) for one in alone], axis=0))


def test_a_fit_that_stops_early_goes_back_to_its_best_round():
    X, y = synthetic(300, noise=1.5)
    nets = (fitted(X, Target(y), seed=seed, weight_decay=0, patience=1) for seed in range(20))
    net = next(net for net in nets if net.rounds_ < len(net.history))
    (again := replace(net, rounds=net.rounds_)).fit(X, Target(y))
    np.testing.assert_array_equal(again.predict(X), net.predict(X))


@both_ways
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "target"),
    [
        (design(np.arange(2)), Target(np.arange(2.0))),
        (design(np.arange(10), a=np.arange(1, 11)), Target(np.arange(10) % 2, 2)),
        (design(np.full(50, np.nan), a=np.zeros(50)), Target(np.arange(50.0) % 3)),
        (design(np.arange(50) * 1e30, a=np.ones(50)), Target(np.zeros(50))),
        (design(np.arange(50)), Target(np.zeros(50, int), 1)),
        (design(np.zeros((50, 0))), Target(np.arange(50) % 3, 3)),
        (design(np.eye(30, 1900)), Target(np.arange(30.0) % 2, groups=np.arange(30))),
    ],
)
def test_odd_tables_give_finite_predictions(X, target, embedded):
    predicted = fitted(X, target, embedded).predict(X)
    assert np.isfinite(predicted).all() and predicted.size == len(X) * (target.n_classes or 1)


def test_a_bad_setting_is_named():
    with pytest.raises(CatgridError, match="members is 0"):
        Net(members=0)


def test_the_embedding_is_trained_jointly_with_either_config():
    settings = config("models=[net,net_long]", "encoding.embedding.network=${model.net}")
    for name in settings.models:
        cell = recipe(settings, "embedding", name)
        assert cell.is_joint and build_encoder(cell).network == build_model(cell)


@pytest.mark.slow
def test_a_million_rows_of_100_000_levels_take_bounded_memory():
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=(1_000_000, 10)), rng.integers(1, 100_001, 1_000_000)
    y = (np.abs(x[:, 0]) + rng.normal(size=100_001)[shop] + rng.normal(size=len(x)) / 2) / 1.3
    X = design(x, shop=shop)
    tracemalloc.start()
    rmse = held_out_error(X, y, 990_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rmse < 0.47 and peak < 1e9  # the noise is 0.38
