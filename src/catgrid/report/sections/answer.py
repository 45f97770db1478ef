"""What to use on one task, how sure that is, and what it costs."""

from math import isnan

from catgrid.engine.record import BLEND, Cell
from catgrid.report import wording
from catgrid.report.document import Answer, Fact
from catgrid.report.scores import CHOICES, CONTROL, Scores
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import counted, listed, seconds, versus


def answer(scores: Scores, topic: str = "") -> Answer:
    selected = scores.task.selected
    if selected is None:
        return Answer(topic, "No cell can be recommended: none finished the runs that decide.")
    found = Answer(topic, f"Use {scores.name(selected)}.")
    _error(scores, found)
    if scores.baseline:
        _baseline(scores, scores.baseline, scores.name(selected), found)
    if scores.selected is None:
        found.sentences.append(
            "It did not finish every fold, so it is compared with no other cell."
        )
        return found
    _rivals(scores, scores.selected, found)
    if BLEND in scores.gaps:
        found.sentences.append(
            f"A blend of cells scores {scores.metric.write(scores.errors[BLEND].value)}, "
            f"{versus(scores.gaps[BLEND], scores.name(scores.selected))}."
        )
    return found


def _error(scores: Scores, found: Answer) -> None:
    metric, error, folds = scores.metric, scores.errors[CHOICES], scores.folds
    choices = dict.fromkeys(scores.task.choices.values())
    score = f"a test {metric.name} of {wording.with_interval(error, metric.write)}"
    where = f"{counted(len(scores.positions), 'row')} in {counted(len(folds), scores.fold_noun)}"
    label = f"Test {metric.name}"
    if list(choices) == [scores.task.selected]:
        found.sentences.append(f"Chosen on validation, it has {score} on {where}.")
    else:
        label += " of the choices"
        found.sentences.append(
            f"Each {scores.fold_noun} chose on its own validation "
            f"({listed(map(scores.name, choices), 3)}). Those choices have {score} on {where}."
        )
    ends = wording.interval(error, metric.write)
    detail = f"95% interval {ends}" if ends else "too little data for an interval"
    found.facts.append(Fact(label, metric.write(error.value), detail))


def against_baseline(scores: Scores, baseline: Cell) -> Estimate:
    """The headline error relative to a baseline's, allowing for the choice among baselines."""
    changes = scores.compare([(CHOICES, cell) for cell in scores.baselines])
    return changes[scores.baselines.index(baseline)]


def _baseline(scores: Scores, baseline: Cell, name: str, found: Answer) -> None:
    change = against_baseline(scores, baseline)
    score = scores.metric.write(scores.errors[baseline].value)
    which = "best baseline" if len(scores.baselines) > 1 else "baseline"
    sentence = f"Against the {which}, {baseline.model} at {score}, that is {versus(change)}."
    if change.sign > 0:
        found.headline = f"A baseline wins. Of the cells, validation chose {name}."
    elif not change.sign:
        found.headline = (
            f"Validation chose {name}, but it is not measurably better than a baseline."
        )
    ours = scores.by_fold(CHOICES, scores.task.metric)
    theirs = [scores.by_fold(cell, scores.task.metric) for cell in scores.baselines]
    lost = [fold for fold in scores.folds if any(other[fold] < ours[fold] for other in theirs)]
    if lost and len(scores.folds) > 1:
        noun = scores.fold_noun + "s" * (len(lost) > 1)
        sentence += f" A baseline did better in {noun} {listed(lost, len(lost))}."
    found.sentences.append(sentence)
    relative = wording.signed(wording.percent)(change.value)
    found.facts.append(Fact("Against the baseline", relative, f"{baseline.model}: {score}"))


def _rivals(scores: Scores, selected: Cell, found: Answer) -> None:
    name, time = scores.name(selected), scores.fit_time(selected)
    size = scores.mean(selected, "size_bytes")
    if not isnan(time):
        stored = "" if isnan(size) else f"{wording.size(size)} model"
        found.facts.append(Fact("Time to fit", seconds(time), stored))
    others = [cell for cell in scores.gaps if cell in scores.cells]
    if not others:
        return
    if isnan(scores.errors[selected].low):
        found.sentences.append(f"There are too few {scores.units[1]} to tell any cells apart.")
        return
    better = [cell for cell in others if scores.gaps[cell].sign < 0]
    if better:
        found.sentences.append(
            f"On test, {listed(map(scores.name, better), 3)} did better than {name}, "
            f"by {'up to ' * (len(better) > 1)}"
            f"{wording.percent(-scores.gaps[better[0]].value)}; validation did not foresee it."
        )
    if scores.ties:
        found.sentences.append(
            f"{len(scores.ties)} of {counted(len(others), 'other cell')} cannot be told apart from "
            f"{name}: {listed(map(scores.name, scores.ties), 4)}."
        )
        if scores.task.data.categorical and any(c.encoding == CONTROL for c in scores.ties):
            found.sentences[-1] += " So the categories add nothing measurable."
    elif not better:
        found.sentences.append(f"Every other cell is measurably worse than {name}.")
    if scores.ties and not isnan(time):
        _cheapest(scores, selected, found)


def _cheapest(scores: Scores, selected: Cell, found: Answer) -> None:
    cheapest = min([selected, *scores.ties], key=scores.fit_time)
    name, time = scores.name(cheapest), seconds(scores.fit_time(cheapest))
    if cheapest == selected:
        found.sentences.append(f"None of them is quicker to encode and fit than its {time}.")
        return
    found.sentences.append(
        f"The cheapest of those is {name}: {time} to encode and fit against "
        f"{seconds(scores.fit_time(selected))}, for an error {versus(scores.gaps[cheapest])}."
    )
    score = scores.metric.write(scores.errors[cheapest].value)
    found.facts.append(Fact("Cheapest tie", name, f"{score} in {time}"))
