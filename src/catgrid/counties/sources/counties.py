"""County codes, and annual tables keyed by them."""

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError

RENAMED = {46113: 46102, 2270: 2158}  # Oglala Lakota, SD and Kusilvak, AK kept their borders


def fips(codes: np.ndarray) -> pd.Series:
    """Five-character codes, today's where a county was renamed."""
    if (codes > 99_999).any():
        raise CatgridError(f"{codes.max()} is not a county's FIPS code.")
    return pd.Series(codes).replace(RENAMED).astype("str").str.zfill(5)


def annual(codes: np.ndarray, **values: pd.DataFrame) -> pd.DataFrame:
    """A row per county and year, from tables with a row per code and a column per year.

    Rows for states and the nation, whose codes end in 000, are left out.
    """
    table = pd.concat({name: wide.stack() for name, wide in values.items()}, axis=1)
    table = table.dropna(how="all")
    row, year = (table.index.get_level_values(level).to_numpy() for level in (0, 1))
    keys = pd.DataFrame({"fips": fips(codes).array[row], "time": 12 * year.astype(np.int32) + 11})
    return keys.join(table.reset_index(drop=True))[codes[row] % 1000 > 0]
