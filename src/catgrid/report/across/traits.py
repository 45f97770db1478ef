"""How an encoding's gain changes with the table: its levels, its text and its new levels."""

import numpy as np
import pandas as pd

from catgrid.report import terms, wording
from catgrid.report.across import changes
from catgrid.report.across.changes import Finding, figures
from catgrid.report.across.evidence import TRAITS, Evidence
from catgrid.report.across.summary import FEWEST_ROWS
from catgrid.report.document import Answer, Axis, Block, Chart, Section, Series
from catgrid.report.stats.intervals import LEVEL
from catgrid.report.wording import capitalised, label, listed

MOST_COLUMNS = 6
INSEPARABLE = 0.9  # the rank correlation from which two traits are as good as one
KNOWN, NEW = "Rows with known levels only", "Rows with a new level"
Groups = dict[str, pd.Index]  # the tables in each


def by_table(evidence: Evidence) -> Finding | None:
    groups = {t: found for t in TRAITS if len(found := evidence.groups(t)) > 1}
    if not (evidence.families and groups):
        return None
    family, models = evidence.lead, evidence.families[evidence.lead]
    gaps = evidence.gain(best := evidence.rivals(models)[0], models)
    usual = terms.encoding(evidence.reference)
    subject = f"For {family}, the gap between {terms.encoding(best)} and {usual}"
    answer = Answer("Tables", f"{subject} {_verdict(gaps, groups)}.")
    answer.detail = f"Below zero is better than {usual}, and 95% intervals are in brackets."
    for found in groups.values():
        parts = (f"{figures(gaps[tables])} with {name}" for name, tables in found.items())
        answer.sentences.append(f"The error changes by {listed(parts)}.")
    within, new_levels = _new_levels(evidence, best)
    answer.sentences += filter(None, [within, _entangled(evidence)])
    lead = (
        "Levels are counted in a table’s largest category, within the training rows. A table has "
        "text if a column is free text, or has over 32 levels that are words or codes. The groups "
        "show where an encoding helps, and not why. The gap “changes” with a trait if its lowest "
        "and highest groups differ by Welch’s test, allowing for the number of traits, and “may "
        "change” if they differ only without that allowance."
    )
    every = {name: tables for found in groups.values() for name, tables in found.items()}
    maps = [_by_group(evidence, every, f) for f in dict.fromkeys([family, *evidence.families])]
    blocks = [lead, _scatter(evidence, best), *maps, *new_levels]
    return answer, Section("How does that change with the table?", blocks)


def _verdict(gaps: pd.Series, groups: dict[str, Groups]) -> str:
    from scipy.stats import ttest_ind  # slow to import

    found: dict[str, list[str]] = {"changes": [], "may change": []}
    for trait, sets in groups.items():
        low, *_, high = (gaps[tables] for tables in sets.values())
        p_value = ttest_ind(low, high, equal_var=False).pvalue if low.var() + high.var() else 1
        if p_value < 1 - LEVEL:
            clear = p_value * len(groups) < 1 - LEVEL
            found["changes" if clear else "may change"].append(TRAITS[trait].title.lower())
    clauses = [f"{verb} with {listed(traits)}" for verb, traits in found.items() if traits]
    return ", and ".join(clauses) or "does not clearly follow the table"


def _entangled(evidence: Evidence) -> str:
    links = evidence.traits.corr("spearman")["levels"][["rows_per_level", "new"]]
    names = [
        f"{TRAITS[trait].title.lower()} ({wording.fixed(link)})"
        for trait, link in links[links.abs() >= INSEPARABLE].items()
    ]
    return (
        "These tables cannot separate the number of levels from what goes with it. Its rank "
        f"correlation is high with {listed(names)}."
    ) * bool(names)


def _by_group(evidence: Evidence, groups: Groups, family: str) -> Block:
    """For the family's best encodings, and those that most people would try."""
    rivals = evidence.rivals(models := evidence.families[family])
    common = [e for e in ("ordinal", evidence.target_means, "text") if e in rivals]
    shown = [*dict.fromkeys([*common, *rivals])][:MOST_COLUMNS]
    gaps = {changes.heading(e): evidence.gain(e, models) for e in rivals if e in shown}
    rows = {
        f"{capitalised(group)} ({len(tables)})": {e: found[tables] for e, found in gaps.items()}
        for group, tables in groups.items()
    }
    title = f"{label(family)}: change in error against {terms.encoding(evidence.reference)}"
    folded = family != evidence.lead
    return changes.heat_map(f"by table {family}", title, "Tables (how many)", rows, folded=folded)


def _scatter(evidence: Evidence, best: str) -> Chart:
    levels, models = evidence.traits["levels"], evidence.families[evidence.lead]
    gaps = {e: np.expm1(evidence.gain(e, models)) for e in (best, evidence.target_means)}
    series = [
        Series(changes.heading(encoding), levels, found, colour=k)
        for k, (encoding, found) in enumerate(gaps.items())
        if len(found)
    ]
    series.append(Series("", [levels.min(), levels.max()], [0, 0], "reference"))
    largest = gaps[best].abs().nlargest(8).index
    labels = [(levels[t], gaps[best][t], evidence.tables[t].label) for t in largest]
    x, y = Axis(TRAITS["levels"].title, log=True), changes.axis(changes.LOWER_IS_BETTER)
    usual = terms.encoding(evidence.reference)
    title = f"{label(evidence.lead)}: each table’s change against {usual}"
    return Chart("by_levels", title, x, y, series, labels, large=True, height=340)


def _new_levels(evidence: Evidence, best: str) -> tuple[str, list[Block]]:
    """Within each table, which says more about new levels than comparing tables does."""
    models, usual = evidence.families[evidence.lead], terms.encoding(evidence.reference)
    logs = {KNOWN: evidence.logs_of("by_level", "known"), NEW: evidence.logs_of("by_level", "new")}
    if not (count := len(logs[NEW])):
        return "", []
    gaps = {
        changes.heading(e): {part: evidence.gain(e, models, own) for part, own in logs.items()}
        for e in evidence.rivals(models)
    }
    known, new = gaps[changes.heading(best)].values()
    sentence = (
        f"Within {wording.counted(len(new), 'table')}, it changes by {figures(known)} on test rows "
        f"whose levels are all known, and by {figures(new)} on those with a new level."
    )
    lead = (
        f"A new level is one that the training rows lack. The test rows of {count} of the tables "
        f"hold at least {FEWEST_ROWS} with a new level and as many without, and are split that way."
    )
    title = f"{label(evidence.lead)}: change in error against {usual}, by test row"
    heat_map = changes.heat_map("new_levels", title, "Encoding", gaps)
    return sentence * bool(len(new)), [lead, heat_map]
