"""County unemployment, which USDA's Economic Research Service compiles from BLS figures."""

from pathlib import Path

import pandas as pd

from catgrid.counties.sources.counties import annual
from catgrid.counties.sources.sheet import contents, read_sheet


def unemployment(path: Path) -> pd.DataFrame:
    sheet = read_sheet(contents(path), ["fipscode", r"unemploymentrate\d{4}"])
    return annual(sheet.codes("fipscode"), unemployment_rate=sheet.years("unemploymentrate"))
