"""Which answers and chapters each kind of report has."""

import re
from collections import Counter

from catgrid.experiment.results import Results
from catgrid.report import wording
from catgrid.report.document import SYNTHETIC, Answer, Chapter, Document
from catgrid.report.scores import Scores
from catgrid.report.sections import about, breakdown, costs, grid
from catgrid.report.sections.answer import answer


def outline(results: Results, tasks: list[Scores]) -> Document:
    wanted = results.config.get("report") or {}
    answers, chapters = _grid(results, tasks)
    chapters += [about.unfinished(results), about.about(results)]
    chapters = [chapter for chapter in chapters if chapter.sections]
    statuses = Counter(record.status for record in results.records)
    if statuses["failed"]:
        headline = f"{statuses['failed']:,} of {wording.counted(statuses.total(), 'run')} failed."
        sentence = "The answer rests on the others. The report lists the reasons and the logs."
        answers.append(Answer("", headline, [sentence]))
    warnings = [note for note in about.notes(results) if note.startswith(about.WARNING)]
    caveats = [*warnings, *wanted.get("caveats", [])]
    _name_exhibits(chapters, all(task.synthetic for task in tasks))
    return Document(
        wanted.get("title") or results.name, _warning(tasks), answers, caveats, chapters
    )


def _grid(results: Results, tasks: list[Scores]) -> tuple[list[Answer], list[Chapter]]:
    answers = [answer(scores, scores.label if len(tasks) > 1 else "") for scores in tasks]
    chapters = []
    for scores in tasks:
        sections = [
            grid.errors(scores),
            grid.tuning(scores),
            grid.leaks(scores),
            costs.costs(scores),
            breakdown.breakdown(scores, results.shapes),
        ]
        title = scores.label if len(tasks) > 1 else "Evidence"
        chapters.append(Chapter(title, sections, scores.task.name, scores.synthetic))
    return answers, chapters


def _warning(tasks: list[Scores]) -> str:
    made_up = [task.label for task in tasks if task.synthetic]
    if not made_up:
        return ""
    which = "these results" if len(made_up) == len(tasks) else "the results so marked"
    return f"{SYNTHETIC}: {which} come from generated rows, and say nothing about real ones."


def file_name(*words: str) -> str:
    """A name that is safe in any path or link, whatever the words hold."""
    return re.sub(r"[^a-z0-9]+", "_", " ".join(words).lower()).strip("_")[:100]


def _name_exhibits(chapters: list[Chapter], synthetic: bool) -> None:
    taken: Counter[tuple[type, str]] = Counter()
    for chapter in chapters:
        for exhibit in chapter.exhibits:
            name = file_name(chapter.prefix, exhibit.name)
            taken[key := (type(exhibit), name)] += 1
            exhibit.name = name if taken[key] == 1 else f"{name}-{taken[key]}"
            exhibit.synthetic |= synthetic or chapter.synthetic
