"""What a tree's shape costs, alone and in an ensemble."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from catgrid.core.metrics import flipped
from catgrid.engine.record import Cell
from catgrid.report import wording
from catgrid.report.document import Answer, Axis, Block, Chart, Section, Series, Table, Tile
from catgrid.report.scores import Scores
from catgrid.report.sections import costs, grid, ranking, why
from catgrid.report.stats import intervals
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import MARGIN, Columns, direction, percent, versus

SHAPES = {"cart": "CART", "oblivious": "Oblivious", "levelwise": "Levelwise", "frugal": "Frugal"}
RIVALS = {"cart", "oblivious"}
ENSEMBLES = {"single": "single tree", "forest": "forest", "boosted": "boosted"}
REMEDIES = {"forest": "bagging", "boosted": "boosting"}


class Setting(NamedTuple):
    """What is held equal while the shape varies."""

    ensemble: str
    depth: int | None
    encoding: str

    @property
    def name(self) -> str:
        depth = f"depth {self.depth}" if self.depth else "any depth"
        return f"{ENSEMBLES[self.ensemble]}, {depth}"


Settings = dict[Setting, dict[str, Cell]]


def _settings(scores: Scores) -> Settings:
    """The cells by setting and shape, under one encoding: the selected cell's."""
    found: Settings = {}
    for cell in filter(scores.fair.__contains__, scores.cells):  # in no order that test gave
        model = scores.records[cell][0].config.get("model", {})
        if "shape" in model:
            setting = Setting(model["ensemble"], model.get("depth"), cell.encoding)
            found.setdefault(setting, {})[model["shape"]] = cell
    chosen = scores.selected and scores.selected.encoding
    encoding = max((s.encoding for s in found), key=lambda name: name == chosen, default=None)
    order = sorted(found, key=lambda s: (list(ENSEMBLES).index(s.ensemble), s.depth or np.inf))
    return {setting: found[setting] for setting in order if setting.encoding == encoding}


def handicaps(scores: Scores) -> dict[Setting, tuple[Estimate, Estimate | None]]:
    """The oblivious tree's error relative to CART's, and how that differs from a single tree's.

    An ensemble is set against the single tree that is nearest in depth.
    """
    gaps = {
        setting: scores.statistics[cells["oblivious"]] / scores.statistics[cells["cart"]]
        for setting, cells in _settings(scores).items()
        if cells.keys() >= RIVALS
    }
    singles = [setting for setting in gaps if setting.ensemble == "single"]
    shifts = {
        setting: gap / gaps[_nearest(singles, setting)]
        for setting, gap in gaps.items()
        if singles and setting not in singles
    }
    found = intervals.changes([*gaps.values(), *shifts.values()])
    shifted = dict(zip(shifts, found[len(gaps) :], strict=True))
    return {setting: (gap, shifted.get(setting)) for setting, gap in zip(gaps, found, strict=False)}


def _nearest(singles: list[Setting], setting: Setting) -> Setting:
    return min(singles, key=lambda single: abs((single.depth or 99) - (setting.depth or 99)))


def _effect(gap: Estimate, shift: Estimate) -> str:
    if gap.sign < 0:
        return "reverses"
    if gap.sign == 0:
        return "erases" if shift.sign < 0 and gap.high < MARGIN else "may erase"
    return ("does not erase", "widens", "shrinks but does not erase")[shift.sign]


def _standing(gap: Estimate) -> str:
    if gap.sign > 0:
        return f"it trails CART by {percent(gap.value)}"
    return "it has none" if gap.high < MARGIN else "there is too little data to tell"


def _headline(found: dict[Setting, tuple[Estimate, Estimate | None]]) -> str:
    singles = [setting for setting in found if setting.ensemble == "single"]
    effects, standings, level = list[str](), [], True
    for setting, (gap, shift) in found.items():
        if shift is not None:
            remedy, alone = REMEDIES[setting.ensemble], found[_nearest(singles, setting)][0]
            level &= alone.high < MARGIN
            if alone.sign > 0:
                what = "it" if effects else "the oblivious tree’s handicap"
                effects.append(f"{remedy} {_effect(gap, shift)} {what}")
            else:
                standings.append(f"under {remedy} {_standing(gap)}")
    unknown = "There is too little data to tell whether a single oblivious tree has a handicap"
    none = "Alone, the oblivious tree has no measurable handicap" if level else unknown
    return wording.capitalised("; ".join([*(effects or [none]), *standings])) + "."


def verdict(scores: Scores) -> Answer | None:
    found = handicaps(scores)
    if all(shift is None for _, shift in found.values()):
        return None
    answer = Answer(scores.label, _headline(found))
    for setting, (gap, _) in found.items():
        name = setting.name.capitalize()
        answer.sentences.append(f"{name}: the oblivious error is {versus(gap, 'CART’s')}.")
        answer.tiles.append(Tile(name, direction(gap.value), "oblivious error against CART’s"))
    if scores.selected:
        error = wording.with_interval(scores.value(scores.selected), scores.metric.write)
        answer.sentences.append(
            f"Validation chose {scores.name(scores.selected)}: test {scores.metric.name} {error}."
        )
    return answer


def sections(scores: Scores) -> list[Section]:
    settings = _settings(scores)
    if not settings:
        return [ranking.ranking(scores), why.why(scores)]
    where = {
        cells[shape]: (setting.name.capitalize(), SHAPES[shape])
        for setting, cells in settings.items()
        for shape in SHAPES
        if shape in cells
    }
    columns: Columns = {"Setting": str, "Oblivious against CART": direction}
    columns["Change from one tree"] = direction
    rows = ((setting.name, *gaps) for setting, gaps in handicaps(scores).items())
    note = (
        "The last column is how far the ratio of the two errors moves from a single tree’s. "
        "The 95% intervals are paired, and hold for the whole table at once."
    )
    handicap = Table.of("handicap", "The handicap", columns, rows, note=note)
    heat = grid.heat_map(scores, where, "tree shape at equal depth")
    # The encoding is the same for all, and its time would hide what the shape costs.
    spent = {c: costs.row(scores, c) | {costs.FIT: scores.mean(c, "fit_s")} for c in where}
    cost: list[Block] = []
    for name, title in costs.titles(scores).items():
        table = grid.pivot(scores, where, {c: spent[c][name] for c in where}, costs.FORMATS[name])
        cost.append(Table(costs.FILES[name], title, *table))
    return [
        Section("At equal depth", [heat, handicap]),
        Section("At equal tree count and fit time", _growth(scores, settings)).arranged(),
        Section("Speed and size", cost),
        ranking.ranking(scores),
    ]


def _curve(scores: Scores, cell: Cell) -> pd.DataFrame:
    """Mean error and fit time by tree count. A run that stopped early stays as it ended."""
    runs = [run for runs in scores.runs[cell].values() for run in runs]
    curves = [pd.DataFrame(run.curve).groupby("trees").last() for run in runs if run.curve]
    if len(curves) < len(runs):
        return pd.DataFrame()
    at = max(curves, key=lambda curve: curve.index[-1]).index
    times, errors = (
        np.mean([np.interp(at, curve.index, curve[name]) for curve in curves], axis=0)
        for name in ("fit_s", "error")
    )
    return pd.DataFrame({"trees": at, "fit_s": times, "error": flipped(scores.task.metric, errors)})


def _growth(scores: Scores, settings: Settings) -> list[Block]:
    blocks: list[Block] = []
    rows, time = list[dict](), Axis(f"{scores.clock} to fit", wording.seconds, log=True)
    axes = {
        "trees": (Axis("Trees", log=True), lambda count: wording.counted(int(count), "tree")),
        "fit_s": (time, wording.seconds),
    }
    for setting, cells in settings.items():
        curves = {s: c for s in SHAPES if s in cells and len(c := _curve(scores, cells[s])) > 1}
        for measure, (x, write) in axes.items() if curves else ():
            ends = {shape: curve[measure].iloc[-1] for shape, curve in curves.items()}
            budget = min([ends[shape] for shape in RIVALS if shape in ends] or ends.values())
            rows.append({"Setting": setting.name, "Budget": write(budget)})
            series = []
            for shape, curve in curves.items():
                line = curve[measure], curve["error"]
                rows[-1][SHAPES[shape]] = np.interp(budget, *line, np.nan)
                series.append(Series(SHAPES[shape], *line, "line", [*SHAPES].index(shape)))
            y = Axis.of(scores.metric, pd.concat(curves)["error"])
            title = f"{y.label} against {wording.uncapitalised(x.label)}: {setting.name}"
            blocks.append(Chart(f"{setting.name} by {measure}", title, x, y, series))
    title = f"Test {scores.metric.name} on equal budgets"
    note = (
        f"Read off the curves, at the most trees or {wording.uncapitalised(scores.clock)} that "
        "both CART and oblivious used. A shape that finished sooner keeps its final error."
    )
    formats = dict.fromkeys(SHAPES.values(), scores.metric.write)
    return [*blocks, Table("equal_budgets", title, rows, formats, note=note)]
