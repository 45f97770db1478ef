"""National series from FRED."""

from pathlib import Path

import pandas as pd

from catgrid.counties.sources.months import month_numbers
from catgrid.counties.sources.sheet import contents, key, read_sheet


def read(path: Path, series: str, column: str) -> pd.DataFrame:
    """A row per month; a weekly series is averaged."""
    sheet = read_sheet(contents(path), ["(observation)?date", key(series)])
    dates = sheet.text("date" if "date" in sheet else "observationdate")
    table = pd.DataFrame({"time": month_numbers(list(dates)), column: sheet.numbers(key(series))})
    return table.dropna().groupby("time", as_index=False).mean()
