"""The Bureau of Economic Analysis's county tables."""

from pathlib import Path

import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.counties.sources.counties import annual
from catgrid.counties.sources.sheet import contents, read_sheet

# BEA reports these counties and independent cities only together.
COMBINED = {
    "15901": ["15005", "15009"],
    "51901": ["51003", "51540"],
    "51903": ["51005", "51580"],
    "51907": ["51015", "51790", "51820"],
    "51911": ["51031", "51680"],
    "51913": ["51035", "51640"],
    "51918": ["51053", "51570", "51730"],
    "51919": ["51059", "51600", "51610"],
    "51921": ["51069", "51840"],
    "51923": ["51081", "51595"],
    "51929": ["51089", "51690"],
    "51931": ["51095", "51830"],
    "51933": ["51121", "51750"],
    "51939": ["51143", "51590"],
    "51941": ["51149", "51670"],
    "51942": ["51153", "51683", "51685"],
    "51944": ["51161", "51775"],
    "51945": ["51163", "51530", "51678"],
    "51947": ["51165", "51660"],
    "51949": ["51175", "51620"],
    "51951": ["51177", "51630"],
    "51953": ["51191", "51520"],
    "51955": ["51195", "51720"],
    "51958": ["51199", "51735"],
}


def read(path: Path, table: str, lines: dict[str, int]) -> pd.DataFrame:
    """The numbered `lines` of `table`. Each member of a combined area gets the area's figures."""
    member = f"*{table.lower()}__all_areas_*.csv"
    sheet = read_sheet(contents(path, member), ["geofips", "linecode"])
    columns = []
    for name, line in lines.items():
        rows = sheet.where(sheet.codes("linecode") == line)
        if not len(rows.lines):
            raise CatgridError(f"its layout has changed: no row has LineCode {line}.")
        columns.append(annual(rows.codes("geofips"), **{name: rows.years()}))
    areas = columns[0]
    for column in columns[1:]:
        areas = areas.merge(column, how="outer", on=["fips", "time"])
    members = pd.Series(COMBINED, name="member").explode().astype("str")
    areas = areas.join(members, on="fips").reset_index(drop=True)
    areas["fips"] = areas.pop("member").fillna(areas["fips"])
    return areas
