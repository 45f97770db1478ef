"""Where the error falls: by how well a level is known, and by fold."""

import numpy as np

from catgrid.engine.record import Cell
from catgrid.report import wording
from catgrid.report.document import MOST_UNFOLDED, Axis, Block, Chart, Section, Series, Table
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.wording import Columns, Metric, label, percent

BANDS = {"unseen": 0, "1–3": 1, "4–15": 4, "16–63": 16, "64–255": 64, "256+": 256}
KINDS = ("Unseen", "Rare", "Common")  # the first band, the second, and the rest
MOST_EXAMINED, MOST_SHOWN, MOST_CHARTS = 30, 10, 2


def breakdown(scores: Scores) -> Section:
    blocks = [*_by_frequency(scores), *_by_fold(scores), *scores.subject.breakdown(scores)]
    return Section("Where the error falls", blocks).arranged()


def _compared(scores: Scores) -> dict[Cell, str]:
    """What is judged, the leading model under each encoding, and the baseline, with their names."""
    cells = [c for c in scores.cells if scores.lead and c.model == scores.lead.model]
    cells = [scores.judged, *cells * (len(cells) > 1), *filter(None, [scores.baseline])]
    return {cell: scores.title(cell) for cell in cells}


def _lines(
    scores: Scores, name: str, title: str, x: Axis, metric: Metric, values: dict[Cell, list[float]]
) -> Chart:
    at = range(len(x.names))
    series = [
        Series(words, at, values[cell], "reference" if cell == scores.baseline else "line", k)
        for k, (cell, words) in enumerate(_compared(scores).items())
    ]
    y = Axis.of(metric, (value for one in series for value in np.ravel(one.y)))
    return Chart(name, title, x, y, series)


def _by_fold(scores: Scores) -> list[Block]:
    noun, metric, blocks = scores.fold_noun, scores.metric, list[Block]()
    cells = list(dict.fromkeys([scores.judged, *scores.ranked]))
    bias = metric.write if metric.key == "rmspe" else wording.METRICS["rmse"].write
    title = f"{label(metric.name)} by {noun}"
    for name, words, measure, write in (
        ("by_fold", title, metric.key, metric.write),
        ("bias_by_fold", f"Bias (predicted minus actual) by {noun}", "bias", wording.signed(bias)),
    ):
        rows = [{"Candidate": scores.title(c)} | scores.by_fold(c, measure) for c in cells]
        table = Table(name, words, rows, dict.fromkeys(scores.folds, write), folded=True)
        if scores.judged == CHOICES:
            chosen = (f"{fold}: {scores.name(cell)}" for fold, cell in scores.task.choices.items())
            table.note = f"Chosen on validation in {noun} {'; '.join(chosen)}."
        if len(table.columns) > 2:
            blocks.append(table)
    if scores.periods:
        values = {cell: list(scores.by_fold(cell, metric.key).values()) for cell in cells}
        x = Axis(noun.capitalize(), names=scores.folds)
        blocks.append(_lines(scores, "by_fold", title, x, metric, values))
    return blocks


def _bands(scores: Scores, column: str) -> np.ndarray:
    """For each test row, by how many of its fold's training rows share its level."""
    codes = scores.task.data.features[column].cat.codes.to_numpy().astype(np.intp) + 1
    folds, size = (scores.task.folds[fold] for fold in scores.folds), codes.max() + 1
    seen = [np.bincount(codes[fold.train], minlength=size)[codes[fold.test]] for fold in folds]
    return (np.digitize(np.concatenate(seen), list(BANDS.values())) - 1).astype(np.int8)


def _by_frequency(scores: Scores) -> list[Block]:
    """For the most important categories that have any unseen or rare levels."""
    categorical, metric = set(scores.task.data.categorical), scores.row_metric
    columns = [column for column in scores.columns if column in categorical][:MOST_EXAMINED]
    bands = {name: band for name in columns if (band := _bands(scores, name)).min() < 2}
    if not bands:
        return ["No important category has unseen or rare levels."] * bool(columns)
    bands = dict(list(bands.items())[:MOST_SHOWN])
    whole = "weight" if "weight" in scores.rows else "rows"
    of_rows, of_loss = f"Share of {whole}", f"Share of {metric.loss}"
    rows = (table := _table(scores, bands, of_rows, of_loss)).rows
    unseen = [row for row in rows if row["Levels"] == KINDS[0]]
    unseen.sort(key=lambda row: row[of_rows] - row[of_loss])
    sentences = [
        f"Levels of “{row['Category']}” that training never saw are {percent(row[of_rows])} of the "
        f"{whole} and {percent(row[of_loss])} of the {metric.loss}."
        for row in unseen[:MOST_CHARTS]
    ]
    drawn = [c for c in dict.fromkeys(row["Category"] for row in unseen + rows) if np.ptp(bands[c])]
    lead = " ".join(sentences) or "Training saw every level of the important categories."
    lead = f"A level is one value of a category. {lead}"
    return [lead, *(_chart(scores, name, bands[name]) for name in drawn[:MOST_CHARTS]), table]


def _table(scores: Scores, bands: dict[str, np.ndarray], of_rows: str, of_loss: str) -> Table:
    metric, losses, rows = scores.row_metric, scores.row_losses(scores.judged), list[tuple]()
    for column, band in bands.items():
        kind = np.minimum(band, 2)
        weight, loss = (np.bincount(kind, v) / (v.sum() or 1) for v in (scores.weights, losses))
        rows += [
            (column, KINDS[k], np.count_nonzero(kind == k), weight[k], loss[k], error)
            for k, error in scores.errors_by(scores.judged, kind).items()
        ]
    columns: Columns = {"Category": str, "Levels": str, "Rows": wording.whole}
    columns |= {of_rows: percent, of_loss: percent, label(metric.name): metric.write}
    note = f"For {scores.name(scores.judged)}. A rare level has one to three training rows."
    if metric is not scores.metric:
        note += (
            f" Single rows have no {scores.metric.name}, so log loss stands in; {metric.better}."
        )
    title, folded = "Error on unseen and rare levels", len(rows) > MOST_UNFOLDED
    return Table.of("by_frequency", title, columns, rows, folded=folded, note=note)


def _chart(scores: Scores, column: str, band: np.ndarray) -> Chart:
    metric, names = scores.row_metric, [list(BANDS)[k] for k in np.flatnonzero(np.bincount(band))]
    values = {cell: scores.errors_by(cell, band).tolist() for cell in _compared(scores)}
    title = f"{label(metric.name)} by frequency of “{wording.shortened(column, 30)}”"
    x = Axis("Training rows with the same level", names=names)
    return _lines(scores, f"by_frequency {column}", title, x, metric, values)
