"""Which encoding suits which model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from catgrid.report import terms
from catgrid.report.across import changes
from catgrid.report.across.changes import PERCENT, Finding, change, said
from catgrid.report.across.evidence import Evidence
from catgrid.report.document import Answer, Block, Section, Table
from catgrid.report.wording import Columns, capitalised, label, listed

#: These also make new features, from text or from several columns.
ENRICHED = {"text", "target_cross", "mixed", "mixed_fine"}


def by_model(evidence: Evidence) -> Finding | None:
    if not evidence.families:
        return None
    best = {family: evidence.best(models)[0] for family, models in evidence.families.items()}
    sentences = [_best(evidence, family) for family in best]
    sentences += filter(None, [_lopsided(evidence, best), _plain(evidence, best)])
    answer = Answer("Encodings", _headline(best), sentences)
    answer.detail = " ".join(
        f"{capitalised(terms.encoding(encoding))} {terms.meaning('encoding', encoding)}."
        for encoding in dict.fromkeys(best.values())
        if encoding in ENRICHED
    )
    lead = (
        "Each figure is the change in error when an encoding replaces "
        f"{terms.encoding(evidence.reference)}, for the same model on the same rows. Where a kind "
        "of model has two members, their changes are averaged."
    )
    blocks = [lead, *_heat_maps(evidence), _best_table(evidence, best), *_own_handling(evidence)]
    return answer, Section("Which encoding suits which model?", blocks)


def _headline(best: dict[str, str]) -> str:
    winners: dict[str, list[str]] = {}
    for family, encoding in best.items():
        winners.setdefault(terms.encoding(encoding), []).append(family)
    which = "; ".join(f"{name} for {listed(families)}" for name, families in winners.items())
    if len(winners) == 1 < len(best):
        which = f"{next(iter(winners))}, for every kind of model"
    return f"On average, the least error comes from {which}."


def _gaps(evidence: Evidence, family: str, encoding: str) -> pd.Series:
    return evidence.gain(encoding, evidence.families[family])


def _best(evidence: Evidence, family: str) -> str:
    best, *others = evidence.best(models := evidence.families[family])
    sentence = f"For {family}, {terms.encoding(best)}"
    if best != evidence.reference:
        sentence += f": {said(evidence.gain(best, models), terms.encoding(evidence.reference))}"
    tied = [terms.encoding(e) for e in others if not change(evidence.versus(e, best, models)).sign]
    return f"{sentence}." + f" It cannot be told apart from {listed(tied, 4)}." * bool(tied)


def _lopsided(evidence: Evidence, best: dict[str, str]) -> str:
    """Where the median table gains under half of the mean."""
    gaps = {family: _gaps(evidence, family, encoding) for family, encoding in best.items()}
    medians = [
        f"{PERCENT(np.expm1(found.median()))} for {family}"
        for family, found in gaps.items()
        if found.median() > found.mean() / 2
    ]
    return (
        "Large gains on some tables make the average. On the median table the error changes by "
        f"only {listed(medians)}."
    ) * bool(medians)


def _plain(evidence: Evidence, best: dict[str, str]) -> str:
    """The question that other studies ask, where an encoding that does more has won."""
    found = []
    for family in (family for family, encoding in best.items() if encoding in ENRICHED):
        if plain := [e for e in evidence.best(evidence.families[family]) if e not in ENRICHED]:
            gain = f", {changes.figures(_gaps(evidence, family, plain[0]))}"
            gain *= plain[0] != evidence.reference
            found.append(f"for {family}, {terms.encoding(plain[0])}{gain}")
    return (
        "Of the encodings that only recode each category by itself, these are best, with their "
        f"change from {terms.encoding(evidence.reference)}: {'; '.join(found)}."
    ) * bool(found)


def _heat_maps(evidence: Evidence) -> Iterator[Block]:
    families, usual = evidence.families, terms.encoding(evidence.reference)
    singly = {terms.model(m): [m] for models in families.values() for m in models}
    ways = {"kind of model": families} | ({"model": singly} if len(singly) > len(families) else {})
    for way, columns in ways.items():
        gaps = {
            changes.heading(e): {label(c): evidence.gain(e, ms) for c, ms in columns.items()}
            for e in evidence.encodings
            if e != evidence.reference
        }
        title = f"Change in error against {usual}, by encoding and {way}"
        yield changes.heat_map(f"by {way}", title, "Encoding", gaps, folded=way == "model")


def _best_table(evidence: Evidence, best: dict[str, str]) -> Table:
    columns: Columns = {"Model": str, "Best encoding": str, "Average": PERCENT}
    columns |= {"Median table": PERCENT, "Ahead on": str, "Tables held apart": PERCENT}
    rows = []
    for family, encoding in best.items():
        if encoding != evidence.reference:
            gaps = _gaps(evidence, family, encoding)
            overall = change(gaps), np.expm1(gaps.median()), changes.ahead(gaps)
            apart = change(gaps[evidence.held_apart])
            rows.append((label(family), changes.heading(encoding), *overall, apart))
    title = f"The best encoding’s change in error against {terms.encoding(evidence.reference)}"
    note = f"Below zero is better. {changes.RANGES}"
    if count := len(evidence.held_apart):
        note += f" The {count} tables held apart had no part in choosing catgrid’s defaults."
    return Table.of("best", title, columns, rows, note=note)


def _own_handling(evidence: Evidence) -> Iterator[str]:
    best = evidence.best(models := evidence.families[evidence.lead])[0]
    for cell in (cell for cell in evidence.cells if cell.encoding == "native"):
        own = evidence.gain("native", [cell.model])
        rivals = {f"with {terms.encoding(evidence.reference)}": own} if len(own) else {}
        gaps = evidence.logs[cell] - evidence.mean_log(best, models)
        rivals[f"{evidence.lead} with {terms.encoding(best)}"] = gaps
        gains = ". It is ".join(said(found, rival) for rival, found in rivals.items())
        yield f"With its own handling of categories, {terms.model(cell.model)} is {gains}."
