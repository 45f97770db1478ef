"""What the embeddings learned, and how stable that is."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from catgrid.engine.results import TaskResults
from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, Lookup, Section, Series, Table
from catgrid.report.scores import Scores
from catgrid.report.stats import geometry
from catgrid.report.wording import Columns, percent, whole

MOST_CHARTS = 7
# Characters of labels that a small and a large chart have room for.
ROOM_SMALL, ROOM_LARGE = 220, 700
NEIGHBOURS = ("Nearest", "Second", "Third")
# These bound the page's size, and the distances that are worked out for a category.
MOST_LISTED, MOST_PAIRS = 20_000, 10**8
ONE_START = "The network was trained from one random start, so any pattern here may be chance."


@dataclass(frozen=True)
class Learned:
    """One category's table from one fit, with the most frequent level first."""

    levels: pd.Index
    counts: np.ndarray
    vectors: np.ndarray

    @property
    def names(self) -> list[str]:
        return [level or "(missing)" for level in self.levels.tolist()]

    def of(self, levels: pd.Index) -> np.ndarray:
        return self.vectors[self.levels.get_indexer(levels)]


def learned(task: TaskResults, variant: str) -> dict[str, list[Learned]]:
    """Each category's tables, one for each seed."""
    if task.embeddings is None:
        return {}
    found: dict[str, list[Learned]] = {}
    rows = task.embeddings[task.embeddings["variant"] == variant]
    levels = rows["level"].astype(object).fillna("").to_numpy()
    counts, vectors = rows["count"].to_numpy(), rows["vector"].to_numpy()
    fit = rows.groupby(["column", "seed"], sort=False).ngroup()
    columns = rows["column"].to_numpy()
    # As arrays, since a frame for each of thousands of columns takes seconds.
    for at in fit.groupby(fit).indices.values():
        at = at[np.argsort(-counts[at], kind="stable")]
        table = Learned(pd.Index(levels[at]), counts[at], np.array([*vectors[at]], float))
        found.setdefault(columns[at[0]], []).append(table)
    return found


def exported(table: Learned) -> pd.DataFrame:
    numbers = np.hstack([geometry.components(table.vectors)[0], table.vectors], dtype="float32")
    names = ["pc1", "pc2", *(f"e{k}" for k in range(table.vectors.shape[1]))]
    found = {"level": table.levels, "count": table.counts}
    return pd.DataFrame(found | dict(zip(names, numbers.T, strict=True)))


def embeddings(scores: Scores) -> Section:
    task, place = scores.task, {name: k for k, name in enumerate(scores.columns)}
    found = sorted(learned(task, "trained").items(), key=lambda item: place.get(item[0], np.inf))
    trained = {column: fits for column, fits in found if len(fits[0].levels) > 2}
    flat = [column for column, fits in trained.items() if not np.ptp(fits[0].vectors, axis=0).any()]
    trained = {column: fits for column, fits in trained.items() if column not in flat}
    shown = ([c for c in scores.subject.charted if c in trained] or list(trained))[:MOST_CHARTS]
    lead = (
        "A neural network learned a few numbers for each level: its embedding. Levels that act "
        "alike on the target tend to end up close together. Each chart shows the two directions in "
        "which they differ most."
    )
    if task.members and not any("embedding" in cell.encoding for cell in task.members):
        lead += " They describe the data, and are no part of the model to use."
    blocks: list[Block] = [lead * bool(trained)]
    if flat:
        names = wording.listed((f"“{column}”" for column in flat), MOST_CHARTS)
        blocks.append(f"The network found no use for {names}: all levels share one vector.")
    if trained:
        blocks += _stability(trained, learned(task, "untrained"))
        blocks += [_chart(column, trained[column][0], column == shown[0]) for column in shown]
        blocks.append(_neighbours({column: fits[0] for column, fits in trained.items()}))
    section = Section("What the embeddings learned", blocks).arranged()
    section.blocks += scores.subject.embeddings(task)
    return section


def _chart(column: str, table: Learned, large: bool) -> Chart:
    """Of the commonest levels alone: over all, the main direction tells common from rare."""
    names = table.names[:ROOM_LARGE]
    used = np.clip([*map(len, names)], 12, 30).cumsum()
    count = np.count_nonzero(used <= (ROOM_LARGE if large else ROOM_SMALL))
    plane, shares = geometry.components(table.vectors[:count])
    x, y = (
        Axis(f"Component {k} ({percent(s, 0)} of the variance)") for k, s in enumerate(shares, 1)
    )
    title = f"Embedding of “{wording.shortened(column, 40)}”"
    if len(plane) < len(table.levels):
        title += f": the {len(plane)} commonest of {len(table.levels):,} levels"
    points = Series("", *plane.T)
    labels = [(a, b, wording.shortened(names[k], 32)) for k, (a, b) in enumerate(plane)]
    return Chart(f"embedding {column}", title, x, y, [points], labels, large, equal=True)


def _neighbours(tables: dict[str, Learned]) -> Lookup:
    rows: list[dict] = []
    for column, table in tables.items():
        names = np.array(table.names, object)
        first = min(len(names), MOST_PAIRS // len(names), MOST_LISTED - len(rows))
        nearest = names[geometry.neighbours(table.vectors, first, len(NEIGHBOURS))]
        own = names[:first], [column] * first, table.counts[:first].tolist()
        rows += [
            dict(zip(("Level", "Category", "Rows", *NEIGHBOURS), row, strict=False))
            for row in zip(*own, *nearest.T, strict=True)
        ]
    note = "A level with few training rows has learned little."
    if len(rows) < (count := sum(len(table.levels) for table in tables.values())):
        note += f" These are {len(rows):,} of {count:,} levels; embeddings/ has every vector."
    title = "Each level’s nearest neighbours"
    return Lookup("neighbours", title, rows, {"Rows": whole}, note=note)


def _agreement(fits: list[Learned]) -> float:
    found = [
        geometry.agreement(first.of(shared), second.of(shared))
        for first, second in combinations(fits, 2)
        if len(shared := first.levels.intersection(second.levels))
    ]
    return float(np.mean(found)) if found else np.nan


def _stability(trained: dict[str, list[Learned]], fresh: dict[str, list[Learned]]) -> list[Block]:
    rows = [
        (column, len(fits[0].levels), agreement, _agreement(fresh.get(column, [])))
        for column, fits in trained.items()
        if pd.notna(agreement := _agreement(fits))
    ]
    if not rows:
        return [ONE_START]
    scores = (
        f"{percent(own, 0)} for “{column}”"
        + (f" (untrained: {percent(chance, 0)})" if pd.notna(chance) else "")
        for column, _, own, chance in sorted(rows, key=lambda row: -row[1])[:6]
    )
    sentence = f"After alignment, two seeds’ tables agree by {wording.listed(scores, 6)}."
    columns: Columns = {"Category": str, "Levels": whole, "Trained": percent, "Untrained": percent}
    note = (
        "The share of one seed’s table that another’s explains after Procrustes alignment. Any two "
        "tables of few levels can be aligned well, so only the excess over untrained is learned."
    )
    title = "Agreement between seeds"
    return [sentence, Table.of("stability", title, columns, rows, folded=True, note=note)]
