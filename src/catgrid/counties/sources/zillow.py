"""Zillow's monthly series, old and new, and its county crosswalk."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.counties.sources.counties import fips
from catgrid.counties.sources.months import month_numbers
from catgrid.counties.sources.sheet import Sheet, contents, read_sheet


def series(path: Path, column: str, zip_codes: bool = False) -> pd.DataFrame:
    """A row per region and month that has a value. Most legacy files have no FIPS codes."""
    sheet = read_sheet(contents(path), ["regionid", "regionname"])
    regions = pd.DataFrame({"region_id": sheet.codes("regionid")})
    if zip_codes:
        regions["zip"] = pd.Series(sheet.codes("regionname")).astype("str").str.zfill(5)
    else:
        regions["name"] = sheet.text("regionname")
    if "statecodefips" in sheet:
        regions["fips"] = fips(
            1000 * sheet.codes("statecodefips") + sheet.codes("municipalcodefips")
        )
    elif zip_codes or "statename" in sheet:
        regions["state"] = sheet.text("statename")
    if "metro" in sheet:
        regions["metro"] = _metro(sheet, "metro")

    dated = [i for i, label in enumerate(sheet.labels) if re.search(r"\d\d", label)]
    if not dated:
        raise CatgridError("its layout has changed: no column is named by a month.")
    months = month_numbers([sheet.labels[i] for i in dated])
    values = sheet.block(dated)
    row, month = np.nonzero(~np.isnan(values))
    regions = regions.astype(dict.fromkeys(regions.columns[1:], "category"))
    table = regions.take(row).reset_index(drop=True)
    return table.assign(time=months[month], **{column: values[row, month]})


def crosswalk(path: Path) -> pd.DataFrame:
    """Each county's FIPS code and metro area, with Zillow's numbers for both."""
    sheet = read_sheet(contents(path), ["countyregionidzillow", "fips"])
    return pd.DataFrame(
        {
            "region_id": sheet.codes("countyregionidzillow"),
            "fips": fips(sheet.codes("fips")),
            "name": sheet.text("countyname"),
            "metro": _metro(sheet, "metronamezillow"),
            "metro_id": sheet.numbers("metroregionidzillow"),
        }
    )


def _metro(sheet: Sheet, name: str) -> pd.Series:
    text = sheet.text(name)
    return text.mask(text.str.lower().isin(["", "null", "na", "n/a", "#n/a"]))
