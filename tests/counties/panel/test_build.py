import pandas as pd
import pytest
from counties.sources.mirrors import month, read

from catgrid.core.errors import CatgridError
from catgrid.counties.panel.build import REASONS


def county(folder, fips):
    return pd.read_parquet(folder / "panel.parquet", filters=[("fips", "==", fips)]).set_index(
        "time"
    )


def coverage(folder):
    return pd.read_csv(folder / "coverage.csv", index_col="source")


def test_an_annual_figure_joins_from_its_publication_and_expires_two_years_later(demo, edited):
    one = pd.DataFrame({"fips": ["81001"], "time": [month(2012)], "poverty_rate": [10.0]})
    folder, _ = edited(demo, census_saipe=one)
    joined = county(folder, "81001")["poverty_rate"].dropna()
    assert joined.to_dict() == dict.fromkeys(range(month(2013), month(2015)), 10.0)

    priced = county(folder, "81001")["sale_price"].dropna().index
    shares = coverage(folder).loc["census_saipe"]
    assert (shares[REASONS] * shares["rows"]).round().to_dict() == {
        "matched": priced.isin(joined.index).sum(),
        "county_not_in_source": shares["rows"] - len(priced),
        "not_yet_published": (priced < month(2013)).sum(),
        "expired": (priced >= month(2015)).sum(),
    }


def test_a_missing_price_is_not_carried_forward(demo):
    folder, tables = demo
    prices = pd.read_parquet(folder / "panel.parquet")["sale_price"]
    assert prices.count() == len(pd.read_parquet(tables["demo_sale_price"])) < len(prices)


def test_a_region_without_a_county_is_counted(demo, edited):
    counts = pd.DataFrame({"region_id": [0, 999], "time": month(2018), "sale_count": [5.0, 6.0]})
    folder, _ = edited(demo, legacy_sale_count=counts)
    assert county(folder, "81001").loc[month(2018), "sale_count"] == 5
    assert coverage(folder).loc["legacy_sale_count", "regions_without_fips"] == 1


def test_counties_with_one_name_stay_apart(demo, edited):
    prices = pd.read_parquet(demo[1]["demo_sale_price"]).assign(name="Twin County")
    panel = pd.read_parquet(edited(demo, demo_sale_price=prices)[0] / "panel.parquet")
    assert panel["county"].nunique() == panel["fips"].nunique() == 144


def test_sale_prices_are_asked_for(demo, edited):
    with pytest.raises(CatgridError, match="sale prices"):
        edited(demo, demo_sale_price=None)


def test_two_sources_of_one_column_are_refused(demo, edited):
    with pytest.raises(CatgridError, match="both give home_value"):
        edited(demo, zillow_home_value=pd.read_parquet(demo[1]["demo_home_value"]))


def test_prices_with_neither_codes_nor_states_need_the_crosswalk(demo, edited):
    prices = pd.read_parquet(demo[1]["demo_sale_price"]).drop(columns="fips")
    with pytest.raises(CatgridError, match="legacy_crosswalk"):
        edited(demo, demo_sale_price=prices, demo_home_value=None)


def test_known_values_arrive_in_their_publication_month(study):
    angeles = county(study[0], "06037")
    assert angeles.loc[month(2008, 3), "sale_price"] == 463600
    assert angeles.iloc[0]["county":"region"].tolist() == [
        "Los Angeles County, CA",
        "Los Angeles, CA",
        "California",
        "Pacific",
        "West",
    ]
    for column, value, time in [
        ("household_income", 52595, month(2011)),
        ("unemployment_rate", 4.6, month(2019, 4)),
        ("prime_rate", 5.35, month(2019, 1)),
    ]:
        assert angeles.loc[time, column] == pytest.approx(value)
        assert angeles.loc[time - 1, column] != pytest.approx(value)


def test_a_late_release_waits_and_a_blank_month_is_bridged(current):
    angeles = county(current[0], "06037")
    assert (angeles["income_per_person"] == 83888).idxmax() == month(2026, 2)
    assert angeles.loc[month(2025, 11), "cpi"] == angeles.loc[month(2025, 10), "cpi"]


def test_connecticuts_counties_expire_and_are_counted(current):
    assert county(current[0], "09001")["poverty_rate"].last_valid_index() == month(2024, 11)
    shares = coverage(current[0])
    assert shares.loc["census_saipe", "expired"] > 0
    assert shares[REASONS].sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)


def test_a_metro_series_joins_each_of_its_counties(study, edited, real_data):
    path = real_data / "layouts/Metro_mean_doz_pending_uc_sfrcondo_sm_month.csv"
    folder, _ = edited(study, zillow_days_to_pending=read("zillow_days_to_pending", path))
    for fips in ("34017", "36061"):
        assert county(folder, fips).loc[month(2018, 3), "days_to_pending"] == 68
