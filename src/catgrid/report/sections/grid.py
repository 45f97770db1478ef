"""The errors of a task's cells, and what makes them differ."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from catgrid.engine.record import BLEND, TUNED, Cell
from catgrid.report import wording
from catgrid.report.document import Block, HeatMap, Section, Table
from catgrid.report.scores import CONTROL, Scores
from catgrid.report.stats import intervals, variation
from catgrid.report.wording import MARGIN, Format, percent, signed

SELECTED, TIED, BETTER = "★", "≈", "▲"
MEANINGS = {
    SELECTED: "chosen on validation",
    TIED: "cannot be told apart from it",
    BETTER: "better on test",
}


def pivot(
    scores: Scores, value: Callable[[Cell], Any], write: Format
) -> tuple[list[dict[str, Any]], dict[str, Format]]:
    """The rows and formats of a table with a row per model and a column per encoding."""
    formats = {scores.encoding_name(cell.encoding): write for cell in scores.grid}
    rows: dict[str, dict[str, Any]] = {}
    for cell in scores.grid:
        row = rows.setdefault(cell.model, {"Model": cell.model} | dict.fromkeys(formats))
        shown = value(cell) if cell in scores.runs else scores.status(cell)
        row[scores.encoding_name(cell.encoding)] = shown
    return list(rows.values()), formats


def marks(scores: Scores) -> dict[Cell, str]:
    found = {cell: (TIED, "", BETTER)[gap.sign] for cell, gap in scores.gaps.items()}
    if scores.selected:
        found[scores.selected] = SELECTED
    return {cell: mark for cell, mark in found.items() if mark}


def heat_map_note(scores: Scores, partial: bool = False) -> str:
    meanings = MEANINGS | ({SELECTED: f"best on this {scores.fold_noun}"} if partial else {})
    used = {mark for cell, mark in marks(scores).items() if cell in scores.cells}
    key = "".join(f"{mark} {meaning}. " for mark, meaning in meanings.items() if mark in used)
    others = [cell for cell in scores.ranked if cell not in scores.cells]
    beside = "; ".join(f"{c.model} {scores.metric.write(scores.errors[c].value)}" for c in others)
    codes, units = scores.units
    if codes.max() >= intervals.FEWEST_UNITS - 1:
        rough = ", and rough with so few" * bool(codes.max() < intervals.ENOUGH_UNITS - 1)
        key += f"Ranges are 95% intervals over {units}{rough}. "
    if any(cell.encoding == CONTROL for cell in scores.cells):
        key += f"The encoding “{CONTROL}” drops the categories. "
    return (key + (f"For comparison: {beside}." if beside else "")).strip()


def heat_map(scores: Scores, partial: bool = False) -> HeatMap:
    where = f" on the first {scores.fold_noun}" * partial
    return HeatMap(
        "error",
        f"{scores.label}: test {scores.metric.name} by model and encoding{where}, lower is better",
        *pivot(scores, scores.errors.get, scores.metric.write),
        marks={(c.model, scores.encoding_name(c.encoding)): m for c, m in marks(scores).items()},
        note=heat_map_note(scores, partial),
    )


def ranking(scores: Scores) -> Table:
    metric, write, marked = scores.task.metric, scores.metric.write, marks(scores)
    test = f"Test {scores.metric.name}"
    rows = [
        {
            "Cell": f"{scores.name(cell)} {marked.get(cell, '')}".strip(),
            test: scores.errors[cell],
            f"Against {SELECTED}": scores.gaps.get(cell),
            "Seed SD": None if cell in scores.baselines else scores.seed_spread(cell),
            "Validation": scores.mean(cell, f"val_{metric}"),
            "AUC": scores.mean(cell, "auc"),
            "Accuracy": scores.mean(cell, "accuracy"),
            "R²": scores.mean(cell, "r2"),
        }
        for cell in scores.ranked
    ]
    formats: dict[str, Format] = dict.fromkeys([test, "Seed SD", "Validation"], write)
    formats |= dict.fromkeys(["AUC", "R²"], lambda value: wording.fixed(value, 4))
    formats |= {f"Against {SELECTED}": signed(percent), "Accuracy": percent}
    note = (
        "Differences are relative and paired, and their intervals hold for all rows at once. The "
        "spread between seeds is not part of any interval."
    )
    if BLEND in scores.runs and scores.selected != BLEND:
        last = scores.runs[BLEND][scores.folds[-1]][0].config.get("model", {}).get("weights", {})
        members = (
            f"{percent(weight, 0)} {member.replace(' x ', ' × ')}"
            for member, weight in last.items()
        )
        note += f" The last {scores.fold_noun}’s blend is {wording.listed(members, 8)}." * bool(
            last
        )
    which = "cell that finished, and every" if scores.task.dropped else "cell and"
    title = f"Every {which} baseline, with paired differences and the spread over seeds"
    return Table("ranking", title, rows, formats, folded=not scores.task.dropped, note=note)


def errors(scores: Scores) -> Section:
    whole = scores.whole_grid
    blocks: list[Block] = [heat_map(whole, whole is not scores)] if whole.cells else []
    blocks += [*_variation(whole), *_dropped(scores)]
    return Section("Error", [*blocks, ranking(scores)] if scores.ranked else [])


def _dropped(scores: Scores) -> list[Block]:
    task, rows = scores.task, []
    for cell in (cell for cell in scores.grid if cell in task.dropped and scores.lead):
        ran = {record.fold for record in scores.records[cell]}
        own, lead = (
            np.mean([r.metrics[task.metric] for r in scores.records[c] if r.fold in ran])
            for c in (cell, scores.lead or cell)
        )
        rows.append(
            {"Cell": scores.name(cell), "Folds": len(ran), "So far": own, "Gap": own / lead - 1}
        )
    if not rows or not scores.lead:
        return []
    sentence = (
        f"Every cell ran on the first {scores.fold_noun}, which the grid above shows. The "
        f"later ones were spent on those that could still matter, and {len(scores.cells)} "
        f"finished: {wording.listed(map(scores.name, scores.cells), 8)}."
    )
    note = f"The gap is to {scores.name(scores.lead)}, on the same rows."
    formats = {"Folds": wording.whole, "So far": scores.metric.write, "Gap": signed(percent)}
    rows.sort(key=lambda row: row["Gap"])
    title = f"Dropped cells, with their {scores.metric.name} so far"
    return [sentence, Table("dropped", title, rows, formats, folded=True, note=note)]


def _variation(scores: Scores) -> list[Block]:
    values = {cell: scores.errors[cell].value for cell in scores.cells if scores.is_fair(cell)}
    if len(values) < 4:
        return []
    grid = variation.complete(pd.Series(values).unstack())
    if min(grid.shape) < 2 or not np.ptp(grid.to_numpy()):
        return []
    shares = variation.shares(grid.to_numpy())
    encoding, model, both = (percent(share, 0) for share in shares)
    sentence = (
        f"Across {len(grid)} encodings and {grid.shape[1]} models, the encoding accounts for "
        f"{encoding} of the variation in error, the model for {model}, and their interaction for "
        f"{both}."
    )
    sources = ("Encoding", "Model", "Interaction")
    rows = [{"Source": s, "Share": share} for s, share in zip(sources, shares, strict=True)]
    note = (
        f"Sums of squares over {', '.join(grid.index)} by {', '.join(grid.columns)}. The control "
        "without categories and any leaking, tuned or incomplete cells are left out."
    )
    title = "Where the variation comes from"
    return [sentence, Table("variation", title, rows, {"Share": percent}, folded=True, note=note)]


def leaks(scores: Scores) -> Section:
    """Training against test error, for the encodings that leak and for the others beside them."""
    cells = [cell for cell in scores.cells if cell.encoding in scores.leaky]
    if not cells:
        return Section("Leaks", [])
    train = {cell: scores.mean(cell, f"train_{scores.task.metric}") for cell in scores.cells}
    gaps = {cell: scores.errors[cell].value - value for cell, value in train.items()}
    worst, write = max(cells, key=gaps.__getitem__), scores.metric.write
    sentence = (
        f"A row’s own target reaches its code in {wording.listed(sorted(scores.leaky))}, which "
        f"flatters the training error. The widest such gap is in {scores.name(worst)}: "
        f"{write(train[worst])} on training rows and {write(scores.errors[worst].value)} on test."
    )
    title = f"Test less training {scores.metric.name}"
    return Section(
        "Leaks", [sentence, Table("leaks", title, *pivot(scores, gaps.get, scores.metric.gap))]
    )


def tuning(scores: Scores) -> Section:
    pairs = [
        (tuned, cell)
        for cell in scores.ranked
        if (tuned := Cell(cell.encoding, cell.model + TUNED)) in scores.runs
    ]
    if not pairs:
        return Section("Tuning", [])
    after = sorted(pairs, key=lambda pair: scores.errors[pair[0]].value)
    changes = scores.compare(pairs)
    rows = [
        {
            "Cell": scores.name(cell),
            "Default": scores.errors[cell].value,
            "Tuned": scores.errors[tuned].value,
            "Change": change,
            "Default rank": rank,
            "Tuned rank": after.index((tuned, cell)) + 1,
        }
        for rank, ((tuned, cell), change) in enumerate(zip(pairs, changes, strict=True), 1)
    ]
    signs = [change.sign for change in changes]
    unknown = sum(not (c.sign or max(-c.low, c.high) < MARGIN) for c in changes)
    moved = sum(row["Default rank"] != row["Tuned rank"] for row in rows)
    first, now = scores.name(pairs[0][1]), scores.name(after[0][1])
    leader = f"{first} stays first" if first == now else f"{now} takes first place from {first}"
    sentence = (
        f"Tuning measurably helped {signs.count(-1)} of {wording.counted(len(pairs), 'cell')} and "
        f"hurt {signs.count(1)}"
        + f"; for {unknown} there is too little data to tell" * bool(unknown)
        + ". The ranking on test "
        + (f"changed: {moved} cells moved, and {leader}." if moved else "did not change.")
    )
    formats: dict[str, Format] = dict.fromkeys(["Default", "Tuned"], scores.metric.write)
    formats |= dict.fromkeys(["Default rank", "Tuned rank"], wording.whole)
    title = f"Test {scores.metric.name}, tuned beside default"
    table = Table("tuning", title, rows, formats | {"Change": signed(percent)})
    return Section("Tuning", [sentence, table])
