"""Why the winner won, as far as the grid of encodings and models shows it."""

from math import isnan
from typing import NamedTuple

import pandas as pd

from catgrid.engine.record import BLEND, Cell
from catgrid.report import terms, wording
from catgrid.report.document import Block, Section
from catgrid.report.scores import CONTROL, OWN_TABLE, Scores
from catgrid.report.sections import grid
from catgrid.report.stats import variation
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import Metric, capitalised, percent


class Contrast(NamedTuple):
    """The winner's encoding, or its model, against the best other, with all else equal."""

    change: Estimate
    words: str  # up to who did better or worse
    other: str

    def sentence(self, metric: Metric, interval: bool = True) -> str:
        change = self.change if interval else Estimate(self.change.value)
        return f"{self.words} did {metric.versus(change, self.other)}"


def _contrast(scores: Scores, winner: Cell, part: str) -> Contrast | None:
    """Under the winner's own other half if the grid has rivals there, or else the best that has."""
    varied, held = Cell._fields.index(part), 1 - Cell._fields.index(part)
    fair = scores.fair
    for own in [winner, *(cell for cell in fair if cell[varied] == winner[varied])]:
        if rivals := [cell for cell in fair if cell[held] == own[held] and cell != own]:
            change = scores.compare([(own, rival) for rival in rivals])[0]
            names = [(scores.encoding_name(e), terms.model(m)) for e, m in (own, rivals[0])]
            other = f"the {'best ' * (len(rivals) > 1)}other {part}, {names[1][varied]}"
            kept = names[0][held].removesuffix(" encoding")
            same = f"with the same {Cell._fields[held]} ({kept}), {names[0][varied]}"
            return Contrast(change, same, other)
    return None


def _contrasts(scores: Scores) -> dict[str, Contrast]:
    """The clearest gain first."""
    winner = scores.best if scores.task.chosen else scores.lead  # a user's choice won nothing
    found = {p: _contrast(scores.whole_grid, winner, p) for p in Cell._fields} if winner else {}
    gains = [(part, contrast) for part, contrast in found.items() if contrast]
    return dict(sorted(gains, key=lambda item: item[1].change.value))


def _categories(scores: Scores) -> Contrast | None:
    """Whether the best cell with categories beats the best without, under models that both have."""
    fair = scores.fair
    models = {cell.model for cell in fair}
    controls = [c for c in scores.ranked if c.encoding == CONTROL and c.model in models]
    rivals = [cell for cell in fair if Cell(CONTROL, cell.model) in controls]
    if not rivals or not scores.task.data.categorical:
        return None
    # A joint interval allows for the best rival having been picked on test.
    change = scores.compare([(cell, controls[0]) for cell in rivals])[0]
    margin = scores.margin(controls[0])
    verdict = "There is too little data to tell whether the categories help"
    if change.sign < 0:
        verdict = "The categories help"
    elif isnan(change.low):
        verdict = (
            f"There are too few {scores.units[1]} to put an interval on what the categories add"
        )
    elif change.low > -margin:
        gain = scores.metric.amount(margin)
        verdict = f"The categories add nothing measurable (a gain of {gain} is ruled out)"
    words = f"{verdict}:{_where(scores)} {scores.name(rivals[0])}"
    return Contrast(change, words, scores.name(controls[0]))


def _where(scores: Scores) -> str:
    return f" on the first {scores.fold_noun}," * bool(scores.task.dropped)


def in_brief(scores: Scores) -> list[str]:
    """For the answer: what made the most difference, and any doubt about the categories."""
    sentences, categories, metric = [], _categories(scores.whole_grid), scores.metric
    if (contrasts := _contrasts(scores)) and scores.lead and not scores.task.chosen:
        part, best = next(iter(contrasts.items()))
        lead, doubt = f"It owes most to its {part}", ", though that may be chance"
        if best.change.sign >= 0 and best.change.value > -scores.margin(scores.lead):
            lead, doubt = "Neither its encoding nor its model has a clear lead", ""
        gain = best.sentence(metric, interval=False) + doubt * (not best.change.sign)
        sentences.append(f"{lead}:{_where(scores)} {gain}.")
    if categories and categories.change.sign >= 0:
        sentences.append(f"{categories.sentence(metric)}.")
    return sentences


def why(scores: Scores) -> Section:
    whole, noun = scores.whole_grid, scores.fold_noun
    if not whole.cells:
        return Section("", [])
    blocks: list[Block] = []
    if len({(cell.encoding, terms.plain_model(cell.model)) for cell in scores.grid}) == 1:
        more = " The default --effort compares many, and shows which columns matter."
        blocks.append("Only one model was tried." + more * (scores.task.name == OWN_TABLE))
    elif scores.task.dropped:
        blocks.append(
            f"All {len(scores.grid)} candidates ran on the first {noun}, so that is where they are "
            f"compared here. Its figures differ from those over all {noun}s."
        )
    halves = _contrasts(scores)
    contrasts = filter(None, [*halves.values(), _categories(whole)])
    how = (
        f"The encoding and the model of the winner{'’s largest part' * (scores.selected == BLEND)} "
        "are each set against the best other one, with the other half kept the same. Where the "
        "grid lacks such a pair, the best candidate that has one stands in."
    )
    sentences = [f"{capitalised(contrast.sentence(scores.metric))}." for contrast in contrasts]
    blocks += [
        grid.heat_map(whole),
        how * bool(halves),
        *sentences,
        _variation(whole),
        _blend(scores),
    ]
    return Section("Why the winner won", blocks)


def _blend(scores: Scores) -> str:
    if scores.selected != BLEND or scores.best is None:
        return ""
    return (
        "A blend can gain where its models miss on different rows. Over all "
        f"{scores.fold_noun}s, the best single one, {scores.name(scores.best)}, did "
        f"{scores.metric.versus(scores.gaps[scores.best], 'the blend')}."
    )


def _variation(scores: Scores) -> str:
    values = {cell: scores.errors[cell].value for cell in scores.fair}
    full = variation.complete(pd.Series(values).unstack()) if len(values) > 3 else pd.DataFrame()
    if min(full.shape) < 2 or full.stack().nunique() == 1:
        return ""
    encoding, model, both = (percent(share, 0) for share in variation.shares(full.to_numpy()))
    names = wording.listed(map(scores.encoding_name, full.index))
    return (
        f"{capitalised(names)} each ran under the same {full.shape[1]} models. Of the variation in "
        f"{scores.metric.name} among those, the encoding accounts for {encoding}, the model for "
        f"{model}, and their pairing, or chance, for {both}."
    )
