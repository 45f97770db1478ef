"""A heat map's shades, and its stand-alone SVG."""

import numpy as np

from catgrid.report import wording
from catgrid.report.document import HeatMap
from catgrid.report.figures.style import BLUES, FIRST_DARK_BLUE, INK, text_width, wrapped
from catgrid.report.stats.intervals import Estimate
from catgrid.report.templating import fill

MARGIN = 20


def shades(table: HeatMap) -> list[dict[str, tuple[str, str]]]:
    """For each row, the background and text colour of its errors. The lowest is the darkest."""
    found = [{c: v.value for c, v in row.items() if isinstance(v, Estimate)} for row in table.rows]
    values = [value for row in found for value in row.values()]
    # Half by rank, so that one very poor cell does not leave all the others alike.
    ordered = np.unique(values)
    along = (np.linspace(0, 1, len(ordered)) + (ordered - ordered[0]) / (np.ptp(ordered) or 1)) / 2
    steps = dict(zip(ordered, np.rint((1 - along) * (len(BLUES) - 1)).astype(int), strict=True))
    return [
        {
            c: (BLUES[steps[v]], "#fff" if steps[v] >= FIRST_DARK_BLUE else INK)
            for c, v in row.items()
        }
        for row in found
    ]


def draw(table: HeatMap) -> str:
    first, *columns = table.columns
    entries = [[table.entry(row, column) for column in columns] for row in table.rows]
    names = [row[first] for row in table.rows]
    widths = [text_width(column, 14) for column in columns]
    widths += [max(text_width(e.interval, 11), text_width(e.text, 17)) for r in entries for e in r]
    left = MARGIN + 12 + round(max(text_width(name, 14) for name in names))
    cell = round(max(*widths, (480 - left) / len(columns)) + 20)
    width = left + cell * len(columns) + MARGIN
    return fill(
        "heat_map.svg",
        title=wrapped(wording.printable(table.heading), width - 2 * MARGIN, 16),
        note=wrapped(wording.printable(table.note), width - 2 * MARGIN, 11),
        rows=list(zip(names, entries, shades(table), strict=True)),
        columns=columns,
        margin=MARGIN,
        left=left,
        cell=cell,
        width=width,
    )
