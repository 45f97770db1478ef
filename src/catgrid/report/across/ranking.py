"""Mean ranks over the tables."""

import pandas as pd

from catgrid.engine.record import Cell
from catgrid.report import terms, wording
from catgrid.report.across.changes import Finding
from catgrid.report.across.evidence import Evidence
from catgrid.report.document import Answer, Axis, Block, Chart, Section, Series, Table
from catgrid.report.stats.intervals import LEVEL
from catgrid.report.stats.ranks import Ranking, rank
from catgrid.report.wording import Columns, fixed, label, listed

MOST_DRAWN = 20


def name(cell: Cell) -> str:
    return f"{terms.model(cell.model)} with {terms.encoding(cell.encoding)}"


def _rankings(evidence: Evidence) -> dict[str, Ranking]:
    """Of the cells, and of their encodings and their models. A failed cell ranks last."""
    if len(evidence.tables) < 2 or len(evidence.cells) < 2:
        return {}
    errors = evidence.errors[evidence.cells]
    found = {"candidate": rank(errors.set_axis(list(map(name, evidence.cells)), axis=1))}
    ranks = errors.rank(axis=1).T
    for noun, other in (("encoding", "model"), ("model", "encoding")):
        own, partners = (ranks.index.get_level_values(level) for level in (noun, other))
        if (shared := _crossed(own, partners)) is not None:
            means = ranks[shared].groupby(own[shared], sort=False).mean()
            found[noun] = rank(means.rename(getattr(terms, noun)).T)
    return found


def _crossed(own: pd.Index, partners: pd.Index) -> pd.Series | None:
    """The largest set of cells in which two or more rivals all have the same partners.

    Otherwise a good partner would pass for merit.
    """
    met = pd.crosstab(partners, own).astype(bool)
    rivals = met.sum().sort_values(ascending=False, kind="stable").index
    blocks = [
        own.isin(rivals[:count]) & partners.isin(met.index[met[rivals[:count]].all(axis=1)])
        for count in range(len(rivals), 1, -1)
    ]
    return max((block for block in blocks if block.any()), key=sum, default=None)


def _sentence(noun: str, ranking: Ranking) -> str:
    first, *tied = ranking.leaders
    count, p_value = len(ranking.means), wording.p_is(ranking.p_value)
    lead = (
        f"Of {count} {noun}s, the best mean rank goes to {first} ({fixed(ranking.means[first], 1)})"
    )
    if ranking.p_value > 1 - LEVEL:
        return f"{lead}, but the ranks differ no more than chance allows (Friedman, {p_value})."
    rest = f"it cannot be told apart from {listed(tied, 4)}" if tied else "it beats every other"
    return f"{lead}. The ranks do differ (Friedman, {p_value}), and {rest}."


def overall(evidence: Evidence) -> Finding:
    if not (rankings := _rankings(evidence)):
        return Answer("", "There are too few tables or candidates to rank."), Section("", [])
    best, *tied = rankings["candidate"].leaders
    headline = f"First over {len(evidence.tables)} tables: {best}."
    headline += f" Ranks alone cannot tell it from {wording.counted(len(tied), 'other')}." * bool(
        tied
    )
    lead = (
        "On each table the candidates are put in order of test error, and one that failed comes "
        "last. A mean rank ignores the size of a win, so no single table can decide it. Its "
        "test allows for every pair at once, so it separates fewer than a direct comparison does."
    )
    ranks = [exhibit for item in rankings.items() for exhibit in _exhibits(*item)]
    answer = Answer("Mean ranks", headline, [_sentence(*item) for item in rankings.items()])
    return answer, Section("Mean ranks", [lead, *ranks]).arranged()


def _exhibits(noun: str, ranking: Ranking) -> list[Block]:
    means, leaders = ranking.means.rename(label), len(ranking.leaders)
    name, title, limit = f"ranks_by_{noun}", f"Mean rank by {noun}", means.min() + ranking.critical
    drawn = means[:MOST_DRAWN]
    series = [Series("not measurably behind", drawn[:leaders], range(len(drawn))[:leaders])]
    if leaders < len(drawn):
        series.append(Series("behind", drawn[leaders:], range(leaders, len(drawn)), colour=1))
    series.append(Series("critical difference", [limit, limit], [-1, len(drawn)], "reference"))
    x, y = Axis("Mean rank (1 is best)"), Axis("", names=list(drawn.index))
    columns: Columns = {noun.capitalize(): str, "Mean rank": fixed}
    note = (
        f"Ranked by test error within each table. Friedman’s {wording.p_is(ranking.p_value)}. "
        f"Two mean ranks differ if they are more than {fixed(ranking.critical)} apart."
    )
    table = Table.of(name, title, columns, means.items(), folded=True, note=note)
    title += f": the first {MOST_DRAWN} of {len(means)}" * (len(means) > MOST_DRAWN)
    return [Chart(name, title, x, y, series, large=True), table]
