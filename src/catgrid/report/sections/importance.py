"""Which columns and sources the selected cell relies on."""

import pandas as pd

from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, Section, Series, Table
from catgrid.report.scores import Scores
from catgrid.report.wording import MARGIN

MOST_DRAWN, MOST_LISTED = 13, 50
# Smaller rises, relative to the error itself, are of no practical use however steady they are.
NEGLIGIBLE = 0.005


def importance(scores: Scores) -> Section:
    found = scores.task.importance
    if found is None or found.empty or scores.lead is None:
        return Section("", [])
    found = found.sort_values("increase", ascending=False, kind="stable")
    kinds = {str(kind): rows for kind, rows in found.groupby("kind")}
    if "source" in kinds and len(kinds["source"]) in (1, len(kinds.get("column", []))):
        del kinds["source"]  # it would say nothing new
    if not kinds:
        return Section("", [])
    kind = "source" if "source" in kinds else "column"
    blocks: list[Block] = [_sentence(scores, kind, kinds[kind])]
    blocks += [_chart(scores, kind, rows) for kind, rows in kinds.items()]
    rows = [
        {"Kind": row.kind, "Name": row.name, "Increase": row.increase, "SD": row.sd}
        for part in reversed(kinds.values())  # sources first, as there are few
        for row in part.itertuples()
    ]
    title = f"Rise in test {scores.metric.name} when a column or source is shuffled"
    note = "On the last fold’s test rows. SD is the spread between shuffles."
    if len(rows) > MOST_LISTED:
        note += f" It shows the top {MOST_LISTED} of {len(rows):,} rows, and its CSV has all."
    formats = {"Increase": scores.metric.gap, "SD": scores.metric.write}
    blocks.append(
        Table("importance", title, rows, formats, folded=True, note=note, most=MOST_LISTED)
    )
    return Section("What the model relies on", blocks)


def _shown(kind: str, rows: pd.DataFrame, most: int) -> str:
    every = wording.counted(len(rows), kind)
    return f"It shows the top {most} of {every}." if len(rows) > most else f"It shows every {kind}."


def _sentence(scores: Scores, kind: str, rows: pd.DataFrame) -> str:
    assert scores.lead
    error = scores.errors[scores.lead].value
    floor = NEGLIGIBLE * error
    noise = 2 * rows["sd"].fillna(0)
    matters = (rows["increase"] > floor) & (rows["increase"] > noise)
    # A rise that is lost in the noise between shuffles is not thereby a small one.
    idle = ~matters & (rows["increase"] + noise <= MARGIN * error)
    unclear = ~matters & ~idle
    most = 12 if kind == "source" else 5
    used = [f"{row.name} ({scores.metric.gap(row.increase)})" for row in rows[matters].itertuples()]
    lead = f"The test {scores.metric.name} of {scores.name(scores.lead)}"
    if idle.all():
        return f"{lead} does not rise noticeably when any one {kind} is shuffled."
    if not used:
        return f"{lead} varies too much between shuffles to tell which {kind}s it relies on."
    sentence = f"{lead} rises when these are shuffled: {wording.listed(used, most)}."
    for words, which in (
        ("The shuffles vary too much to tell for", unclear),
        ("It gains next to nothing from", idle),
    ):
        sentence += f" {words} {wording.listed(rows['name'][which], most)}." * bool(which.any())
    return f"{sentence} A model refitted without one {kind} may make up for it with the others."


def _chart(scores: Scores, kind: str, rows: pd.DataFrame) -> Chart:
    note, rows = _shown(kind, rows, MOST_DRAWN), rows.head(MOST_DRAWN)
    at = range(len(rows))
    series = [Series("", rows["increase"], at, "bars")]
    x = Axis(f"Rise in {scores.metric.name}", scores.metric.tick)
    y = Axis("", names=list(rows["name"]))
    values = [
        (max(value, 0), float(k), scores.metric.gap(value).removesuffix(" points"))
        for k, value in enumerate(rows["increase"])
    ]
    return Chart(f"importance_by_{kind}", f"Importance by {kind}", x, y, series, values, note=note)
