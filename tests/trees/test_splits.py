"""The grower against slow, obvious references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from catgrid import TreeClassifier, TreeRegressor

SHAPES = ["cart", "levelwise", "oblivious", "frugal"]


def sample(seed, rows, columns=3, distinct=7, missing=0.1):
    rng = np.random.default_rng(seed)
    X = rng.integers(distinct, size=(rows, columns)).astype(float)
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / distinct**2 + rng.normal(size=rows)
    X[rng.random(X.shape) < missing] = np.nan
    return X, y, rng.uniform(1, 3, rows)


class BruteForce:
    """Tries every split. A node is a mask of rows; `Y` has a column per output."""

    def __init__(self, X, Y, weight, l2, min_leaf):
        self.Y, self.weight, self.l2 = Y, weight, l2
        self.least = min_leaf - 0.5
        self.cuts = [
            [
                (column > value) | (np.isnan(column) & missing_right)
                for missing_right in (False, True)
                for value in [-np.inf, *np.unique(column[~np.isnan(column)])]
            ]
            for column in X.T
        ]

    def value(self, node):
        return self.weight[node] @ self.Y[node] / (self.weight[node].sum() + self.l2)

    def merit(self, node):
        return self.value(node) @ (self.weight[node] @ self.Y[node])

    def gain(self, node, cut):
        if min(self.weight[node & cut].sum(), self.weight[node & ~cut].sum()) < self.least:
            return 0
        return self.merit(node & cut) + self.merit(node & ~cut) - self.merit(node)

    def best(self, nodes, cuts):
        return max(((sum(self.gain(n, c) for n in nodes), c) for c in cuts), key=lambda p: p[0])

    def choose(self, shape, nodes):
        """A (gain, cut) for each node."""
        every = [cut for feature in self.cuts for cut in feature]
        if shape == "oblivious":
            return [self.best(nodes, every)] * len(nodes)
        if shape == "levelwise":
            options = [[self.best([node], cuts) for node in nodes] for cuts in self.cuts]
            return max(options, key=lambda picks: sum(gain for gain, _ in picks))
        picks = [self.best([node], every) for node in nodes]
        top = max(gain for gain, _ in picks)
        return [(gain if shape == "cart" or gain == top else 0, cut) for gain, cut in picks]

    def fit_predict(self, shape, depth):
        nodes = [np.ones(len(self.Y), bool)]
        predicted = np.tile(self.value(nodes[0]), (len(self.Y), 1))
        for _ in range(depth):
            nodes = [node for node in nodes if self.weight[node].sum() >= 2 * self.least]
            following = []
            for node, (gain, cut) in zip(nodes, nodes and self.choose(shape, nodes), strict=True):
                if gain > 0:
                    following += [node & cut, node & ~cut]
                elif shape == "levelwise":
                    following.append(node)
            nodes = [node for node in following if self.weight[node].sum() >= self.least]
            for node in nodes:
                predicted[node] = self.value(node)
        return predicted


@pytest.mark.parametrize("shape", SHAPES)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([12, 40, 90, 400]),
    l2=st.sampled_from([0, 3]),
    min_leaf=st.sampled_from([1, 9]),
)
def test_a_boosting_step_equals_a_brute_force_search(shape, seed, rows, l2, min_leaf):
    X, y, weight = sample(seed, rows)
    model = TreeRegressor(shape, n_trees=1, depth=3, learning_rate=1, l2=l2, min_leaf=min_leaf)
    mean = np.average(y, weights=weight)
    expected = BruteForce(X, y[:, None] - mean, weight, l2, min_leaf).fit_predict(shape, 3)
    assert model.fit(X, y, weight).predict(X) == pytest.approx(mean + expected[:, 0], abs=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rows", [60, 400])
def test_a_single_classifier_equals_a_brute_force_search(shape, classes, rows):
    X, y, weight = sample(classes, rows)
    y = np.argsort(np.argsort(y)) * classes // rows
    model = TreeClassifier(shape, "single", depth=3).fit(X, y, weight)
    expected = BruteForce(X, np.eye(classes)[y], weight, 0, 1).fit_predict(shape, 3)
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("depth", [1, 5, 9, None])
def test_cart_agrees_with_scikit_learn_where_bins_are_exact(depth):
    X, y, weight = sample(0, 3000, columns=20, distinct=200)
    ours = TreeRegressor("cart", "single", depth=depth).fit(X, y, weight)
    theirs = DecisionTreeRegressor(max_depth=depth, random_state=0).fit(X, y, weight)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=1e-6)


def test_cart_classifies_and_ranks_features_as_scikit_learn_does():
    X, y, weight = sample(1, 3000, distinct=200, missing=0)
    y, new = np.digitize(y, [0, 1]), sample(2, 500, distinct=200)[0]
    ours = TreeClassifier("cart", "single", depth=3).fit(X, y, weight)
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y, weight)
    assert ours.predict_proba(new) == pytest.approx(theirs.predict_proba(new), abs=1e-6)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_, abs=1e-5)


@pytest.mark.parametrize(("trees", "rate", "l2"), [(1, 1.0, 0), (20, 0.3, 0), (20, 0.3, 3)])
def test_oblivious_agrees_with_catboost(trees, rate, l2):
    from catboost import CatBoostRegressor

    X, y, _ = sample(0, 3000, columns=5, distinct=30, missing=0)
    ours = TreeRegressor(n_trees=trees, depth=4, learning_rate=rate, l2=l2).fit(X, y)
    theirs = CatBoostRegressor(
        iterations=trees,
        depth=4,
        learning_rate=rate,
        l2_leaf_reg=l2,
        bootstrap_type="No",
        random_strength=0,
        score_function="L2",
        thread_count=1,
        silent=True,
        allow_writing_files=False,
    ).fit(X, y)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_boosted_classifiers_take_newton_steps(classes):
    rng = np.random.default_rng(0)
    side, y = rng.integers(2, size=500), rng.integers(classes, size=500)
    y[:200] = side[:200]
    model = TreeClassifier(n_trees=3, depth=1, learning_rate=0.5, l2=2).fit(side[:, None], y)
    truth = np.eye(classes)[y]
    scores = np.log(np.tile(truth.mean(axis=0), (500, 1)))
    for p in model.predict_proba_at(side[:, None], [1, 2, 3]):
        before = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        for leaf in (side == 0, side == 1):
            step = (truth - before)[leaf].sum(axis=0) / ((before * (1 - before))[leaf].sum(0) + 2)
            scores[leaf] += 0.5 * step * ([0, 1] if classes == 2 else 1)
        assert p == pytest.approx(np.exp(scores) / np.exp(scores).sum(1, keepdims=True), abs=1e-5)


@pytest.mark.parametrize("shape", ["cart", "levelwise", "oblivious"])
def test_exclusive_or_is_learned_though_no_first_split_gains(shape):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert TreeClassifier(shape, "single").fit(X, y).predict(X).tolist() == y


def test_empty_and_light_oblivious_leaves_take_their_ancestors_value():
    X = np.array([[0, 0]] * 10 + [[0, 1]] * 10 + [[1, 0]] * 10 + [[1, 1]])
    y = np.array([0] * 10 + [10] * 10 + [100] * 10 + [111])
    empty = TreeRegressor("oblivious", "single").fit(X[:-1], y[:-1])
    light = TreeRegressor("oblivious", "single", min_leaf=3).fit(X, y)
    assert empty.predict([[1, 1], [0, 1]]) == pytest.approx([100, 10])
    assert light.predict([[1, 1], [1, 0]]) == pytest.approx([101, 100])


def test_a_frequent_value_takes_one_bin_and_leaves_the_rest_to_others():
    x = np.concatenate([np.zeros(9000), np.arange(1.0, 1001)])[:, None]
    model = TreeRegressor("cart", "single", max_bins=16).fit(x, x[:, 0])
    assert len(np.unique(model.predict(x))) == 16


def test_l2_pulls_a_single_trees_leaf_towards_its_parent():
    X, y = [[0], [1], [2], [3]], [0, 0, 0, 1]
    model = TreeClassifier("cart", "single", l2=1).fit(X, y)
    assert model.predict_proba([[0], [3]])[:, 1] == pytest.approx([0.25 / 4, 1.25 / 2])
