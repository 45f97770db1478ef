import numpy as np
import pandas as pd
import pytest

from catgrid.core.errors import CatgridError
from catgrid.tables.apply import features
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
    found = prepare(save(text), "y").features
    assert (found["a"][0], found["c (days)"][0]) == (1234, 1)


@pytest.mark.parametrize(
    ("cell", "hours"),
    [
        *[(day, 0) for day in ("2024-01-31", "2024/1/31", "20240131", "31.01.2024", "1/31/24")],
        *[(day, 0) for day in ("31-Jan-24", "January 31st, 2024", "Wed, 31 Jan 2024", "31JAN2024")],
        ("2024-02", 24),
        ("Wed Jan 31 01:00:00 EST 2024", 6),
        ("31/Jan/2024:07:00:00 +0100", 6),
        ("31JAN2024:06:00:00", 6),
        ("2024-01-31 06:00:00,000", 6),
        ("2024-01-31 6:00 p.m.", 18),
        ("2024-01-31 15:30 ACST", 6),
        ("2024-01-31 07:00:00 +0100 CET", 6),
        ("2024-01-31T07:00+01:00[Europe/Paris]", 6),
        ("Wed Jan 31 2024 07:00:00 GMT+0100 (Central European Standard Time)", 6),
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
    dataset = with_column(["2024-01-31", "2024-03-02", "0001-01-01T00:00:00"])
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


def days(*dates):
    return pytest.approx([(pd.Timestamp(d) - pd.Timestamp(0, unit="s")).days for d in dates])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["6/15/50", "1/20/68", "12/31/85", "3/2/05"], ["1950-06-15", "1968-01-20", "1985-12-31"]),
        (["15-Jun-55", "20-Jan-62"], ["1955-06-15", "1962-01-20"]),
        (["15.06.24", "20.01.54", "01.01.39"], ["2024-06-15", "2054-01-20"]),
        (["2/29/00", "1/20/99"], ["2000-02-29", "1999-01-20"]),
    ],
)
def test_two_digit_years_take_the_century_that_keeps_them_together(with_column, cells, expected):
    dataset = with_column(cells)
    assert dataset.features["x (days)"].tolist()[: len(expected)] == days(*expected)
    alone = features(pd.DataFrame({"x": cells[:1]}), dataset.about.schema)
    assert alone["x (days)"].tolist() == days(expected[0])


def test_a_spreadsheets_short_years_follow_the_training_files_long_ones(with_column):
    schema = with_column(["1945-01-20", "1970-01-20", "1999-01-20"]).about.schema
    assert features(pd.DataFrame({"x": ["6/15/50"]}), schema)["x (days)"].tolist() == days(
        "1950-6-15"
    )


@pytest.mark.parametrize(
    ("closed", "end"),
    [
        ("2024-01-31", "9999-12-31"),
        ("2024-01-31", "9999-12-31 23:59:59.997"),
        ("1/31/2024", "12/31/9999"),
        ("31-JAN-2024", "31-DEC-4712"),
        ("20240131", "99991231"),
    ],
)
def test_a_date_that_means_no_end_is_a_flag(with_column, closed, end):
    dataset = with_column([closed, closed, end, ""])
    np.testing.assert_equal(dataset.features["x (open)"].tolist()[1:4], [0, 1, np.nan])
    np.testing.assert_equal(dataset.features["x (days)"].tolist()[1:3], [JANUARY_31, np.nan])
    assert features(pd.DataFrame({"x": [end]}), dataset.about.schema)["x (open)"].tolist() == [1]
    with pytest.raises(CatgridError, match="expects a date"):
        features(pd.DataFrame({"x": [end]}), with_column([closed]).about.schema)


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["01:22:07", "100:00:00.5", "NA"], [4927, 360_000.5, np.nan]),
        (["58:30", "1:02:07"], [3510, 3727]),
        (["08:30", "17:00"], [30_600, 61_200]),
        (["1:22.5", "0:59.25"], [82.5, 59.25]),
        (["12:30 AM", "1:00 PM"], [1800, 46_800]),
        (["1 days 00:00:01", "-1 days +23:00:00", "2 days, 0:00:00"], [86_401, -3600, 172_800]),
        (["1h 22m", "PT1H22M7S"], [4920, 4927]),
        (["45m", "1h 5m", "2h"], [2700, 3900, 7200]),
        (["-01:30", "00:10", "-0:20.5"], [-5400, 600, -20.5]),
        (["-58:30", "1:02:07"], [-3510, 3727]),
    ],
)
def test_durations_are_seconds(with_column, cells, seconds):
    dataset = with_column(cells)
    np.testing.assert_equal(dataset.features["x"].tolist()[: len(cells)], seconds)
    for alone in (cells[0], pd.Timedelta(seconds=seconds[0])):
        assert features(pd.DataFrame({"x": [alone]}), dataset.about.schema)["x"][0] == seconds[0]


def hours(schema, cells):
    return features(pd.DataFrame({"x": cells}), schema)["x (hour)"].tolist()


@pytest.mark.parametrize("zone", ["-08:00", " PST", " UTC-8"])
def test_times_without_a_zone_are_read_in_the_training_zone(with_column, zone):
    dataset = with_column([f"2024-01-31 09:00{zone}", f"2024-01-31 10:00{zone}"])
    assert dataset.features["x (hour)"][0] == 17
    for cell in ("2024-01-31 09:00", pd.Timestamp("2024-01-31 09:00"), "2024-01-31 12:00 EST"):
        assert hours(dataset.about.schema, [cell]) == [17]


def test_a_frames_zone_keeps_its_summer_time():
    local = pd.to_datetime(["2024-01-31 09:00", "2024-07-31 09:00"] * 6)
    dataset = prepare(pd.DataFrame({"x": local.tz_localize("US/Pacific"), "y": range(12)}), "y")
    for cells in (local, local.tz_localize("US/Pacific").tz_convert("Asia/Tokyo")):
        assert hours(dataset.about.schema, cells) == dataset.features["x (hour)"].tolist()
    assert hours(dataset.about.schema, local[:2]) == [17, 16]


@pytest.mark.parametrize(
    ("trained", "scored"),
    [
        (["2024-01-31 09:00 EST", "2024-07-31 09:00 EDT"], "2024-01-31 09:00"),
        (["2024-01-31 09:00"], "2024-01-31 09:00-08:00"),
        (["2024-01-31 09:00"], pd.Timestamp("2024-01-31 09:00", tz="US/Pacific")),
    ],
)
def test_a_zone_that_cannot_be_known_is_not_guessed(with_column, trained, scored):
    with pytest.raises(CatgridError, match="zone"):
        hours(with_column(trained).about.schema, [scored])
