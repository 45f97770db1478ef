"""Point and line charts. Sizes are in points, and fixed: Matplotlib's layout engines are slow."""

import io
import math
import re
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Scale
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

from catgrid.report import wording
from catgrid.report.document import SYNTHETIC, Axis, Chart, Series
from catgrid.report.figures import labels
from catgrid.report.figures.style import COLOURS, INK, MUTED, RULE, text_width, wrapped

FONT, LABEL_FONT, TITLE_FONT, LINE = 11, 10, 12, 15
LONGEST_LABEL = 30
POINT_RADIUS = 3.5
MARKERS = "os^DvPX<>p*h"
STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": FONT,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.xmargin": 0.08,
    "axes.ymargin": 0.08,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
}


def draw(chart: Chart) -> str:
    settings: Any = STYLE | {"svg.hashsalt": chart.name}
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # whatever the user's matplotlibrc says
        matplotlib.rcParams.update(settings)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw the text
        stream = io.StringIO()
        blank = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        FigureCanvasSVG(_figure(chart)).print_svg(stream, metadata=blank)
    svg = stream.getvalue()
    # Group names would repeat between the charts of one page.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def _figure(chart: Chart) -> Figure:
    width, plot_height = (620, 480) if chart.large else (360, 18 * len(chart.y.names) or 210)
    title = wrapped(wording.printable(chart.title), width - 16, TITLE_FONT)
    key = _key_rows(chart.key or [s for s in chart.series if s.name], width - 16)
    bottom = 46 + LINE * len(key)
    height = bottom + plot_height + LINE * (len(title) + chart.synthetic + 1)
    figure = Figure((width / 72, height / 72), dpi=72)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    for series in chart.series:
        _plot(axes, series)
    _ticks(axes.xaxis, chart.x)
    names = _ticks(axes.yaxis, chart.y)
    left = max(text_width(name, FONT) for name in ["", *names]) + (28 if chart.y.label else 12)
    box = np.array([left, bottom, width - left - 20, plot_height])
    axes.set_position(tuple(box / [width, height, width, height]))
    for number, line in enumerate(title):
        _write(figure, 8, height - LINE * (number + 0.8), line, size=TITLE_FONT, weight="bold")
    if chart.synthetic:
        _write(figure, 8, height - LINE * (len(title) + 0.8), SYNTHETIC, color=MUTED)
    _write(figure, left + box[2] / 2, bottom - 29, chart.x.label, ha="center", color=MUTED)
    upright = {"ha": "center", "rotation": 90, "color": MUTED}
    _write(figure, 12, bottom + plot_height / 2, chart.y.label, **upright)
    _draw_key(figure, key)
    _draw_labels(figure, axes, chart)
    return figure


def _write(figure: Figure, x: float, y: float, text: str, **look: Any) -> None:
    figure.text(x / 72, y / 72, text, va="center", transform=figure.dpi_scale_trans, **look)


def _stroke(figure: Figure, x: Any, y: Any, **look: Any) -> None:
    inches = np.divide([x, y], 72)
    figure.add_artist(Line2D(inches[0], inches[1], transform=figure.dpi_scale_trans, **look))


def _look(series: Series) -> dict[str, Any]:
    if series.style == "front":
        return {"color": MUTED, "linewidth": 1, "drawstyle": "steps-post"}
    if series.style == "reference":
        return {"color": MUTED, "linewidth": 1.2, "linestyle": "--"}
    if series.style == "ring":
        return {"color": INK, "linestyle": "", "marker": "o", "markersize": 12, "fillstyle": "none"}
    marker = series.colour if series.marker is None else series.marker
    return {
        "color": COLOURS[series.colour % len(COLOURS)] if series.colour >= 0 else MUTED,
        "marker": MARKERS[marker % len(MARKERS)] if marker >= 0 else "",
        "markersize": 5 if series.style == "line" else 7,
        "markeredgecolor": "white",
        "markeredgewidth": 0.5,
        "linestyle": "-" if series.style == "line" else "",
        "linewidth": 1.6 if marker >= 0 else 5,
    }


def _plot(axes: Axes, series: Series) -> None:
    look = _look(series)
    if series.style == "bars":
        axes.hlines(series.y, 0, series.x, color=look["color"], linewidth=2)
        ends = np.append(series.x, 0)
        axes.update_datalim([(ends.max() + 0.4 * np.ptp(ends), 0)])  # room for the labels
    axes.plot(series.x, series.y, **look)


def _ticks(scale: Scale, axis: Axis) -> list[str]:
    """Set the ticks, and return their labels."""
    low, high = scale.get_view_interval()
    if axis.names:
        at = list(np.arange(len(axis.names), dtype=float))
        ends = (-0.5, len(at) - 0.5)
        across = scale is scale.axes.xaxis
        scale.axes.set(**({"xlim": ends} if across else {"ylim": ends[::-1]}))
        step = math.ceil(len(at) / 7) if across else 1
        at, names = at[::step], [wording.shortened(name, 28) for name in axis.names[::step]]
    else:
        at = _round_values(low, high, axis.log)
        names = [(axis.write or wording.compact)(value).replace(".0 ", " ") for value in at]
    scale.set_major_locator(FixedLocator(at))
    scale.set_major_formatter(FixedFormatter(names))
    scale.set_minor_locator(NullLocator())
    return names


def _round_values(low: float, high: float, log: bool) -> list[float]:
    if log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for steps in ([1], [1, 3], [1, 2, 5]):
            at = [v for p in powers for step in steps if low <= (v := step * 10.0**p) <= high]
            if len(at) >= 3:
                return at[:: math.ceil(len(at) / 6)]
    values = MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(low, high)
    return [value for value in values if low <= value <= high]


def _key_rows(entries: list[Series], width: float) -> list[list[tuple[float, Series]]]:
    """The legend's entries and their offsets, flowing from row to row."""
    rows: list[list[tuple[float, Series]]] = []
    x = width
    for entry in entries:
        length = 28 + text_width(wording.shortened(entry.name, LONGEST_LABEL), LABEL_FONT)
        if x + length > width:
            rows.append([])
            x = 0
        rows[-1].append((x, entry))
        x += length
    return rows


def _draw_key(figure: Figure, rows: list[list[tuple[float, Series]]]) -> None:
    for number, row in enumerate(reversed(rows)):
        y = LINE * (number + 0.8)
        for x, entry in row:
            _stroke(figure, np.add(x, [10, 16, 22]), [y] * 3, markevery=[1], **_look(entry))
            _write(figure, x + 27, y, wording.shortened(entry.name, LONGEST_LABEL), size=LABEL_FONT)


def _draw_labels(figure: Figure, axes: Axes, chart: Chart) -> None:
    if not chart.labels:
        return
    texts = [wording.shortened(text, LONGEST_LABEL) for *_, text in chart.labels]
    anchors = axes.transData.transform([label[:2] for label in chart.labels])
    sizes = np.array([(text_width(text, LABEL_FONT) + 2, 1.25 * LABEL_FONT) for text in texts])
    points = axes.transData.transform(np.vstack([line.get_xydata() for line in axes.lines]))
    taken = np.hstack([points - POINT_RADIUS, points + POINT_RADIUS])
    for number, box in labels.place(anchors, sizes, taken, np.array(axes.bbox.extents)):
        anchor = anchors[number]
        if len(leader := labels.leader(anchor, box)):
            _stroke(figure, *leader[[0, -1]].T, color=MUTED, linewidth=0.6)
        side, x = ("left", box[0] + 1) if anchor[0] <= box[0] else ("right", box[2] - 1)
        if box[0] < anchor[0] < box[2]:
            side, x = "center", anchor[0]
        _write(figure, x, (box[1] + box[3]) / 2, texts[number], size=LABEL_FONT, ha=side)
