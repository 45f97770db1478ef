import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from catgrid.core.errors import CatgridError
from catgrid.tables.apply import features
from catgrid.tables.prepare import prepare


@pytest.fixture
def trained(shop, save):
    shop["paid"] = ["true", "false"] * 20
    return prepare(save(shop, "train.csv"), "price")


def assert_same(found, expected):
    assert_frame_equal(found.astype(object), expected.reset_index(drop=True).astype(object))


def test_reordered_extra_and_renamed_columns_change_nothing(shop, save, trained):
    new = shop.drop(columns="price").iloc[:, ::-1].assign(note="x").rename(columns=str.upper)
    assert_frame_equal(features(save(new), trained.about.schema), trained.features)


def test_a_frame_from_read_csv_gives_the_files_features_under_any_index(shop, save, trained):
    frame = pd.read_csv(save(shop), parse_dates=["sold"])  # loses 06037, NA and true
    frame.index = np.random.default_rng(0).permutation(40) + 101
    assert_frame_equal(features(frame, trained.about.schema), trained.features)


def test_another_separator_decimal_mark_and_date_order_change_nothing(shop, save, trained):
    shop["weight"] = shop["weight"].str.replace(".", ",")
    shop["sold"] = pd.to_datetime(shop["sold"]).dt.strftime("%d/%m/%Y")
    assert_frame_equal(features(save(shop, sep=";"), trained.about.schema), trained.features)


@pytest.mark.parametrize("row", [0, 1, 2])
def test_one_row_alone_is_read_as_it_was_among_the_others(shop, save, trained, row):
    path = save(shop.iloc[[row]])
    for source in (path, pd.read_csv(path)):
        assert_same(features(source, trained.about.schema), trained.features.iloc[[row]])


def test_one_value_follows_the_training_files_style(with_column, save):
    schema = with_column(["1.234,5"], sep=";").about.schema
    assert features(save("x;other\n1.234;a\n"), schema)["x"].tolist() == [1234]
    assert features(save("x\n1,234\n"), schema)["x"].tolist() == pytest.approx([1.234])
    assert features(save("x,other\n1.234,a\n"), schema)["x"].tolist() == pytest.approx([1.234])
    assert features(pd.DataFrame({"x": [1.234]}), schema)["x"].tolist() == pytest.approx([1.234])
    schema = with_column(["13/01/1970"]).about.schema
    assert features(save("x\n02/01/1970\n"), schema)["x (days)"].tolist() == [1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\na\n\nb\n", ["a", "", "b"]),
        ('x\na\n""\n', ["a", ""]),
        ('x\n"a, b"\nc; d\n', ["a, b", "c; d"]),
        ("x\na, b\nc, d\n", ["a, b", "c, d"]),
        ("x,z\na,1\n,\n\nb,2\n,\n,\n", ["a", "", "b"]),
        ("x,z\n,\n", [""]),
        ("x\nTotal\n", ["Total"]),
    ],
)
def test_narrow_files_give_one_row_for_each_row(with_column, save, text, expected):
    schema = with_column(["a", "b"]).about.schema
    found = features(save(text), schema)
    assert found["x"].astype(object).fillna("").tolist() == expected


def test_known_levels_are_unchanged_and_unseen_ones_are_kept_and_reported(with_column):
    schema = with_column(["a", "b", "2"]).about.schema
    found = features(pd.DataFrame({"x": ["b", "z", 2.0, None]}), schema)
    assert found["x"].tolist()[:3] == ["b", "z", "2"]
    assert found["x"].isna()[3]
    assert "1 row: 'z'" in found.attrs["notes"][0]


def test_a_value_that_two_levels_could_be_is_unseen(with_column):
    schema = with_column(["07", "007", "08"]).about.schema
    assert features(pd.DataFrame({"x": [7, 8]}), schema)["x"].tolist() == ["7", "08"]


def test_missing_values_and_empty_frames_keep_the_features_types(shop, trained):
    blank = pd.DataFrame({name: [None] for name in shop})
    for frame in (blank, blank.astype(float), blank.head(0)):
        found = features(frame, trained.about.schema)
        assert list(map(str, found.dtypes)) == list(map(str, trained.features.dtypes))
        assert len(found) == len(frame)
        assert found.drop(columns="city").isna().all(axis=None)


def test_words_that_were_missing_in_training_still_are(with_column, save):
    schema = with_column([*range(18, 60), "Not Say!"]).about.schema
    assert features(save("x\nNot Say!\nN/A\n"), schema)["x"].isna().tolist() == [True, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.rename(columns={"weight": "wieght"}), "absent: 'weight'.*'wieght'"),
        (lambda f: f.rename(columns={"price": "weight"}), "Several columns are named 'weight'"),
        (lambda f: f.assign(weight=["1", "heavy"] * 20), "'heavy' in data row 2.*a number"),
        (lambda f: f.assign(weight="12%"), "'12%' in data row 1"),
        (lambda f: f.assign(sold="2023-02-30"), "'2023-02-30'.*a date"),
        (lambda f: f.assign(sold="01/02/2023"), "--date-order"),
    ],
)
def test_what_cannot_be_read_is_named(shop, save, trained, change, message):
    for source in (change(shop), save(change(shop))):
        with pytest.raises(CatgridError, match=message):
            features(source, trained.about.schema)


def test_another_schema_version_is_refused(shop, trained):
    with pytest.raises(CatgridError, match="format 99"):
        features(shop, {**trained.about.schema, "version": 99})


@pytest.mark.parametrize(
    ("file", "target", "separator"),
    [("kdd_internet_usage.tsv", "Gender", "\t"), ("king_county_house_sales.csv", "price", ",")],
)
def test_real_tables_read_by_pandas_give_the_same_features(real_data, file, target, separator):
    path = real_data / "tables" / file
    dataset = prepare(path, target)
    frame = pd.read_csv(path, sep=separator, low_memory=False)
    assert_frame_equal(features(frame, dataset.about.schema), dataset.features)


@pytest.mark.parametrize(
    ("levels", "new"),
    [(["True", "False"], [1, 0]), (["1", "0"], [True, False]), (["yes", "no", "NA"], [1.0, 0.0])],
)
def test_truth_values_match_in_any_spelling(with_column, save, levels, new):
    schema = with_column(levels, categorical="x").about.schema
    for source in (pd.DataFrame({"x": new}), save(pd.DataFrame({"x": new}))):
        assert features(source, schema)["x"].tolist() == levels[:2]


def test_long_codes_that_became_floats_are_refused(with_column, save):
    codes = ["1234567890123456789", "9034567890123456789"]
    schema = with_column(codes).about.schema
    assert features(pd.DataFrame({"x": map(int, codes)}), schema)["x"].tolist() == codes
    for source in (pd.DataFrame({"x": [float(codes[0])]}), save("x\n1.23457E+18\n")):
        with pytest.raises(CatgridError, match="lost digits"):
            features(source, schema)


def test_a_wholly_unknown_column_is_refused_unless_new_levels_are_to_be_expected(with_column):
    new = pd.DataFrame({"x": ["M", "F"] * 10})
    schema = with_column(["male", "female"]).about.schema
    with pytest.raises(CatgridError, match=r"No value of 'x'.*'M', 'F'.*'female', 'male'"):
        features(new, schema)
    assert features(new.head(3), schema)["x"].tolist() == ["M", "F", "M"]
    for options in ({"cells": [*"aabbcdeghijk"]}, {"cells": "abc", "group": "x"}):
        schema = with_column(categorical="x", **options).about.schema
        assert features(new, schema)["x"].tolist() == new["x"].tolist()


def test_a_new_code_is_not_taken_for_the_number_that_it_resembles(with_column):
    schema = with_column(["1000", "A7"]).about.schema
    assert features(pd.DataFrame({"x": ["1E3", "1000.0"]}), schema)["x"].tolist() == ["1E3", "1000"]


@pytest.mark.parametrize(
    "rows",
    [
        "Good,1,40\nPoor,2,55\nAverage,3,70\n",
        "Good,1,1\nPoor,2,2\nTotal,3,3\n",
        "Poor,,\n1,2,2\n2,3,3\n",
    ],
)
def test_no_row_to_score_is_taken_for_totals_or_units(save, rows):
    frame = pd.DataFrame({"a": ["Good", "Poor"] * 6, "b": 1, "c": 2, "y": range(12)})
    schema = prepare(frame, "y").about.schema
    assert len(features(save("a,b,c\n" + rows), schema)) == 3
    assert len(features(save("a,b,c\n,kg,m\n" + rows), schema)) == 3
    with pytest.raises(CatgridError, match="'Good' at the end has 1 field"):
        features(save("a,b,c\n" + rows + "Good\n"), schema)


def test_a_few_rows_are_read_as_they_are_among_many(save):
    random, n = np.random.default_rng(0), 150
    frame = pd.DataFrame(
        {
            "rounded": random.uniform(1, 9, n).round(3),
            "epoch": 1_700_000_000 + random.integers(0, 999, n),
            "gaps": random.choice([1.5, np.nan, np.inf], n),
            "level": random.choice(["b", " a", "é", None], n),
            "flag": random.random(n) < 0.5,
            "store": random.integers(0, 5, n),
            "y": random.normal(size=n),
        }
    )
    dataset = prepare(frame, "y", numeric="epoch")
    for rows in ([0], [1, 2], range(50)):
        for source in (frame.iloc[rows], save(frame.iloc[rows])):
            assert_same(features(source, dataset.about.schema), dataset.features.iloc[rows])


def test_a_schema_of_version_1_keeps_its_rules():
    def date(part):
        return {"name": f"at ({part})", "part": part, "offset": 0.0}

    measured = {"style": "mdy", "unit": "", "words": ["9999-12-31", "1/1/70 09:00 EST"]}
    entries = [
        {"name": "at", "role": "date", "features": [date("days"), date("hour")], **measured},
        {"name": "code", "role": "category", "levels": ["1000", "7"]},
    ]
    schema = {"version": 1, "separator": ",", "repeated": [], "columns": entries}
    times = ["1/1/50", "1/1/70 09:00", "1/1/70 09:00-08:00", *measured["words"]]
    found = features(pd.DataFrame({"at": times, "code": "1E3"}), schema)
    np.testing.assert_equal(found["at (hour)"].tolist(), [0, 9, 17, np.nan, np.nan])
    assert (found["at (days)"][0], found["code"][0]) == (29_220, "1000")  # 2050


def test_a_model_from_read_csv_scores_the_file_itself_alike(shop, save):
    dataset = prepare(pd.read_csv(save(shop)), "price")  # without the level NA
    assert dataset.features["city"].isna().any()
    assert_frame_equal(features(save(shop), dataset.about.schema), dataset.features)


@pytest.mark.parametrize("levels", [["1E3", "1000"], ["007", "7"], ["1.10", "1.1"]])
def test_levels_that_pandas_merged_as_numbers_are_refused(with_column, save, levels):
    schema = with_column(levels, categorical="x").about.schema
    path = save(pd.DataFrame({"x": levels}))
    assert features(pd.read_csv(path, dtype=str), schema)["x"].tolist() == levels
    with pytest.raises(CatgridError, match="several levels"):
        features(pd.read_csv(path), schema)
