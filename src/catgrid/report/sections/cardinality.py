"""Where one-hot stops paying, as a category gains levels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from catgrid.engine.record import Cell
from catgrid.report import wording
from catgrid.report.document import Answer, Axis, Block, Chapter, Chart, Section, Series, Table
from catgrid.report.scores import CONTROL, Scores
from catgrid.report.sections.costs import clock, error_axis
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import MARGIN, Format, listed, percent, signed

ONE_HOT = "one_hot"
Value = Callable[[Scores, Cell], float]
TIME = "Time to encode and fit"
COSTS: dict[str, tuple[Value, Format]] = {
    TIME: (Scores.fit_time, wording.seconds),
    "Peak memory": (lambda scores, cell: scores.mean(cell, "peak_mb"), wording.megabytes),
    "Table parameters": (lambda scores, cell: scores.mean(cell, "parameters"), wording.whole),
}


class Step(NamedTuple):
    levels: int
    scores: Scores


class Duel(NamedTuple):
    """One-hot against the other encoding that did best on validation, under one model."""

    levels: int
    rival: str
    error: Estimate  # relative to the rival's
    time: float  # as a multiple of the rival's


def families(tasks: list[Scores]) -> dict[str, list[Step]]:
    found: dict[str, list[Step]] = {}
    for scores in tasks:
        data = scores.task.data
        levels = max((data.features[column].nunique() for column in data.categorical), default=1)
        found.setdefault(scores.task.config.get("series", "all"), []).append(Step(levels, scores))
    return {name: sorted(steps, key=lambda step: step.levels) for name, steps in found.items()}


def _duels(steps: list[Step], model: str) -> list[Duel]:
    found = []
    for levels, scores in steps:
        own = Cell(ONE_HOT, model)
        rivals = [c for c in scores.cells if c.model == model and c != own and scores.is_fair(c)]
        if own in scores.runs and rivals:
            rival = min(rivals, key=lambda cell: scores.mean(cell, f"val_{scores.task.metric}"))
            time = scores.fit_time(own) / (scores.fit_time(rival) or np.nan)
            found.append(Duel(levels, rival.encoding, scores.compare([(own, rival)])[0], time))
    return found


def _models(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(cell.model for step in steps for cell in step.scores.cells))


def turning_point(duels: list[Duel]) -> Duel | None:
    """The first of the sizes from which one-hot is measurably worse every time."""
    turn = None
    for duel in reversed(duels):
        if duel.error.sign <= 0:
            break
        turn = duel
    return turn


def verdict(family: str, steps: list[Step]) -> Answer | None:
    duels = {model: found for model in _models(steps) if (found := _duels(steps, model))}
    if not duels:
        return None
    outcomes: dict[str, list[str]] = {}
    for model, found in duels.items():
        outcome, size = _outcome(found)
        outcomes.setdefault(outcome, []).append(f"{size} with {model}")
    clauses = (f"{outcome} at {listed(sizes)}" for outcome, sizes in outcomes.items())
    headline = f"One-hot {', and '.join(clauses)}."
    sentences = [_sentence(steps, model, found) for model, found in duels.items()]
    return Answer(_title(family, steps), headline, sentences)


def _outcome(duels: list[Duel]) -> tuple[str, str]:
    """What becomes of one-hot, and at which size."""
    turn = turning_point(duels)
    if turn is None:
        level = duels[-1].error.high < MARGIN
        return "still holds its own" if level else "may be behind", f"{duels[-1].levels:,} levels"
    return (
        ("is behind", "every size")
        if turn is duels[0]
        else ("stops paying", f"{turn.levels:,} levels")
    )


def _sentence(steps: list[Step], model: str, duels: list[Duel]) -> str:
    last, turn = duels[-1], turning_point(duels)
    before = duels[: duels.index(turn)] if turn else duels
    sentence = (
        f"With {model} at {last.levels:,} levels, it takes {wording.number(last.time, 2)} times as "
        f"long as {last.rival}, for an error {wording.versus(last.error)}."
    )
    sizes = {
        "is measurably better": [duel.levels for duel in duels if duel.error.sign < 0],
        "is measurably worse": [duel.levels for duel in before if duel.error.sign > 0],
        "did not finish": [n for n, scores in steps if Cell(ONE_HOT, model) not in scores.runs],
    }
    for words, levels in sizes.items():
        sentence += f" It {words} at {listed(map(str, levels), 8)} levels." * bool(levels)
    return sentence


def _title(family: str, steps: list[Step]) -> str:
    unmarked = steps[0].scores.synthetic and "synthetic" not in family.lower()
    return family + " (synthetic)" * unmarked


def _label(steps: list[Step], title: str) -> str:
    return f"{clock(steps[0].scores)} to encode and fit" if title == TIME else title


def _error(scores: Scores, cell: Cell) -> float:
    return scores.errors[cell].value


def chapter(family: str, steps: list[Step], encodings: list[str]) -> Chapter:
    first = steps[0].scores
    measures = {f"Test {first.metric.name}": (_error, first.metric.write), **COSTS}
    sections = []
    for model in _models(steps):
        blocks: list[Block] = [
            chart
            for title, measure in measures.items()
            if (chart := _chart(steps, model, encodings, title, *measure))
        ]
        blocks += [*_duel_table(steps, model), _table(steps, model, measures)]
        sections.append(Section(f"With {model}", blocks))
    return Chapter(_title(family, steps), sections, family, first.synthetic)


def _chart(
    steps: list[Step], model: str, encodings: list[str], title: str, value: Value, write: Format
) -> Chart | None:
    series = []
    values: list[float] = []
    for colour, encoding in enumerate(encodings):
        cell = Cell(encoding, model)
        points = [(n, v) for n, s in steps if cell in s.runs and (v := value(s, cell)) > 0]
        if points:
            x, y = zip(*points, strict=True)
            series.append(
                Series(encoding, x, y, "reference" if encoding == CONTROL else "line", colour)
            )
            values += y
    if not values:
        return None
    label = _label(steps, title)
    axis = Axis(label, write, log=max(values) > 4 * min(values))
    axis = axis if title in COSTS else error_axis(steps[0].scores, values)
    ran = {cell.encoding for _, scores in steps for cell in scores.cells if cell.model == model}
    zero = sorted(ran - {one.name for one in series})
    note = f"Zero for {listed(zero)}." if zero else ""
    heading = f"{label}: {model}, {steps[0].scores.task.config.get('series', 'all')}"
    x_axis = Axis("Levels", log=True)
    return Chart(f"{model} {title}", heading, x_axis, axis, series, note=note)


def _duel_table(steps: list[Step], model: str) -> list[Block]:
    columns = ("Levels", "Best other on validation", "One-hot’s error", "One-hot’s time")
    rows = [dict(zip(columns, duel, strict=True)) for duel in _duels(steps, model)]
    formats: dict[str, Format] = {columns[0]: wording.whole, columns[2]: signed(percent)}
    formats[columns[3]] = lambda ratio: f"{wording.number(ratio, 2)}×"
    title = f"One-hot relative to the best other encoding: {model}"
    note = "Each 95% interval holds for its own row."
    return [Table(f"{model} one hot", title, rows, formats, note=note)] if rows else []


def _table(steps: list[Step], model: str, measures: dict[str, tuple[Value, Format]]) -> Table:
    measures = {_label(steps, title): measure for title, measure in measures.items()}
    rows: list[dict[str, Any]] = [
        {"Task": scores.label, "Levels": levels, "Encoding": cell.encoding}
        | {title: value(scores, cell) for title, (value, _) in measures.items()}
        for levels, scores in steps
        for cell in scores.cells
        if cell.model == model
    ]
    formats = {title: write for title, (_, write) in measures.items()} | {"Levels": wording.whole}
    return Table(f"{model} all", f"Error and costs at every size: {model}", rows, formats, True)
