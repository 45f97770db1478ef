"""A column's numbers or dates, with what is ambiguous settled by the rest of its file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catgrid.core.errors import CatgridError
from catgrid.tables import dates, numbers
from catgrid.tables.cells import Column, Table
from catgrid.tables.options import Options

SAMPLE = 2_000  # rows in which other columns are searched for evidence


@dataclass(frozen=True)
class Parsed:
    """One entry for each of a column's distinct values."""

    values: np.ndarray  # float64; NaN where missing or stray
    stray: np.ndarray  # neither readable nor a usual way to say "missing"
    style: str = ""  # the decimal mark or date order, if the column shows or needs one
    unit: str = ""
    doubt: str = ""  # why `values` is only a guess

    @property
    def valid(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def sure(self) -> np.ndarray:
        if self.doubt:
            raise CatgridError(self.doubt)
        return self.values


class Parser:
    """A value that can be read two ways follows, in this order: the other values of its column,
    the user's option, the file's other columns, the training file, and custom.
    """

    def __init__(self, table: Table, options: Options, trained_separator: str | None = None):
        self.table = table
        self.options = options
        self.trained_separator = trained_separator

    def numbers(self, column: Column, unit: str | None = None, style: str = "") -> Parsed:
        """`unit` and `style` are those of this column in the training file."""
        scan = numbers.scan(column)
        if unit is None:
            weights = np.bincount(scan.units.codes, column.counts * scan.valid, minlength=1)
            unit = scan.units.values[weights.argmax()].as_py()
        mark, doubt = _only(scan.marks()), ""
        if not mark and scan.ambiguous.any():
            mark = self._decimal(column.texts(scan.ambiguous)[0], style)
            if not mark:
                doubt = (
                    f"{self.table.locate(column, scan.ambiguous)}, whose mark could be a decimal "
                    "mark or separate thousands. Give --decimal '.' or --decimal ','."
                )
        values = scan.values(mark or ".")
        values[~_fits_unit(scan.units, values, unit)] = np.nan
        return Parsed(values, _stray(column, values), mark, unit, doubt)

    def dates(self, column: Column, style: str = "") -> Parsed:
        if (column.matches(dates.SERIAL) | numbers.missing(column)).all():
            serials = numbers.scan(column).values(".")
            return Parsed(serials - dates.SERIAL_OF_1970, _stray(column, serials))
        readings = dates.scan(column)
        proven = dates.proven(readings)
        order, doubt = _only(proven), ""
        if (self.options.date_order or style) == "ymd" and not np.isnan(readings["ymd"]).all():
            order = "ymd"
        either = np.abs(readings["dmy"] - readings["mdy"]) > 0
        if proven and not order:
            day_first, month_first = (
                self.table.locate(column, np.isnan(readings[other]) & ~np.isnan(readings[own]))
                for own, other in (("dmy", "mdy"), ("mdy", "dmy"))
            )
            doubt = f"{day_first}, but {month_first}. Write all its dates in one order."
        elif not order and either.any():
            if column.matches(r"^\d\d?\.")[either].all():  # points usually mean day first
                style = "" if style == "mdy" else "dmy"
            order = self.options.date_order or self._date_order or style
            if not order:
                doubt = (
                    f"{self.table.locate(column, either)}, which could have the day or the month "
                    "first. Give --date-order dmy or --date-order mdy."
                )
        values = readings[order] if order else np.fmin(readings["dmy"], readings["mdy"])
        return Parsed(values, _stray(column, values), order, doubt=doubt)

    def _decimal(self, example: str, trained: str) -> str:
        if mark := self.options.decimal or self._mark:
            return mark
        separator = self.table.separator
        if trained and separator in (None, self.trained_separator):
            return trained
        # Where commas are decimal marks, programs separate fields with semicolons.
        return "." if separator == "," or (separator != ";" and "," not in example) else ""

    @cached_property
    def _samples(self) -> list[Column]:
        rows = np.arange(min(len(self.table.rows), SAMPLE))
        return [column.take(rows) for column in self.table]

    @cached_property
    def _mark(self) -> str:
        scans = [(numbers.scan(column), numbers.missing(column)) for column in self._samples]
        marks = {mark for scan, gap in scans if (scan.valid | gap).all() for mark in scan.marks()}
        # Where numbers are stored as numbers, their point says nothing about those typed as text.
        return _only(marks if self.table.separator else marks - {"."})

    @cached_property
    def _date_order(self) -> str:
        return _only({order for c in self._samples for order in dates.proven(dates.scan(c))})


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
