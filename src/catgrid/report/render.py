"""An experiment's tables, figures and report."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from catgrid.core.files import as_typed
from catgrid.core.spreadsheets import csv
from catgrid.engine.results import Results
from catgrid.report import markup, runs
from catgrid.report.document import Chart, Document, Exhibit, HeatMap, Map, Table
from catgrid.report.figures import charts, heat
from catgrid.report.outline import FileNames, outline
from catgrid.report.predictions import write_predictions
from catgrid.report.scores import Scores
from catgrid.report.sections import embeddings, usage
from catgrid.report.templating import fill


def render(results: Results, folder: Path) -> str:
    """Write every output into an empty folder, and return the answer for a terminal."""
    tasks, every_run = _scores(results), runs.runs(results)
    files = _document_files(document := outline(results, tasks))
    files["runs.csv"] = csv(every_run)
    files["comparison.csv"] = csv(runs.comparison(results, every_run))
    for name, text in chain(files.items(), _data_files(results, tasks)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    write_predictions(results, folder / "predictions.parquet")
    usage.add_commands(document.answers[0], results, tasks, as_typed(results.folder.resolve()))
    return markup.plain(document)


def summary(results: Results) -> str:
    """The answer as plain text, for a result in Python."""
    return markup.plain(outline(results, _scores(results), None, whole=False))


def notebook(results: Results) -> str:
    """The answer as HTML, with the whole page folded below it."""
    document = outline(results, _scores(results), None)
    page, leaders = _page(document, _figures(document)), map(markup.texts, document.leaders)
    return fill("notebook.html", document=document, page=page, leaders=leaders)


def _scores(results: Results) -> list[Scores]:
    return [Scores(task) for task in results.tasks.values()]


def _draw(exhibit: Exhibit) -> str | None:
    if isinstance(exhibit, Chart):
        return charts.draw(exhibit)
    if isinstance(exhibit, Map):
        return exhibit.draw(exhibit.heading)
    return heat.draw(exhibit) if isinstance(exhibit, HeatMap) else None


def _figures(document: Document) -> dict[str, str]:
    return {exhibit.name: svg for exhibit in document.exhibits if (svg := _draw(exhibit))}


def _page(document: Document, figures: dict[str, str]) -> str:
    return fill("report.html", document=document, figures=figures, draw=charts.draw)


def _document_files(document: Document) -> dict[str, str]:
    figures = _figures(document)
    files = {f"figures/{name}.svg": svg for name, svg in figures.items()}
    for table in document.exhibits:
        if isinstance(table, Table):
            files[f"tables/{table.name}.md"] = markup.table_markdown(table) + "\n"
            files[f"tables/{table.name}.tex"] = markup.table_latex(table)
            files[f"tables/{table.name}.csv"] = markup.table_csv(table)
    files["comparison.md"] = markup.markdown(document)
    return files | {"report.html": _page(document, figures)}


def _data_files(results: Results, tasks: list[Scores]) -> Iterator[tuple[str, str]]:
    names, written = FileNames(), set[str]()
    for scores in tasks:
        frames = scores.subject.files(scores)
        task = scores.task.whole() if results.config.get("explain") else scores.task
        for column, (first, *_) in embeddings.learned(task, "trained").items():
            frames[f"embeddings/{names(task.name, column)}.csv"] = embeddings.exported(first)
        for name in frames.keys() - written:
            yield name, csv(frames[name], scores.synthetic)
        written.update(frames)
