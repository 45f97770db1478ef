"""The composed encodings, on synthetic tables."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from catgrid.design import Target
from catgrid.encodings import crosses
from catgrid.encodings.grams import Grams, is_wordy
from catgrid.encodings.mixed import CrossedStatistic, Mixed, RandomEffects, Text

ROWS = 1200
RNG = np.random.default_rng(0)
A, B, C, NOISE = (RNG.integers(levels, size=ROWS) for levels in (6, 6, 40, 200))
SIZE = RNG.normal(size=ROWS)
X = pd.DataFrame({"a": A, "b": B, "c": C, "noise": NOISE, "size": SIZE})
EFFECT = RNG.normal(size=40)
Y = 2.0 * ((A + B) % 2) + EFFECT[C] + SIZE + RNG.normal(0, 0.3, ROWS)
WORDS = ["senior", "junior", "nurse", "driver", "clerk", "night", "county", "library", "police"]
TITLES = pd.DataFrame({"title": [f"{' '.join(RNG.choice(WORDS, 3))} {i}" for i in range(ROWS)]})
PAY = TITLES["title"].str.contains("senior") + RNG.normal(0, 0.1, ROWS)

supervised = pytest.mark.parametrize("kind", [CrossedStatistic, RandomEffects, Mixed])


def column(design, name):
    return design.numeric[:, design.names.index(name)]


def targets(classes):
    return (np.argsort(np.argsort(Y)) * classes // ROWS) if classes else Y


@supervised
@pytest.mark.parametrize("classes", [0, 2, 5, 30])
@pytest.mark.parametrize("rule", ["own", "group", "time", "gap"])
def test_a_row_is_encoded_without_the_targets_that_it_may_not_see(kind, classes, rule, monkeypatch):
    # Which crosses there are is a setting, chosen on all training rows.
    monkeypatch.setattr(crosses, "choose", lambda *_: [(0, 1), (0, 2)])
    time = np.arange(ROWS) // 60.0
    rules, mine, hidden = {
        "own": ({}, np.arange(ROWS) == 7, np.arange(ROWS) == 7),
        "group": ({"groups": C}, C == 3, C == 3),
        "time": ({"time": time}, time <= 12, time >= 12),
        "gap": ({"time": time, "known": time + 3}, time <= 12, time > 9),
    }[rule]
    target = Target(targets(classes), classes, **rules)
    scrambled = np.where(hidden, (target.y + 1) % classes if classes else 50 - target.y, target.y)
    table = X.assign(title=TITLES["title"])
    first, second = (
        kind(numeric=["size"]).fit_design(table, given).numeric
        for given in (target, replace(target, y=scrambled))
    )
    np.testing.assert_array_equal(first[mine], second[mine])
    assert not np.array_equal(first[~mine], second[~mine], equal_nan=True)


@supervised
def test_rows_of_no_weight_teach_nothing(kind):
    weight = (np.arange(ROWS) % 3 > 0).astype(float)
    first, second = (
        kind(numeric=["size"]).fit(X, Target(y, weight=weight)).design(X).numeric
        for y in (Y, np.where(weight > 0, Y, 9.0))
    )
    np.testing.assert_array_equal(first, second)


@supervised
@pytest.mark.parametrize("classes", [0, 8])
def test_noise_earns_nothing(kind, classes):
    y = np.random.default_rng(1).permutation(targets(classes))
    target, encoder = Target(y, classes), kind(numeric=["size"])
    design = encoder.fit_design(X, target)
    together = np.corrcoef(design.numeric.T, target.columns().T)
    assert together[: len(design.names), len(design.names) :].max() < 0.12
    assert not encoder.function().crosses


def test_counts_do_not_show_weights_that_were_made_from_the_target():
    design = Mixed(numeric=["size"]).fit_design(X, Target(Y, weight=np.exp(Y)))
    np.testing.assert_allclose(np.exp(column(design, "noise[1]")), np.bincount(NOISE)[NOISE], 1e-5)


def test_a_cross_finds_what_neither_column_shows():
    encoder = CrossedStatistic(numeric=["size"])
    design = encoder.fit_design(X, Target(Y))
    assert np.corrcoef(column(design, "a x b[0]"), (A + B) % 2)[0, 1] > 0.9
    assert not column(encoder.design(X.assign(a="new")), "a x b[0]").any()


def test_each_category_learns_its_own_shrinkage():
    encoder = RandomEffects(numeric=["size"]).fit(X, Y - 2.0 * ((A + B) % 2))
    design = encoder.design(X)
    assert np.polyfit(EFFECT[C], column(design, "c[0]"), 1)[0] == pytest.approx(1, abs=0.05)
    assert column(design, "noise[0]").std() < 0.06  # its levels' plain means spread by 0.6


def test_a_category_earns_only_what_the_numbers_leave():
    table = pd.DataFrame({"band": np.digitize(SIZE, [-1, 0, 1]), "size": SIZE})
    design = RandomEffects(numeric=["size"]).fit(table, SIZE + 0.1 * EFFECT[C]).design(table)
    assert column(design, "band[0]").std() < 0.1


def test_mixed_treats_columns_by_their_number_of_levels():
    design = Mixed(numeric=["size"]).fit_design(X, Target(Y))
    assert [coded.name for coded in design.coded] == ["a", "b"]
    assert {"c[0]", "c[1]", "noise[0]", "a x b[0]"} <= set(design.names)
    assert np.std(column(design, "linear[1]") - Y) < 0.4


@supervised
def test_the_width_does_not_grow_with_the_classes(kind):
    settings = {} if kind is RandomEffects else {"crosses": 0}
    encoder = kind(numeric=["size"], **settings)
    widths = [encoder.fit_design(X, Target(targets(k), k)).width for k in (12, 100)]
    assert widths[0] == widths[1]


def test_unseen_text_is_read_by_its_words():
    new = pd.DataFrame({"title": ["SENIOR clerk, night", "junior clerk, night", None]})
    senior, junior, _ = column(Mixed().fit(TITLES, PAY).design(new), "linear[1]")
    assert senior - junior > 0.6


def test_text_puts_misspelt_strings_near_their_originals():
    encoder = Text().fit(TITLES)
    near, wrong, far = encoder.transform(pd.DataFrame({"title": ["library", "librery", "driver"]}))
    assert near @ wrong > 3 * abs(near @ far)


def test_a_column_of_a_few_short_texts_takes_little_room():
    assert len(pickle.dumps(Text().fit(TITLES))) < 500_000


def test_only_named_or_wordy_columns_are_text():
    table = pd.DataFrame({"few": np.array(WORDS)[A], "number": NOISE, "code": NOISE / 100 + 250})
    assert list(Text().fit(table).function().grams) == ["code"]
    assert list(Text(text=["few"]).fit(table).function().grams) == ["few", "code"]
    assert not is_wordy([])


def test_a_string_has_the_same_n_grams_in_any_company():
    texts = [
        "",
        "Größe 5",
        "größe 6",
        "東京 タワー",
        "東京 駅",
        "a\0b \ud800",
        "!!",
        "word " * 9000,
    ]
    grams, matrix = Grams.fit(texts)
    alone = np.vstack([grams.matrix([text]).toarray() for text in texts])
    np.testing.assert_array_equal(alone, matrix.toarray())
    assert alone[1] @ alone[2] > 0.9 and alone[3] @ alone[4] > 0.9 and not alone[0].any()


@pytest.mark.parametrize("kind", [Text, CrossedStatistic, RandomEffects, Mixed])
@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"size": SIZE}),
        pd.DataFrame({"c": None, "size": np.nan}, index=range(ROWS)),
        X[:3],
        pd.DataFrame({"c": "", "size": SIZE}),
    ],
    ids=["numbers", "empty", "three rows", "no words"],
)
def test_odd_tables_encode(kind, table):
    encoder = kind(numeric=["size"])
    if hasattr(encoder, "text") and "c" in table:
        encoder.set_params(text=["c"])
    training = clone(encoder).fit_transform(table, Y[: len(table)])
    encoder.fit(table, Y[: len(table)])
    assert training.shape == (len(table), len(encoder.get_feature_names_out()))
    assert encoder.transform(table[:0]).shape == (0, training.shape[1])
    assert np.isfinite(encoder.design(table).numeric[:, 1:]).all()
