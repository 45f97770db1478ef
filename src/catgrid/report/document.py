"""The report as data, before it becomes HTML, Markdown, LaTeX, CSV or SVG."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import pandas as pd
from numpy.typing import ArrayLike

from catgrid.report import wording
from catgrid.report.figures.style import BLUES
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import Columns, Format, Metric

SYNTHETIC = "Synthetic data"
PHONE_CHARACTERS = 48
MOST_UNFOLDED = 10  # rows, for a table that is not the point of its section


@dataclass
class Exhibit:
    """A table or figure. Its name, after its chapter's prefix, also names its files."""

    name: str
    title: str
    note: str = field(default="", kw_only=True)
    synthetic: bool = field(default=False, kw_only=True)

    @property
    def heading(self) -> str:
        return self.title + f" ({SYNTHETIC.lower()})" * self.synthetic


class Written(NamedTuple):
    """What a table shows for one value."""

    text: str
    interval: str = ""

    @property
    def whole(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text


@dataclass
class Table(Exhibit):
    """Rows of text, numbers or estimates. The columns that have a format are the numeric ones."""

    rows: list[dict[str, Any]]
    formats: Mapping[str, Format] = field(default_factory=dict)
    folded: bool = False
    most: int | None = field(default=None, kw_only=True)  # rows to show; the CSV has them all
    private: bool = field(default=False, kw_only=True)  # it quotes single rows of the data

    @classmethod
    def of(cls, name: str, title: str, columns: Columns, rows: Iterable, **options: Any) -> Self:
        """From rows that give their values in the order of the columns."""
        formats = {heading: write for heading, write in columns.items() if write is not str}
        named = [dict(zip(columns, row, strict=True)) for row in rows]
        return cls(name, title, named, formats, **options)

    @cached_property
    def columns(self) -> list[str]:
        """Those that hold anything."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if not all(_absent(row.get(name)) for row in self.rows)]

    def entry(self, row: dict[str, Any], column: str) -> Written:
        value = row.get(column)
        if _absent(value):
            return Written(wording.ABSENT if column in self.formats else "")
        if isinstance(value, str):
            return Written(value)
        write = self.formats[column]
        if isinstance(value, Estimate):
            return Written(write(value.value), wording.interval(value, write))
        return Written(write(row[column]))

    def shade(self, row: dict[str, Any], column: str) -> int | None:
        return None

    @property
    def is_wide(self) -> bool:
        """Whether a phone has no room for the columns, even with their text wrapped."""
        total = 0
        for column in self.columns:
            longest = max(len(self.entry(row, column).text) for row in self.rows[: self.most])
            words = [] if isinstance(self, HeatMap) else column.split()
            total += (
                max([longest if column in self.formats else min(longest, 12), *map(len, words)]) + 1
            )
        return total > PHONE_CHARACTERS + 8 * isinstance(self, HeatMap)


@dataclass
class HeatMap(Table):
    """A shaded table. Its first column names the rows; with a column, that is the key of these."""

    marks: dict[tuple[str, str], str] = field(default_factory=dict)
    strengths: dict[tuple[str, str], float] = field(default_factory=dict)  # from 0 to 1

    def entry(self, row: dict[str, Any], column: str) -> Written:
        entry = super().entry(row, column)
        mark = self.marks.get((next(iter(row.values())), column))
        return entry._replace(text=f"{mark} {entry.text}") if mark else entry

    def shade(self, row: dict[str, Any], column: str) -> int | None:
        strength = self.strengths.get((next(iter(row.values())), column))
        return None if strength is None else round(strength * (len(BLUES) - 1))


@dataclass
class Lookup(Table):
    """A long table, which the page searches by its first two columns and shows a few rows of."""

    most: int | None = field(default=8, kw_only=True)

    @property
    def packed(self) -> tuple[list[str], list[tuple[int, ...]]]:
        """Each distinct text once, and the rows as numbers of those."""
        texts, numbers = dict[str, int](), []
        for column in self.columns:
            values = [row.get(column) for row in self.rows]
            written = {v: self.entry({column: v}, column).whole for v in dict.fromkeys(values)}
            known = {v: texts.setdefault(text, len(texts)) for v, text in written.items()}
            numbers.append(map(known.__getitem__, values))
        return list(texts), list(zip(*numbers, strict=True))


def _absent(value: Any) -> bool:
    if isinstance(value, str):
        return not value
    return bool(pd.isna(value.value if isinstance(value, Estimate) else value))


@dataclass(frozen=True)
class Axis:
    label: str
    write: Format | None = None
    log: bool = False
    names: Sequence[str] = ()  # for the positions 0, 1, ...
    includes: Sequence[float] = ()  # values to show, whatever the data's range

    @classmethod
    def of(cls, metric: Metric, values: Iterable[float], label: str = "") -> Self:
        """Logarithmic where a poor cell would otherwise squeeze the good ones together."""
        low, *_, high = sorted(list(values) * 2)
        log = not metric.higher and 0 < 2 * low < high
        return cls(label or wording.label(metric.name), metric.tick, log)


@dataclass(frozen=True)
class Series:
    """A band is a polygon. Bars lie flat; columns stand upright, and several series stack."""

    name: str  # in the legend, unless empty
    x: ArrayLike
    y: ArrayLike
    style: Literal["points", "bars", "columns", "line", "band", "front", "reference", "ring"] = (
        "points"
    )
    colour: int = 0  # grey if negative
    marker: int | None = None  # follows the colour by default; none if negative


@dataclass
class Figure(Exhibit):
    """An exhibit that is only drawn."""


@dataclass
class Chart(Figure):
    x: Axis
    y: Axis
    series: list[Series]
    labels: list[tuple[float, float, str]] = field(default_factory=list)  # most important first
    large: bool = False
    equal: bool = False  # a unit is as long on both axes
    height: int | None = None  # of the plot, in pixels


@dataclass
class Map(Figure):
    draw: Callable[[str], str]  # the SVG, from its heading


@dataclass(frozen=True)
class Command:
    text: str
    note: str = ""  # introduces it


@dataclass(frozen=True)
class Html:
    """A subject's own markup, which it has escaped. Only the page shows it.

    `script` is the body of a function of `root`, the element that holds the markup. Straight after
    a `Lookup`, `root` gets a `pick` event whose `detail` is the number of the row in view.
    """

    markup: str
    script: str = ""


Block = str | Exhibit | Command | Html


@dataclass
class Section:
    """It leaves out empty text and tables, as a chapter leaves out empty sections."""

    title: str
    blocks: list[Block]

    def __post_init__(self) -> None:
        self.blocks = [b for b in self.blocks if (b.rows if isinstance(b, Table) else b)]

    def arranged(self) -> Section:
        """With its text first, then its figures side by side, then its tables."""
        order = {str: 0, Chart: 1, Map: 2}
        return Section(self.title, sorted(self.blocks, key=lambda b: order.get(type(b), 3)))


@dataclass
class Chapter:
    title: str
    sections: list[Section]
    prefix: str = ""
    synthetic: bool = False
    folded: bool = False
    page_only: bool = False  # too long for comparison.md

    def __post_init__(self) -> None:
        self.sections = [section for section in self.sections if section.blocks]

    @property
    def exhibits(self) -> Iterator[Exhibit]:
        return (b for section in self.sections for b in section.blocks if isinstance(b, Exhibit))


class Tile(NamedTuple):
    """One of an answer's main figures, at a glance."""

    label: str
    value: str
    detail: str = ""


@dataclass
class Answer:
    topic: str
    headline: str
    sentences: list[str] = field(default_factory=list)
    tiles: list[Tile] = field(default_factory=list)
    detail: str = ""  # spells the headline out
    use: Command | None = None  # how to predict
    switch: Command | None = None  # how to take the last sentence's advice


@dataclass
class Document:
    title: str
    synthetic: str  # a warning, if any of the data is made up
    answers: list[Answer]
    warnings: list[str]  # about the data
    caveats: list[str]
    leaders: list[Table]  # for a terminal or a notebook, which show no chapters
    chapters: list[Chapter]

    @property
    def exhibits(self) -> Iterator[Exhibit]:
        return (exhibit for chapter in self.chapters for exhibit in chapter.exhibits)
