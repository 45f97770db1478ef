"""What to use on one task, how sure that is, and what it costs."""

import shlex
from math import isnan

from catgrid.engine.record import BLEND, Cell
from catgrid.report import wording
from catgrid.report.document import Answer, Fact
from catgrid.report.scores import CHOICES, CONTROL, Scores
from catgrid.report.sections.costs import clock
from catgrid.report.sections.later import drifts
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import MARGIN, counted, listed, percent, seconds, versus


def answer(scores: Scores, topic: str = "") -> Answer:
    selected = scores.task.selected
    if selected is None:
        return Answer(topic, "No cell can be recommended: none finished the runs that decide.")
    name = "a blend" if selected == BLEND else scores.name(selected)
    found = Answer(topic, f"Use {name}{_members(scores) if selected == BLEND else ''}.")
    _error(scores, found)
    if scores.baseline:
        _baseline(scores, scores.baseline, name, found)
    if scores.selected is None:
        found.sentences.append(
            "It did not finish every fold, so it is compared with no other cell."
        )
        return found
    _rivals(scores, scores.selected, found)
    _categories(scores.whole_grid, found, scores.whole_grid is not scores)
    if BLEND in scores.gaps:
        found.sentences.append(
            f"A blend of cells scores {scores.metric.write(scores.errors[BLEND].value)}, "
            f"{versus(scores.gaps[BLEND], scores.name(scores.selected))}."
        )
    _later(scores, scores.name(scores.lead or selected), found)
    return found


def _members(scores: Scores) -> str:
    members = scores.task.members.items()
    return ": " + listed((f"{percent(weight, 0)} {scores.name(c)}" for c, weight in members), 4)


def _later(scores: Scores, name: str, found: Answer) -> None:
    """Give the error on later dates, and put it first where the random folds flatter the cell."""
    metric, measured = scores.metric, drifts(scores)
    sentences = []
    for drift in measured:
        ahead, random = (metric.write(error.value) for error in drift.errors)
        r2 = " R² is {} against {}.".format(*map(wording.fixed, drift.r2)) if drift.r2 else ""
        sentences.append(
            f"On later dates, by “{drift.column}”: trained on the earlier rows, {name} scores "
            f"{ahead} on {counted(drift.rows, 'latest row')}, and the random folds {random} on "
            f"the same rows. That is {versus(drift.change)}.{r2}"
        )
    if not measured or measured[0].change.sign <= 0:
        found.sentences += sentences
        return
    column, instead = measured[0].column, " in place of --group" * ("group" in scores.rows)
    ahead, random = (metric.write(error.value) for error in measured[0].errors)
    found.sentences[:0] = [*sentences, f"For dates within the table’s own: {found.headline}"]
    found.headline = (
        f"On later dates the {metric.name} is {ahead}, not the {random} of random folds. "
        f"Run again with --time {shlex.quote(column)}{instead} to choose a model for later dates."
    )
    found.facts.insert(0, Fact(f"{metric.name} on later dates", ahead, f"random folds: {random}"))


def _categories(scores: Scores, found: Answer, partial: bool) -> None:
    """Where a cell without categories keeps up, say whether that shows that they add nothing."""
    fair = [cell for cell in scores.ranked if cell in scores.cells and scores.is_fair(cell)]
    models = {cell.model for cell in fair}
    controls = [c for c in scores.ranked if c.encoding == CONTROL and c.model in models]
    rivals = [cell for cell in fair if Cell(CONTROL, cell.model) in controls]
    behind = all(cell in scores.gaps and scores.gaps[cell].sign > 0 for cell in controls)
    if behind or not scores.task.data.categorical:
        return
    # A joint interval allows for the best rival having been picked on test.
    change = scores.compare([(cell, controls[0]) for cell in rivals])[0]
    if change.sign < 0:
        verdict = "The categories help"
    elif change.low > -MARGIN:
        verdict = (
            f"The categories add nothing measurable (a {percent(MARGIN, 0)} gain is ruled out)"
        )
    else:
        verdict = "There is too little data to tell whether the categories help"
    where = f"on the first {scores.fold_noun}, " * partial
    found.sentences.append(
        f"{verdict}: {where}the best cell with them, {scores.name(rivals[0])}, has an error "
        f"{versus(change, f'the best without, {scores.name(controls[0])}')}."
    )


def _error(scores: Scores, found: Answer) -> None:
    metric, error, folds = scores.metric, scores.errors[CHOICES], scores.folds
    choices = dict.fromkeys(scores.task.choices.values())
    score = f"a test {metric.name} of {wording.with_interval(error, metric.write)}"
    where = f"{counted(len(scores.positions), 'row')} in {counted(len(folds), scores.fold_noun)}"
    label = f"Test {metric.name}"
    if scores.task.choosing.all_folds:
        found.sentences.append(
            f"Expect {'an' if metric.name.startswith('R') else 'a'} {metric.name} of "
            f"{wording.with_interval(error, metric.write)}. That is on {where}, none of which "
            "was predicted by a model that had been fitted on it."
        )
        if "time" in scores.rows:
            found.sentences[-1] += (
                " Each came soon after its training rows; further ahead, expect more."
            )
    elif list(choices) == [scores.task.selected]:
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
    relative = wording.signed(percent)(change.value)
    found.facts.append(Fact("Against the baseline", relative, f"{baseline.model}: {score}"))


def _rivals(scores: Scores, selected: Cell, found: Answer) -> None:
    name, time = scores.name(selected), scores.fit_time(selected)
    size = scores.task.saved_bytes or scores.mean(selected, "size_bytes")
    if not isnan(time):
        stored = "" if isnan(size) else f"{wording.size(size)} model"
        found.facts.append(Fact(f"{clock(scores)} to fit", seconds(time), stored))
    others = [cell for cell in scores.gaps if cell in scores.cells]
    if not others:
        return
    if selected == BLEND:
        found.sentences.append(
            f"The best single cell is {scores.name(others[0])}, at "
            f"{scores.metric.write(scores.errors[others[0]].value)}: "
            f"{versus(scores.gaps[others[0]], 'the blend')}."
        )
        if scores.ties and not isnan(time):
            _cheapest(scores, selected, found, "cell that cannot be told apart from the blend")
        return
    if isnan(scores.errors[selected].low):
        found.sentences.append(f"There are too few {scores.units[1]} to tell any cells apart.")
        return
    better = [cell for cell in others if scores.gaps[cell].sign < 0]
    if better:
        found.sentences.append(
            f"On test, {listed(map(scores.name, better), 3)} did better than {name}, "
            f"by {'up to ' * (len(better) > 1)}"
            f"{percent(-scores.gaps[better[0]].value)}; validation did not foresee it."
        )
    if scores.ties:
        found.sentences.append(
            f"{len(scores.ties)} of {counted(len(others), 'other cell')} cannot be told apart from "
            f"{name}: {listed(map(scores.name, scores.ties), 4)}."
        )
    elif not better:
        which = " that finished" * bool(scores.task.dropped)
        found.sentences.append(f"Every other cell{which} is measurably worse than {name}.")
    if scores.ties and not isnan(time):
        _cheapest(scores, selected, found)


def _cheapest(scores: Scores, selected: Cell, found: Answer, which: str = "of those") -> None:
    cheapest = min([selected, *scores.ties], key=scores.fit_time)
    name, time = scores.name(cheapest), seconds(scores.fit_time(cheapest))
    spent = f"{time} of {wording.uncapitalised(clock(scores))}"
    if cheapest == selected:
        found.sentences.append(f"None of them is quicker to encode and fit than its {spent}.")
        return
    found.sentences.append(
        f"The cheapest {which} is {name}: {spent} to encode and fit against "
        f"{seconds(scores.fit_time(selected))}, for an error {versus(scores.gaps[cheapest])}."
    )
    score = scores.metric.write(scores.errors[cheapest].value)
    found.facts.append(Fact("Cheapest tie", name, f"{score} in {spent}"))
