"""Whether migration shows in embeddings that were never given it."""

import pandas as pd

from catgrid.counties.panel.places import CATEGORIES
from catgrid.counties.report.association import association, holm, partial_correlations
from catgrid.engine.results import TaskResults
from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, Series, Table
from catgrid.report.sections.embeddings import Learned, learned
from catgrid.report.stats import geometry
from catgrid.report.wording import Format, fixed, percent

FEWEST_TESTED = 6  # the test fits four coefficients
MOST_TESTED = 100
SIGNIFICANT = 0.05
CLAIM = (
    "The study that this one follows plotted its embeddings of states, divisions and regions, and "
    "read patterns of migration into them by eye."
)
NOT_TESTED = (
    "That is not tested on this task. It takes an embedding trained without migration among its "
    "inputs, as on the task “level” of the experiment “study”."
)


def _migration_test(column: str, fits: list[Learned], places: pd.DataFrame) -> dict | None:
    places = places[places["level"].isin(fits[0].levels)].dropna().set_index("level")
    if not FEWEST_TESTED <= len(places) <= MOST_TESTED or places["migration"].nunique() < 2:
        return None
    planes = [geometry.components(f.vectors)[0][f.levels.get_indexer(places.index)] for f in fits]
    migration, price = places["migration"].to_numpy(float), places["price"].to_numpy(float)
    first, second = partial_correlations(planes[0], migration, price)
    share, chance, p_value = association(planes, migration, price)
    row = {"Category": column, "Levels": len(places), "r with 1": first, "r with 2": second}
    return row | {"Explained": share, "By chance": chance, "p": p_value}


def _tests(task: TaskResults) -> list[dict]:
    if (places := task.data.extras.get("migration")) is None:
        return []
    found = (
        _migration_test(column, fits, places[places["column"] == column])
        for column, fits in learned(task, "no_migration").items()
    )
    return list(filter(None, found))


def blocks(task: TaskResults) -> list[Block]:
    places = [column for column in learned(task, "trained") if column in CATEGORIES]
    if not (rows := _tests(task)):
        return [f"{CLAIM} {NOT_TESTED}"] if places else []
    for row, p_value in zip(rows, holm([row["p"] for row in rows]), strict=True):
        row["p"] = p_value
    found = wording.listed(row["Category"] for row in rows if row["p"] < SIGNIFICANT)
    verdict = f"migration does show, in {found}" if found else "there is no clear sign of it"
    details = wording.listed(
        f"{percent(row['Explained'], 0)} by {row['Category']} (chance gives "
        f"{percent(row['By chance'], 0)}; {wording.p_is(row['p'])})"
        for row in rows
    )
    sentence = (
        f"{CLAIM} Here {verdict}. Beyond the price level, the first two components of embeddings "
        f"that were never given migration explain this much of net domestic migration: {details}."
    )
    if others := sorted({*places} - {row["Category"] for row in rows}):
        sentence += (
            f" It was not tested on {wording.listed(others)}: the test needs {FEWEST_TESTED} to "
            f"{MOST_TESTED} states, divisions or regions."
        )
    return [sentence, _chart(rows), _table(rows)]


def _table(rows: list[dict]) -> Table:
    formats: dict[str, Format] = {"Levels": wording.whole, "r with 1": fixed, "r with 2": fixed}
    formats |= {"Explained": percent, "By chance": percent, "p": wording.p_value}
    note = (
        "From fits with no migration among their inputs. r is the first seed’s partial correlation "
        "with a component; the share explained is the mean over seeds. p is from permutations, "
        "with Holm’s correction. It takes places as independent, which favours finding a link."
    )
    title = "Embeddings against net domestic migration, controlling for price"
    return Table("migration", title, rows, formats, True, note=note)


def _chart(rows: list[dict]) -> Chart:
    places = range(len(rows))
    series = [
        Series("By the embedding", [row["Explained"] for row in rows], places, "bars"),
        Series("By chance", [row["By chance"] for row in rows], places, "points", 1),
    ]
    x = Axis("Share of migration explained", lambda share: percent(share, 0))
    y = Axis("", names=[f"{row['Category']} ({wording.p_is(row['p'])})" for row in rows])
    return Chart("migration_test", "Do the embeddings show migration?", x, y, series)
