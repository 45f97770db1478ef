"""Whether migration shows in embeddings that were never given it."""

import pandas as pd

from catgrid.engine.results import TaskResults
from catgrid.report import wording
from catgrid.report.document import Block, Table
from catgrid.report.sections.embeddings import Learned, learned
from catgrid.report.stats import geometry
from catgrid.report.wording import Format, fixed, percent

FEWEST_TESTED = 6  # the test fits four coefficients
MOST_TESTED = 100
SIGNIFICANT = 0.05


def _migration_test(column: str, fits: list[Learned], facts: pd.DataFrame) -> dict | None:
    facts = facts[facts["level"].isin(fits[0].levels)].dropna().set_index("level")
    if not FEWEST_TESTED <= len(facts) <= MOST_TESTED or facts["migration"].nunique() < 2:
        return None
    planes = [geometry.components(f.vectors)[0][f.levels.get_indexer(facts.index)] for f in fits]
    migration, price = facts["migration"].to_numpy(float), facts["price"].to_numpy(float)
    first, second = geometry.partial_correlations(planes[0], migration, price)
    share, chance, p_value = geometry.association(planes, migration, price)
    row = {"Category": column, "Levels": len(facts), "r with 1": first, "r with 2": second}
    return row | {"Explained": share, "By chance": chance, "p": p_value}


def blocks(task: TaskResults) -> list[Block]:
    if (facts := task.data.extras.get("migration")) is None:
        return []
    rows = [
        row
        for column, fits in learned(task, "no_migration").items()
        if (row := _migration_test(column, fits, facts[facts["column"] == column]))
    ]
    if not rows:
        return []
    for row, p_value in zip(rows, geometry.holm([row["p"] for row in rows]), strict=True):
        row["p"] = p_value
    found = wording.listed(row["Category"] for row in rows if row["p"] < SIGNIFICANT)
    verdict = (
        f"Migration does show in the embedding of {found}."
        if found
        else "The claim that these embeddings show migration does not hold here."
    )
    details = wording.listed(
        f"{percent(row['Explained'], 0)} by {row['Category']} (chance gives "
        f"{percent(row['By chance'], 0)}; {wording.p_is(row['p'])})"
        for row in rows
    )
    sentence = (
        f"{verdict} Beyond the price level, the first two components explain this much of net "
        f"domestic migration: {details}."
    )
    formats: dict[str, Format] = {"Levels": wording.whole, "r with 1": fixed, "r with 2": fixed}
    formats |= {"Explained": percent, "By chance": percent, "p": wording.p_value}
    note = (
        "From fits with no migration among their inputs. r is the first seed’s partial correlation "
        "with a component; the share explained is the mean over seeds. p is from permutations, "
        "with Holm’s correction. It takes places as independent, which favours finding a link."
    )
    title = "Embeddings against net domestic migration, controlling for price"
    return [sentence, Table("migration", title, rows, formats, folded=True, note=note)]
