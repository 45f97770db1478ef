"""The forecast's record: the nation's part in its errors, and how often its intervals held."""

import numpy as np
import pandas as pd

from catgrid.counties.report import intervals
from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, Section, Series, Table
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.wording import Format, percent

SHARE_TEXT = percent(intervals.SHARE, 0)
SHORT_HISTORY = 12  # months with a price, at most
ERRORS = ["Error", "With the nation’s move known", "Sampling noise alone"]
PARTS = ["National miss", "County’s own", "Noise"]
signed_percent = wording.signed(percent)


def tested(scores: Scores) -> pd.DataFrame:
    """The test rows with their `year`, and whether the interval `held`.

    That is the interval of each year's choice with its first seed, as the outlook is one fit too.
    """
    rows, predicted = scores.rows, scores.gathered(lambda run: np.asarray(run.test))
    low, high = intervals.factors(scores.task.data.rows, rows).T * predicted
    year = np.repeat(scores.folds, [len(scores.task.folds[name].test) for name in scores.folds])
    return rows.assign(year=year, held=rows["y"].between(low, high))


def nation(scores: Scores) -> Section:
    if "national" not in scores.rows or CHOICES not in scores.runs:
        return Section("", [])
    years = pd.DataFrame([_split(scores, year) for year in scores.folds])
    worst = years.loc[(years["Actual"] - years["Forecast"]).abs().idxmax()]
    write = scores.metric.write
    error, known, noise = (write(years[name].mean()) for name in ERRORS)
    actual, forecast = (signed_percent(worst[name]) for name in ("Actual", "Forecast"))
    sentence = (
        "Every forecast adds a county’s own move, which the models learn, to one national move, "
        f"which is forecast apart. The chosen forecasts have an error of {error}. Had the national "
        f"move been known it would have been {known}, and sampling noise in a month’s median price "
        f"alone makes {noise}. The largest national miss was in {worst['Year']}, when prices moved "
        f"by {actual} against a forecast of {forecast}."
    )
    formats: dict[str, Format] = dict.fromkeys(["Forecast", "Actual"], signed_percent)
    formats |= dict.fromkeys(ERRORS, write) | dict.fromkeys(PARTS, lambda v: percent(v, 0))
    note = (
        "Forecast and Actual are the national move, the counties’ mean change in 12 months. The "
        "last three columns share out the squared error. Noise is estimated from how much "
        "counties’ prices jump between months, which understates it in a smoothed series."
    )
    title, x = "Each year’s error, split", Axis("Test year", names=scores.folds)
    lines = [Series(name, years.index, years[name], "line", k) for k, name in enumerate(ERRORS)]
    y = Axis(scores.metric.name, scores.metric.tick)
    chart = Chart("error_parts", "How much of the error could be avoided", x, y, lines)
    table = Table("error_split", title, years.to_dict("records"), formats, note=note)
    return Section("Nation and county", [sentence, _national_chart(scores.rows), chart, table])


def _split(scores: Scores, year: str) -> dict:
    test = scores.task.folds[year].test
    rows, truth = scores.task.data.rows.iloc[test], scores.task.data.truth(test)
    hindsight = (rows["fit_base"] / rows["base"]).to_numpy()
    error, known = (
        np.mean([truth.error(factor * np.asarray(run.test)) for run in scores.runs[CHOICES][year]])
        for factor in (1, hindsight)
    )
    errors = np.array([error, known, _noise(scores.task.data.rows, rows["known"])])
    # By luck a miss can lower the error, and the noise is only an estimate.
    squares = np.minimum.accumulate(errors) ** 2
    shares = -np.diff(squares, append=0) / squares[0]
    moves = _moves(rows).mean()
    return {"Year": year, **moves, **dict(zip(ERRORS + PARTS, [*errors, *shares], strict=True))}


def _noise(rows: pd.DataFrame, months: pd.Series) -> float:
    """Of these target months. Next to it, a county's true move in one month is negligible."""
    rows = rows[rows["known"].between(months.min() - 1, months.max())]
    steps = np.log(rows.pivot(index="known", columns="fips", values="y")).diff()
    return float(np.sqrt(np.nanmean(steps.sub(steps.mean(axis=1), axis=0) ** 2) / 2))


def _moves(rows: pd.DataFrame) -> pd.DataFrame:
    """The national move by target month, as forecast and as it came."""
    months = rows.drop_duplicates("known").set_index("known")
    came = months["national"] + np.log(months["fit_base"] / months["base"])
    return np.expm1(pd.DataFrame({"Forecast": months["national"], "Actual": came}))


def _national_chart(rows: pd.DataFrame) -> Chart:
    moves = _moves(rows)
    names = {"Actual": "Actual", "Forecast": "Forecast a year before"}
    lines = [
        Series(name, moves.index / 12, moves[column], "line", k, marker=-1)
        for k, (column, name) in enumerate(names.items())
    ]
    x = Axis("Year", lambda year: f"{year:g}")
    y = Axis("Change in 12 months", wording.percent_tick)
    return Chart("national_move", "The national move", x, y, lines)


def interval_record(scores: Scores) -> Section:
    rows = scores.rows
    if CHOICES not in scores.runs or ("national" not in rows and scores.task.future is None):
        return Section("", [])
    rows = tested(scores)
    table = [_held(year, part) for year, part in rows.groupby("year")]
    least = min(table, key=lambda row: row["Covered"])
    whole = _held("All", rows)
    sentence = (
        f"Each {SHARE_TEXT} interval is built only from the errors known at its origin. Such "
        f"intervals held {percent(whole['Covered'], 0)} of the test prices"
    )
    if whole["Short rows"]:
        sentence += (
            f", and {percent(whole['Short covered'], 0)} in counties with {SHORT_HISTORY} monthly "
            "prices or fewer, whose intervals are wider"
        )
    blocks: list[Block] = [
        f"{sentence}. A national miss moves all counties at once, so a year can fall well short: "
        f"the lowest was {percent(least['Covered'], 0)}, in {least['Year']}."
    ]
    formats: dict[str, Format] = dict.fromkeys(["Rows", "Short rows"], wording.whole)
    formats |= dict.fromkeys(["Covered", "Short covered"], percent)
    note = f"Short: in counties with at most {SHORT_HISTORY} monthly prices at the origin."
    title = f"How often past {SHARE_TEXT} intervals held"
    blocks.append(Table("outlook_coverage", title, [*table, whole], formats, note=note))
    return Section("Intervals", blocks)


def _held(year: object, rows: pd.DataFrame) -> dict:
    short = (
        rows["held"][rows["history"] <= SHORT_HISTORY] if "history" in rows else rows["held"][:0]
    )
    found = {"Year": year, "Rows": len(rows), "Covered": rows["held"].mean()}
    return found | {"Short rows": len(short), "Short covered": short.mean()}


def by_county(scores: Scores) -> pd.DataFrame:
    """Each county's name, test rows, and the error of the choices and of the best baseline."""
    county, fips = pd.factorize(scores.rows["fips"].astype(str))
    cells = {"error": CHOICES} | ({"baseline": scores.baseline} if scores.baseline else {})
    found = scores.rows.groupby(county)["place"].agg(place="first", rows="size")
    errors = {name: scores.errors_by(cell, county) for name, cell in cells.items()}
    return found.assign(**errors).set_axis(fips)
