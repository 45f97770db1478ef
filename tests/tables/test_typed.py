import hashlib
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from catgrid.core.errors import CatgridError
from catgrid.tables.apply import features, labels
from catgrid.tables.prepare import prepare


@pytest.fixture
def frame():
    """A synthetic frame with a column of each type that a CSV can express."""
    random, n = np.random.default_rng(0), 60
    moments = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 3e7, n), "s")
    return pd.DataFrame(
        {
            "city": pd.Categorical(random.choice(["Oslo", "Bern", None], n)),
            "name": random.choice(["a", "b", None], n),
            "sold": moments,
            "paid": pd.array(random.choice([True, False, None], n), "boolean"),
            "rooms": pd.array(random.choice([1, 2, 3, None], n), "Int64"),
            "tax": [Decimal(int(i)) / 1000 for i in random.integers(1001, 9000, n)],
            "area": np.where(random.random(n) < 0.1, np.nan, random.normal(size=n)),
            "y": random.normal(size=n).astype(np.float32),
        }
    )


def roles(dataset):
    return {entry["name"]: entry["role"] for entry in dataset.about.schema["columns"]}


def test_a_frame_and_the_files_saved_from_it_give_one_dataset(frame, save, tmp_path):
    frame.index = pd.Index(np.arange(60) % 7, name="shelf")
    before = frame.copy()
    frame.to_parquet(tmp_path / "t.parquet")
    dataset = prepare(frame, "y")
    assert dataset.about.title == "the data frame"
    for path in (save(frame), tmp_path / "t.parquet"):
        assert prepare(path, "y").fingerprint() == dataset.fingerprint()
    assert_frame_equal(features(frame, dataset.about.schema), dataset.features)
    assert_frame_equal(frame, before)


def test_polars_frames_train_and_score_as_pandas_frames_do(frame):
    pl = pytest.importorskip("polars")
    frame["code"] = pd.Categorical(["1", "2", "3"] * 20)
    polars = pl.from_pandas(frame).cast({"code": pl.String}).cast({"code": pl.Enum([*"3210"])})
    dataset = prepare(frame, "y")
    assert prepare(polars, "y").fingerprint() == dataset.fingerprint()
    assert_frame_equal(features(polars, dataset.about.schema), dataset.features)
    with pytest.raises(CatgridError, match="LazyFrame"):
        prepare(polars.lazy(), "y")


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (["1", "2", "3"] * 20, "category"),
        (["1.1", "1.2", "20240131"] * 20, "category"),
        (pd.Categorical([0.5, 1.5, 2.5] * 20), "category"),
        (pd.cut(np.arange(60), 3), "category"),
        (pd.array([0.5, 1.5, None] * 20, object), "number"),
        (["$1,200.50", "$3", None] * 20, "number"),
        ([" ", *map(str, np.arange(59) / 7)], "number"),
        (pd.to_timedelta(np.arange(60) % 4 * 1237, "s"), "number"),
        (["2024-01-31", "2024-02-01"] * 30, "date"),
        (pd.period_range("2020-01", periods=60, freq="M"), "date"),
    ],
)
def test_a_frames_types_are_trusted(frame, cells, role):
    assert roles(prepare(frame.assign(x=cells), "y"))["x"] == role


def test_labels_need_not_be_strings(frame):
    frame.columns = range(8)
    dataset = prepare(frame, 7, drop=0, categorical=[4])
    assert dataset.categorical == ["1", "3", "4"]
    assert_frame_equal(features(frame, dataset.about.schema), dataset.features)


def test_a_frames_hash_follows_its_content(frame):
    changed = frame.assign(area=frame["area"].fillna(0))
    hashes = [
        prepare(f, "y").about.inputs["the data frame"] for f in (frame, frame.copy(), changed)
    ]
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_files_hash_is_of_the_bytes_that_were_parsed(frame, save, monkeypatch):
    path, read_bytes = save(frame), Path.read_bytes
    expected = hashlib.sha256(path.read_bytes()).hexdigest()
    monkeypatch.setattr(Path, "read_bytes", lambda p: (read_bytes(p), p.write_text("other"))[0])
    assert prepare(path, "y").about.inputs == {path.name: expected}


@pytest.mark.parametrize(
    "y", [[0, 1], [False, True], [0.0, 1.0], ["0", "1"], ["2.0", " no"], pd.Categorical([3, 7])]
)
def test_a_frames_classes_come_back_as_they_were(y):
    about = prepare(pd.DataFrame({"x": "a", "y": y}).iloc[[0, 1] * 6], "y").about
    assert repr(labels(about.schema, about.classes).tolist()) == repr(pd.Series(y).tolist())


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["-1", "+1"], [-1, 1]),
        (["FALSE", "TRUE"], [False, True]),
        (["0.5", "1"], [0.5, 1.0]),
        (["0.0", "1.0"], [0.0, 1.0]),
        (["007", "12"], ["007", "12"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["TRUE", "true"], ["TRUE", "true"]),
        (["+ve", "-ve"], ["+ve", "-ve"]),
        (["1", "9" * 20], ["1", "9" * 20]),
    ],
)
def test_a_files_classes_come_back_in_the_type_that_pandas_gives(save, cells, expected):
    about = prepare(save(pd.DataFrame({"x": "a", "y": cells * 6})), "y").about
    assert repr(labels(about.schema, about.classes).tolist()) == repr(expected)
    assert labels({"version": 1}, about.classes).tolist() == expected


def test_nan_and_null_are_both_missing_in_a_frame_of_several_chunks():
    x = pa.chunked_array([[1.5, np.nan, None]] * 4)
    dataset = prepare(pa.table({"x": x, "y": range(12)}), "y")
    assert dataset.features["x"].isna().tolist() == [False, True, True] * 4
