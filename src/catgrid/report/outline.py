"""Which answers and chapters each kind of report has."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from catgrid.engine.results import Results
from catgrid.report import wording
from catgrid.report.across import chapters as across
from catgrid.report.document import SYNTHETIC, Answer, Block, Chapter, Document, Figure, Section
from catgrid.report.scores import CHOICES, OWN_TABLE, Scores
from catgrid.report.sections import (
    ablation,
    about,
    breakdown,
    cardinality,
    costs,
    embeddings,
    fit,
    grid,
    importance,
    leaks,
    ranking,
    trees,
    tuning,
    usage,
    why,
)
from catgrid.report.sections.answer import answer

MOST_LEADERBOARDS, MOST_IN_BRIEF = 3, 10
# The chapters may be worked out as they are read, so that the answers alone cost little.
Body = tuple[list[Answer], Iterable[Chapter]]


def outline(
    results: Results, tasks: list[Scores], folder: str | None = usage.HERE, whole: bool = True
) -> Document:
    """Its commands name this folder, or else are Python. Only a whole one has chapters."""
    wanted = results.config.get("report") or {}
    answers, body = _body(wanted.get("kind", "grid"), results, tasks) if tasks else ([], [])
    chapters = [*body, about.unfinished(tasks), about.about(results, tasks)] if whole else []
    chapters = [chapter for chapter in chapters if chapter.sections]
    _name_exhibits(chapters, {scores.synthetic for scores in tasks} == {True})
    answers = answers or [answer(scores, scores.label) for scores in tasks]
    answers = answers or [Answer("", "No task’s data could be prepared. The logs say why.")]
    statuses = Counter(record.status for record in results.records)
    if statuses["failed"]:
        headline = f"{statuses['failed']:,} of {wording.counted(statuses.total(), 'run')} failed."
        detail = "The report lists the reasons and the logs, and scores none of those runs."
        answers.append(Answer("", headline, [detail]))
    warnings, caveats = about.warnings(results), list(wanted.get("caveats", []))
    title = wanted.get("title") or results.name
    if list(results.tasks) == [OWN_TABLE]:
        title += f" for “{tasks[0].task.data.about.target}” in {tasks[0].label}"
    usage.add_commands(answers[0], results, tasks, folder)
    led = [s for s in tasks if s.selected and len(tasks) <= MOST_LEADERBOARDS]
    leaders = [ranking.leaderboard(Scores(s.task.whole()) if s.task.reload else s) for s in led]
    return Document(title, _synthetic(tasks), answers, warnings, caveats, leaders, chapters)


def _body(kind: str, results: Results, tasks: list[Scores]) -> Body:
    match kind:
        case "trees":
            answers = [trees.verdict(scores) or answer(scores, scores.label) for scores in tasks]
            return answers, (_chapter(s, s.label, trees.sections(s)) for s in tasks)
        case "cardinality":
            families = _series(tasks).items()
            encodings = list(dict.fromkeys(record.encoding for record in results.records))
            answers = [found for family in families if (found := cardinality.verdict(*family))]
            return answers, (cardinality.chapter(*family, encodings) for family in families)
        case "tables":
            return across.body(results, _in_brief if len(tasks) <= MOST_IN_BRIEF else _at_a_glance)
        case "ablation":
            scored = _series([scores for scores in tasks if CHOICES in scores.runs])
            parts = [ablation.ablation(*series) for series in scored.items()]
            chapter = Chapter("What each step gave", [section for _, section in parts])
            return [found for found, _ in parts], chain([chapter], map(_in_brief, tasks))
    if len(tasks) == 1:
        return [answer(tasks[0])], (_in_full(results, s, "The evidence") for s in tasks)
    return [answer(s, s.label) for s in tasks], (_in_full(results, s, s.label) for s in tasks)


def _series(tasks: list[Scores]) -> dict[str, list[Scores]]:
    found: dict[str, list[Scores]] = {}
    for scores in tasks:
        found.setdefault(scores.task.config.get("series", "all"), []).append(scores)
    return found


def _chapter(scores: Scores, title: str, sections: list[Section], folded: bool = False) -> Chapter:
    return Chapter(title, sections, scores.task.name, scores.synthetic, folded)


def _compared(scores: Scores) -> list[Section]:
    return [ranking.ranking(scores), why.why(scores), tuning.tuning(scores), leaks.leaks(scores)]


def _in_full(results: Results, scores: Scores, title: str) -> Chapter:
    sections = [Section("", [scores.task.config.get("description") or ""]), *_compared(scores)]
    if CHOICES in scores.runs:
        sections += [fit.fit(scores), breakdown.breakdown(scores)]
    sections += [importance.importance(scores), costs.costs(scores), embeddings.embeddings(scores)]
    sections += scores.subject.sections(scores)
    if scores.task.name == OWN_TABLE:
        sections.append(usage.recipe(results, scores))
    return _chapter(scores, title, sections)


def _in_brief(scores: Scores) -> Chapter:
    found = answer(scores)
    sections = [Section("", [" ".join([found.headline, *found.sentences])]), *_compared(scores)]
    title = ": ".join(filter(None, [scores.task.config.get("series"), scores.label]))
    return _chapter(scores, title, sections, folded=True)


def _at_a_glance(scores: Scores) -> Chapter:
    blocks: list[Block] = [grid.heat_map(scores)] if scores.cells else []
    return replace(_chapter(scores, scores.label, [Section("", blocks)], True), page_only=True)


def _synthetic(tasks: list[Scores]) -> str:
    made_up = [task.label for task in tasks if task.synthetic]
    if not made_up:
        return ""
    which = "these results" if len(made_up) == len(tasks) else "the results so marked"
    return f"{SYNTHETIC}: {which} come from generated rows, and say nothing about real ones."


class FileNames:
    """Hands out names that are safe in any path or link and differ, whatever the words hold."""

    def __init__(self) -> None:
        self.taken: Counter[str] = Counter()

    def __call__(self, *words: str) -> str:
        name = re.sub(r"[^a-z0-9]+", "_", " ".join(words).lower()).strip("_")[:100] or "_"
        self.taken[name] += 1
        return name if self.taken[name] == 1 else f"{name}-{self.taken[name]}"


def _name_exhibits(chapters: list[Chapter], synthetic: bool) -> None:
    tables, figures = FileNames(), FileNames()
    for chapter in chapters:
        for exhibit in chapter.exhibits:
            names = figures if isinstance(exhibit, Figure) else tables
            exhibit.name = names(chapter.prefix, exhibit.name)
            exhibit.synthetic |= synthetic or chapter.synthetic
