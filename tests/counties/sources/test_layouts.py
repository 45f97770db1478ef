"""The readers against small invented files."""

import zipfile
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from counties.sources import mirrors
from counties.sources.mirrors import CONFIGS, month

from catgrid.core.errors import CatgridError
from catgrid.counties.sources.months import month_numbers

ZILLOW = "RegionID,RegionName,2018-01,2018-02\n7,Doña County,489e3,\n8,Other,0,1234.5\n"


@pytest.fixture
def read(tmp_path):
    def run(source, text, encoding="utf-8", **file):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return mirrors.read(source, tmp_path / "file", **file)

    return run


def test_a_blank_is_missing_and_a_zero_is_not(read):
    assert read("legacy_sale_count", ZILLOW).to_numpy().tolist() == [
        [7, "Doña County", month(2018, 1), 489000],
        [8, "Other", month(2018, 1), 0],
        [8, "Other", month(2018, 2), 1234.5],
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ZILLOW, "latin-1"),
        (ZILLOW.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (ZILLOW.replace(",", ";").replace(".", ","), "utf-8-sig"),
        (ZILLOW.replace("1234.5", '"$1,234.50"').replace("e3,", "e3,NULL"), "utf-8"),
        (ZILLOW.replace("RegionID", " REGION_ID").replace("\n8", "\n,,,\n\n8"), "utf-8"),
        (f"Sales, by county\n\n{ZILLOW}Source: invented\n", "utf-8"),
        (ZILLOW.replace("2018-01,2018-02", "1/31/18,2/28/18"), "utf-8"),
        (ZILLOW.replace("2018-01,2018-02", "01.01.2018,01.02.2018"), "utf-8"),
        (ZILLOW.replace("2018-01,2018-02", "Jan-18,Feb-18"), "utf-8"),
        (ZILLOW + ZILLOW, "utf-8"),
    ],
)
def test_a_file_saved_again_reads_the_same(read, text, encoding):
    clean = read("legacy_sale_count", ZILLOW)
    pd.testing.assert_frame_equal(read("legacy_sale_count", text, encoding), clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ZILLOW.replace("489e3", "489 k"), "'489 k' in line 2, column '2018-01', is not a number"),
        (ZILLOW.replace("1234.5", "1.234").replace(",", ";"), "'1.234' in line 3.*thousands"),
        (ZILLOW.replace("1234.5", "1,234"), "line 3 has 5 cells for 4 columns"),
        (ZILLOW.replace("\n8", "\n7"), "two values for 2018-01 of region_id 7"),
        (ZILLOW.replace("\n8", "\n"), "line 3, column 'RegionID', is not a code"),
        (ZILLOW.replace("2018-02", "2018-13"), "'2018-13' is not a date"),
        (ZILLOW.replace("RegionID", "Key"), "layout has changed"),
        ("RegionID,RegionName,Value\n1,A,2\n", "no column is named by a month"),
        ("RegionID,RegionName,2018-01\n1,A,\n", "no values"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(CatgridError, match=cause):
        read("legacy_sale_count", text)


def test_a_row_of_totals_is_not_taken_for_a_county(read):
    with pytest.raises(CatgridError, match="246347 is not a county"):
        read("bea_gdp", "GeoFIPS,LineCode,2018\n246347,3,5\n")


def test_two_digit_years_are_not_in_the_future():
    assert month_numbers(["1/1/49", "2/1/49"]).tolist() == [month(1949, 1), month(1949, 2)]


def test_dates_that_read_either_way_are_refused():
    with pytest.raises(CatgridError, match="ambiguous"):
        month_numbers(["1/2/18", "3/4/18"])


def test_a_weekly_series_is_averaged_by_month_and_skips_blanks(read):
    text = "observation_date,MORTGAGE30US\n2018-01-04,4\n2018-01-11,5\n2018-02-01,.\n2018-03-01,\n"
    assert read("fred_mortgage", text).to_numpy().tolist() == [[month(2018, 1), 4.5]]


def test_bea_marks_and_footers_are_not_values(read):
    text = (
        'GeoFIPS,LineCode,2016,2017,2018\n "01001",3,(NA),(D),5\n "01000",3,1,2,3\n"Note: a, b"\n'
    )
    assert read("bea_gdp", text).to_numpy().tolist() == [["01001", month(2018), 5]]


def test_a_bulk_business_file_gives_county_totals_and_no_withheld_zero(tmp_path):
    with zipfile.ZipFile(tmp_path / "cbp15co.zip", "w") as archive:
        archive.writestr(
            "cbp15co.txt",
            "FIPSTATE,FIPSCTY,NAICS,EMPFLAG,EMP,EST\n"
            + '"01","001","11----","",7,3\n' * 50
            + '"01","001","------","",100,10\n"01","003","------","B",0,2\n'
            + '"01","999","------","",5,1\n',
        )
    table = mirrors.read("census_cbp", tmp_path / "cbp15co.zip", year=2015)
    assert table["fips"].tolist() == ["01001", "01003"]
    np.testing.assert_equal(table[["establishments", "employees"]].values, [[10, 100], [2, np.nan]])


def test_every_source_has_a_reader_a_credit_and_files_of_its_own():
    names = [file["name"] for config in CONFIGS.values() for file in config["files"]]
    assert len(names) == len(set(names))
    for name, config in CONFIGS.items():
        assert callable(resolve_name(config["reader"]))
        assert ("Synthetic" in config["credit"]) == name.startswith("demo_")
