"""Published findings, each held against these results."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np

from catgrid.engine.record import Cell
from catgrid.engine.results import TaskResults
from catgrid.report import wording
from catgrid.report.across.changes import PERCENT, Finding, change
from catgrid.report.across.evidence import LINEAR, SINGLE, TRAITS, Evidence
from catgrid.report.across.summary import Pair
from catgrid.report.document import Answer, Block, Section, Table
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import MARGIN, Columns

PUBLISHED = tomllib.loads(files(__package__).joinpath("literature.toml").read_text("utf-8"))
AGREES, NO_GAIN, UNCLEAR, DISAGREES = "agrees", "finds no gain", "cannot tell", "disagrees"
HALVINGS, FEWEST_TO_HALVE = 1000, 10
Row = tuple[str, str, str, Estimate, str]  # the source, its claim, where, the change, the verdict


def _pairs(claim: dict[str, Any]) -> list[Pair]:
    better, worse = (
        [Cell(e, m) for m in models] for e, models in (claim["better"], claim["worse"])
    )
    return list(zip(better, worse, strict=True))


def pairs_on(task: TaskResults) -> list[Pair]:
    """What is claimed of this very table. A user's own may have the name, but no address."""
    claims = (claim for claim in PUBLISHED["claim"] if claim.get("table") == task.name)
    return [pair for claim in claims for pair in _pairs(claim) if "download" in task.config]


def _verdict(change: Estimate) -> str:
    if change.sign:
        return AGREES if change.sign < 0 else DISAGREES
    return NO_GAIN if change.value >= 0 and change.low > -MARGIN else UNCLEAR


def _judged(evidence: Evidence) -> Iterator[Row]:
    large = evidence.traits["levels"] > TRAITS["levels"].edges[0]
    for claim in PUBLISHED["claim"]:
        if where := claim.get("table"):
            known = evidence.tables[where].pairs if where in evidence.tables else {}
            found = known.get(_pairs(claim)[0], Estimate(np.nan))
        else:
            gaps = evidence.gap(_pairs(claim), evidence.logs[large])
            found, where = change(gaps), wording.counted(len(gaps), "table")
        if not np.isnan(found.low):
            yield claim["source"], claim["says"], where, found, _verdict(found)
    if {LINEAR, SINGLE} <= evidence.families.keys():
        linear, tree = (
            evidence.versus("target_cv", "one_hot", evidence.families[f]) for f in (LINEAR, SINGLE)
        )
        if not np.isnan((found := change((tree - linear).dropna())).low):
            says = "The model sways how target means fare against one-hot (either sign agrees)"
            where = wording.counted(len(tree), "table")
            yield "Matteucci", says, where, found, AGREES if found.sign else UNCLEAR


def _stability(evidence: Evidence) -> str:
    """How often two halves of the tables name the same encoding as a family's best."""
    count, rng, shares = len(evidence.tables), np.random.default_rng(0), []
    if count < FEWEST_TO_HALVE or not evidence.families:
        return ""
    half = rng.permuted(np.tile(np.arange(count) % 2, (HALVINGS, 1)), axis=1)
    for family, models in evidence.families.items():
        levels = np.column_stack([evidence.mean_log(e, models) for e in evidence.met(models)])
        same = (half @ levels).argmin(axis=1) == ((1 - half) @ levels).argmin(axis=1)
        shares.append(f"{wording.percent(same.mean(), 0)} for {family}")
    return (
        "Matteucci also finds that the choice of tables sways a benchmark. Here, two random halves "
        f"of the tables name the same best encoding this often: {wording.listed(shares, 9)}."
    )


def literature(evidence: Evidence) -> Finding | None:
    order = list(PUBLISHED["sources"])
    if not (rows := sorted(_judged(evidence), key=lambda row: order.index(row[0]))):
        return None
    counts, margin = Counter(row[-1] for row in rows), wording.percent(MARGIN, 0)
    headline = (
        f"Of {wording.counted(len(rows), 'published finding')}, these tables support "
        f"{counts[AGREES]}, contradict {counts[DISAGREES]}, find no gain for {counts[NO_GAIN]} and "
        f"cannot tell on {counts[UNCLEAR]}."
    )
    sentences = [
        f"{source} finds that {wording.uncapitalised(says)}. This study {verdict}: on {where}, the "
        f"error changes by {wording.with_interval(found, PERCENT)}."
        for wanted in (AGREES, DISAGREES, NO_GAIN)
        for source, says, where, found, verdict in rows
        if verdict == wanted
    ]
    columns: Columns = {"Study": str, "Its finding": str, "Tried on": str, "Change here": PERCENT}
    columns["Verdict"] = str
    note = (
        f"Below zero agrees. “{NO_GAIN.capitalize()}” means that none was seen, and one of "
        f"{margin} is ruled out. Ranges are 95% intervals over the tables, which for Pargent and "
        "Sigrist are those with over 50 levels, or else over the one table’s rows. The metrics, "
        "rows and settings are this experiment’s, so a finding may hold under its authors’ own."
    )
    table = Table.of("literature", "Published findings", columns, rows, note=note)
    sources = dict.fromkeys(PUBLISHED["sources"][source] for source, *_ in rows)
    blocks: list[Block] = [table, _stability(evidence), *sources]
    answer = Answer("Published studies", headline, sentences)
    return answer, Section("Does this agree with published studies?", blocks)
