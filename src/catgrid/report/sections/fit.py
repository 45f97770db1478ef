"""The predictions beside the truth: how far off they are, and on which rows."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, Section, Series, Table
from catgrid.report.scores import Scores
from catgrid.report.sections import classes
from catgrid.report.wording import percent, percent_tick

MOST_POINTS, BARS = 1500, 31
WORST_ROWS, WORST_COLUMNS = 10, 3
AMOUNT = partial(wording.number, digits=4)
CHANCE = "Chance of actual"


def fit(scores: Scores) -> Section:
    losses, y = scores.row_losses(scores.judged), scores.rows["y"].to_numpy()
    worst = pd.Series(losses).nlargest(WORST_ROWS).index.to_numpy()
    if len(labels := np.array(scores.task.data.about.classes, object)):
        guess = scores.gathered(lambda run: run.decided.argmax(axis=1))
        verdict, blocks = classes.blocks(scores, y.astype(int), guess)
        shown = {"Actual": labels[y[worst].astype(int)], "Predicted": labels[guess[worst]]}
        shown[CHANCE] = np.exp(-losses[worst] / scores.weights[worst])
    else:
        predicted = scores.gathered(lambda run: np.asarray(run.test))
        verdict, chart = _misses(scores, y, predicted)
        blocks = [_scatter(scores, y, predicted, worst), chart]
        shown = {"Actual": y[worst], "Predicted": predicted[worst]}
    lead = f"These are the predictions of {scores.name(scores.judged)} for rows new to it."
    return Section("Predictions", [f"{lead} {verdict}", *blocks, _worst(scores, worst, shown)])


def _worst(scores: Scores, worst: np.ndarray, shown: dict[str, np.ndarray]) -> Table:
    """A subject names its rows. A user's get their number, and their most important columns."""
    rows, losses = scores.rows.iloc[worst], scores.row_losses(scores.judged)
    if names := [name for name in ("place", *scores.subject.row_columns) if name in rows]:
        found = {n.replace("_", " ").capitalize(): [*map(_text, rows[n])] for n in names} | shown
    else:
        found = {"Data row": [f"Row {number + 1:,}" for number in rows["row"]]} | shown
        found |= {f"“{c}”": _cells(scores, c, worst) for c in scores.columns[:WORST_COLUMNS]}
    table = pd.DataFrame(found)
    formats: dict[str, wording.Format] = dict.fromkeys(table.select_dtypes("number"), AMOUNT)
    formats[CHANCE] = lambda chance: wording.number(100 * chance, 2) + "%"
    share = percent(losses[worst].sum() / (losses.sum() or 1))
    title = f"The {len(worst)} worst rows, which hold {share} of the {scores.row_metric.loss}"
    note = "Look here for mistakes in the data, and for a column that it lacks."
    return Table("worst_rows", title, table.to_dict("records"), formats, note=note, private=True)


def _cells(scores: Scores, name: str, rows: np.ndarray) -> list[str]:
    """As they are in the table, with any midpoint that was subtracted for float32 put back."""
    values = scores.task.data.features[name].iloc[scores.positions[rows]]
    columns = scores.task.data.about.schema.get("columns", ())
    features = (feature for column in columns for feature in column.get("features", ()))
    offset = next((feature["offset"] for feature in features if feature["name"] == name), 0)
    return [_text(value + offset, 10) if offset else _text(value) for value in values]


def _text(value: Any, digits: int = 7) -> str:
    if pd.isna(value):
        return "(missing)"
    return wording.shortened(value if isinstance(value, str) else f"{value:.{digits}g}", 60)


def _scatter(scores: Scores, y: np.ndarray, predicted: np.ndarray, worst: np.ndarray) -> Block:
    drawn = np.union1d(np.random.default_rng(0).permutation(len(y))[:MOST_POINTS], worst)
    points = np.array([y[drawn], predicted[drawn]])
    ends = [points.min(), points.max()]
    log = bool(ends[0] > 0 and ends[1] > 8 * np.median(y))
    series = [Series("", *points), Series("", ends, ends, "reference")]
    target = wording.shortened(scores.task.data.about.target, 44)
    x, up = Axis(f"Actual {target}", log=log), Axis("Predicted", log=log)
    note = "The dashed line is a perfect prediction."
    note += f" These are a random {MOST_POINTS:,} rows, and the worst." * (len(y) > len(drawn))
    return Chart("predicted", "Predicted against actual", x, up, series, note=note, height=320)


def _misses(scores: Scores, y: np.ndarray, predicted: np.ndarray) -> tuple[str, Chart]:
    relative = scores.metric.key in ("rmspe", "rmsle") and bool(y.min() > 0)
    miss, weights = predicted / y - 1 if relative else predicted - y, scores.weights
    *sizes, far = np.quantile(abs(miss), [0.5, 0.9, 0.98], method="inverted_cdf", weights=weights)
    half, most = (f"{percent(size)} of the truth" if relative else AMOUNT(size) for size in sizes)
    counts, edges = np.histogram(miss.clip(-far, far), BARS, (-far, far), weights=weights)
    bars = [Series("", (edges[1:] + edges[:-1]) / 2, counts / counts.sum(), "columns")]
    x = Axis(
        "Predicted minus actual" + ", over actual" * relative, percent_tick if relative else None
    )
    up, note = (
        Axis("Share of rows", percent_tick),
        "The bar at each end also holds every miss beyond it.",
    )
    chart = Chart("misses", "How far predictions miss", x, up, bars, note=note, height=320)
    return f"Half miss by {half} or less, and nine in ten by {most} or less.", chart
