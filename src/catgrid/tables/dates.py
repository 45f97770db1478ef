"""Dates as people write them, as days since 1970, and durations as seconds."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.tables.cells import Column, mask

DAY = 86_400
SERIAL = r"^[1-6]\d{4}([.,]\d+)?$"  # a spreadsheet's own count of days, from 1927 to 2091
SERIAL_OF_1970 = 25_569
POINTED = r"^\d\d?\."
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
NAMED_ZONES = """z 0 utc 0 gmt 0 est -5 edt -4 cst -6 cdt -5 mst -7 mdt -6 pst -8 pdt -7 akst -9
akdt -8 hst -10 brt -3 wet 0 west 1 bst 1 cet 1 cest 2 eet 2 eest 3 msk 3 sast 2 ist 5.5 sgt 8 hkt 8
jst 9 kst 9 aest 10 aedt 11 nzst 12 nzdt 13 acst 9.5 acdt 10.5 awst 8 nst -3.5 ndt -2.5 adt -3
art -3 wat 1 cat 2 eat 3 pkt 5 ict 7 wib 7 myt 8 pht 8"""
ZONES = {name: float(hours) for name, hours in re.findall(r"(\S+)\s(\S+)", NAMED_ZONES)}
FAR = r"(2[3-9]|[3-9]\d)\d\d"
OPEN = (  # 9999-12-31 and its like say that there is no end yet
    rf"^({FAR}[-/.]?(12[-/.]?3[01]|01[-/.]?01)|9999-\d\d-\d\d"
    rf"|(12[-/.]31|31[-/.]12|31.?dec|dec 31,|0?1[-/.]0?1)[-/. ]?{FAR})([ t]\d\d?:.*)?$"
)
ALMOST = rf"(?i)^(\d+[-/.q ]|\d{{8}}|mon|tue|wed|thu|fri|sat|sun)|{MONTH}"  # true of every date
SPAN = r"(\d+ ?(d|days?|h|hr|hours?|m|min|minutes?|s|sec|seconds?) ?)"
DURATION = (  # one span alone, such as 5m, is a duration only among others
    r"(?i)^-?(\d+ days?,? \+?)?\d{1,4}:[0-5]\d(:[0-5]\d)?(\.\d+)?( ?[ap]m)?$"
    rf"|^{SPAN}{{2,4}}$|^P(\d+D)?T(\d+[HMS])+$"
)
MOMENT = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{'|'.join(SHAPES)})"
    r"(?:(?:[t:]|,? +(?:at )?)(?P<hour>[01]?\d|2[0-4]):?(?P<minute>[0-5]\d)"
    r"(?::?(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    rf" ?(?P<name>{'|'.join(ZONES)})?"
    r"(?:(?P<sign>[+-])(?P<zone>\d\d?):?(?P<zone_minute>\d\d)?"
    r"(?: [a-z]{3,5}| ?[(\[][a-z/_ ]+[)\]])?)?)?$"  # a zone's name adds nothing to its offset
)
RESPELLINGS = {
    r"^([a-z]{3} [a-z]{3}) +(\d\d?) (\d\d:.*) (\d{4})$": r"\1 \2 \4 \3",  # Wed Jan 31 09:00 2024
    r"(:\d\d),(\d{3})": r"\1.\2",  # 09:00:00,123
    r"([ap])\.m\.": r"\1m",
}
CERTAIN = [
    *("%Y %m %d", "%Y%m%d", "%Y %m", "%m %Y"),
    *("%d %b %Y", "%b %d %Y", "%b %Y", "%d %b %y", "%b %d %y"),
]
ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}


def scan(column: Column) -> dict[str, np.ndarray]:
    """Each distinct value under each order of day, month and year: NaN where it is no date, and
    infinity where it is open. `offset` is its zone in minutes, and `short` is 1 for a year of
    two digits, which is read as 1969 to 2068.
    """
    readings = {key: np.full(len(column.values), np.nan) for key in (*ORDERS, "offset", "short")}
    if not column.has(rb"\d") or not column.matches(ALMOST).any():
        return readings
    lower = pc.ascii_lower(column.values)
    for pattern, replacement in RESPELLINGS.items():
        lower = pc.replace_substring_regex(lower, pattern, replacement)
    parts = pc.extract_regex(lower, MOMENT)
    shaped = mask(parts.is_valid())
    if not shaped.all():
        for order in ORDERS:
            readings[order][mask(pc.match_substring_regex(lower, OPEN))] = np.inf
    if not shaped.any():
        return readings
    part = dict(zip(parts.type.names, parts.drop_null().flatten(), strict=True))
    days = Column.of("", part["day"])
    tokens = _tokens(days.values)
    certain = _days(tokens, CERTAIN, np.full(len(tokens), np.nan))
    clock, readings["offset"][shaped] = _clock(part)
    readings["short"][shaped] = ~days.matches(r"\d{4}")[days.codes]
    for order, formats in ORDERS.items():
        readings[order][shaped] = _days(tokens, formats, certain)[days.codes] + clock / DAY
    return readings


def durations(column: Column, pairs: str) -> np.ndarray:
    """Seconds, or NaN. `pairs` is "h:m" or "m:s", for values such as 22:07."""
    seconds, shaped = np.full(len(column.values), np.nan), column.matches(rf"{DURATION}|^{SPAN}$")
    text = column.values.filter(shaped)
    halves = [mask(pc.ends_with(text, half, ignore_case=True)) for half in ("am", "pm")]
    whole = r"\1\2:00" if pairs == "h:m" else r"\10:\2"
    rewrites = [("(?i) ?[ap]m$", ""), (r"^(-?)(\d+:\d\d)$", whole)]
    rewrites.append((r"^(-?)(\d+:\d\d\.)", r"\10:\2"))
    for pattern, replacement in rewrites:
        text = pc.replace_substring_regex(text, pattern, replacement)
    read = pd.to_timedelta(text.to_pylist(), errors="coerce").to_numpy() / np.timedelta64(1, "s")
    seconds[shaped] = np.where(halves[0] | halves[1], read % (DAY / 2), read) + halves[1] * DAY / 2
    return seconds


def century(days: np.ndarray, short: np.ndarray) -> int:
    """The first of the hundred years that keep a column together, for years of two digits."""
    if not short.any():
        known = days[np.isfinite(days)]
        return int(np.median(_months(known)) // 12) + 1970 - 50 if len(known) else 1969
    years = np.unique(_months(days[short]) // 12 + 1970)
    gaps = np.diff(years, append=years[0] + 100)
    middle = years[gaps.argmax()] - (100 - gaps.max()) // 2
    return int((middle - 1940) % 100 + 1940 - 50)


def in_century(days: np.ndarray, first: int) -> np.ndarray:
    months = _months(days)
    start = 12 * (first - 1970)
    moved = (months - start) % 1200 + start
    return days + np.diff(np.array([months, moved], "M8[M]").astype("M8[D]"), axis=0)[0].astype(int)


def _months(days: np.ndarray) -> np.ndarray:
    return np.floor(days).astype("M8[D]").astype("M8[M]").astype(np.int64)


def from_zone(days: np.ndarray, zone: str) -> np.ndarray:
    """Local times as UTC. An hour that comes twice is taken in standard time."""
    local = pd.DatetimeIndex(np.round(days * DAY).astype("M8[s]"))
    zoned = local.tz_localize(zone, np.zeros(len(days), bool), "shift_forward")
    return days + (zoned.tz_convert(None) - local).total_seconds().to_numpy() / DAY


def proven(readings: dict[str, np.ndarray]) -> set[str]:
    """Day first or month first, for each that some value needs."""
    dmy, mdy = np.isnan(readings["dmy"]), np.isnan(readings["mdy"])
    return {order for order, only in (("dmy", mdy & ~dmy), ("mdy", dmy & ~mdy)) if only.any()}


def either_way(readings: dict[str, np.ndarray]) -> np.ndarray:
    return (readings["dmy"] < readings["mdy"]) | (readings["dmy"] > readings["mdy"])


def parts(days: np.ndarray) -> dict[str, np.ndarray]:
    """The numbers that stand for a date in a model."""
    is_open = np.where(np.isnan(days), np.nan, np.isinf(days))
    days = np.where(np.isinf(days), np.nan, days)
    seconds = np.round(days * DAY)
    moments = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
    return {
        "days": days,
        "month": moments.month.to_numpy(float),
        "day": moments.day.to_numpy(float),
        "weekday": moments.day_of_week.to_numpy(float),
        "hour": seconds % DAY / 3600,
        "open": is_open,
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


def _clock(part: dict[str, pa.Array]) -> tuple[np.ndarray, np.ndarray]:
    """The time of day in seconds, in UTC where it has a zone; and that zone in minutes, or NaN."""

    def number(name: str) -> np.ndarray:
        return pc.utf8_lpad(part[name], 1, "0").cast(pa.float64()).to_numpy()

    def equals(name: str, text: str) -> np.ndarray:
        return pc.equal(part[name], text).to_numpy(zero_copy_only=False)

    hour = np.where(equals("half", ""), number("hour"), number("hour") % 12)
    zone = (60 * number("zone") + number("zone_minute")) * np.where(equals("sign", "-"), -1, 1)
    named = pc.index_in(part["name"], pa.array(ZONES.keys())).fill_null(-1).to_numpy()
    zone = np.where(equals("sign", ""), 60 * np.array([*ZONES.values(), np.nan])[named], zone)
    minutes = 60 * (hour + 12 * equals("half", "pm")) + number("minute") - np.nan_to_num(zone)
    return 60 * minutes + number("second"), zone
