"""Numbers as people write them: either decimal mark, grouped digits, currencies and units."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.tables.cells import Column, mask
from catgrid.tables.text import joined

# These mean "missing" among numbers or dates. Among text they are levels like any other.
MARKERS = [
    *("", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing", "unknown"),
    *("<na>", "(na)", "\\n", "?", ".", "..", "...", "-", "--", "–", "—"),
    *("inf", "-inf", "+inf", "infinity", "-infinity"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
    *("0000-00-00", "0000-00-00 00:00:00", "0001-01-01", "0001-01-01 00:00:00"),
    *("0001-01-01t00:00:00", "0001-01-01t00:00:00z"),
]
MISSING, NO_UNIT = pa.array(MARKERS), pa.array([""])
EXPONENT = r"([eE][+-]?\d{1,3})?"
PLAIN = rf"^-?(\d+\.?\d*|\.\d+){EXPONENT}$"
EITHER_WAY = r"^-?[1-9]\d{0,2}\.\d{3}$"
SYMBOL = r"[A-Z]{0,2}\p{Sc}"
CURRENCY = f"{SYMBOL}|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR"
# Quick, and true of all that DRESSED matches.
ALMOST = r"^[(+-]*([A-Z]{0,2}\$|[A-Z]{3} )?[ +.,-]*\d(.*([\d%$)-]| .+))?$|^[^a-z]{0,24}[^ -~]"
DRESSED = (
    rf"^(?P<open>\(?)(?P<sign>[+-]?)(?P<before>{SYMBOL}|(?:{CURRENCY}) )? ?(?P<inner>[+-]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][+-]?\d{1,3})?)"
    r"(?P<after> ?[%\p{Sc}]| ?°[CF]?| \pL[\pL/]{0,9}[23.]?)?(?P<close>[)-]?)$"
)


@dataclass(frozen=True)
class Scan:
    """Each distinct value as read with a decimal point and with a decimal comma, or NaN."""

    point: np.ndarray
    comma: np.ndarray
    units: Column  # its rows are the distinct values

    @property
    def valid(self) -> np.ndarray:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    @property
    def ambiguous(self) -> np.ndarray:
        return np.abs(self.point - self.comma) > 0

    def marks(self) -> set[str]:
        """The decimal marks that some value proves."""
        only = {".": np.isnan(self.comma), ",": np.isnan(self.point)}
        return {mark for mark, other_fails in only.items() if (other_fails & self.valid).any()}

    def values(self, mark: str) -> np.ndarray:
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)


def missing(column: Column) -> np.ndarray:
    return mask(pc.is_in(pc.ascii_lower(column.values), MISSING))


def scan(column: Column) -> Scan:
    point = _plain(column)
    unread = np.isnan(point)
    pointed = mask(pc.match_substring(column.values, ".")) & ~unread
    comma = np.where(pointed, np.nan, point)
    if len(short := np.flatnonzero(pointed & (column.lengths <= 8) & (np.abs(point) >= 1))):
        either = short[mask(pc.match_substring_regex(column.values.take(short), EITHER_WAY))]
        comma[either] = np.round(1000 * point[either])
    codes, units = np.zeros(len(point), np.int32), NO_UNIT
    others = np.flatnonzero(unread & ~column.empty)
    if len(others):
        others = others[mask(pc.match_substring_regex(column.values.take(others), ALMOST))]
    if len(others):
        found, dressed = _dressed(column.values.take(others))
        where = others[found]
        point[where], comma[where] = dressed.point, dressed.comma
        codes[where], units = dressed.units.codes, dressed.units.values
    return Scan(point, comma, Column("", units, codes))


def _plain(column: Column) -> np.ndarray:
    if not joined(column.values).replace(b"e+", b"").translate(None, b"0123456789.-e"):
        with suppress(pa.ArrowInvalid):
            return _floats(column.values, ~column.empty)
    return _floats(column.values, column.matches(PLAIN))


def _dressed(rest: pa.Array) -> tuple[np.ndarray, Scan]:
    """Which values are numbers with something around or between the digits, and their scan."""
    if not joined(rest).isascii():
        rest = pc.utf8_normalize(rest, "NFKC")
        rest = pc.replace_substring(pc.replace_substring_regex(rest, "[−–]", "-"), "’", "'")
    parts = pc.extract_regex(rest, DRESSED)
    part = dict(zip(parts.type.names, parts.drop_null().flatten(), strict=True))
    unit = pc.utf8_trim_whitespace(pc.binary_join_element_wise(part["before"], part["after"], ""))
    signs = pc.binary_join_element_wise(
        part["open"], part["sign"], part["inner"], part["close"], ""
    )
    sign = np.select(
        [mask(pc.is_in(signs, pa.array(group))) for group in (["", "+"], ["-", "()"])],
        [1, -1],
        np.nan,
    )
    scale = sign * np.where(mask(pc.equal(unit, "%")), 100, 1)
    point, comma = (_read(part["digits"], *marks) / scale for marks in (".,", ",."))
    units = Column.of("", pa.concat_arrays([pa.array([""]), unit]))  # so code 0 is no unit
    return mask(parts.is_valid()), Scan(point, comma, Column("", units.values, units.codes[1:]))


def _read(digits: pa.Array, mark: str, group: str) -> np.ndarray:
    gap = f"[{group}' ]"
    whole = rf"\d*|[1-9]\d{{0,2}}({gap}\d{{3}})+|[1-9]\d?(,\d\d)+{gap}\d{{3}}"  # or 1,23,456
    valid = pc.match_substring_regex(digits, rf"^({whole})([{mark}]\d+)?{EXPONENT}$")
    bare = pc.replace_substring(pc.replace_substring_regex(digits, gap, ""), mark, ".")
    return _floats(bare, mask(valid) & mask(pc.match_substring_regex(bare, PLAIN)))


def _floats(text: pa.Array, valid: np.ndarray) -> np.ndarray:
    values = np.full(len(text), np.nan)
    if valid.any():
        values[valid] = (text if valid.all() else text.filter(valid)).cast(pa.float64()).to_numpy()
    return np.where(np.isinf(values), np.nan, values)
