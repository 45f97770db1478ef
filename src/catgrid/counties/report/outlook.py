"""Each county's price a year from now, and how far to trust it."""

import numpy as np
import pandas as pd

from catgrid.counties.report import backtest, maps
from catgrid.report import wording
from catgrid.report.document import Block, Section, Table
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.wording import percent

SHARE = percent(backtest.SHARE, 0)


def _errors(scores: Scores) -> np.ndarray:
    """Those of each fold's choice with its first seed, since the outlook is one fit too."""
    predicted = np.concatenate([np.asarray(runs[0].test) for runs in scores.runs[CHOICES].values()])
    return np.log(scores.rows["y"].to_numpy() / predicted)


def forecasts(scores: Scores) -> pd.DataFrame | None:
    """The predictions from the latest month, with their intervals."""
    rows = scores.task.future
    if rows is None or rows.empty or CHOICES not in scores.runs:
        return None
    rows = rows[rows["time"] == rows["time"].max()].sort_values("fips")
    county = pd.factorize(pd.concat([scores.rows["fips"], rows["fips"]]).astype(str))[0]
    ends = backtest.bounds(_errors(scores), county[: -len(rows)], county[-len(rows) :])
    low, high = np.exp(ends).T * rows["prediction"].to_numpy()
    names = [name for name in ("fips", "place", "target_month", "prediction") if name in rows]
    return rows[names].assign(low=low, high=high).round()


def outlook(scores: Scores) -> Section:
    found = forecasts(scores)
    if found is None or scores.task.selected is None:
        return Section("", [])
    month = found["target_month"].iloc[0]
    low, high = ((found[end] / found["prediction"] - 1).median() for end in ("low", "high"))
    blocks: list[Block] = [
        f"Refitted on everything known, {scores.name(scores.task.selected)} predicts the price in "
        f"{month} for {len(found):,} counties (outlook.csv). The median county’s {SHARE} interval "
        f"runs from {wording.signed(percent)(low)} to {wording.signed(percent)(high)} of its "
        "prediction.",
        *_coverage(scores),
    ]
    values = found["prediction"].set_axis(found["fips"].astype(str))
    title, shapes = f"Predicted sale price in {month}", scores.task.data.extras
    blocks += maps.shaded("outlook", title, values, lambda v: f"${v / 1000:,.0f}k", shapes)
    return Section("Outlook", blocks).arranged()


def _coverage(scores: Scores) -> list[Block]:
    rows = scores.rows
    time, known = rows["time"].to_numpy(), rows["known"].to_numpy()
    inside = backtest.covered(_errors(scores), pd.factorize(rows["fips"])[0], time, known)
    fold = np.repeat(scores.folds, [len(scores.task.folds[name].test) for name in scores.folds])
    by_fold = pd.Series(inside, fold).dropna().groupby(level=0).agg(["mean", "size"])
    if by_fold.empty:
        return ["Checking how often such intervals held takes at least two test years."]
    held = wording.listed((f"{percent(v, 0)} in {y}" for y, v in by_fold["mean"].items()), 10)
    sentence = (
        f"Built only from the errors known at the time, such {SHARE} intervals held {held}. A turn "
        "in the national market moves all counties at once, so a year can fall well short."
    )
    table = [{"Year": y, "Rows": size, "Covered": mean} for y, mean, size in by_fold.itertuples()]
    title = f"How often past {SHARE} intervals held"
    formats: dict[str, wording.Format] = {"Rows": wording.whole, "Covered": percent}
    return [sentence, Table("outlook_coverage", title, table, formats, folded=True)]
