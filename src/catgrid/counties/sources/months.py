"""Month numbers, `12 * year + month - 1`, from the ways in which dates get saved."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from catgrid.core.errors import CatgridError
from catgrid.tables import dates
from catgrid.tables.cells import Column


def month_numbers(labels: Sequence[str]) -> np.ndarray:
    """Read the dates of one series, which share a format.

    A series has a value every month, so of two readings (1/2/49, 1/3/49) the one that covers more
    months is right.
    """
    # A spreadsheet shows 2018-01 as Jan-18.
    column = Column.of_objects("", [re.sub(r"^([A-Za-z]{3}-\d\d)$", r"1-\1", x) for x in labels])
    orders = dates.scan(column)
    scans = [orders[order][column.codes] for order in ("mdy", "dmy")]
    readings = [_months(days) for days in scans if not np.isnan(days).any()]
    if not readings:
        odd = labels[int(min(map(np.isnan, scans), key=np.sum).argmax())]
        raise CatgridError(f"{odd[:40]!r} is not a date like the others; write it as 2018-01-31.")
    if len({len(set(months)) for months in readings}) == 1 and (readings[0] != readings[-1]).any():
        raise CatgridError(f"dates such as {labels[0]!r} are ambiguous; write them as 2018-01-31.")
    return max(readings, key=lambda months: len(set(months)))


def _months(days: np.ndarray) -> np.ndarray:
    months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int32)
    months += 12 * 1970
    return np.where(months // 12 > date.today().year + 1, months - 1200, months)  # 49 is 1949
