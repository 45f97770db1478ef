"""Dates and times as people write them, as days since 1970."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.tables.cells import Column

DAY = 86_400
SERIAL = r"^[1-6]\d{4}([.,]\d+)?$"  # a spreadsheet's own count of days, from 1927 to 2091
SERIAL_OF_1970 = 25_569
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
NAMED = rf"{MONTH}(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
YEAR = r"(?:1[6-9]|2[0-2])\d\d"
ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
SHAPES = [
    rf"{YEAR}[-/.]\d\d?[-/.]\d\d?|{YEAR}[-/]\d\d|(?:19|20)\d\d[01]\d[0-3]\d|{YEAR}[- ]?q[1-4]",
    rf"\d\d?[-/.]\d\d?[-/.]{YEAR}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|\d\d?/{YEAR}",
    rf"{ORDINAL}\.?[-/ ]?{NAMED},?[-/ ]?(?:{YEAR}|\d\d)|{NAMED}[- ]{ORDINAL},?[- ](?:{YEAR}|\d\d)",
    rf"{NAMED}[- ]{YEAR}",
]
MOMENT = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{'|'.join(SHAPES)})"
    r"(?:(?:t|,? +)(?P<hour>[01]?\d|2[0-4]):?(?P<minute>[0-5]\d)"
    r"(?::?(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
CERTAIN = [
    *("%Y %m %d", "%Y%m%d", "%Y %m", "%m %Y"),
    *("%d %b %Y", "%b %d %Y", "%b %Y", "%d %b %y", "%b %d %y"),
]
ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}


def scan(column: Column) -> dict[str, np.ndarray]:
    """Each distinct value under each order of day, month and year; NaN where it is no date."""
    parts = pc.extract_regex(pc.ascii_lower(column.values), MOMENT)
    readings = {order: np.full(len(parts), np.nan) for order in ORDERS}
    if parts.null_count == len(parts):
        return readings
    shaped = parts.is_valid().to_numpy(zero_copy_only=False)
    part = dict(zip(parts.type.names, parts.drop_null().flatten(), strict=True))
    days = Column.of("", part["day"])
    tokens = _tokens(days.values)
    certain = _days(tokens, CERTAIN, np.full(len(tokens), np.nan))
    clock = _seconds(part) / DAY
    for order, formats in ORDERS.items():
        readings[order][shaped] = _days(tokens, formats, certain)[days.codes] + clock
    return readings


def proven(readings: dict[str, np.ndarray]) -> set[str]:
    """Day first or month first, for each that some value needs."""
    dmy, mdy = np.isnan(readings["dmy"]), np.isnan(readings["mdy"])
    return {order for order, only in (("dmy", mdy & ~dmy), ("mdy", dmy & ~mdy)) if only.any()}


def parts(days: np.ndarray) -> dict[str, np.ndarray]:
    """The numbers that stand for a date in a model."""
    seconds = np.round(days * DAY)
    moments = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
    return {
        "days": days,
        "month": moments.month.to_numpy(float),
        "day": moments.day.to_numpy(float),
        "weekday": moments.day_of_week.to_numpy(float),
        "hour": seconds % DAY / 3600,
    }


def _tokens(days: pa.Array) -> pd.Series:
    """Day, month and year with single spaces between them, and months in three letters."""
    rewrites = [(f"[- ]?q{quarter + 1}", f" {3 * quarter + 1}") for quarter in range(4)]
    rewrites += [(rf"({MONTH})[a-z]*", r" \1 "), (r"(\d)(st|nd|rd|th)", r"\1"), (r"[-/., ]+", " ")]
    for pattern, replacement in rewrites:
        days = pc.replace_substring_regex(days, pattern, replacement)
    return pc.utf8_trim_whitespace(days).to_pandas()


def _days(tokens: pd.Series, formats: list[str], known: np.ndarray) -> np.ndarray:
    days = known.copy()
    for layout in formats:
        todo = np.isnan(days)
        if todo.any():
            parsed = pd.to_datetime(tokens[todo], format=layout, errors="coerce").to_numpy()
            days[todo] = (parsed - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return days


def _seconds(part: dict[str, pa.Array]) -> np.ndarray:
    """The time of day, moved to UTC where it has an offset."""

    def number(name: str) -> np.ndarray:
        return pc.utf8_lpad(part[name], 1, "0").cast(pa.float64()).to_numpy()

    def equals(name: str, text: str) -> np.ndarray:
        return pc.equal(part[name], text).to_numpy(zero_copy_only=False)

    hour = np.where(equals("half", ""), number("hour"), number("hour") % 12)
    zone = (60 * number("zone") + number("zone_minute")) * np.where(equals("sign", "-"), -1, 1)
    minutes = 60 * (hour + 12 * equals("half", "pm")) + number("minute") - zone
    return 60 * minutes + number("second")
