"""The readers against the publishers' own files."""

import pandas as pd
import pytest
from counties.sources.mirrors import CONFIGS, month, read, tidied

from catgrid.core.errors import CatgridError
from catgrid.counties.panel.places import states
from catgrid.counties.sources.bea import COMBINED
from catgrid.counties.sources.sheet import contents, read_sheet

COUNTIES = ["01001", "06037", "17031"]


def values(table, column, time, counties=COUNTIES):
    return table[table["time"] == time].set_index("fips").loc[counties, column].tolist()


@pytest.fixture
def source(real_data, tmp_path):
    return lambda name: pd.read_parquet(tidied([name], real_data / "mirror", tmp_path)[name])


def test_gdp_is_in_current_dollars_and_combined_areas_stand_in_for_members(source):
    gdp = source("bea_gdp")
    assert values(gdp, "gdp", month(2018)) == [1826642, 755372387, 416928913]
    assert len(set(values(gdp, "gdp", month(2018), ["51059", "51600", "51610"]))) == 1
    assert not gdp["fips"].str.fullmatch(r"519..|15901|..000").any()


def test_the_members_of_combined_areas_add_up_to_their_population(source):
    income, census = source("bea_income"), source("census_population")
    assert values(income, "income_per_person", month(2024)) == [55710, 83888, 79964]
    for members in COMBINED.values():
        whole = values(income, "bea_population", month(2023), members)[0]
        assert sum(values(census, "population", month(2023), members)) == pytest.approx(whole, 0.01)


def test_population_has_no_rates_for_a_quarter_year_and_no_states(source, real_data):
    older = read("census_population", real_data / "layouts/co-est2019-alldata.csv")
    assert values(older, "population", month(2018)) == [55533, 10073906, 5171960]
    table = source("census_population")
    assert values(table, "population", month(2025)) == [61920, 9694934, 5194625]
    assert table.loc[table["time"] == month(2010), "domestic_migration"].isna().all()
    assert values(table, "population_growth", month(2020))[0] == pytest.approx(100 * 376 / 55769)
    assert values(table, "population_growth", month(2021))[0] == pytest.approx(100 * 293 / 58914)
    assert not table["fips"].str.endswith("000").any()


def test_saipe_reads_across_its_layouts_and_renamed_counties(source):
    table, two = source("census_saipe"), COUNTIES[:2]
    assert values(table, "poverty_rate", month(2010), two) == [11.9, 17.6]
    assert values(table, "household_income", month(2010), two) == [53049, 52595]
    assert values(table, "poverty_rate", month(2018), two) == [13.8, 14.2]
    assert values(table, "household_income", month(2018), two) == [59338, 67986]
    assert table["fips"].value_counts()[["46102", "02158"]].tolist() == [16, 16]


def test_a_saipe_file_under_another_years_name_is_refused(real_data):
    with pytest.raises(CatgridError, match="for 2018, not 2017"):
        read("census_saipe", real_data / "mirror/est18all.xls", year=2017)


def test_unemployment_leaves_out_the_empty_planning_regions(source):
    table = source("usda_unemployment")
    assert values(table, "unemployment_rate", month(2018)) == pytest.approx([3.6, 4.6, 4.2])
    assert not table["fips"].str.startswith("091").any()


def test_business_patterns_export_gives_its_totals(real_data):
    table = read("census_cbp", real_data / "layouts/CBP2019.CB1900CBP-Data.csv.gz", year=2019)
    assert values(table, "establishments", month(2019)) == [867, 285383, 134204]
    assert values(table, "employees", month(2019)) == [11510, 3900772, 2437240]


@pytest.mark.parametrize("name", ["mirror/MPRIME.csv", "layouts/MPRIME_2005_2020.csv"])
def test_the_prime_rate_reads_under_either_header(real_data, name):
    rates = read("fred_prime", real_data / name).set_index("time")["prime_rate"]
    assert rates[[month(2010, 1), month(2018)]].tolist() == [3.25, 5.35]


def test_zillow_saved_by_excel_keeps_its_months_and_codes(real_data):
    table = read("zillow_home_value", real_data / "layouts/County_zhvi_saved_by_excel.csv")
    assert values(table, "home_value", month(2000, 1), COUNTIES[1:]) == [216775, 177178]
    assert table["time"].max() == month(2022, 2)


@pytest.mark.parametrize(
    ("source", "name", "first"),
    [("zillow_listings", "invt_fs", 1421528), ("zillow_days_to_pending", "mean_doz_pending", 51)],
)
def test_todays_other_zillow_series_are_read(real_data, source, name, first):
    table = read(source, real_data / f"layouts/Metro_{name}_uc_sfrcondo_sm_month.csv")
    assert table.drop(columns="state").iloc[0].tolist() == [
        102001,
        "United States",
        month(2018, 3),
        first,
    ]


def test_the_crosswalk_has_padded_current_codes_and_its_accents(source):
    table = source("legacy_crosswalk").set_index("region_id")
    assert table.loc[[3101, 2020, 3198], "fips"].tolist() == ["06037", "46102", "02158"]
    assert pd.isna(table.loc[2020, "metro"])
    assert not table["metro"].dropna().str.contains("NULL|Ã|\ufffd").any()


def test_the_shipped_states_are_the_census_bureaus(real_data):
    path = real_data / "mirror/state-geocodes-v2011.xls"
    sheet = read_sheet(contents(path), ["region", "division", "statefips", "name"])
    keys = list(zip(*(sheet.codes(k) for k in ("region", "division", "statefips")), strict=True))
    names = dict(
        zip(keys, sheet.text("name").str.replace(" (Region|Division)", "", regex=True), strict=True)
    )
    theirs = {(f"{s:02}", names[r, d, s], names[r, d, 0], names[r, 0, 0]) for r, d, s in keys if s}
    assert set(states({}).drop(columns="postal").itertuples(index=False)) == theirs
    assert len(theirs) == 51


def test_geography_is_complete(source):
    assert source("census_centroids").iloc[0].tolist() == ["01001", 32.500194, -86.487813]
    borders = source("census_adjacency").groupby("fips")["neighbour"].agg(set)
    assert borders["06037"] == {"06029", "06059", "06071", "06111"}
    assert "27013" in borders["27165"]  # its first line lacks the county's name


def test_shapes_are_closed_rings_west_of_greenwich(source):
    points = source("state_shapes")
    rings = points.groupby("ring")[["x", "y"]]
    assert rings.first().equals(rings.last())
    assert points["fips"].nunique() == 52
    assert points["x"].max() < -60


@pytest.mark.parametrize("name", ["usda_unemployment", "census_saipe", "bea_gdp", "state_shapes"])
def test_a_cut_off_workbook_or_archive_is_refused(real_data, tmp_path, name):
    file = CONFIGS[name]["files"][0]
    data = (real_data / "mirror" / file["name"]).read_bytes()
    (tmp_path / file["name"]).write_bytes(data[: len(data) // 2])
    with pytest.raises(CatgridError, match=f"{name}.*cut off"):
        tidied([name], tmp_path, tmp_path)
