import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.multiclass import type_of_target
from support import sales

from catgrid.core.errors import CatgridError, Unsupported
from catgrid.design import Target, densify
from catgrid.encodings import mixed, saved, saved_file, statistics, unsupervised
from catgrid.encodings.base import Encoder
from catgrid.encodings.dictionary import Dictionary
from catgrid.encodings.embedding import Embedding
from catgrid.encodings.transformer import Transformer
from catgrid.models.mlp import MLP

QUICK = MLP(min_steps=60, epochs=2, hidden=[16])
ALL = [
    unsupervised.OneHot(),
    unsupervised.Ordinal(),
    unsupervised.Frequency(),
    unsupervised.Hashed(buckets=64),
    statistics.GreedyStatistic(),
    statistics.OrderedStatistic(),
    statistics.LeaveOneOutStatistic(),
    statistics.HoldoutStatistic(),
    statistics.CrossFittedStatistic(),
    mixed.Text(text=["shop"]),
    mixed.CrossedStatistic(),
    mixed.RandomEffects(),
    mixed.Mixed(few_levels=4),
    Embedding(network=QUICK),
    Embedding(network=QUICK, buckets=8, gradients="sparse"),
    Transformer(transformer=TargetEncoder(target_type="continuous")),
]
every = pytest.mark.parametrize("encoder", ALL, ids=lambda encoder: type(encoder).__name__)
TABLE = sales(120)
X, Y = TABLE[["shop", "colour"]], (TABLE["price"] - 200) / 40


def test_missing_is_a_level_and_unseen_is_zero():
    dictionary, codes = Dictionary.fit(pd.Series(["a", "b", None, "a"]))
    assert len(set(codes)) == 3 and 0 not in codes
    assert dictionary.codes(pd.Series([np.nan, "b", "z"])).tolist() == [codes[2], codes[1], 0]


def test_identifiers_agree_beside_an_empty_cell():
    dictionary, codes = Dictionary.fit(pd.Series([2, 3]))
    assert dictionary.codes(pd.Series([2.0, np.nan])).tolist() == [codes[0], 0]
    assert dictionary.codes(pd.Series(["2"], dtype="category")).tolist() == [codes[0]]


def test_codes_and_na_stay_the_text_that_they_are():
    dictionary, _ = Dictionary.fit(pd.Series(["06037", "6037x", "NA", "6037", None]))
    assert list(dictionary.levels) == ["", "06037", "6037", "6037x", "NA"]


def test_one_hot_gives_zeros_for_an_unseen_level():
    encoder = unsupervised.OneHot().fit(pd.DataFrame({"c": ["a", "b"]}))
    encoded = encoder.transform(pd.DataFrame({"c": ["b", "z"]})).toarray()
    assert encoded.tolist() == [[0, 1], [0, 0]]


def test_numeric_zeros_are_stored_in_a_sparse_matrix():
    frame = pd.DataFrame({"x": [0.0, np.nan], "c": ["a", "b"]})
    assert unsupervised.OneHot(numeric=["x"]).fit_transform(frame).nnz == 4


@every
def test_the_index_does_not_matter(encoder):
    index = np.random.default_rng(0).permutation(len(X)) * 7 + 42
    plain = clone(encoder).fit_transform(X, Y)
    indexed = clone(encoder).fit_transform(X.set_axis(index), Y.set_axis(index))
    np.testing.assert_array_equal(densify(plain), densify(indexed))


@every
def test_a_row_is_encoded_alike_alone_and_with_columns_reordered(encoder):
    fitted = clone(encoder).fit(X, Y)
    alone = fitted.transform(X.iloc[[5], ::-1])
    np.testing.assert_array_equal(densify(alone)[0], densify(fitted.transform(X))[5])
    unseen = fitted.transform(pd.DataFrame({"shop": ["z"], "colour": [None]}))
    assert np.isfinite(densify(unseen)).all()


@every
def test_it_works_in_a_scikit_learn_pipeline(encoder):
    model, new = make_pipeline(clone(encoder), DecisionTreeRegressor(max_depth=5)), sales(seed=1)
    model.set_params(decisiontreeregressor__random_state=0).fit(X, TABLE["price"])
    assert model.score(new[list(X)], new["price"]) > 0.1  # a constant scores below 0


def test_an_embedding_is_its_table_times_one_hot():
    embedding = Embedding(network=QUICK).fit(X[["shop"]], Y)
    one_hot = unsupervised.OneHot().fit_transform(X[["shop"]])
    (table,) = embedding.tables_
    assert table.shape == (13, 4) and np.ptp(table[1:], axis=0).all()
    np.testing.assert_array_equal(embedding.transform(X[["shop"]]), one_hot @ table[1:])


@pytest.mark.parametrize(("mask", "moves"), [(0.2, True), (0.0, False)])
def test_masking_is_what_trains_the_unknown_row(mask, moves):
    network = MLP(min_steps=60, epochs=2, mask=mask)
    (table,) = Embedding(network=network).fit(X[["shop"]], Y).tables_
    assert table[0].any() == moves


def test_feature_names_match_the_columns():
    encoder = unsupervised.OneHot(numeric=["size"]).fit(TABLE[["size", "colour"]])
    assert list(encoder.get_feature_names_out()) == ["size", *(f"colour[{j}]" for j in range(3))]


def test_a_saved_table_encodes_as_the_embedding_did(tmp_path):
    embedding = Embedding(network=QUICK).fit(X, Y)
    saved_file.save(tmp_path / "e.parquet", embedding.vectors(), {})
    reused = saved.SavedEmbedding(path=str(tmp_path / "e.parquet")).fit(X.iloc[:5])
    new = pd.concat([X, pd.DataFrame({"shop": ["z"], "colour": ["red"]})])
    np.testing.assert_array_equal(reused.transform(new), embedding.transform(new))
    with pytest.raises(Unsupported, match="none of these"):
        reused.fit(X.add_prefix("other "))


def test_another_file_is_not_taken_for_saved_embeddings(tmp_path):
    X.to_parquet(tmp_path / "x.parquet")
    with pytest.raises(CatgridError, match="not an embeddings file"):
        saved.SavedEmbedding(path=str(tmp_path / "x.parquet")).fit(X)


def test_a_supervised_encoding_asks_for_a_whole_target():
    with pytest.raises(CatgridError, match="needs y"):
        statistics.OrderedStatistic().fit(X)
    with pytest.raises(CatgridError, match="missing"):
        statistics.OrderedStatistic().fit(X, Y.where(Y > 0))
    assert statistics.OrderedStatistic().fit(X, Target(Y.to_numpy())).tables_


@every
def test_a_polars_frame_encodes_as_a_pandas_one(encoder):
    table = TABLE.drop(columns="price").assign(size=TABLE["size"].where(TABLE.index % 9 > 0))
    table["colour"] = table["colour"].where(table.index % 7 > 0)
    polars = pl.from_pandas(table).cast({"shop": pl.Categorical})
    expected = clone(encoder).set_params(numeric=["size"]).fit(table, Y).transform(table)
    fitted = clone(encoder).set_params(numeric=["size"]).fit(polars, pl.Series(Y))
    np.testing.assert_array_equal(densify(fitted.transform(polars)), densify(expected))


def test_long_codes_beside_a_null_stay_apart_in_polars():
    frame = pl.DataFrame({"code": [10**18 + 1, 10**18 + 2, None], "x": [1.0, float("nan"), None]})
    assert unsupervised.Ordinal().fit_transform(frame).T.tolist() == [[2, 3, 1], [2, 1, 1]]


@every
def test_every_encoding_names_its_outputs(encoder):
    fitted = clone(encoder).fit(X, Y)
    assert len(set(fitted.get_feature_names_out())) == fitted.transform(X).shape[1]
    assert len(make_pipeline(fitted).get_feature_names_out(list(X))) == fitted.transform(X).shape[1]


def test_a_repeated_column_name_is_refused():
    with pytest.raises(CatgridError, match="named 'shop'"):
        unsupervised.OneHot().fit(X.set_axis(["shop", "shop"], axis=1))


def test_unused_categories_are_no_levels():
    column = pd.Series(pd.Categorical(["b", None], ["z", "b", "a"]))
    assert list(Dictionary.fit(column)[0].levels) == ["", "b"]


@pytest.mark.parametrize("bad", [np.inf, -np.inf])
@pytest.mark.parametrize("dtype", [float, object])
def test_an_infinite_target_is_refused(bad, dtype):
    with pytest.raises(CatgridError, match="1 missing or infinite"):
        statistics.OrderedStatistic().fit(X, np.array([bad, *Y[1:]], dtype))


@pytest.mark.parametrize(
    "y",
    [
        np.arange(120) % 4 * 10,
        np.arange(120) % 3 + 0.0,
        np.arange(120) % 3 + 0.5,
        np.arange(120) % 2 == 0,
        np.array(list("abc") * 40),
    ],
)
@pytest.mark.parametrize("wrap", [np.asarray, list, pl.Series, lambda y: y.astype(object)[:, None]])
def test_the_targets_type_follows_scikit_learn(y, wrap):
    expected = len(set(y)) if type_of_target(y) == "multiclass" else 1
    assert statistics.OrderedStatistic().fit_transform(X[["shop"]], wrap(y)).shape[1] == expected


def test_amounts_are_regressed_on():
    def means(y, **settings):
        return statistics.GreedyStatistic(smoothing=0, **settings).fit_transform(X[["shop"]], y)

    prices, stars = pd.Series(np.arange(120) * 1000), pd.Series(np.arange(120) % 5)
    for y, settings in (Y.astype(object), {}), (prices, {}), (stars, {"target_type": "continuous"}):
        expected = y.astype(float).groupby(X["shop"]).transform("mean")
        np.testing.assert_allclose(means(y, **settings), expected.to_frame(), rtol=1e-6)


@pytest.mark.parametrize(
    "encoder",
    [
        unsupervised.Hashed(buckets=0),
        statistics.OrderedStatistic(smoothing=-1),
        statistics.CrossFittedStatistic(cv=1),
        mixed.Mixed(cv=1),
        Embedding(width=0),
        unsupervised.OneHot(numeric="shop"),
        unsupervised.OneHot(numeric=[0]),
    ],
)
def test_a_setting_out_of_range_is_refused(encoder):
    with pytest.raises(CatgridError, match="but must be"):
        encoder.fit(X, Y)


def test_a_users_constructor_needs_no_annotations():
    class Scaled(Encoder):
        def __init__(self, numeric=(), factor=1, random_state: int = 0):
            self.numeric, self.factor, self.random_state = numeric, factor, random_state

        def encode(self, X):
            return X.with_tables([self.factor * np.ones((c.n_levels + 1, 1)) for c in X.coded])

    assert (Scaled(factor=3, random_state=None).fit_transform(X) == 3).all()


@pytest.mark.parametrize(
    ("encoder", "table", "y", "message"),
    [
        (statistics.OrderedStatistic(), X[:0], Y[:0], "no rows"),
        (statistics.OrderedStatistic(), X, Y[1:], "120 rows, but y has 119"),
        (statistics.OrderedStatistic(), X, Target(Y.where(Y > 0)), "missing or infinite"),
        (unsupervised.OneHot(numeric=["size", "shop"]), TABLE, None, "'shop' is listed as numeric"),
        (mixed.Text(text=["shoq"]), X, None, "absent: .'shoq'"),
    ],
)
def test_what_cannot_be_fitted_is_named(encoder, table, y, message):
    with pytest.raises(CatgridError, match=message):
        encoder.fit(table, y)


def test_an_array_must_keep_its_width():
    with pytest.raises(CatgridError, match="4 columns, but 2"):
        unsupervised.OneHot().fit(X.to_numpy()).transform(TABLE.to_numpy())


def test_a_target_takes_series_and_named_groups():
    codes, weight = pd.factorize(X["colour"], sort=True)[0], TABLE["size"]
    given = Target(Y, weight=weight, groups=X["colour"])
    plain = Target(Y.to_numpy(), weight=weight.to_numpy(), groups=codes)
    encoded = (statistics.OrderedStatistic().fit_transform(X, y) for y in (given, plain))
    np.testing.assert_array_equal(*encoded)


@pytest.mark.parametrize("kind", [unsupervised.OneHot, statistics.OrderedStatistic])
def test_timestamps_pass_through_unmerged(kind):
    table = X.assign(at=1.7e9 + np.arange(120.0), n=pd.Series([1, pd.NA] * 60, dtype=object))
    encoder, expected = kind(numeric=["at", "n"]), np.c_[table["at"], [1, np.nan] * 60]
    for encoded in encoder.fit_transform(table, Y), encoder.transform(table):
        np.testing.assert_array_equal(sparse.csr_array(encoded).toarray()[:, :2], expected)
    assert kind(numeric=["n"]).fit_transform(table, Y).dtype == np.float32


def test_an_embedding_does_not_depend_on_the_targets_unit():
    small, large = (Embedding(network=QUICK).fit_transform(X, y) for y in (Y, 1e5 * Y + 1e6))
    np.testing.assert_allclose(small, large, atol=1e-4)


def test_an_embedding_of_noise_shows_no_training_targets():
    rng = np.random.default_rng(0)
    noise, y = pd.DataFrame({"code": rng.integers(100, size=1000)}), rng.normal(size=1000)
    assert not np.ptp(Embedding(network=QUICK).fit_transform(noise, y), axis=0).any()
