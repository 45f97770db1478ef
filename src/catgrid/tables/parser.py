"""A column's numbers or dates, with what is ambiguous settled by the rest of its file."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from catgrid.core.errors import CatgridError
from catgrid.tables import cells, dates, numbers
from catgrid.tables.cells import Column, RawTable, kind_of
from catgrid.tables.options import Options

SECONDS = "seconds"
SEVERAL = "several"


@dataclass(frozen=True)
class Parsed:
    """One entry for each of a column's distinct values."""

    values: np.ndarray  # float64; NaN where missing or stray
    stray: np.ndarray  # neither readable nor a usual way to say "missing"
    style: str = ""  # the decimal mark or date order, if the column shows or needs one
    unit: str = ""
    doubt: str = ""  # why `values` is only a guess
    calendar: dict[str, Any] = field(default_factory=dict)  # of dates: `zone` and `century`

    @property
    def valid(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def fractional(self) -> bool:
        return bool((self.values > np.floor(self.values)).any())

    def sure(self) -> np.ndarray:
        if self.doubt:
            raise CatgridError(self.doubt)
        return self.values


@dataclass
class Parser:
    """A value that can be read two ways follows, in this order: the other values of its column,
    the user's option, the file's other columns, the training file, and custom.

    What a rule asks of a column's other values must be among the `traits`.
    """

    table: RawTable
    options: Options
    trained_separator: str | None = None
    top: Parser | None = None  # of the file's first block, if `table` is a later one

    def numbers(self, column: Column, unit: str | None = None, style: str = "") -> Parsed:
        """`unit` and `style` are those of this column in the training file."""
        scan = numbers.scan(column)
        if unit == SECONDS or (unit is None and _is_durations(column, scan)):
            plain = self.numbers(column, "", style * (":" not in style))
            # Beside 1:02:07, a time such as 58:30 has left out its hours.
            mixed = column.matches(r"^-?\d+:\d\d$").any() and column.matches(r":\d\d:").any()
            style = "m:s" if style == "m:s" or (mixed and unit is None) else "h:m"
            clock = dates.durations(column, style)
            values = np.where(np.isnan(clock), plain.values, clock)
            return Parsed(values, _stray(column, values), style, SECONDS, plain.doubt)
        if unit is None:
            weights = np.bincount(scan.units.codes, column.counts * scan.valid, minlength=1)
            unit = scan.units.values[weights.argmax()].as_py()
        mark, doubt = _only(scan.marks()), ""
        if not mark and scan.ambiguous.any():
            mark = self.decimal(column.texts(scan.ambiguous)[0], style)
            if not mark:
                doubt = (
                    f"{self.table.locate(column, scan.ambiguous)}, whose mark could be a decimal "
                    "mark or separate thousands. Give --decimal '.' or --decimal ','."
                )
        values = scan.values(mark or ".")
        values[~_fits_unit(scan.units, values, unit)] = np.nan
        return Parsed(values, _stray(column, values), mark, unit, doubt)

    def dates(self, column: Column, trained: dict[str, Any] | None = None) -> Parsed:
        """`trained` is this column's entry in the schema."""
        parsed, readings = self._ordered(column, trained["style"] if trained else "")
        days, offsets = parsed.values, readings["offset"]
        if not np.isfinite(days).any():
            return parsed
        short = np.isfinite(days) & (readings["short"] == 1)
        own = _zone(column, offsets[np.isfinite(days)])
        calendar = trained or {"zone": own, "century": dates.century(days, short)}
        days[short] = dates.in_century(days[short], calendar["century"])
        local = np.isfinite(days) & np.isnan(offsets) & (not _zone(column, offsets[:0]))
        zone, doubt = calendar["zone"], ""
        if zone == SEVERAL and local.any():
            doubt = (
                f"{self.table.locate(column, local)} with no time zone, and the times to train on "
                "have several. Give each time its zone, as in 2024-01-31 09:00-08:00."
            )
        elif zone and local.any():
            days[local] = dates.from_zone(days[local], zone)
        elif not zone and own not in ("", "+00:00", "UTC"):
            doubt = (
                f"{column.name!r} has times with a zone, and those in training had none. Give "
                "them without it, as local times like those."
            )
        return replace(parsed, doubt=parsed.doubt or doubt, calendar=calendar)

    def _ordered(self, column: Column, style: str) -> tuple[Parsed, dict[str, np.ndarray]]:
        readings = dates.scan(column)
        if np.isnan([readings[order] for order in dates.ORDERS]).all():
            serials = readings["ymd"]
            if (column.matches(dates.SERIAL) | numbers.missing(column)).all():
                serials = numbers.scan(column).values(".") - dates.SERIAL_OF_1970
            return Parsed(serials, _stray(column, serials)), readings
        proven = dates.proven(readings)
        order, doubt = _only(proven), ""
        if (self.options.date_order or style) == "ymd" and np.isfinite(readings["ymd"]).any():
            order = "ymd"
        either = dates.either_way(readings)
        if proven and not order:
            day_first, month_first = (
                self.table.locate(column, np.isnan(readings[other]) & ~np.isnan(readings[own]))
                for own, other in (("dmy", "mdy"), ("mdy", "dmy"))
            )
            doubt = f"{day_first}, but {month_first}. Write all its dates in one order."
        elif not order and either.any():
            if column.matches(dates.POINTED)[either].all():  # points usually mean day first
                style = "" if style == "mdy" else "dmy"
            order = self.options.date_order or (self.top or self)._date_order or style
            if not order:
                doubt = (
                    f"{self.table.locate(column, either)}, which could have the day or the month "
                    "first. Give --date-order dmy or --date-order mdy."
                )
        values = readings[order] if order else np.fmin(readings["dmy"], readings["mdy"])
        return Parsed(values, _stray(column, values), order, doubt=doubt), readings

    def decimal(self, example: str, trained: str) -> str:
        if mark := self.options.decimal or (self.top or self)._mark:
            return mark
        separator = self.table.separator
        if trained and separator in (None, self.trained_separator):
            return trained
        # Where commas are decimal marks, programs separate fields with semicolons.
        commas = separator == "," or self.table.typed  # a frame reads as its CSV would
        return "." if commas or (separator != ";" and "," not in example) else ""

    @cached_property
    def _sample(self) -> Column:
        """The top of every column of text, end to end."""
        top = self.table.raw[: cells.SAMPLE].columns
        texts = (column.cast(pa.string()) for column in top if kind_of(column.type) == "text")
        return Column.stacked(texts, pa.string())

    @cached_property
    def _mark(self) -> str:
        scan = numbers.scan(self._sample)
        codes = self._sample.codes.reshape(-1, min(len(self.table.rows), cells.SAMPLE))
        numeric = codes[(scan.valid | numbers.missing(self._sample))[codes].all(axis=1)].ravel()
        marks = replace(scan, point=scan.point[numeric], comma=scan.comma[numeric]).marks()
        # Where numbers are stored as numbers, their point says nothing about those typed as text.
        return _only(marks if self.table.separator else marks - {"."})

    @cached_property
    def _date_order(self) -> str:
        return _only(dates.proven(dates.scan(self._sample)))


def traits(column: Column, as_dates: bool, unit: str) -> list[np.ndarray]:
    """All that tells one value from another, as evidence on its column or as a cell to refuse."""
    scan = numbers.scan(column)
    found = [numbers.missing(column), np.isnan(scan.point), np.isnan(scan.comma), scan.ambiguous]
    if as_dates:
        readings = dates.scan(column)
        found += [test(readings[order]) for order in dates.ORDERS for test in (np.isnan, np.isinf)]
        shapes = [column.matches(shape) for shape in (dates.SERIAL, dates.POINTED)]
        return [*found, *shapes, dates.either_way(readings), readings["offset"]]
    units = scan.units
    telling = units.among(["", unit]) | units.matches(numbers.CURRENCY)
    found.append(np.where(telling[units.codes], units.codes, -1))
    if unit == SECONDS:
        found.append(np.isnan(dates.durations(column, "h:m")))
    return [*found, np.abs(scan.point) <= 1, np.abs(scan.comma) <= 1]


def _is_durations(column: Column, scan: numbers.Scan) -> bool:
    if column.kind == "duration" or scan.valid.all():
        return column.kind == "duration"
    shaped = any(re.match(dates.DURATION, text) for text in column.values[:10].to_pylist())
    return shaped and column.matches(dates.DURATION).sum() > scan.valid.sum()


def _zone(column: Column, minutes: np.ndarray) -> str:
    """The zone of a typed column, or the one offset that its values have."""
    if column.source is not None and getattr(column.source.type, "tz", None):
        return column.source.type.tz
    found = np.unique(minutes[~np.isnan(minutes)]).astype(int)
    names = [f"{'+-'[int(m < 0)]}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in found]
    return SEVERAL if len(names) > 1 else "".join(names)


def _only(found: set[str]) -> str:
    return min(found) if len(found) == 1 else ""


def _stray(column: Column, values: np.ndarray) -> np.ndarray:
    unread = np.isnan(values)
    return unread & ~numbers.missing(column) if unread.any() else unread


def _fits_unit(units: Column, values: np.ndarray, unit: str) -> np.ndarray:
    """Whether each value is on the column's scale: 5 kg is not, among pounds or plain numbers."""
    if len(units.values) == 1 and unit != "%":
        return np.ones(len(values), bool)
    fits = np.array([text == unit for text in units.values.to_pylist()])
    currencies = units.matches(f"^({numbers.CURRENCY})$")
    if not unit and currencies.sum() == 1:
        fits |= currencies
    # Among percentages, a bare 0.12 is a fraction, but a bare 12 is anyone's guess.
    bare = (units.codes == 0) & ((unit != "%") | (np.abs(values) <= 1))
    return fits[units.codes] | bare
