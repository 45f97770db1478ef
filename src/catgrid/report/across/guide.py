"""Which encoding to use without running the grid, and what that loses."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from catgrid.engine.record import Cell
from catgrid.report import terms, wording
from catgrid.report.across import changes, ranking, rules
from catgrid.report.across.changes import PERCENT, Finding, change
from catgrid.report.across.evidence import FEWEST, TRAITS, Evidence
from catgrid.report.document import Answer, Block, Section, Table
from catgrid.report.wording import capitalised, label

#: What scikit-learn's encoders, a line of pandas, or a library by itself can do.
COMMON = ["ordinal", "frequency", "hashed", "one_hot", "target_cv", "native"]
LOSS, USUAL = "Loss against the search", "Loss with one-hot"
MEDIAN, WORST = "Median table", "Worst table"
Row = dict[str, Any]


def searched(evidence: Evidence, cells: list[Cell]) -> pd.Series:
    """Each table's log test error, where each fold takes the cell that validated best."""
    found = evidence.logs[cells].max(axis=1)  # where none finished
    for table in evidence:
        if finished := [cell for cell in cells if cell in table.test]:
            picks = table.validation[finished].fillna(np.inf).idxmin(axis=1)
            error = np.mean([table.test.loc[fold, cell] for fold, cell in picks.items()])
            found[table.name] = np.log(error) if error else evidence.logs.loc[table.name].min()
    return found


def _worded(rule: rules.Rule, name: Callable[[Any], str]) -> str:
    if not rule.trait:
        return capitalised(name(rule.below))
    trait = TRAITS[rule.trait]
    below, above = trait.sides[trait.edges.index(rule.edge)]
    return f"With {below}, {name(rule.below)}; with {above}, {name(rule.above)}"


def _tested(
    evidence: Evidence, logs: pd.DataFrame, search: pd.Series, name: Callable[[Any], str]
) -> tuple[Row, pd.Series]:
    """The rule of all the tables, and what the rules without each table lose on it."""
    rule, picks = rules.fit(logs, evidence.traits), rules.followed(logs, evidence.traits)
    losses = pd.Series({table: logs.loc[table, pick] for table, pick in picks.items()}) - search
    where = evidence.tables[worst := losses.idxmax()].label
    if picks[worst] != rule.pick(evidence.traits.loc[worst]):
        where += f", where the rule took {name(picks[worst])}"
    row = {"Use": _worded(rule, name), LOSS: change(losses), MEDIAN: np.expm1(losses.median())}
    return row | {WORST: f"{PERCENT(np.expm1(losses.max()))} ({where})"}, losses


def _any_model(evidence: Evidence, among: list[str]) -> tuple[Row, pd.Series]:
    """The search is the whole grid, whatever the rule may pick from."""
    logs = evidence.logs[[cell for cell in evidence.cells if cell.encoding in among]]
    search = searched(evidence, evidence.cells)
    row, losses = _tested(evidence, logs, search, lambda cell: ranking.name(Cell(*cell)))
    return {"Model": "Any"} | row, losses


def _by_family(evidence: Evidence, among: list[str]) -> Iterator[Row]:
    """The search tries every encoding with the same model, whatever the rule may pick from."""
    for family, models in evidence.families.items():
        met = evidence.met(models)
        logs = pd.DataFrame({e: evidence.mean_log(e, models) for e in met if e in among})
        if len(logs.columns) > 1:
            searches = [searched(evidence, [Cell(e, model) for e in met]) for model in models]
            search = sum(searches) / len(searches)
            row, _ = _tested(evidence, logs, search, terms.encoding)
            usual = change(logs["one_hot"] - search) if "one_hot" in logs else None
            yield {"Model": label(family)} | row | {USUAL: usual}


def _answer(evidence: Evidence, row: Row, losses: pd.Series) -> Answer:
    sentences = [
        f"On a table that it was not fitted to, this rule is {wording.versus(row[LOSS])} "
        f"than running all {len(evidence.cells)} candidates and taking the best on validation.",
        f"It loses under 1% on {(losses < np.log(1.01)).sum()} of {len(losses)} tables, and its "
        f"worst result is {row[WORST]}.",
    ]
    if len(apart := evidence.held_apart) >= FEWEST:
        sentences.append(
            f"On the {len(apart)} tables that had no part in choosing catgrid’s defaults, it is "
            f"{wording.versus(change(losses[apart]))}."
        )
    return Answer("Without a search", f"{row['Use']}.", sentences)


def guide(evidence: Evidence) -> Finding | None:
    if len(evidence.tables) <= rules.FEWEST_TABLES or len(evidence.cells) < 2:
        return None
    free, losses = _any_model(evidence, evidence.encodings)
    rows, common = [free, *_by_family(evidence, evidence.fair)], []
    if {*evidence.fair} - {*COMMON} and {*evidence.fair} & {*COMMON}:
        common = [_any_model(evidence, COMMON)[0], *_by_family(evidence, COMMON)]
    lead = (
        "A rule names the option with the least error over the tables. It asks one question about "
        "the table first, if that pays. To test it, the rule is fitted again without each table in "
        "turn, and followed on that table. It is held against a search, which trains every option "
        "on that table and takes the best on validation rows. Both are scored on the same test "
        "rows. Where the model is given, the search is over its encodings."
    )
    note = (
        f"Above zero, the search was better. {changes.RANGES} Without one table, a rule can come "
        "out unlike the one shown, and its loss includes that risk."
    )
    table = partial(Table, formats=dict.fromkeys([LOSS, MEDIAN, USUAL], PERCENT), note=note)
    each = [{"Table": evidence.tables[t].label, LOSS: np.expm1(v)} for t, v in losses.items()]
    title = "What the rule for any model loses on each table"
    blocks: list[Block] = [
        lead,
        table("guide", "The rules, and what following them loses", rows),
        table("guide_common", "With only the encodings that most libraries have", common),
        table("guide_by_table", title, each, folded=True, note=""),
    ]
    return _answer(evidence, free, losses), Section("Which encoding should I use?", blocks)
