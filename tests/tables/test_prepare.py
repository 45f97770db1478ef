import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from catgrid.core.dataset import Dataset
from catgrid.core.errors import CatgridError
from catgrid.core.files import sha256
from catgrid.tables.prepare import prepare


@pytest.fixture
def with_target(save):
    return lambda y, **options: prepare(save(pd.DataFrame({"x": "a", "y": y})), "y", **options)


def leaks(dataset):
    return [note.split("'")[1] for note in dataset.about.notes if "leak" in note]


def test_a_dataset_survives_saving_with_its_schema(shop, save, tmp_path):
    path = save(shop)
    dataset = prepare(path, "price", group="zip")
    dataset.save(tmp_path / "dataset.parquet")
    loaded = Dataset.load(tmp_path / "dataset.parquet")
    assert (loaded.fingerprint(), loaded.about) == (dataset.fingerprint(), dataset.about)
    assert loaded.about.inputs == {"table.csv": sha256(path)}
    json.dumps(loaded.about.schema, allow_nan=False)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([0] * 10 + [1] * 10, ["0", "1"]),
        (["1.0", "0", "1", "0.0"] * 5, ["0", "1"]),
        ([10, 9, 2] * 5, ["2", "9", "10"]),
        (["no", "NA", "Yes"] * 5, ["NA", "Yes", "no"]),
        (["01", "02", "03"] * 5, ["01", "02", "03"]),
        ([100_000, 250_000, 400_000] * 9, []),
        (range(10), []),
        ([0.5, 1.5, 2.5] * 9, []),
    ],
)
def test_the_task_follows_the_targets_values(with_target, y, classes):
    dataset = with_target(y)
    assert dataset.about.classes == classes
    assert dataset.about.metric == ("logloss" if classes else "rmse")
    assert any(("classification" if classes else "regression") in n for n in dataset.about.notes)


def test_the_task_can_be_set(with_target):
    assert with_target([3, 1] * 5, task="regression").rows["y"].tolist()[:2] == [3, 1]
    dataset = with_target([1000, 200, 300] * 5, task="classification")
    assert [dataset.about.classes[int(i)] for i in dataset.rows["y"][:2]] == ["1000", "200"]


def test_rows_without_a_target_are_counted_and_the_rest_keep_their_numbers(with_target):
    dataset = with_target(["", *range(10), "N/A", 10])
    assert dataset.rows["row"].tolist() == [*range(1, 11), 12]
    assert "Left out: 2 rows with no target in 'y'." in dataset.about.notes


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b"] * 9 + ["c"], "'c' has 1 row"),
        ([0, 1] * 9 + [2], "'2' has 1 row.*--task regression"),
        (["2", "2.0"] * 9, "'2' in every row"),
        (range(9), "Only 9 rows"),
        ([""] * 20, "Only 0 rows of 20"),
        ([*range(30), "about 7"], "'about 7' in data row 31"),
        ([f"c{i}" for i in range(101)] * 5, "101 classes.*limit is 100"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(with_target, y, message):
    with pytest.raises(CatgridError, match=message):
        with_target(y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "prise"}, "--target.*Did you mean 'price'"),
        ({"drop": ["city,wieght"]}, "--drop.*Did you mean 'weight'"),
        ({"drop": ["price"]}, "--drop names the target"),
        ({"numeric": ["zip"], "categorical": ["zip"]}, "both --categorical and --numeric"),
        ({"numeric": ["city"]}, "--numeric: 'city' has"),
        ({"dates": ["city"]}, "--dates: 'city' has"),
        ({"time": "city"}, "--time: 'city' has"),
        ({"time": "price"}, "both name 'price'"),
        ({"time": "sold", "group": "zip"}, "only one"),
        ({"split_column": "city"}, "only 'train' and 'test'"),
        ({"task": "ranking"}, "--task"),
        ({"decimal": ";"}, "--decimal"),
        ({"header_row": 99}, "--header-row"),
    ],
)
def test_a_wrong_option_is_named(shop, save, options, message):
    with pytest.raises(CatgridError, match=message):
        prepare(save(shop), **{"target": "price", **options})


def test_any_column_name_works(shop, save):
    shop.columns = ["y", "a,b", "row", "row (days)", "${price} [€]"]
    dataset = prepare(save(shop), "${PRICE} [€]", numeric=["a,b"])
    assert dataset.categorical == ["y"]
    assert dataset.about.sources["row (days)"] == "row (days)"
    assert dataset.about.sources["row (days)_"] == "row"


def test_repeated_and_empty_names_are_completed_but_a_repeated_target_is_refused(shop, save):
    shop.columns = ["a", "a", "b", "", "price"]
    sources = prepare(save(shop), "price").about.sources
    assert set(sources.values()) == {"a", "a.1", "b", "Unnamed: 3"}
    with pytest.raises(CatgridError, match="several columns are named 'a'"):
        prepare(save(shop), "a")


def test_time_orders_rows_and_is_a_feature_unless_dropped(shop, save):
    shop.loc[0, "sold"] = ""
    dataset = prepare(save(shop), "price", time="sold")
    days = (pd.to_datetime(shop["sold"][1:]) - pd.Timestamp(0)).dt.days
    assert dataset.rows["time"].tolist() == days.tolist()
    assert "Warning: left out 1 row with no 'sold'." in dataset.about.notes
    assert "sold (days)" in dataset.features
    assert "sold (days)" not in prepare(save(shop), "price", time="sold", drop="sold").features


def test_a_group_is_a_feature_only_on_request(shop, save):
    dataset = prepare(save(shop), "price", group="zip")
    assert dataset.rows["group"].tolist() == shop["zip"].tolist()
    assert "zip" not in dataset.features
    assert "zip" in prepare(save(shop), "price", group="zip", categorical="zip").features


@pytest.mark.parametrize("flag", ["time", "group"])
def test_too_few_times_or_groups_are_refused(shop, save, flag):
    with pytest.raises(CatgridError, match=f"--{flag}: 'year' has 2 different"):
        prepare(save(shop.assign(year=[2014, 2015] * 20)), "price", **{flag: "year"})


def test_a_split_column_is_never_a_feature(shop, save):
    path = save(shop.assign(part=["Train", "train", "TEST", "train"] * 10))
    dataset = prepare(path, "price", split_column="part", categorical="*")
    assert dataset.rows["part"].tolist() == ["train", "train", "test", "train"] * 10
    assert "part" not in dataset.features
    assert any("--split-column" in note for note in prepare(path, "price").about.notes)


@pytest.mark.parametrize("classification", [False, True])
def test_leaks_are_named_and_signal_or_sorted_noise_is_not(save, classification):
    random = np.random.default_rng(0)
    amount = np.sort(random.lognormal(size=2000))
    y = amount > np.quantile(amount, 0.97) if classification else amount
    frame = pd.DataFrame(
        {
            "y": y,
            "tax": -0.2 * amount,
            "band": [f"b{i // 20}" for i in range(2000)],
            "signal": np.log(amount) + random.normal(size=2000) / 2,
            "noise": [f"n{i}" for i in random.integers(0, 1500, 2000)],
            "constant": 1,
        }
    )
    assert leaks(prepare(save(frame), "y")) == ["band", "tax"]


def test_reading_a_table_imports_no_modelling_library():
    code = (
        "import sys, catgrid.tables.prepare, catgrid.tables.apply;"
        "print(sorted({'sklearn', 'scipy', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("codes", [["1000", "10E2", "1E3"], ["1000", "10e2", "1e3"]])
def test_codes_that_look_like_one_number_stay_apart(with_column, with_target, codes):
    assert with_target(codes * 5).about.classes == codes
    for options in ({}, {"categorical": "x"}):
        assert with_column(codes, **options).features["x"].tolist()[:3] == codes
    assert with_column(codes, group="x", categorical="x").rows["group"].nunique() == 3


@pytest.mark.parametrize(
    ("rest", "odd", "named"),
    [
        (np.linspace(0.1, 64, 96), [-200] * 4, "-200"),
        (np.linspace(2, 1479, 96), [-200] * 4, "-200"),
        (range(18, 90), [999], "999"),
        (np.linspace(-20, 35, 96), [-99.9] * 4, "-99.9"),
        (np.linspace(0.1, 64, 96), [200.5] * 4, None),
        (range(50), [-9, -8] * 2, "-9 or -8"),
        (range(-3, 50), [-3] * 4, None),
        (range(100, 150), [0] * 20, None),
        (range(10, 500, 10), [500] * 20, None),
    ],
)
def test_a_likely_marker_for_missing_in_the_target_is_named(with_target, rest, odd, named):
    notes = [note for note in with_target([*rest, *odd]).about.notes if "marker" in note]
    assert [note.split(" is ")[1].split(" in ")[0] for note in notes] == [named] * bool(named)


def test_a_tiny_class_in_a_long_table_is_left_out_with_a_warning(with_target):
    dataset = with_target(["a", "b"] * 1000 + ["c"])
    assert (dataset.about.classes, len(dataset.rows)) == (["a", "b"], 2000)
    assert any(note.startswith("Warning") and "'c'" in note for note in dataset.about.notes)


@pytest.mark.parametrize("columns", [["status", "weight"], ["status", "city"]])
@pytest.mark.parametrize("row", [0, 7])
def test_a_value_in_a_data_row_is_not_the_targets_name(shop, save, tmp_path, columns, row):
    shop["status"] = np.where(shop.index == row, "default", "paid")
    shop[columns].to_excel(tmp_path / "t.xlsx", index=False)
    for path in (save(shop[columns]), tmp_path / "t.xlsx"):
        with pytest.raises(CatgridError, match="no column 'default'"):
            prepare(path, "default")
