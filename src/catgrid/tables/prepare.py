"""A user's file to a dataset, with everything that was inferred written down."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from catgrid.core.dataset import About, Dataset
from catgrid.core.errors import CatgridError
from catgrid.tables import leaks, limits, names, schema, splitting, twins
from catgrid.tables import target as targets
from catgrid.tables.cells import RawTable
from catgrid.tables.columns import FLAGS, Features
from catgrid.tables.options import Options
from catgrid.tables.parser import Parser
from catgrid.tables.read import Source, read
from catgrid.tables.text import counted, quoted

Names = str | Sequence[str] | None
EVERY = "*"
WARNED = "Warning: left out"


def prepare(
    path: Source,
    target: str,
    task: str | None = None,
    categorical: Names = (),
    numeric: Names = (),
    dates: Names = (),
    drop: Names = (),
    time: str | None = None,
    group: str | None = None,
    split_column: str | None = None,
    text: Names = (),
    metric: str | None = None,
    weight: str | None = None,
    **reading: Any,
) -> Dataset:
    """Read a file, or a pandas or Polars frame. `reading` takes the fields of `Options`.

    Rows keep the file's order. Features are sorted by name, so the order of columns is of no
    consequence.
    """
    metric = metric and metric.lower()
    asked = targets.asked(task, metric)
    splits = {"--time": time, "--group": group, "--split-column": split_column}
    given = {flag: name for flag, name in splits.items() if name is not None}
    if len(given) > 1:
        raise CatgridError(f"{' and '.join(given)} each decide the split. Give only one.")
    options, weighted = Options(**reading), {} if weight is None else {"--weight": weight}
    table = read(path, [str(target)], options)
    limits.check_shape(len(table.rows), len(table.cells))
    special = _special(table, {"--target": target, **given, **weighted})
    lists = {"category": categorical, "number": numeric, "date": dates, "text": text, "drop": drop}
    kinds = _kinds(table, lists, special)

    parser = Parser(_usable_rows(Parser(table, options), special), options)
    outcome = targets.outcome(parser.table[special["--target"]], asked, parser)
    targets.check_metric(parser.table[special["--target"]], metric, parser)
    rows, split_notes = _rows(parser, special, kinds, outcome)
    if name := special.get("--weight"):
        rows["weight"] = targets.weights(parser.table[name], parser)
        split_notes.append(f"{name!r} weights the rows in fitting and scoring, and is no feature.")
    found = _features(parser, kinds)
    features = pd.DataFrame(found.values, copy=False)
    arrays = {name: getattr(values, "codes", values) for name, values in found.values.items()}
    sources = {name: e["name"] for e in found.entries for name in schema.feature_names(e)}
    stamps = _time_stamps(parser.table, found.entries)
    compared = [values for name, values in arrays.items() if sources[name] not in stamps]
    twin_notes = _mark_twins(rows, compared, bool(outcome.classes))
    for entry in found.entries:
        if entry["name"] in special.values() and "novelty" in entry:
            entry["novelty"] = 1.0  # later times and other groups are expected
    about = About(
        title=table.title,
        target=special["--target"],
        metric=metric or ("logloss" if outcome.classes else "rmse"),
        classes=outcome.classes,
        text=[entry["name"] for entry in found.entries if entry["role"] == "text"],
        sources=sources,
        inputs={table.title: table.digest()},
        notes=[
            *parser.table.notes,
            *outcome.notes,
            *split_notes,
            *twin_notes,
            *found.notes(),
            *found.warnings,
            *leaks.warnings(arrays, sources, outcome.y, bool(outcome.classes)),
        ],
        schema={
            "version": schema.VERSION,
            "separator": table.separator,
            "repeated": sorted(table.repeated),
            "target": targets.describe(table[special["--target"]], outcome, parser.table.rows),
            "columns": found.entries,
        },
    )
    return Dataset(features, rows, about)


def _special(table: RawTable, given: dict[str, str]) -> dict[str, str]:
    """The columns that --target, --weight and the split's flag name."""
    special = {flag: names.resolve(str(name), table.names, flag) for flag, name in given.items()}
    for flag, name in special.items():
        if len(flags := [other for other in special if special[other] == name]) > 1:
            raise CatgridError(f"{' and '.join(flags)} both name {name!r}.")
        if name in table.repeated:
            raise CatgridError(f"{flag}: several columns are named {name!r}. Rename the others.")
    return special


def _kinds(
    table: RawTable, lists: dict[str, Names], special: dict[str, str]
) -> dict[str, str | None]:
    """Each column's role as the user gave it: None to infer, "drop" or "aside" for no feature."""
    kinds: dict[str, str | None] = dict.fromkeys(table.names)
    flags, rest = {**FLAGS, "drop": "--drop"}, None
    for kind, given in lists.items():
        for name in names.resolve_all(given, [*dict.fromkeys([*table.names, EVERY])], flags[kind]):
            if name not in kinds:
                rest = kind
            elif (earlier := kinds[name]) not in (None, kind) and kind != "drop":
                raise CatgridError(f"{name!r} is in both {flags[str(earlier)]} and {flags[kind]}.")
            else:
                kinds[name] = kind
    if kinds[special["--target"]] == "drop":
        raise CatgridError(f"--drop names the target, {special['--target']!r}.")
    for flag, name in special.items():
        if flag != "--time" and not (flag == "--group" and kinds[name]):
            kinds[name] = "aside"
    unnamed = {**dict.fromkeys(table.index, "aside"), special.get("--time", ""): None}
    return {name: kind or unnamed.get(name, rest) for name, kind in kinds.items()}


def _usable_rows(parser: Parser, special: dict[str, str]) -> RawTable:
    table, target = parser.table, special["--target"]
    table = table.noting(f"Read {counted(len(table.rows), 'row')} of {len(table.names):,} columns.")
    if table.repeated:
        repeated = quoted(sorted(table.repeated))
        table = table.noting(f"Later columns named {repeated} have .1, .2 and so on added.")
    usable = targets.present(table[target], parser)
    table = _without(table, ~usable, "Left out:", f"with no target in {target!r}")
    if (weight := special.get("--weight")) and len(table.rows):
        weights = targets.weights(table[weight], Parser(table, parser.options))
        table = _without(table, weights == 0, "Left out:", "whose weight is 0")
    column = table[target]
    rare = targets.negligible(column, parser)
    which = "of classes too small to cross-validate, which are never predicted"
    table = _without(table, rare[column.codes], WARNED, f"{which}: {quoted(column.texts(rare))}")
    if (time := special.get("--time")) and len(table.rows):
        times = splitting.times(table[time], Parser(table, parser.options))
        table = _without(table, np.isnan(times), WARNED, f"with no {time!r}")
    if len(table.rows) < limits.MIN_ROWS:
        raise CatgridError(
            f"Only {counted(len(table.rows), 'row')} of {len(usable):,} can be used, having "
            f"{quoted(filter(None, [target, time, weight]))}. "
            f"At least {limits.MIN_ROWS} are needed."
        )
    return table


def _without(table: RawTable, rows: np.ndarray, lead: str, which: str) -> RawTable:
    note = f"{lead} {counted(int(rows.sum()), 'row')} {which}."
    return table.keep(~rows).noting(note) if rows.any() else table


def _rows(
    parser: Parser,
    special: dict[str, str],
    kinds: dict[str, str | None],
    outcome: targets.ReadTarget,
) -> tuple[pd.DataFrame, list[str]]:
    table = parser.table
    rows = pd.DataFrame({"row": table.rows, "y": outcome.y})
    if name := special.get("--time"):
        rows["time"] = times = splitting.times(table[name], parser)
        splitting.check_blocks(times, name, "--time")
        also = " It may be a feature too, unless --drop names it." * (kinds[name] != "drop")
        return rows, [f"{name!r} orders the rows in time.{also}"]
    if name := special.get("--group"):
        rows["group"] = groups = splitting.groups(table[name], parser)
        splitting.check_blocks(groups, name, "--group")
        note = f"{name!r} forms {len(groups.categories):,} groups, whose rows stay together."
        if "" in groups.categories:
            note += " Rows where it is empty form one of them."
        if kinds[name] == "aside":
            note += (
                " Test groups are always new, so it is no feature unless --categorical names it."
            )
        return rows, [note]
    if name := special.get("--split-column"):
        rows["part"] = parts = splitting.parts(table[name], parser, outcome.y, outcome.classes)
        train = int((parts == "train").sum())
        return rows, [f"{name!r} marks {train:,} rows to train and {len(parts) - train:,} to test."]
    return rows, []


def _time_stamps(table: RawTable, entries: list[schema.ColumnSchema]) -> set[str]:
    """Dates that differ in nearly every row, such as when it was loaded, may differ in a copy."""
    dates = (entry["name"] for entry in entries if entry["role"] == "date")
    return {name for name in dates if len(table[name].values) > twins.UNIQUE * len(table.rows)}


def _mark_twins(rows: pd.DataFrame, features: list[np.ndarray], classes: bool) -> list[str]:
    twin = twins.find(features, rows["y"].to_numpy(int if classes else float))
    if twin is None:
        return []
    rows["twin"] = twin = twin.astype(np.int64)
    notes = [
        f"Copies of an earlier row, in every feature and the target: "
        f"{counted(len(twin) - twin.max() - 1, 'row')}. Copies of a record stay in one fold."
    ]
    if "part" in rows:
        test = (rows["part"] == "test").to_numpy()
        if seen := int(np.isin(twin[test], twin[~test]).sum()):
            notes.append(
                f"Warning: the training rows hold copies of {counted(seen, 'test row')}, so the "
                "test score may flatter. Put the copies of a record in one part."
            )
    return notes


def _features(parser: Parser, kinds: dict[str, str | None]) -> Features:
    found = Features(parser)
    for column in sorted(parser.table, key=lambda c: (names.key(c.name), c.name)):
        if kinds[column.name] not in ("drop", "aside"):
            found.add(column, kinds[column.name])
    if not found.entries:
        reasons = "".join(f" {note}" for note in found.notes())
        raise CatgridError(
            f"No column is left to predict from.{reasons} Add one, or keep one with "
            "--categorical, --numeric or --text."
        )
    return found
