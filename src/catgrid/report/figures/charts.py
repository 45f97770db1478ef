"""Point, line and bar charts as SVG. Sizes are in pixels, and y runs downwards."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catgrid.report import wording
from catgrid.report.document import Axis, Chart, Series
from catgrid.report.figures import labels
from catgrid.report.figures.style import COLOURS, INK, MUTED, PAPER, text_width, wrapped
from catgrid.report.templating import fill

WIDTH, LARGE_WIDTH = 440, 900
FONT, TITLE_FONT, LINE = 12, 14, 18
LONGEST_LABEL, NAME_LINE = 54, 27  # characters
CROWD = 200  # more points than this are drawn faintly, in layers that show their density
MARKERS = [
    *("m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z", "m0-5l5 9h-10z"),
    *("m0-5l5 5-5 5-5-5z", "m0 5l5-9h-10z", "m-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z"),
]
RING = "m-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0"
Path = dict[str, Any]  # the attributes of one


class Scale:
    """From an axis's values to pixels."""

    def __init__(self, axis: Axis, values: list[ArrayLike]) -> None:
        self.axis, self.pixels = axis, (0.0, 1.0)
        along = self._along(np.concatenate([axis.includes, *map(np.ravel, values)]))
        along = along[np.isfinite(along)] if np.isfinite(along).any() else np.zeros(1)
        margin = 0.06 * np.ptp(along) or 0.1 * abs(along[0]) or 1
        self.low, self.high = along.min() - margin, along.max() + margin
        if axis.names:
            self.low, self.high = -0.5, len(axis.names) - 0.5

    def _along(self, values: ArrayLike) -> np.ndarray:
        values = np.asarray(values, float)
        return np.log10(np.where(values > 0, values, np.nan)) if self.axis.log else values

    def __call__(self, values: ArrayLike) -> np.ndarray:
        return np.interp(self._along(values), (self.low, self.high), self.pixels).round(1)

    @property
    def length(self) -> float:
        return abs(self.pixels[1] - self.pixels[0])

    def widen(self, per_pixel: float) -> None:
        more = (per_pixel * self.length - self.high + self.low) / 2
        self.low, self.high = self.low - more, self.high + more

    def ticks(self, upright: bool) -> list[tuple[float, str]]:
        """Their pixels and labels, thinned until the labels have room."""
        names = [wording.shortened(name, 2 * NAME_LINE) for name in self.axis.names]
        at = [*map(float, range(len(names)))] or self._round_values()
        write = self.axis.write or wording.compact
        names = names or [write(value).replace(".0 ", " ") for value in at]
        pixels = self(at)
        room = FONT if upright else max(text_width(name, FONT) for name in names) + 6
        step = math.ceil(room / max(np.abs(np.diff(pixels)).min(initial=room), 1))
        return list(zip(pixels, names, strict=True))[::step]

    def lines(self, name: str) -> list[str]:
        return textwrap.wrap(name, NAME_LINE, max_lines=2, placeholder="…")

    def _round_values(self) -> list[float]:
        low, high = self.low, self.high
        if self.axis.log:
            powers = range(math.floor(low), math.ceil(high) + 1)
            low, high = 10**low, 10**high
            for steps in ([1], [1, 3], [1, 2, 5]):
                at = [v for p in powers for step in steps if low <= (v := step * 10.0**p) <= high]
                if len(at) >= 3:
                    return at
        power = 10.0 ** math.floor(math.log10((high - low) / 7))
        step = next(k * power for k in (1, 2, 5, 10, 20) if k * power >= (high - low) / 7)
        return [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def draw(chart: Chart, narrow: bool = False) -> str:
    """`narrow` draws a large chart for a phone."""
    width = LARGE_WIDTH if chart.large and not narrow else WIDTH
    title = wrapped(wording.printable(chart.heading), width - 8, TITLE_FONT)
    x, y = _scales(chart, width, top=LINE * len(title) + 12)
    paths, stacked = [], dict[tuple[float, bool], float]()
    for series in chart.series:
        if series.style == "columns":
            paths.append(_columns(series, x, y, stacked))
        else:
            paths += _paths(series, x(series.x), y(series.y), float(x(0)))
    bottom = max(y.pixels)
    key = list(_key(chart, width, bottom + 58))
    height = key[-1][1] + 12 if key else bottom + 46
    parts = {"x": x, "y": y, "paths": paths, "key": key, "labels": list(_labels(chart, x, y))}
    return fill("chart.svg", chart=chart, title=title, width=width, height=height, **parts)


def _scales(chart: Chart, width: int, top: int) -> tuple[Scale, Scale]:
    xs, ys = [s.x for s in chart.series], [s.y for s in chart.series]
    if bars := [np.ravel(series.x) for series in chart.series if series.style == "bars"]:
        ends = np.append(bars, 0)
        xs += [0, ends.max() + 180 / width * np.ptp(ends)]  # room for the labels
    if columns := [series for series in chart.series if series.style == "columns"]:
        heights = np.array([series.y for series in columns], float)
        ys += [0, heights.clip(0).sum(axis=0), heights.clip(None, 0).sum(axis=0)]
    x, y = Scale(chart.x, xs), Scale(chart.y, ys)
    row = 32 if any(len(name) > NAME_LINE for name in chart.y.names) else 22
    height = row * len(chart.y.names) or chart.height or (440 if chart.large else 250)
    y.pixels = (top, top + height) if chart.y.names else (top + height, top)
    left = max(32, *(text_width(line, FONT) for _, name in y.ticks(True) for line in y.lines(name)))
    x.pixels = (round(left) + (30 if chart.y.label else 10), width - 16)
    if chart.equal:
        per_pixel = max((scale.high - scale.low) / scale.length for scale in (x, y))
        x.widen(per_pixel)
        y.widen(per_pixel)
    return x, y


def _colour(series: Series) -> str:
    return COLOURS[series.colour % len(COLOURS)] if series.colour >= 0 else MUTED


def _paths(series: Series, x: np.ndarray, y: np.ndarray, zero: float) -> list[Path]:
    """From the series' pixels. `zero` is where its bars start."""
    points = zip(x.tolist(), y.tolist(), strict=True)
    at = [f"{a:g} {b:g}" for a, b in points if math.isfinite(a + b)]
    style, colour, line = series.style, _colour(series), "M" * bool(at) + "L".join(at)
    if style == "front":  # faint, as labels cross it
        return [{"d": line, "stroke": MUTED, "stroke-width": 5, "opacity": 0.18}]
    if style == "reference":
        return [{"d": line, "stroke": MUTED, "stroke-dasharray": "5 4"}]
    if style in ("band", "columns"):
        return [{"d": line, "fill": colour, "opacity": 0.2 if style == "band" else 1}]
    if style == "bars":
        bars = "".join(f"M{point}H{zero:g}" for point in at)
        return [{"d": bars, "stroke": colour, "stroke-width": 12}]
    if style == "ring":
        return [{"d": "".join(f"M{point}{RING}" for point in at), "stroke": INK}]
    if style == "points" and len(at) > CROWD:
        look = {"stroke": colour, "stroke-width": 5, "stroke-linecap": "round", "opacity": 0.35}
        return [look | {"d": "".join(f"M{point}h0" for point in at[k::10])} for k in range(10)]
    marker = max(series.colour, 0) if series.marker is None else series.marker
    marks = "".join(f"M{point}{MARKERS[marker % len(MARKERS)]}" for point in at if marker >= 0)
    joined = [{"d": line, "stroke": colour, "stroke-width": 2}] * (style == "line")
    return [*joined, {"d": marks, "fill": colour, "stroke": PAPER, "stroke-width": 0.7}]


def _columns(series: Series, x: Scale, y: Scale, stacked: dict[tuple[float, bool], float]) -> Path:
    """Upright bars, on top of those that `stacked` has seen."""
    centres, bars = x(series.x), []
    half = 0.42 * np.diff(centres).min(initial=x.length / 4)
    for centre, value in zip(centres, np.nan_to_num(np.asarray(series.y, float)), strict=True):
        start = stacked.get((centre, value > 0), 0)
        stacked[centre, value > 0] = start + value
        bars.append(f"M{centre - half:.1f} {y(start)}V{y(start + value)}h{2 * half:.1f}V{y(start)}")
    return {"d": "".join(bars), "fill": _colour(series)}


def _key(chart: Chart, width: int, y: float) -> Iterator[tuple[float, float, str, list[Path]]]:
    """The legend's entries, flowing from row to row: a text's place, the text and its sample."""
    x = 4.0
    for series in (series for series in chart.series if series.name):
        text = wording.shortened(series.name, LONGEST_LABEL)
        if x > 4 and x + 24 + text_width(text, FONT) > width:
            x, y = 4.0, y + LINE
        box, line = ([3, 15, 15, 3], [-5, -5, 5, 5]), ([1, 16], [0, 0])
        shapes = {"band": box, "columns": box, "points": ([9], [0]), "ring": ([9], [0])}
        across, down = shapes.get(series.style, line)
        yield x + 24, y, text, _paths(series, np.add(across, x), np.add(down, y), x)
        x += 34 + text_width(text, FONT)


def _labels(chart: Chart, x: Scale, y: Scale) -> Iterator[tuple[str, str, float, float, str]]:
    """Each label that has room: its text, how and where that is anchored, and its leader."""
    if not chart.labels:
        return
    across, down, names = zip(*chart.labels, strict=True)
    texts = [wording.shortened(name, LONGEST_LABEL) for name in names]
    anchors = np.column_stack([x(across), y(down)])
    sizes = np.array([(text_width(text, FONT), 1.25 * FONT) for text in texts])
    points = np.vstack([np.column_stack([x(s.x), y(s.y)]) for s in chart.series])
    taken = np.hstack([points - 4, points + 4])[np.isfinite(points).all(axis=1)]
    bounds = np.sort([x.pixels, y.pixels]).T.ravel()
    for number, box, end in labels.place(anchors, sizes, taken, bounds):
        anchor = anchors[number]
        leader = "" if end is None else "M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*anchor, *end)
        side, at = ("start", box[0]) if anchor[0] <= box[0] else ("end", box[2])
        if box[0] < anchor[0] < box[2]:
            side, at = "middle", anchor[0]
        yield texts[number], side, round(at, 1), round(box[3] - 3.5, 1), leader
