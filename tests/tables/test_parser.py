import numpy as np
import pandas as pd
import pytest

from catgrid.core.errors import CatgridError
from catgrid.tables.prepare import prepare

JANUARY_31 = 19_753  # 2024, in days since 1970


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1\xa0234,5", "1'000"], [1234.5, 1000]),
        (["1,23,456", "7"], [123456, 7]),
        (["1,234", "7"], [1234, 7]),
        (["1.234", "7"], [1.234, 7]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["$1,200", "-$3.50", "($7)", "4"], [1200, -3.5, -7, 4]),
        (["1,5 €", "20 €"], [1.5, 20]),
        (["12%", "0.5 %", "0"], [0.12, 0.005, 0]),
        (["12 kg", "3.5 kg"], [12, 3.5]),
        (["−2", "3-", "+4", "1.05E+06", ".5", "\uff11\uff12"], [-2, -3, 4, 1.05e6, 0.5, 12]),
        (["1", "NA", "N/A", "", "#DIV/0!", "inf"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers_are_read_as_people_write_them(with_column, cells, expected):
    values = with_column(cells).features["x"]
    assert values.dtype == np.float32
    np.testing.assert_allclose(values[: len(cells)], expected, rtol=1e-6)


@pytest.mark.parametrize("cells", [["5 kg", "5 lb"], ["$5", "€5"], ["5%", "5"], ["12A", "14A"]])
def test_numbers_on_different_scales_are_not_merged(with_column, cells):
    assert with_column(cells).features["x"].tolist()[:2] == cells


def test_a_mark_that_could_be_either_needs_the_option(with_column):
    with pytest.raises(CatgridError, match=r"'1\.234' in data row 1.*--decimal"):
        with_column(["1.234", "7"], sep=";")
    assert with_column(["1.234", "7"], sep=";", decimal=",").features["x"][0] == 1234


def test_other_columns_settle_a_mark_or_a_date_order(save):
    text = "a;b;c;d;y\n" + "".join(f"1.234;2,5;02/01/1970;13/01/1970;{i}\n" for i in range(10))
    features = prepare(save(text), "y").features
    assert (features["a"][0], features["c (days)"][0]) == (1234, 1)


@pytest.mark.parametrize(
    ("cell", "hours"),
    [
        *[(day, 0) for day in ("2024-01-31", "2024/1/31", "20240131", "31.01.2024", "1/31/24")],
        *[(day, 0) for day in ("31-Jan-24", "January 31st, 2024", "Wed, 31 Jan 2024", "31JAN2024")],
        ("2024-02", 24),
        ("2024Q1", -30 * 24),
        ("20240131T060000", 6),
        ("1/31/2024 12:00 AM", 0),
        ("1/31/2024 6:00:00 PM", 18),
        ("2024-01-31T08:00:00.000+02:00", 6),
    ],
)
def test_dates_are_read_as_people_write_them(with_column, cell, hours):
    assert with_column([cell]).features["x (days)"][0] == JANUARY_31 + hours / 24


def test_a_spreadsheets_day_count_is_a_date_only_under_that_name(with_column):
    assert with_column(["45322"], name="Sale date").features.iloc[0, 0] == JANUARY_31
    assert with_column(["45322"]).features.iloc[0, 0] == 45322


def test_a_date_becomes_the_parts_that_vary(with_column):
    dataset = with_column(["2024-01-31", "2024-03-02", ""])
    expected = {"x (days)": JANUARY_31, "x (month)": 1, "x (day)": 31, "x (weekday)": 2}
    assert dataset.features.iloc[0].to_dict() == expected
    assert dataset.features.iloc[2].isna().all()
    assert set(dataset.about.sources.values()) == {"x"}


def test_an_unclear_or_mixed_date_order_is_not_guessed(with_column):
    with pytest.raises(CatgridError, match=r"'01/02/1970'.*--date-order"):
        with_column(["01/02/1970"])
    with pytest.raises(CatgridError, match=r"'13/02/1970'.*'02/13/1970'"):
        with_column(["13/02/1970", "02/13/1970"])
    days = [with_column(["01/02/1970"], date_order=o).features.iloc[0, 0] for o in ("dmy", "mdy")]
    assert days == [31, 1]


def test_epoch_seconds_stay_apart_in_float32(with_column):
    values = with_column(1_700_000_000 + 7 * np.arange(50)).features["x"]
    pd.testing.assert_series_equal(values.diff()[1:], values[1:] * 0 + 7)
