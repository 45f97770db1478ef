"""What oblivious trees lose to CART, and what they save."""

from itertools import groupby

from catgrid.engine.record import Cell
from catgrid.report import terms, wording
from catgrid.report.across import changes
from catgrid.report.across.changes import PERCENT, Finding, change, said
from catgrid.report.across.evidence import BOOSTED, FAMILIES, FORESTS, SINGLE, Evidence
from catgrid.report.document import Answer, Block, Section, Table
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import MARGIN

WAYS = {SINGLE: "alone", FORESTS: "bagged", BOOSTED: "boosted"}
COSTS = {"fit_s": "Time to fit", "predict_s": "Time to predict", "size_bytes": "Size"}
WHOLE = wording.signed(lambda change: wording.percent(change, 0))
LEAN = "ordinal"  # the encoding that adds least to a model's own time and size


def _verdict(found: Estimate) -> str:
    if found.sign:
        return f"are {wording.direction(found.value)}"
    level = found.is_within(MARGIN)
    return f"are within {wording.percent(MARGIN, 0)}" if level else "cannot be told apart"


def shapes(evidence: Evidence) -> Finding | None:
    pairs = {
        way: [(Cell(e, oblivious), Cell(e, cart)) for e in evidence.met([cart, oblivious])]
        for family, way in WAYS.items()
        for cart, oblivious in [FAMILIES[family]]
    }
    gaps = {way: evidence.gap(found) for way, found in pairs.items() if found}
    if not gaps:
        return None
    lean = LEAN if LEAN in evidence.fair else evidence.reference
    logs = {title: evidence.logs_of("costs", cost) for cost, title in COSTS.items()}
    rows, sentences = [], []
    for way, found in gaps.items():
        own = [pair for pair in pairs[way] if pair[0].encoding == lean]
        costs = {title: change(evidence.gap(own, frame)) for title, frame in logs.items()}
        row = {"Trees": way.capitalize(), "Error": change(found), "Ahead on": changes.ahead(found)}
        rows.append(row | costs)
        clear = [f"{title.lower()} {WHOLE(c.value)}" for title, c in costs.items() if c.sign]
        saved = f" Their costs differ: {wording.listed(clear)}." * bool(clear)
        sentences.append(f"{way.capitalize()}, they are {said(found)}.{saved}")
    alike = groupby(gaps, lambda way: _verdict(change(gaps[way])))
    verdicts = wording.listed(f"{words} when {' or '.join(ways)}" for words, ways in alike)
    lead = (
        "An ordinary (CART) tree chooses a question for each branch. An oblivious tree asks the "
        "same question across a whole depth, so it is simpler, but less free. Bagging averages "
        "many trees in a forest, and boosting adds up trees that each correct those before."
    )
    note = (
        f"Below zero favours oblivious trees. {changes.RANGES} Errors are averaged over the "
        f"encodings. Costs are those with {terms.encoding(lean)}, whose own size and time to "
        "predict are included."
    )
    title = "Oblivious trees against CART"
    formats = {"Error": PERCENT} | dict.fromkeys(logs, WHOLE)
    drawn = {way.capitalize(): found for way, found in gaps.items()}
    blocks: list[Block] = [
        lead,
        changes.ranges("shapes", title, "Change in error (above zero favours CART)", drawn),
        Table("shapes", title, rows, formats, note=note),
    ]
    answer = Answer("Tree shapes", f"Against CART, oblivious trees {verdicts}.", sentences)
    return answer, Section("What do oblivious trees lose, and save?", blocks)
