"""Where one-hot stops paying, as a category gains levels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from catgrid.engine.record import Cell
from catgrid.report import terms, wording
from catgrid.report.document import Answer, Axis, Block, Chapter, Chart, Section, Series, Table
from catgrid.report.scores import CONTROL, Scores
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import Columns, label, listed, seconds, whole

ONE_HOT = "one_hot"
LEVELS = Axis("Levels", log=True)


class Duel(NamedTuple):
    """One-hot against the other encoding that did best on validation, under one model."""

    levels: int
    rival: str
    error: Estimate  # against the rival's
    time: float  # as a multiple of the rival's
    margin: float


def _levels(scores: Scores) -> int:
    data = scores.task.data
    return max((data.features[column].nunique() for column in data.categorical), default=1)


def _duels(steps: list[Scores], model: str) -> list[Duel]:
    own, found = Cell(ONE_HOT, model), []
    for scores in steps:
        rivals = [cell for cell in scores.fair if cell.model == model and cell != own]
        if own in scores.runs and rivals:
            rival = min(rivals, key=lambda cell: scores.task.validation[cell].mean())
            time = scores.fit_time(own) / (scores.fit_time(rival) or np.nan)
            error, name = scores.compare([(own, rival)])[0], terms.encoding(rival.encoding)
            found.append(Duel(_levels(scores), name, error, time, scores.margin(rival)))
    return found


def _models(steps: list[Scores]) -> list[str]:
    return list(dict.fromkeys(cell.model for scores in steps for cell in scores.cells))


def _turning_point(duels: list[Duel]) -> int:
    """The number of the first size from which one-hot is measurably worse every time."""
    return max((k for k, duel in enumerate(duels, 1) if duel.error.sign <= 0), default=0)


def verdict(family: str, tasks: list[Scores]) -> Answer | None:
    steps = sorted(tasks, key=_levels)
    duels = {model: found for model in _models(steps) if (found := _duels(steps, model))}
    if not duels:
        return None
    outcomes: dict[str, list[str]] = {}
    for model, found in duels.items():
        outcome, size = _outcome(found)
        outcomes.setdefault(outcome, []).append(f"{size} with {terms.model(model)}")
    clauses = (f"{outcome} at {listed(sizes)}" for outcome, sizes in outcomes.items())
    sentences = [_sentence(steps, model, found) for model, found in duels.items()]
    return Answer(_title(family, steps[0]), f"One-hot {', and '.join(clauses)}.", sentences)


def _outcome(duels: list[Duel]) -> tuple[str, str]:
    """What becomes of one-hot, and at which size."""
    turn, last = _turning_point(duels), duels[-1]
    if not turn:
        return "is behind", "every size"
    if turn < len(duels):
        return "stops paying", f"{duels[turn].levels:,} levels"
    outcome = "still holds its own" if last.error.high < last.margin else "may be behind"
    return outcome, f"{last.levels:,} levels"


def _sentence(steps: list[Scores], model: str, duels: list[Duel]) -> str:
    last, before = duels[-1], duels[: _turning_point(duels)]
    sentence = (
        f"With {terms.model(model)} at {last.levels:,} levels, it takes "
        f"{wording.number(last.time, 2)} times as long as {last.rival}, and does "
        f"{steps[0].metric.versus(last.error)}."
    )
    sizes = {
        "is measurably better": [duel.levels for duel in duels if duel.error.sign < 0],
        "is measurably worse": [duel.levels for duel in before if duel.error.sign > 0],
        "did not finish": [_levels(s) for s in steps if Cell(ONE_HOT, model) not in s.runs],
    }
    for words, levels in sizes.items():
        sentence += f" It {words} at {listed(map(str, levels), 8)} levels." * bool(levels)
    return sentence


def _title(family: str, scores: Scores) -> str:
    return family + " (synthetic)" * (scores.synthetic and "synthetic" not in family.lower())


def chapter(family: str, tasks: list[Scores], encodings: list[str]) -> Chapter:
    steps = sorted(tasks, key=_levels)
    sections = [_section(family, steps, model, encodings) for model in _models(steps)]
    return Chapter(_title(family, steps[0]), sections, family, steps[0].synthetic)


def _section(family: str, steps: list[Scores], model: str, encodings: list[str]) -> Section:
    metric, name = steps[0].metric, terms.model(model)
    measures: Columns = {label(metric.name): metric.write, f"{steps[0].clock} to fit": seconds}
    measures |= {"Peak memory": wording.megabytes, "Table parameters": whole}
    columns: Columns = {"Task": str, "Levels": whole, "Encoding": str, **measures}
    rows = [_row(scores, cell) for scores in steps for cell in scores.cells if cell.model == model]
    title = f"Error and costs at every size: {name}"
    table = Table.of(f"{model} all", title, columns, rows, folded=True)
    blocks: list[Block] = []
    for measure, write in measures.items():
        if drawn := [row for row in table.rows if row[measure] > 0]:
            values = [row[measure] for row in drawn]
            up = Axis(measure, write, log=max(values) > 4 * min(values))
            up = Axis.of(metric, values) if measure == label(metric.name) else up
            zero = {row["Encoding"] for row in table.rows} - {row["Encoding"] for row in drawn}
            note = f"Zero for {listed(sorted(zero))}." * bool(zero)
            title, lines = f"{measure}: {name}, {family}", list(_lines(drawn, measure, encodings))
            blocks.append(Chart(f"{model} {measure}", title, LEVELS, up, lines, note=note))
    return Section(f"With {name}", [*blocks, _duel_table(steps, model), table])


def _row(scores: Scores, cell: Cell) -> tuple:
    place = scores.label, _levels(scores), terms.encoding(cell.encoding)
    sizes = scores.mean(cell, "peak_mb"), scores.mean(cell, "parameters")
    return *place, scores.value(cell).value, scores.fit_time(cell), *sizes


def _lines(rows: list[dict], measure: str, encodings: list[str]) -> Iterator[Series]:
    for colour, encoding in enumerate(encodings):
        name = terms.encoding(encoding)
        if points := [(row["Levels"], row[measure]) for row in rows if row["Encoding"] == name]:
            x, y = np.transpose(points)
            yield Series(label(name), x, y, "reference" if encoding == CONTROL else "line", colour)


def _duel_table(steps: list[Scores], model: str) -> Table:
    columns: Columns = {"Levels": whole, "Best other on validation": str}
    columns["One-hot’s error"] = steps[0].metric.change
    columns["One-hot’s time"] = lambda ratio: f"{wording.number(ratio, 2)}×"
    title = f"One-hot against the best other encoding: {terms.model(model)}"
    rows = ((duel.levels, duel.rival, duel.error, duel.time) for duel in _duels(steps, model))
    note = "Each 95% interval holds for its own row."
    return Table.of(f"{model} one hot", title, columns, rows, note=note)
