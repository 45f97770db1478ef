"""A change of error over tables: as an estimate, a sentence, a heat map and a chart."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from catgrid.report import terms, wording
from catgrid.report.document import Answer, Axis, Chart, HeatMap, Section, Series
from catgrid.report.stats import intervals
from catgrid.report.stats.intervals import Estimate, Statistic

Finding = tuple[Answer, Section]
PERCENT = wording.signed(wording.percent)
FULL_COLOUR = 0.1  # the gain that gets a heat map's strongest shade
LOWER_IS_BETTER = "Change in error (below zero is better)"
MARKS = {-1: "▲", 1: "▼"}
RANGES = "Ranges are 95% intervals over tables."


def _statistic(gaps: pd.Series) -> Statistic:
    influence = (gaps - gaps.mean()) / len(gaps)
    return Statistic(np.exp(gaps.mean()), influence.to_numpy(), student=True)


def change(gaps: pd.Series) -> Estimate:
    """From each table's log ratio: their geometric mean less one, with Student's interval."""
    return intervals.changes([_statistic(gaps)])[0] if len(gaps) else Estimate(np.nan)


def figures(gaps: pd.Series) -> str:
    """ "−3.0% (−5.0% to −1.0%)"."""
    ends = wording.interval(found := change(gaps), PERCENT)
    return PERCENT(found.value) + f" ({ends})" * bool(ends)


def said(gaps: pd.Series, other: str = "") -> str:
    """ "3.0% better than ... (95% interval 1.0% to 5.0% better), and ahead on 9 of 12 tables"."""
    return f"{wording.versus(change(gaps), other)}, and ahead on {ahead(gaps, ' tables')}"


def ahead(gaps: pd.Series, noun: str = "") -> str:
    """On some tables, two encodings give the very same columns."""
    tied = int((gaps == 0).sum())
    return f"{(gaps < 0).sum()} of {len(gaps)}{noun}" + f" ({tied} tied)" * bool(tied)


def heading(encoding: str) -> str:
    return wording.label(terms.encoding(encoding))


def heat_map(
    name: str, title: str, first: str, gaps: Mapping[str, Mapping[str, pd.Series]], **options: bool
) -> HeatMap:
    """From the gaps by row, and then by column. `first` heads the rows' names."""
    found = {(r, c): change(g) for r, row in gaps.items() for c, g in row.items() if len(g)}
    columns = dict.fromkeys((column for _, column in found), PERCENT)
    rows = [{first: r} | {c: found.get((r, c)) for c in columns} for r in dict(found.keys())]
    shades = {key: float(np.clip(-e.value / FULL_COLOUR, 0, 1)) for key, e in found.items()}
    marks = {key: MARKS[estimate.sign] for key, estimate in found.items() if estimate.sign}
    note = f"Below zero is better, and darker. {RANGES} ▲ measurably better, ▼ measurably worse."
    return HeatMap(name, title, rows, columns, marks=marks, strengths=shades, note=note, **options)


def axis(label: str) -> Axis:
    return Axis(label, wording.signed(wording.percent_tick))


def ranges(name: str, title: str, label: str, gaps: Mapping[str, pd.Series]) -> Chart:
    """A row for each named change: its estimate, and a line for its interval."""
    series = [Series("", [0, 0], [-1, len(gaps)], "reference")]
    for row, found in enumerate(map(change, gaps.values())):
        colour = {-1: 0, 0: -1, 1: 1}[found.sign]
        series.append(Series("", [found.low, found.high], [row, row], "line", colour, marker=-1))
        series.append(Series("", [found.value], [row], colour=colour))
    x, y = axis(label), Axis("", names=list(gaps))
    note = "Lines are 95% intervals over tables, and grey ones include zero."
    return Chart(name, title, x, y, series, large=True, note=note)
