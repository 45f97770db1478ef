"""What to use on one task, how sure that is, and what it costs."""

import shlex
from math import isnan

from catgrid.engine.record import BLEND, Cell
from catgrid.report import terms, wording
from catgrid.report.document import Answer, Tile
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.sections import costs, why
from catgrid.report.sections.later import drifts
from catgrid.report.wording import capitalised, counted, listed, percent

RARE = 1 / 3  # a class with a smaller share of the rows is seldom the likelier one
CLOSE = 0.05  # with little data, a cell can tie though its error is far larger than this allows


def answer(scores: Scores, topic: str = "") -> Answer:
    """The cheapest tie, if there is one, is the last sentence."""
    every, scores, selected = scores, scores.own, scores.task.selected
    if selected is None:
        return Answer(topic, "Nothing can be recommended: no candidate finished the deciding runs.")
    name = scores.name(selected)
    name = f"a blend of {len(scores.task.members)} models" if selected == BLEND else name
    found = Answer(topic, f"{'You chose' if scores.task.chosen else 'Use'} {name}.")
    found.detail = _detail(scores)
    _error(scores, selected, len(every.folds), found)
    # The baseline is set against whichever error comes just before it.
    found.sentences += _hindsight(scores) * (scores.judged == CHOICES)
    if scores.baseline:
        _baseline(scores, scores.baseline, name, found)
    found.sentences += _hindsight(scores) * (scores.judged != CHOICES)
    _threshold(scores, found)
    found.sentences += why.in_brief(every)
    _later(scores, found)
    fit, predict, size = _costs(scores, selected)
    detail = f"for one {scores.fold_noun}; {predict} to predict a row; {size} on disk"
    found.tiles.append(Tile(f"{scores.clock} to fit", fit, detail))
    found.sentences += _rivals(scores, selected)
    return found


def _detail(scores: Scores) -> str:
    lead, *others = members = scores.task.members
    model, encoding = terms.meaning("model", lead.model), terms.meaning("encoding", lead.encoding)
    shared = all(cell.encoding == lead.encoding for cell in others)
    names = {cell: terms.model(cell.model) if shared else scores.name(cell) for cell in members}
    parts = listed((f"{names[cell]} ({percent(share, 0)})" for cell, share in members.items()), 4)
    blend = f"It averages {parts}{f', all with {scores.encoding_name(lead.encoding)}' * shared}."
    first = blend if others else model and f"The model {model}."
    whose = "The encoding" if shared else "The first one’s encoding"
    return (first + f" {whose} {encoding}." * bool(encoding)).strip()


def _error(scores: Scores, selected: Cell, folds: int, found: Answer) -> None:
    metric, value, noun = scores.metric, scores.value(selected), scores.fold_noun
    where = counted(folds, noun)
    where = where if folds == len(scores.folds) else f"only {len(scores.folds)} of {where}"
    weighted = " weighted" * ("weight" in scores.rows)
    near = scores.task.choosing.all_folds or scores.task.folds[scores.folds[0]].fitted_once
    ahead = " Further ahead, expect worse." * (scores.timed and near)
    found.sentences.append(
        f"Its{weighted} {metric.name} is {wording.with_interval(value, metric.write)}, on "
        f"{counted(len(scores.positions), 'row')} in {where} that it was not fitted on.{ahead} "
        f"{capitalised(metric.name)} is {metric.meaning}; {metric.better}."
    )
    ends = wording.interval(value, metric.write)
    detail = f"95% interval {ends}" if ends else "too little data for an interval"
    label = capitalised(f"{weighted} {metric.name} of this model".strip())
    found.tiles.append(Tile(label, scores.written(selected), detail))
    if scores.judged == CHOICES:
        label, detail = capitalised(scores.name(CHOICES)), f"{metric.name}, free of hindsight"
        found.tiles.append(Tile(label, scores.written(CHOICES), detail))


def _hindsight(scores: Scores) -> list[str]:
    afresh = wording.with_interval(scores.value(CHOICES), scores.metric.write)
    sentence = (
        "Rows that score this model also helped to pick it. Picking one for each "
        f"{scores.fold_noun} without its test rows gives {afresh}, which is free of hindsight."
    )
    if scores.selected == BLEND and not scores.task.chosen and scores.best:
        sentence = (
            f"{capitalised(scores.name(scores.best))} scored better, but only hindsight shows "
            "that. The blend beat picking one candidate on each "
            f"{scores.fold_noun}’s validation rows."
        )
        return [sentence] * (scores.errors[scores.best].value < scores.errors[BLEND].value)
    return [sentence] * ({*scores.task.choices.values()} != {scores.selected})


def _baseline(scores: Scores, baseline: Cell, name: str, found: Answer) -> None:
    metric, judged = scores.metric, scores.judged
    change, other = scores.against_baseline(judged), scores.name(baseline)
    who = capitalised(scores.name(CHOICES)) if judged == CHOICES else "It"
    best = f", the best of {len(scores.baselines)} baselines" * (len(scores.baselines) > 1)
    theirs = f"the {scores.written(baseline)} of {other}{best}"
    sentence = f"That is {metric.versus(change, theirs)}."
    detail = f"than {other} ({scores.written(baseline)})"
    label = f"{who} against the baseline" if judged == CHOICES else "Against the baseline"
    found.tiles.append(Tile(label, metric.change(change.value), detail))
    if change.sign > 0 or (scores.periods and change.value > 0):
        found.headline = f"A baseline wins: {other}. Of the models, the pick is {name}."
    elif not change.sign and not scores.periods:
        found.headline = f"The pick is {name}, but it is not measurably better than {other}."
    if scores.periods:
        ours, its = (scores.by_fold(cell, metric.key) for cell in (judged, baseline))
        sign = -1 if metric.higher else 1
        won = sum(sign * ours[fold] < sign * its[fold] for fold in scores.folds)
        lost = [fold for fold in scores.folds if sign * ours[fold] > sign * its[fold]]
        noun = scores.fold_noun
        found.headline += f" {who} beat {other} in {won} of {counted(len(scores.folds), noun)}."
        sentence += f" It lost in {noun}{'s' * (len(lost) > 1)} {listed(lost, 10)}." * bool(lost)
        sentence += f" With so few {noun}s, the difference may be chance." * (not change.sign)
    found.sentences.append(sentence)


def _threshold(scores: Scores, found: Answer) -> None:
    cut, data = scores.task.threshold, scores.task.data
    share = float(scores.weights @ (scores.rows["y"] == data.positive) / scores.weights.sum())
    if cut is None or not (cut.used or share < RARE):
        return
    value, whole = wording.chance(cut.value), "weight" if "weight" in scores.rows else "rows"
    precision, recall = percent(cut.precision, 0), percent(cut.recall, 0)
    use = (
        "The “prediction” column uses this threshold."
        if cut.used
        else "The “prediction” column does not use this threshold, but gives the likelier class; "
        "with --metric f1 it would."
    )
    found.sentences.append(
        f"The class “{cut.label}” is {percent(share)} of the {whole}. To find it, flag each row "
        f"whose probability of it is above {value}: {precision} of the flagged rows are then "
        f"“{cut.label}” (precision), and {recall} of all “{cut.label}” rows are flagged (recall). "
        f"{use}"
    )
    label = f"Threshold for “{wording.shortened(cut.label, 20)}”"
    found.tiles.append(Tile(label, value, f"precision {precision}, recall {recall}"))


def _later(scores: Scores, found: Answer) -> None:
    """Give the error on later dates, and put it first where the random folds flatter the cell."""
    metric, measured = scores.metric, drifts(scores)
    sentences = []
    for drift in measured:
        ahead, random = map(metric.write, drift.values)
        versus = metric.versus(drift.change, f"the {random} of the random folds on the same rows")
        r2 = " R² is {} against {}.".format(*map(wording.fixed, drift.r2)) if drift.r2 else ""
        sentences.append(
            f"On later dates, by “{drift.column}”: trained on the earlier rows, "
            f"{scores.name(scores.lead or BLEND)} scored {ahead} on "
            f"{counted(drift.rows, 'latest row')}. That is {versus}.{r2}"
        )
    if not measured or measured[0].change.sign <= 0:
        found.sentences += sentences
        return
    column, instead = measured[0].column, " in place of --group" * ("group" in scores.rows)
    ahead, random = map(metric.write, measured[0].values)
    found.detail = f"For dates within the table’s own: {found.headline} {found.detail}"
    found.sentences[:0] = sentences
    found.headline = (
        f"On later dates the {metric.name} is {ahead}, not the {random} of random folds. "
        f"Run again with --time {shlex.quote(column)}{instead} to choose a model for later dates."
    )
    label = f"{capitalised(metric.name)} on later dates"
    found.tiles.insert(0, Tile(label, ahead, f"{random} in random folds, on the same rows"))


def _costs(scores: Scores, cell: Cell) -> list[str]:
    return [costs.FORMATS[name](value) for name, value in costs.row(scores, cell).items()]


def cheapest_tie(scores: Scores) -> Cell | None:
    """The quickest to fit of the cells that are close to the selected one, and may be as good."""
    if not (selected := scores.selected):
        return None
    most = (1 + CLOSE) * scores.errors[selected].value
    level = (cell for cell, gap in scores.gaps.items() if cell in scores.cells and gap.low <= 0)
    close = (cell for cell in level if scores.errors[cell].value <= most)
    cheapest = min([selected, *close], key=scores.fit_time)
    return None if cheapest == selected else cheapest


def _rivals(scores: Scores, selected: Cell) -> list[str]:
    metric, gaps = scores.metric, scores.gaps
    if not gaps:
        return []
    best, tie = next(iter(gaps)), cheapest_tie(scores)
    if isnan(gaps[best].low):
        return [f"There are too few {scores.units[1]} to tell any candidates apart."]

    def standing(cell: Cell) -> str:
        own = f"this model’s {scores.written(selected)}"
        return f"{scores.name(cell)}, at {scores.written(cell)}: {metric.versus(gaps[cell], own)}."

    total = len(gaps.keys() & scores.cells)
    which = " that ran to the end" * bool(scores.task.dropped)
    some = f"{len(scores.ties)} of the {total} other candidates"
    some = "any other candidate" if len(scores.ties) == total else some
    count = f"The test rows cannot tell it from {some}{which}."
    close = f"within {percent(CLOSE, 0)} of its error"
    if not scores.ties and gaps[best].sign > 0:
        return [f"It measurably beat every other candidate{which}. The nearest is {standing(best)}"]
    beaten = [f"On the test rows it was beaten by {standing(best)}"] * (gaps[best].sign < 0)
    if not tie:
        return beaten + [f"{count} No tie {close} is quicker to fit."] * bool(scores.ties)
    spent = "It takes {} to fit, {} to predict a row and {} on disk, against {}, {} and {}"
    spent = spent.format(*_costs(scores, tie), *_costs(scores, selected))
    spent += ", so it is the larger file" * (scores.size(tie) > scores.size(selected))
    lead = (
        f"{count} The cheapest tie {close}" if tie in scores.ties else "The cheapest that beat it"
    )
    return [*beaten, f"{lead} is {standing(tie)} {spent}."]
