import io
import json
import zipfile
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from support import sales

from catgrid.core.errors import CatgridError
from catgrid.design import Target
from catgrid.encodings import mixed, statistics, unsupervised
from catgrid.encodings.embedding import Embedding
from catgrid.models.base import Constant
from catgrid.models.catboost import CatBoost
from catgrid.models.linear import Linear
from catgrid.models.mlp import MLP
from catgrid.models.net.model import Net
from catgrid.models.tree import Tree
from catgrid.models.xgboost import XGBoost
from catgrid.outcome import Classes, Values
from catgrid.saved.predictor import Member, Predictor
from catgrid.tables.prepare import prepare

TABLE = sales(240).assign(size=lambda table: table["size"].where(table.index % 11 > 0))
NEW = TABLE.drop(columns="price")[:40].assign(shop=[*TABLE["shop"][:38], "new", None])
TARGETS = {
    "amount": TABLE["price"],
    "flag": TABLE["price"] > 210,
    "number": (TABLE["price"] > 210).astype(int),
    "many": "class " + pd.qcut(TABLE["price"], 10, labels=False).astype(str),
}
ENCODINGS = {
    "one_hot": unsupervised.OneHot(),
    "none": unsupervised.NoCategories(),
    "ordinal": unsupervised.Ordinal(),
    "frequency": unsupervised.Frequency(),
    "hashed": unsupervised.Hashed(buckets=8),
    "native": unsupervised.Native(),
    "target_stat": statistics.OrderedStatistic(),
    "target_cv": statistics.CrossFittedStatistic(),
    "mixed": mixed.Mixed(few_levels=4, text=["shop"]),
    "embedding": Embedding(network=MLP(min_steps=20, epochs=1), buckets=8),
    "net_embedding": Embedding(network=Net()),
}
MODELS = {
    "constant": Constant,
    "cart": lambda: Tree(depth=4),
    "boosted": lambda: Tree(shape="oblivious", ensemble="boosted", n_trees=5, depth=3),
    "xgboost": lambda: XGBoost(n_trees=4),
    "catboost": lambda: CatBoost(n_trees=4, depth=3),
    "linear": Linear,
    "mlp": lambda: MLP(min_steps=20, epochs=1),
    "net": Net,
}
CELLS = [
    *((encoding, "xgboost") for encoding in ENCODINGS),
    *(("one_hot", model) for model in MODELS if model != "xgboost"),
    *(("target_stat", model) for model in ("boosted", "mlp")),
    ("none", "mlp"),
    ("native", "catboost"),
    ("embedding", "cart"),
    ("embedding", "joint"),
    ("net_embedding", "joint"),
    ("mixed", "net"),
]


@cache
def prepared(target):
    return prepare(TABLE.assign(price=TARGETS[target]), "price")


def fitted(encoding, model, data):
    classes = len(data.about.classes)
    outcome = Classes(data.rows, classes) if classes else Values(data.rows, "log")
    target = Target(outcome.forward(data.rows)[0], outcome.n_classes)
    numeric = list(data.features.select_dtypes("number"))
    encoder = clone(ENCODINGS[encoding]).set_params(numeric=numeric)
    design = encoder.fit_design(data.features, target)
    if model == "joint":
        return SimpleNamespace(encoder=encoder, model=encoder.network_, outcome=outcome)
    pipeline = SimpleNamespace(encoder=encoder, model=MODELS[model](), outcome=outcome)
    pipeline.model.fit(design, target)
    return pipeline


def saved(pipeline, data):
    return Predictor.of(pipeline, data.about.schema, data.about.classes).to_bytes()


def opened(target="amount", encoding="one_hot", model="cart"):
    return Predictor.from_bytes(saved(fitted(encoding, model, prepared(target)), prepared(target)))


@pytest.mark.parametrize("target", ["amount", "many"])
@pytest.mark.parametrize(("encoding", "model"), CELLS)
def test_a_saved_model_is_plain_data_that_predicts_as_the_fit_did(encoding, model, target):
    data = prepared(target)
    pipeline = fitted(encoding, model, data)
    content = saved(pipeline, data)
    assert content == saved(fitted(encoding, model, data), data)
    names = zipfile.ZipFile(io.BytesIO(content)).namelist()
    assert {name.rpartition(".")[2] for name in names} <= {"json", "npy", "ubj", "cbm"}

    predictor = Predictor.from_bytes(content)
    raw = pipeline.model.predict(pipeline.encoder.design(data.features))
    expected = pipeline.outcome.backward(raw, None).reshape(len(TABLE), -1)
    scored = predictor.predict(TABLE).iloc[:, -expected.shape[1] :]
    rounding = 1e-5 if model in ("mlp", "joint") else 0  # NumPy stands in for torch
    np.testing.assert_allclose(scored, expected, rtol=rounding, atol=rounding / 10)

    alone = pd.concat([predictor.predict(NEW.iloc[[row]]) for row in (0, 1, 17, 37)])
    together = predictor.predict(NEW).loc[alone.index]
    pd.testing.assert_frame_equal(alone, together, check_exact=True)


def test_members_are_averaged_by_weight():
    data = prepared("amount")
    pipelines = [fitted("one_hot", "cart", data), fitted("target_stat", "mlp", data)]
    members = [Member.of(pipelines[0], 1.0), Member.of(pipelines[1], 3.0)]
    blend = Predictor.from_bytes(Predictor(members, data.about.schema, []).to_bytes())
    first, second = (Predictor.from_bytes(saved(one, data)).predict(NEW) for one in pipelines)
    np.testing.assert_allclose(blend.predict(NEW), 0.25 * first + 0.75 * second)


@pytest.mark.parametrize("target", ["flag", "number", "many"])
def test_labels_have_the_targets_own_type(target):
    labels = opened(target).predict(TABLE)["prediction"]
    assert labels.dtype == TARGETS[target].dtype
    assert (labels == TARGETS[target]).mean() > 0.2


def test_a_frame_keeps_its_index_and_library():
    predictor, index = opened("many"), pd.Index([f"row {i // 2}" for i in range(len(NEW))])
    scored = predictor.predict(NEW.set_axis(index))
    assert scored.index.equals(index) and "'new'" in scored.attrs["notes"][0]
    polars = predictor.predict(pl.from_pandas(NEW))
    assert isinstance(polars, pl.DataFrame)
    assert polars.to_dict(as_series=False) == scored.to_dict("list")


@pytest.mark.parametrize("model", MODELS)
def test_no_rows_give_no_rows(model):
    predictor = opened("many", model=model)
    assert list(predictor.predict(NEW[:0])) == list(predictor.predict(NEW))


def test_a_column_may_have_a_name_that_the_format_uses():
    table = TABLE.rename(columns={"shop": "part", "colour": "pickle"})
    data = prepare(table, "price")
    predictor = Predictor.from_bytes(saved(fitted("target_stat", "cart", data), data))
    assert predictor.predict(table)["prediction"].corr(table["price"]) > 0.7


def test_what_is_no_model_is_refused(tmp_path):
    with pytest.raises(CatgridError, match="has no model"):
        Predictor.load(tmp_path)
    content = opened().to_bytes()
    for damaged in b"a,b\n", content[:-30], content.replace(b"NUMPY", b"NUMPX"):
        with pytest.raises(CatgridError, match="damaged"):
            Predictor.from_bytes(damaged)


def test_a_part_from_a_later_release_asks_for_an_upgrade():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("card.json", json.dumps({"format": 2}))
        archive.writestr("members.json", json.dumps([{"part": "hologram"}]))
    with pytest.raises(CatgridError, match=r"'hologram'\. Upgrade"):
        Predictor.from_bytes(stream.getvalue())
