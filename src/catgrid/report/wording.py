"""How numbers and lists are written."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from catgrid.core.metrics import SCORES
from catgrid.report.stats.intervals import Estimate, Statistic, changes, differences
from catgrid.report.terms import TERMS

Format = Callable[[float], str]
Columns = dict[str, Format]  # a table's headings, each with its numbers' format or else `str`
ABSENT = "–"
# Two errors are called equal only where the interval rules out a relative difference this large.
MARGIN = 0.02


def number(value: float, digits: int = 3) -> str:
    """At least this many significant digits, with an exponent only at extreme sizes."""
    if not value:
        return "0"
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    return f"{value:,.{decimals}f}".replace("-", "−")


def fixed(value: float, decimals: int = 2) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−").replace("inf", "∞")


def whole(value: float) -> str:
    return fixed(value, 0)


def compact(value: float) -> str:
    """For an axis: no trailing zeros, and a letter for thousands and millions."""
    for letter, count in (("M", 1e6), ("k", 1e3)):
        if count <= abs(value) < 1e10:
            return compact(value / count) + letter
    return f"{value:z.6g}".replace("-", "−")


def percent(value: float, decimals: int = 1) -> str:
    return fixed(100 * value, decimals) + "%"


def chance(value: float) -> str:
    """A probability, with two digits of its distance from 0 or from 1."""
    return fixed(value, 1 - math.floor(math.log10(max(min(value, 1 - value), 1e-12))))


def signed(write: Format) -> Format:
    return lambda value: "+" * bool(value > 0 and write(value) != write(0)) + write(value)


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else fixed(value, 3)


def p_is(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {p_value(value)}"


def seconds(value: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= size:
            return f"{number(value / size, 2)} {unit}"
    return f"{whole(value * 1e9)} ns" if value else "0 s"


def size(value: float) -> str:
    for unit, count in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if value >= count:
            return f"{number(value / count, 2)} {unit}"
    return f"{whole(value)} B"


def megabytes(value: float) -> str:
    return f"{whole(value)} MB"


def interval(estimate: Estimate, write: Format) -> str:
    """The ends of an interval, or nothing if it has none."""
    return "" if math.isnan(estimate.low) else f"{write(estimate.low)} to {write(estimate.high)}"


def with_interval(estimate: Estimate, write: Format) -> str:
    ends = interval(estimate, write)
    return write(estimate.value) + (f" (95% interval {ends})" if ends else "")


def versus(change: Estimate, other: str = "", amount: Format = percent) -> str:
    """A change of error in words: "3.0% better than ... (95% interval 1.0% to 5.0% better)"."""
    words = direction(change.value, amount) + (f" than {other}" if other else "")
    if math.isnan(change.low):
        return words
    near, far = sorted([change.low, change.high], key=abs if change.sign else float)
    start = amount(abs(near)) if change.sign else direction(near, amount)
    return f"{words} (95% interval {start} to {direction(far, amount)})"


def direction(change: float, amount: Format = percent) -> str:
    return f"{amount(abs(change))} {'better' if change < 0 else 'worse'}"


def listed(items: Iterable[str], most: int = 5) -> str:
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def uncapitalised(label: str) -> str:
    """A label for the middle of a sentence. Abbreviations keep their capitals."""
    return label if label[:2].isupper() else label[:1].lower() + label[1:]


def label(name: str) -> str:
    """A name from a sentence, for a table or a chart. A user's own keeps its spelling."""
    words = re.sub("^(an?|the) ", "", name)
    return words if "_" in words.split(" ")[0] else capitalised(words)


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: object) -> str:
    """One line with no control characters, which XML refuses and terminals obey."""
    line = str(text)
    return line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)


def shortened(text: str, most: int) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")


@dataclass(frozen=True)
class Metric:
    """The report reckons in errors, of which a score's is 1 less the score, and shows the metric.

    Two errors differ by a percentage, and two scores by an amount.
    """

    key: str
    name: str
    meaning: str
    percentage: bool = False
    loss: str = ""  # what a row adds to it, if it is a mean over rows

    def write(self, value: float) -> str:
        if self.percentage:
            return percent(value, 2)
        return fixed(value, 4) if self.higher else number(value, 4)

    def tick(self, value: float) -> str:
        return percent_tick(value) if self.percentage else compact(value)

    @property
    def higher(self) -> bool:
        return self.key in SCORES

    @property
    def better(self) -> str:
        return f"{'higher' if self.higher else 'lower'} is better"

    def shown(self, error: Estimate) -> Estimate:
        flipped = Estimate(1 - error.value, max(1 - error.high, 0), 1 - error.low)
        return flipped if self.higher else error

    def compare(self, pairs: list[tuple[Statistic, Statistic]]) -> list[Estimate]:
        """How much worse the first of each pair is, with intervals that hold all at once."""
        return differences(pairs) if self.higher else changes([a / b for a, b in pairs])

    def gap(self, value: float) -> str:
        """A difference between two values, which must not pass for a relative change."""
        return signed(self.write)(value).replace("%", " points")

    def amount(self, change: float) -> str:
        return self.gap(change).removeprefix("+") if self.higher else percent(change)

    def change(self, change: float) -> str:
        return direction(change, self.amount)

    def versus(self, change: Estimate, other: str = "") -> str:
        return versus(change, other, self.amount)


def percent_tick(value: float) -> str:
    return compact(100 * value) + "%"


METRICS = {key: Metric(key, **words) for key, words in TERMS["metric"].items()}
