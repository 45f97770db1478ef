"""What tuning gave each cell, and whether it changed the ranking."""

from catgrid.engine.record import TUNED, Cell
from catgrid.report import wording
from catgrid.report.document import Section, Table
from catgrid.report.scores import Scores
from catgrid.report.wording import Format, capitalised


def tuning(scores: Scores) -> Section:
    tuned = {cell: Cell(cell.encoding, cell.model + TUNED) for cell in scores.ranked}
    before = [cell for cell in scores.ranked if tuned[cell] in scores.runs]
    if not before:
        return Section("", [])
    after = sorted(before, key=lambda cell: scores.errors[tuned[cell]].value)
    changes = dict(zip(before, scores.compare([(tuned[c], c) for c in before]), strict=True))
    rows = [
        {"Candidate": scores.title(cell), "Default": scores.value(cell).value}
        | {"Tuned": scores.value(tuned[cell]).value, "Tuned against default": change}
        for cell, change in changes.items()
    ]
    signs = [change.sign for change in changes.values()]
    unknown = sum(not (c.sign or c.is_within(scores.margin(k))) for k, c in changes.items())
    moved = sum(old != new for old, new in zip(before, after, strict=True))
    first, now = scores.name(before[0]), scores.name(after[0])
    leader = f"{first} stayed first" if first == now else f"{now} took first place from {first}"
    sentence = (
        f"Tuning measurably helped {signs.count(-1)} of {wording.counted(len(before), 'candidate')}"
        f" and hurt {signs.count(1)}"
        + f"; for {unknown} there is too little data to tell" * bool(unknown)
        + ". The ranking on test rows "
        + (f"changed: {moved} moved, and {leader}." if moved else "did not change.")
    )
    formats: dict[str, Format] = dict.fromkeys(["Default", "Tuned"], scores.metric.write)
    formats["Tuned against default"] = scores.metric.change
    title = f"{capitalised(scores.metric.name)}, tuned beside default"
    return Section("Tuning", [sentence, Table("tuning", title, rows, formats)])
