"""Which columns and sources the selected cell relies on."""

import math

import numpy as np
import pandas as pd

from catgrid.report import wording
from catgrid.report.document import Axis, Chart, Lookup, Section, Series, Table
from catgrid.report.scores import Scores
from catgrid.report.wording import MARGIN, Columns

MOST_DRAWN = 13
WIDE = 200  # columns, up to which every one is shuffled alone
# Smaller rises, relative to the error itself, are of no practical use however steady they are.
NEGLIGIBLE = 0.005


def importance(scores: Scores) -> Section:
    found, metric = scores.task.importance, scores.metric
    if found is None or found.empty or scores.lead is None:
        return Section("", [])
    found = found.sort_values("increase", ascending=False, kind="stable")
    kinds = {kind: found[found["kind"] == kind] for kind in ("source", "column")}
    if len(kinds["source"]) in (0, 1, len(kinds["column"])):
        del kinds["source"]  # it would say nothing new
    worse = f"{'Fall' if metric.higher else 'Rise'} in {metric.name}"
    sentence = _sentence(scores, *next(iter(kinds.items())))
    charts = [_chart(scores, worse, *kind, len(kinds) == 1) for kind in kinds.items()]
    columns: Columns = {"Name": str, "Kind": str, worse: metric.gap, "SD": metric.write}
    rows = pd.concat(kinds)[["name", "kind", "increase", "sd"]].to_numpy()
    title = f"{worse} when a {' or '.join(reversed(kinds))} is shuffled"
    note = f"On the last {scores.fold_noun}’s test rows. SD is the spread between shuffles."
    if len(kinds["column"]) > WIDE:
        note += " The columns that move the predictions least may be shuffled in blocks."
    form = Lookup if len(rows) > 2 * MOST_DRAWN else Table
    table = form.of("importance", title, columns, rows, folded=True, note=note)
    return Section("What the model relies on", [sentence, *charts, table])


def _sentence(scores: Scores, kind: str, rows: pd.DataFrame) -> str:
    assert scores.lead
    error, noise = scores.errors[scores.lead].value, 2 * rows["sd"].fillna(0)
    matters = (rows["increase"] > NEGLIGIBLE * error) & (rows["increase"] > noise)
    # A rise that is lost in the noise between shuffles is not thereby a small one.
    idle = ~matters & (rows["increase"] + noise <= MARGIN * error)
    names, most = "“" + rows["name"].astype(str) + "”", 12 if kind == "source" else 5
    lead = f"The {scores.metric.name} of {scores.name(scores.lead)}"
    lead += ", the largest part of the blend," * (scores.lead != scores.selected)
    if idle.all():
        return f"{lead} does not suffer noticeably when any one {kind} is shuffled."
    if not matters.any():
        return f"{lead} varies too much between shuffles to tell which {kind}s it relies on."
    sentence = f"{lead} suffers when these are shuffled: {wording.listed(names[matters], most)}."
    for words, which in (
        ("The shuffles vary too much to tell for", ~matters & ~idle),
        ("It gains next to nothing from", idle),
    ):
        sentence += f" {words} {wording.listed(names[which], most)}." * bool(which.any())
    return f"{sentence} A model refitted without one {kind} may make up for it with the others."


def _chart(scores: Scores, worse: str, kind: str, rows: pd.DataFrame, large: bool) -> Chart:
    note = f"Shuffling a {kind} among the rows takes away what the model learned from it."
    note += f" These are the top {MOST_DRAWN} of {len(rows):,} {kind}s." * (len(rows) > MOST_DRAWN)
    rises, names = rows["increase"][:MOST_DRAWN].tolist(), rows["name"][:MOST_DRAWN].tolist()
    series = [Series("", rises, range(len(rises)), "bars")]
    x, y = Axis(f"{worse} when shuffled", scores.metric.tick), Axis("", names=names)
    # All to the same decimal place, so that the small ones look small.
    sizes = np.multiply(rises, 100 if scores.metric.percentage else 1)
    decimals = max(0, 2 - math.floor(math.log10(abs(sizes).max() or 1)))
    texts = map(wording.signed(lambda size: wording.fixed(size, decimals)), sizes)
    values = [(max(rises[k], 0), float(k), text) for k, text in enumerate(texts)]
    title = f"Importance by {kind}"
    return Chart(title, title, x, y, series, values, large, note=note)
