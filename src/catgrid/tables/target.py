"""The target column: which rows have one, and whether it is a quantity or a class."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catgrid.core.errors import CatgridError, nearest
from catgrid.core.metrics import FOR_CLASSES, FOR_VALUES
from catgrid.tables import levels, limits, numbers, roles
from catgrid.tables.cells import Column
from catgrid.tables.parser import SECONDS, Parsed, Parser
from catgrid.tables.text import counted, quoted

TASKS = {"regression": FOR_VALUES, "classification": FOR_CLASSES}
MOST_NUMBERED_CLASSES = 10
TYPES: dict[str, tuple[str, Any]] = {
    "bool": ("(?i)true|false", lambda name: name.lower() == "true"),
    "int": (r"[+-]?(0|[1-9]\d*)", int),
    "float": (r"[+-]?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]\d\d?)?", float),
    "text": ("(?s).*", str),
}


@dataclass(frozen=True)
class ReadTarget:
    y: np.ndarray
    classes: list[str]
    notes: list[str]


def present(column: Column, parser: Parser) -> np.ndarray:
    """The rows that have a target. Among text, NA is a class like any other."""
    parsed = parser.numbers(column)
    absent = numbers.missing(column) if roles.share(column, parsed) > 0.5 else column.empty
    if numbers.missing(column).all():
        absent = np.ones_like(absent)
    return ~absent[column.codes]


def negligible(column: Column, parser: Parser) -> np.ndarray:
    """The named classes that are too small to cross-validate, if next to no row has one."""
    rare = column.counts < limits.MIN_CLASS_ROWS
    if (~rare).sum() < 2 or not 0 < column.counts[rare].sum() <= len(column) / 1000:
        return np.zeros_like(rare)
    return rare & ~parser.numbers(column).valid.any()


def asked(task: str | None, metric: str | None) -> tuple[str, str] | None:
    """The task and the reason for it, if the user gave it or a metric that implies it."""
    if task not in (None, *TASKS):
        raise CatgridError(f"--task must be regression or classification, not {task!r}.")
    implied = {name: kind for kind, names in TASKS.items() for name in names}
    if metric is not None and metric not in implied:
        raise CatgridError(f"There is no --metric {metric!r}. {nearest(metric, implied)}")
    if task and metric and implied[metric] != task:
        raise CatgridError(f"--metric {metric} is for {implied[metric]}, but --task is {task}.")
    if task:
        return task, "set by --task"
    return (implied[metric], f"as --metric {metric} implies") if metric else None


def check_metric(column: Column, metric: str | None, parser: Parser) -> None:
    """The metrics of relative error are undefined for some targets."""
    values = parser.numbers(column).values
    rules = {"rmsle": (values < 0, "of 0 or more"), "rmspe": (values <= 0, "above 0")}
    if metric in rules and rules[metric][0].any():
        wrong, allowed = rules[metric]
        raise CatgridError(
            f"--metric {metric} needs targets {allowed}, but {parser.table.locate(column, wrong)}."
        )


def weights(column: Column, parser: Parser) -> np.ndarray:
    parsed = parser.numbers(column)
    if (wrong := ~(np.isfinite(parsed.values) & (parsed.values >= 0))).any():
        raise CatgridError(
            f"--weight: {parser.table.locate(column, wrong)}. Every row with a target needs a "
            "weight that is a number of 0 or more."
        )
    return parsed.sure()[column.codes].astype(np.float64)


def outcome(column: Column, task: tuple[str, str] | None, parser: Parser) -> ReadTarget:
    parsed = parser.numbers(column)
    labels = column if column.kind == "text" else levels.tidy(column, parsed)
    if len(labels.values) == 1:
        raise CatgridError(
            f"The target {column.name!r} is {labels.cell(0)!r} in every row, so there is nothing "
            "to predict."
        )
    chosen, why = task or _infer(labels, column, parsed)
    if chosen == "classification":
        return _classes(labels, why, parser)
    if parsed.stray.any():
        raise CatgridError(
            f"The target {parser.table.locate(column, parsed.stray)}, which is not a number like "
            "the others. Correct or empty such cells, or give --task classification."
        )
    note = f"Task: regression on {column.name!r} ({why})."
    if parsed.unit == "%":
        note += " Percentages are read as fractions."
    elif parsed.unit == SECONDS:
        note += " Durations are read as seconds."
    y = parsed.sure()[column.codes]
    return ReadTarget(y, [], [note, *_likely_markers(column.name, y)])


def _likely_markers(name: str, y: np.ndarray) -> Iterator[str]:
    """Numbers that recur apart from all the rest, as -200, 9999 or -99.9 do for "missing"."""
    values, counts = np.unique(y, return_counts=True)
    for sign in (-1, 1) if len(values) > 2 else ():
        ordered = values[::-sign]
        # Surveys have several such codes, and all are negative.
        negative = int((values < 0).sum())
        ends = negative if sign < 0 and 0 < negative <= min(3, len(values) - 2) else 1
        odd, rest, rows = ordered[:ends], ordered[ends:], counts[::-sign][:ends]
        gap, nines = abs(odd[-1] - rest[0]), re.fullmatch(r"-?9{2,}(\.9+)?", f"{odd[0]:.15g}")
        below_zero = odd[-1] < 0 <= rest[0] and len(rest) > 10 and (ends == 1 or odd[0] < -ends)
        apart = gap > np.ptp(rest) or below_zero or (nines and gap > np.ptp(rest) / 10)
        if apart and odd.all() and (nines or (rows.sum() >= 3 and not (odd % 1).any())):
            yield (
                f"Warning: {name!r} is {' or '.join(f'{value:.15g}' for value in odd)} in "
                f"{counted(int(rows.sum()), 'row')}, and otherwise runs from {rest.min():g} to "
                f"{rest.max():g}. That is likely a marker for missing, but is fitted as a value. "
                "If it is one, empty those cells."
            )


def describe(column: Column, outcome: ReadTarget, rows: np.ndarray) -> dict[str, Any]:
    """The target's name and its own type. `column` is whole, and `rows` are those in `outcome`."""
    if not outcome.classes:
        return {"name": column.name, "type": "float"}
    if column.source is not None and column.kind in ("text", "int", "float", "bool"):
        first = rows[np.unique(outcome.y, return_index=True)[1]]
        own = [column.source[row].as_py() for row in first]
        return {"name": column.name, "type": column.kind, "labels": own}
    kind = type_of(outcome.classes)
    pointed = kind == "int" and not column.matches(r"^[+-]?\d{1,15}$").all()  # 1.0, or a gap
    exact = all(len(name) <= 15 for name in outcome.classes)
    return {"name": column.name, "type": "float" if pointed and exact else kind}


def type_of(classes: Sequence[str]) -> str:
    """The type that pandas reads these as, unless it would merge them or lose digits."""
    for kind, (pattern, convert) in TYPES.items():
        if all(re.fullmatch(pattern, name, re.ASCII) for name in classes):
            values = np.array([convert(name) for name in classes])
            if len(set(values)) == len(classes) and values.dtype.kind in "b" + kind[0]:
                return kind
    return "text"


def _infer(labels: Column, column: Column, parsed: Parsed) -> tuple[str, str]:
    distinct, override = len(labels.values), "; --task overrides this"
    if distinct == 2:
        return "classification", "it has two values" + override
    learnable = distinct <= limits.MAX_CLASSES and np.median(labels.counts) >= limits.MIN_CLASS_ROWS
    if learnable and roles.stored_as_category(column, parsed):
        return "classification", "it is stored as a category or as text" + override
    many = distinct > MOST_NUMBERED_CLASSES
    if not roles.is_numbers(column, parsed) and not (many and roles.share(column, parsed) >= 0.9):
        return "classification", "its values are text"
    whole = not parsed.fractional and not parsed.unit
    if whole and (roles.named_as_code(column) or levels.coded(column, parsed)):
        return "classification", "its values are codes" + override
    small = np.nanmax(np.abs(parsed.values)) < 100
    if whole and small and not many and len(column.codes) >= 4 * distinct:
        return "classification", "it has a few small whole numbers" + override
    return "regression", f"it has {distinct:,} different numbers" + override


def _classes(labels: Column, why: str, parser: Parser) -> ReadTarget:
    names = labels.values.to_pylist()
    parsed = parser.numbers(labels)
    numeric = bool(parsed.valid.all())
    instead = ", or give --task regression" * (roles.share(labels, parsed) > 0.5)
    if len(names) > limits.MAX_CLASSES:
        raise CatgridError(
            f"The target {labels.name!r} has {len(names):,} classes ({quoted(names, 3)}), and the "
            f"limit is {limits.MAX_CLASSES}. Merge the rare ones{instead}."
        )
    rare = labels.counts < limits.MIN_CLASS_ROWS
    if rare.any():
        listed = ", ".join(
            f"{names[i]!r} has {counted(labels.counts[i], 'row')}" for i in np.flatnonzero(rare)[:8]
        )
        raise CatgridError(
            f"Each class of {labels.name!r} needs at least {limits.MIN_CLASS_ROWS} rows for "
            f"cross-validation, but {listed}. Merge or remove such classes{instead}."
        )
    order = sorted(range(len(names)), key=lambda i: (parsed.values[i] if numeric else 0, names[i]))
    classes = [names[i] for i in order]
    kind = "binary" if len(classes) == 2 else f"{len(classes)}-class"
    notes = [f"Task: {kind} classification of {labels.name!r} into {quoted(classes)} ({why})."]
    if markers := labels.texts(numbers.missing(labels)):
        notes.append(
            f"Warning: {quoted(markers)} counts as a class of {labels.name!r}. If it means that "
            "the target is unknown, empty those cells."
        )
    if alike := levels.lookalikes(labels):
        notes.append(f"Warning: {quoted(alike)} look alike, but count as different classes.")
    return ReadTarget(np.argsort(order)[labels.codes].astype(np.float64), classes, notes)
