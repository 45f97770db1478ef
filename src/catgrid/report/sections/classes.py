"""A classifier's calibration, its precision against recall, and its confusion matrix."""

import numpy as np
import pandas as pd

from catgrid.core.metrics import DECIDED
from catgrid.report import wording
from catgrid.report.document import Axis, Block, Chart, HeatMap, Lookup, Series, Table
from catgrid.report.scores import Scores
from catgrid.report.wording import Columns, percent, percent_tick

BANDS, CURVE_POINTS = 10, 150
MOST_CURVES, MOST_CONFUSED = 5, 10


def blocks(scores: Scores, y: np.ndarray, guess: np.ndarray) -> tuple[str, list[Block]]:
    """A verdict, and the evidence."""
    names = scores.task.data.about.classes
    pairs = np.bincount(y * len(names) + guess, scores.weights, len(names) ** 2)
    counts = pairs.reshape(len(names), -1)
    common = np.argsort(-counts.sum(axis=1), kind="stable")
    confusion = pd.DataFrame(counts, names, names).iloc[common, common]
    drawn = [scores.task.data.positive] if len(names) == 2 else common[:MOST_CURVES].tolist()
    verdict, calibration = _calibration(scores, y)
    right, guessed = (percent(n / counts.sum()) for n in (np.trace(counts), counts.sum(1).max()))
    verdict = (
        f"It gets the class of {right} of them right, where always guessing the commonest would "
        f"get {guessed}. {verdict}"
    )
    tables = [_confusion(scores, confusion), _by_class(confusion)]
    return verdict, [calibration, _curves(scores, y, drawn), *tables]


def _chance(scores: Scores, number: int) -> np.ndarray:
    return scores.gathered(lambda run: np.asarray(run.test)[:, number])


def _calibration(scores: Scores, y: np.ndarray) -> tuple[str, Chart]:
    """Of the rarer of two classes, or else of whichever is the likeliest."""
    data, weights = scores.task.data, scores.weights
    if len(data.about.classes) == 2:
        said, true = _chance(scores, data.positive), y == data.positive
        what = f"“{wording.shortened(data.about.classes[data.positive], 24)}”"
    else:
        said, what = scores.gathered(lambda run: np.asarray(run.test).max(1)), "the likeliest class"
        true = y == scores.gathered(lambda run: np.asarray(run.test).argmax(1))
    # Bands are narrower where chances are high, or a rare class would have just one there.
    shares, mass = np.arange(1, BANDS) / BANDS, weights * np.sqrt(said + 1e-12)
    cuts = np.quantile(said, shares, method="inverted_cdf", weights=mass)
    band = pd.factorize(np.digitize(said, cuts, right=True), sort=True)[0]
    sizes = np.bincount(band, weights)
    expected, seen = (np.bincount(band, weights * values) / sizes for values in (said, true))
    ends = [0, max(expected.max(), seen.max())]
    series = [Series("", expected, seen, "line"), Series("", ends, ends, "reference")]
    axes = Axis(f"Predicted chance of {what}", percent_tick), Axis("Observed share", percent_tick)
    note = "Rows in bands of predicted chance. Near the dashed line, chances mean what they say."
    # Even true chances miss a band's share, by the mean size of a normal error.
    noise = np.sqrt(2 / np.pi * np.bincount(band, weights**2 * said * (1 - said))) / sizes
    off, luck = (100 * np.average(gaps, weights=sizes) for gaps in (abs(expected - seen), noise))
    verdict = (
        f"Its chances of {what} are on average {off:.1f} percentage points from what happened. On "
        f"this many rows, even true chances would be about {luck:.1f} off."
    )
    return verdict, Chart("calibration", "Calibration", *axes, series, note=note)


def _curves(scores: Scores, y: np.ndarray, drawn: list[int]) -> Chart:
    names, weights, series = scores.task.data.about.classes, scores.weights, []
    for colour, k in enumerate(k for k in drawn if (y == k).any()):
        rank = np.unique(-_chance(scores, k), return_inverse=True)[1]
        hits, flagged = (np.bincount(rank, w).cumsum() for w in (weights * (y == k), weights))
        at = np.unique(hits.searchsorted(np.linspace(0, hits[-1], CURVE_POINTS + 1)[1:]))
        recall, precision = hits[at] / hits[-1], hits[at] / flagged[at]
        series.append(Series(f"“{names[k]}”", recall, precision, "line", colour, -1))
    if len(names) == 2:
        chance = np.average(y == drawn[0], weights=weights)
        series.append(Series("Guessing", [0, 1], [chance, chance], "reference"))
    if cut := scores.task.threshold:
        name = f"Threshold {wording.chance(cut.value)}"
        series.append(Series(name, [cut.recall], [cut.precision], "ring"))
    x, up = (Axis(name, percent_tick, includes=(0, 1)) for name in ("Recall", "Precision"))
    note = (
        "Precision is the share of flagged rows that are in the class, and recall the share of the "
        "class that is flagged. A lower threshold moves to the right."
    ) + f" These are the {len(series)} commonest classes." * (len(names) > MOST_CURVES)
    return Chart("precision_recall", "Precision against recall", x, up, series, note=note)


def _confusion(scores: Scores, confusion: pd.DataFrame) -> HeatMap:
    """Beyond the commonest classes, the rest are taken as one."""
    names = [f"“{name}”" for name in confusion]
    if len(names) > MOST_CONFUSED:
        names[MOST_CONFUSED - 1 :] = [f"{len(names) - MOST_CONFUSED + 1} others"]
    starts = np.arange(len(names))
    merged = np.add.reduceat(np.add.reduceat(confusion.to_numpy(), starts), starts, axis=1)
    counts, weighted = pd.DataFrame(merged, names, names), "weight" in scores.rows
    strengths = counts.div(counts.sum(axis=1), axis=0).fillna(0).stack().to_dict()
    title = f"Confusion matrix: {'weight' if weighted else 'rows'} by actual and predicted class"
    rows = counts.reset_index(names="Actual").to_dict("records")
    formats = dict.fromkeys(names, wording.number if weighted else wording.whole)
    tilted = scores.metric.key in DECIDED
    rule = f"the class that is best for {scores.metric.name}" if tilted else "the likeliest class"
    note = f"Each column is a prediction, which is {rule}. Colour is the share of the actual class."
    return HeatMap("confusion", title, rows, formats, strengths=strengths, note=note)


def _by_class(confusion: pd.DataFrame) -> Table:
    right, real = np.diag(confusion), confusion.sum(axis=1)
    columns: Columns = {"Class": str, "Share": percent, "Precision": percent, "Recall": percent}
    rows = zip(confusion, real / real.sum(), right / confusion.sum(), right / real, strict=True)
    kind = Lookup if len(confusion) > 2 * MOST_CONFUSED else Table
    title = "Precision and recall of the predicted class"
    return kind.of("classes", title, columns, rows, folded=True)
