"""The answers and chapters of a report on many tables. One table's rows are held at a time."""

from collections.abc import Callable

from catgrid.engine.results import Results
from catgrid.report import wording
from catgrid.report.across import embeddings, encodings, guide, literature, ranking, shapes, traits
from catgrid.report.across.evidence import FEWEST, TRAITS, Evidence
from catgrid.report.across.summary import Summary, summarise
from catgrid.report.document import MOST_UNFOLDED, Answer, Block, Chapter, Section, Table
from catgrid.report.scores import Scores

#: Each gives nothing where the grid or the tables cannot answer its question.
QUESTIONS = (
    guide.guide,
    encodings.by_model,
    traits.by_table,
    embeddings.embeddings,
    shapes.shapes,
    literature.literature,
)


def body(
    results: Results, in_brief: Callable[[Scores], Chapter]
) -> tuple[list[Answer], list[Chapter]]:
    summaries, briefs = [], []
    for task in results.tasks.values():
        scores = Scores(task.whole())
        summaries.append(summarise(scores, literature.pairs_on(task)))
        briefs.append(in_brief(scores))
    evidence = Evidence(summaries)
    ranked, ranks = ranking.overall(evidence)
    asked = QUESTIONS if len(evidence.tables) >= FEWEST else ()
    findings = [found for ask in asked if (found := ask(evidence))]
    sections = [_reading(evidence), *(section for _, section in findings), ranks]
    chapter = Chapter("Across the tables", [*sections, _each_table(summaries)])
    first, *others = *(answer for answer, _ in findings), ranked
    first.detail = f"{first.detail} {_scope(evidence, results.config.get('max_rows'))}".strip()
    return [first, *others], [chapter, *briefs]


def _reading(evidence: Evidence) -> Section:
    blocks: list[Block] = [
        "A category is a column of labels, and each distinct label is a level. An encoding turns "
        "levels into numbers for a model. A candidate is one encoding with one model. “Names”, "
        "near the end, says what each of them does.",
        "Errors are compared as ratios within a table, and the ratios are averaged over the tables "
        "(a geometric mean). A 95% interval shows how far that average might move with other "
        "tables of these kinds. Each interval stands alone, so about one in twenty will mislead.",
        _unfinished(evidence),
    ]
    return Section("How to read this", blocks)


def _scope(evidence: Evidence, most: int | None) -> str:
    if not (most and evidence.tables):
        return ""
    rows, levels = (wording.whole(evidence.traits[t].max()) for t in ("rows", "levels"))
    return (
        f"At most {most:,} rows of each of the {len(evidence.tables)} tables are used, so a model "
        f"trains on up to about {rows} rows, and {levels} levels of a category. A sample has fewer "
        "rows per level and more new levels than its whole table, so these results may not hold "
        "for larger tables."
    )


def _unfinished(evidence: Evidence) -> str:
    failed = sum(len(table.failed) for table in evidence)
    sentence = (
        f"A candidate failed on a table {wording.counted(failed, 'time')}. It ranks last there, "
        "and has the error of the worst that finished."
        if failed
        else "No candidate failed on any table."
    )
    if skipped := wording.listed(map(ranking.name, evidence.partial)):
        sentence += f" These were skipped on some tables, so are left out on all: {skipped}."
    return sentence


def _each_table(summaries: list[Summary]) -> Section:
    headings = {"rows": "Training rows"} | {name: trait.title for name, trait in TRAITS.items()}
    rows = [
        {"Table": s.label}
        | {heading: s.traits[name] for name, heading in headings.items()}
        | {headings["text"]: "yes" if s.traits["text"] else "no"}
        | {"Held apart": "yes" * s.held_apart, **s.about}
        for s in summaries
    ]
    formats = {heading: wording.whole for name, heading in headings.items() if name != "text"}
    formats[headings["new"]] = wording.percent
    choices, title = [s.choice for s in summaries], "The model chosen on each table"
    chosen = Table("selected", title, choices, folded=len(summaries) > MOST_UNFOLDED)
    return Section("Each table", [Table("traits", "The tables", rows, formats), chosen])
