"""Unfinished runs, the data, and how to get the same results again."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from catgrid.engine.results import Results
from catgrid.report import terms, wording
from catgrid.report.document import Block, Chapter, Command, Section, Table
from catgrid.report.scores import Scores
from catgrid.report.sections.usage import is_current
from catgrid.report.wording import Columns

WARNING = "Warning:"
MOST_WARNINGS = 5


def notes(results: Results, warnings: bool) -> list[str]:
    """The datasets' warnings, or their other remarks: a paragraph for those of the same tasks."""
    owners: dict[str, list[str]] = {}
    for task in results.tasks.values():
        for note in task.data.about.notes:
            if note.startswith(WARNING) == warnings:
                owners.setdefault(note, []).append(task.name)
    paragraphs: dict[str, list[str]] = {}
    for note, tasks in owners.items():
        lead = "" if len(tasks) == len(results.tasks) else f"For {wording.listed(tasks, 3)}. "
        paragraphs.setdefault(lead, []).append(note)
    return [lead + " ".join(sentences) for lead, sentences in paragraphs.items()]


def warnings(results: Results) -> list[str]:
    """For the top of the page, which has no room for those of many tables."""
    found = notes(results, warnings=True)
    if len(found) > MOST_WARNINGS:
        found = [f"{WARNING} {len(found)} of the tables have warnings. They are under “Data”."]
    lacking = results.provenance.get("not_fetched", {}).items()
    return [
        f"{WARNING} {name} is left out, as it could not be fetched: {why}." for name, why in lacking
    ] + found


def unfinished(tasks: list[Scores]) -> Chapter:
    counts = Counter(
        (r.task, scores.title(r.cell), r.status, r.reason, r.log)
        for scores in tasks
        for r in scores.task.records
        if r.status != "ok"
    )
    columns: Columns = dict.fromkeys(["Task", "Candidate", "Status", "Reason", "Log"], str)
    columns["Runs"] = wording.whole
    rows = ((*run, count) for run, count in counts.items())
    table = Table.of("unfinished", "Runs that failed or were skipped", columns, rows)
    return Chapter("Unfinished runs", [Section("", [table])])


def about(results: Results, tasks: list[Scores]) -> Chapter:
    data: list[Block] = [_tasks(results), *notes(results, warnings=False), _left_out(results)]
    data += found if len(found := notes(results, warnings=True)) > MOST_WARNINGS else []
    data += next(filter(None, (scores.subject.data(scores.task) for scores in tasks)), [])
    command = Command(results.command, "Words in capitals stand for your own folders.")
    versions = [{"Item": item, "Value": value} for item, value in _flat(results.provenance)]
    provenance = Table("provenance", "Versions and data hashes", versions, folded=True)
    sections = [
        Section("Names", [_names(results, tasks)]),
        Section("Data", data),
        Section("Credits", [" ".join(results.credits)]),
        Section("Reproduce", [command, provenance]),
    ]
    return Chapter("About these results", sections)


def _names(results: Results, tasks: list[Scores]) -> Table:
    found = {("encoding", c.encoding): terms.encoding(c.encoding) for s in tasks for c in s.grid}
    found |= {("model", c.model): terms.model(c.model) for s in tasks for c in s.grid}
    rows = [
        {"Name": wording.label(name), "In commands and files": code}
        | {"What it is": f"This {kind} {terms.meaning(kind, code) or 'is your own'}."}
        for (kind, code), name in found.items()
    ]
    note = "catgrid choose . ENCODING MODEL, in the report’s folder, saves any candidate instead."
    note *= is_current(results) and any(scores.task.saved_bytes for scores in tasks)
    return Table("names", "The encodings and models", rows, note=note)


def _tasks(results: Results) -> Table:
    rows = [
        {
            "Task": task.name,
            "Data": task.data.about.title + " (synthetic)" * task.data.about.synthetic,
            "Target": task.data.about.target,
            "Test rows": sum(len(fold.test) for fold in task.folds.values()),
            "Folds": len(task.folds),
            "Seeds": len({record.seed for record in task.records}),
            "Columns": task.data.features.shape[1],
            "Categories": len(task.data.categorical),
        }
        for task in results.tasks.values()
    ]
    counts = ["Test rows", "Folds", "Seeds", "Columns", "Categories"]
    return Table("tasks", "Tasks", rows, dict.fromkeys(counts, wording.whole), len(rows) > 3)


def _left_out(results: Results) -> Table:
    found = sorted({(r.task, column, r.fold) for r in results.records for column in r.left_out})
    rows = [
        {"Task": task, "Column": column, "Folds": ", ".join(fold for *_, fold in folds)}
        for (task, column), folds in groupby(found, lambda item: item[:2])
    ]
    title = "Columns left out of a fit for being empty or constant"
    return Table("left_out", title, rows, folded=True)


def _flat(nested: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in nested.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}: ")
        else:
            yield f"{prefix}{name}", str(value)
