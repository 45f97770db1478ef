"""The Census Bureau's annual county figures."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.counties.sources.counties import annual
from catgrid.counties.sources.sheet import HEADER_ROWS, contents, read_sheet

RATES = {
    "birth_rate": "rbirth",
    "death_rate": "rdeath",
    "domestic_migration": "rdomesticmig",
    "international_migration": "rinternationalmig",
}


def population(path: Path) -> pd.DataFrame:
    """Population, its growth in percent, and its components per 1,000 residents.

    A file's first year covers only a quarter, so it has no rates. Growth is taken within a file,
    because a new census shifts the level.
    """
    sheet = read_sheet(contents(path), ["sumlev", "state", "county"])
    people = sheet.years("popestimate").sort_index(axis=1)
    return annual(
        1000 * sheet.codes("state") + sheet.codes("county"),
        population=people,
        population_growth=100 * people.pct_change(axis=1),
        **{name: sheet.years(prefix) for name, prefix in RATES.items()},
    )


def saipe(path: Path, year: int) -> pd.DataFrame:
    """Small Area Income and Poverty Estimates."""
    sheet = read_sheet(contents(path), ["statefips(code)?", "povertypercentallages"])
    titled = re.search(r"(\d{4}) Poverty", sheet.title)
    if titled and int(titled[1]) != year:
        raise CatgridError(f"it is for {titled[1]}, not {year}.")
    code = "code" if "statefipscode" in sheet else ""
    return _one_year(
        1000 * sheet.codes(f"statefips{code}") + sheet.codes(f"countyfips{code}"),
        year,
        poverty_rate=sheet.numbers("povertypercentallages"),
        household_income=sheet.numbers("medianhouseholdincome"),
    )


def business_patterns(path: Path, year: int) -> pd.DataFrame:
    """Totals over all industries, from a bulk file or an export from data.census.gov."""
    # Nearly all lines are about single industries, and parsing them would take gigabytes.
    lines = enumerate(io.BytesIO(contents(path, "*.txt")))
    kept = (x for i, x in lines if i < HEADER_ROWS or b"------" in x or b"for all sectors" in x)
    sheet = read_sheet(b"".join(kept), [r"naics\d*", "emp"])
    if "fipstate" in sheet:
        sheet = sheet.where(sheet.text("naics") == "------")
        sheet = sheet.where(sheet.codes("fipscty") != 999)  # statewide employers
        codes = 1000 * sheet.codes("fipstate") + sheet.codes("fipscty")
        establishments, employees = sheet.numbers("est"), sheet.numbers("emp")
        if "empflag" in sheet:  # a withheld count is written as 0
            employees = np.where(sheet.text("empflag") == "", employees, np.nan)
    else:
        sheet = sheet.where(sheet.text("geoid").str.fullmatch(r"0500000US\d{5}"))
        naics = next(x for x in sheet.labels if re.fullmatch(r"naics\d{4}", x, re.I)).lower()
        sheet = sheet.where(sheet.text(naics).isin(["0", "00"]) & (sheet.codes("empszes") == 1))
        if (sheet.codes("year") != year).any():
            raise CatgridError(f"it is not for {year}.")
        codes = sheet.text("geoid").str[-5:].astype(int).to_numpy()
        establishments, employees = sheet.numbers("estab"), sheet.numbers("emp")
    return _one_year(codes, year, establishments=establishments, employees=employees)


def _one_year(codes: np.ndarray, year: int, **values: np.ndarray) -> pd.DataFrame:
    return annual(codes, **{name: pd.DataFrame({year: value}) for name, value in values.items()})
