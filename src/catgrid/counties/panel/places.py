"""Which county a Zillow region is, and where each county lies."""

import pandas as pd

from catgrid.core.errors import CatgridError

# Postal abbreviations in the order of the states' FIPS codes, from 01; a dash is an unused code.
_POSTAL = (
    "AL AK - AZ AR CA - CO CT DE DC FL GA - HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV "
    "NH NJ NM NY NC ND OH OK OR PA - RI SC SD TN TX UT VT VA - WA WV WI WY"
)
POSTAL = {f"{code:02}": name for code, name in enumerate(_POSTAL.split(), 1) if name != "-"}
CATEGORIES = ["county", "metro", "state", "division", "region"]


def zillow_codes(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Pairs of `region_id` and `fips`. A metro's number stands for each of its counties."""
    pairs = [t[["region_id", "fips"]] for t in tables if {"region_id", "fips"} <= set(t)]
    pairs = [pair.drop_duplicates().astype({"fips": "str"}) for pair in pairs]
    for table in tables:
        if "metro_id" in table:
            metros = table.dropna(subset="metro_id")
            pairs.append(pd.DataFrame({"region_id": metros["metro_id"], "fips": metros["fips"]}))
    if not pairs:
        raise CatgridError("No Zillow source has FIPS codes. Add the source legacy_crosswalk.")
    return pd.concat(pairs).astype({"region_id": "int64"}).drop_duplicates()


def describe(
    counties: pd.Index, names: list[pd.DataFrame], metros: list[pd.DataFrame], states: pd.DataFrame
) -> pd.DataFrame:
    """The five categories of each county. The first table that lists a county decides."""
    state_codes = counties.str[:2]
    table = states.set_index("state_fips").reindex(state_codes).set_axis(counties)
    name = _first(names, "name").reindex(counties)
    postal = pd.Series(state_codes.map(POSTAL), counties, dtype="str").fillna(table["state"])
    county = (name + ", " + postal).fillna("County")
    # Levels are told apart by name, and a city may share its name with a county.
    table["county"] = county.mask(county.duplicated(keep=False), county + " (" + counties + ")")
    table["metro"] = _first(metros, "metro").reindex(counties)
    table["metro"] = table["metro"].fillna("Outside metros, " + table["state"])
    return table[CATEGORIES].astype("category")


def _first(tables: list[pd.DataFrame], column: str) -> pd.Series:
    listed = [t[["fips", column]].drop_duplicates("fips").astype("str") for t in tables]
    if not listed:
        return pd.Series(dtype="str")
    return pd.concat(listed).drop_duplicates("fips").set_index("fips")[column]
