"""How to use the saved model, how to save another, and how to fit the same from Python."""

import re
import shlex
from itertools import batched
from pathlib import PurePath
from typing import Any

from catgrid.core.config import LOGGED, TUNED
from catgrid.engine import tuning
from catgrid.engine.record import Cell
from catgrid.engine.results import Results, TaskResults
from catgrid.report import terms
from catgrid.report.document import Answer, Command, Section
from catgrid.report.scores import OWN_TABLE, Scores
from catgrid.report.sections.answer import cheapest_tie

HERE = "."  # the page knows no path, so its commands are given from its own folder
NO_SETTINGS = ("_target_", "search", "network", "scale", "sha256", "shared", "target_type")


def is_current(results: Results) -> bool:
    """Results of format 1 have other settings, no intervals, and too little to choose from."""
    return "logged" in results.config


def add_commands(found: Answer, results: Results, tasks: list[Scores], folder: str | None) -> None:
    """`folder` is as the reader would type it. With none, the reader has a result in Python."""
    if list(results.tasks) != [OWN_TABLE] or not (scores := tasks[0]).selected:
        return  # no model is saved
    tie = cheapest_tie(scores.own) if is_current(results) else None
    values = is_current(results) and not scores.task.data.about.classes
    if folder is None:
        note = " Add interval=0.9 for a range that holds 90% of the true values." * values
        found.use = Command("result.predict(new_rows)", f"To predict:{note}")
        found.switch = tie and Command(f"result.estimator{tuple(tie)!r}", "That one, unfitted:")
        return
    note = "To predict, run this in the report’s folder. Add --keep COLUMN to copy an identifier"
    note += ", and --interval 0.9 for a range that holds 90% of the true values." if values else "."
    words = ["catgrid", "predict", folder, "new.csv", "--out", "predictions.csv"]
    found.use = Command(shlex.join(words), note)
    if tie:
        words = ["catgrid", "choose", folder, *tie]
        found.switch = Command(shlex.join(words), "To save that one instead:")


def recipe(results: Results, scores: Scores) -> Section:
    task = scores.task
    if not task.selected or not task.config.get("table"):
        return Section("", [])
    path = task.config["table"].get("path")
    table = f"{PurePath(path).name!r},  # or a data frame" if path else "table,  # your data frame"
    lines = [f"{name}={value!r}," for name, value in _keywords(results, task).items()]
    if is_current(results):
        lines += [line for kind in Cell._fields for line in _settings(task, kind)]
    named = (task.selected.encoding, task.selected.model.removesuffix(TUNED))
    code = (
        "import catgrid\n\nresult = catgrid.compare(\n"
        + "".join(f"    {line}\n" for line in [table, *lines])
        + f")\nestimator = result.estimator{named!r}  # unfitted, for scikit-learn"
    )
    load = f"import catgrid\n\ncatgrid.load({HERE!r}).predict('new.csv')  # or a data frame"
    note = (
        "This is the recipe. Run it beside your table, or on a newer one, to fit the same again "
        "without the other candidates; sizes and any blend’s weights are found afresh. Then "
        "result.predict(new_rows) predicts."
    )
    first = Command(load, "To predict with a saved model, in the report’s folder:")
    return Section("From Python", [first, Command(code, note)])


def _plain(cell: Cell) -> Cell:
    return Cell(cell.encoding, terms.plain_model(cell.model))


def _keywords(results: Results, task: TaskResults) -> dict[str, Any]:
    config = results.config
    on_logs = [cell for cell in task.members if cell.model.removesuffix(TUNED).endswith(LOGGED)]
    found = {k: v for k, v in task.config["table"].items() if v not in (None, []) and k != "path"}
    # The effort also says which network learns the embeddings. Only the default races unasked.
    asked = re.search(r" --effort (\w+)", results.command)
    effort = asked[1] if asked else "default" if config.get("race") else None
    found |= {"effort": effort, "tune": 0} if effort else {}
    found |= {"encodings": [], "models": []}
    found["cells"] = [list(_plain(cell)) for cell in task.members if cell not in on_logs]
    found |= {"logged": [list(_plain(cell)) for cell in on_logs]} if on_logs else {}
    return found | {"folds": config["folds"], "seeds": config["seeds"]}


def _settings(task: TaskResults, kind: str) -> list[str]:
    """Lines of the "encoding" or "model" keyword, with the best of a tuned model's last search."""
    entries = {}
    for cell in task.members:
        last = task.runs(cell)[-1]
        found = last.config.get(kind, {}) | (tuning.best(last.trials) if kind == "model" else {})
        items = [f"{key!r}: {value!r}," for key, value in found.items() if key not in NO_SETTINGS]
        entries[getattr(_plain(cell), kind)] = items
    lines = []
    for name, items in filter(lambda entry: entry[1], entries.items()):
        rows = (" " * 8 + " ".join(row) for row in batched(items, 4, strict=False))
        lines += [f"    {name!r}: {{", *rows, "    },"]
    return [f"{kind}={{", *lines, "},"] if lines else []
