"""Training against test error, for the encodings that leak and for the others beside them."""

from catgrid.report import terms, wording
from catgrid.report.document import Section, Table
from catgrid.report.scores import Scores
from catgrid.report.sections.grid import pivot, places


def leaks(scores: Scores) -> Section:
    cells, metric = [cell for cell in scores.cells if cell.encoding in scores.leaky], scores.metric
    if not cells:
        return Section("", [])
    train = {cell: scores.mean(cell, f"train_{metric.key}") for cell in scores.cells}
    gaps = {cell: scores.value(cell).value - value for cell, value in train.items()}
    worst = max(cells, key=lambda cell: abs(gaps[cell]))
    names = wording.listed(map(terms.encoding, sorted(scores.leaky)))
    sentence = (
        f"A row’s own target reaches its code in {names}, which flatters the training rows. The "
        f"widest such gap is for {scores.name(worst)}: {metric.write(train[worst])} on training "
        f"rows and {scores.written(worst)} on test rows."
    )
    table = pivot(scores, places(scores), gaps, metric.gap)
    return Section("Leaks", [sentence, Table("leaks", f"Test less training {metric.name}", *table)])
