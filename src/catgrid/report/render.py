"""Writes an experiment's tables, figures and report."""

from collections.abc import Callable
from pathlib import Path

from catgrid.core.files import read_json, write_json, write_text
from catgrid.engine.results import Results
from catgrid.report import markup, runs
from catgrid.report.document import Chart, Document, HeatMap, Map, Table
from catgrid.report.figures import charts, heat, maps
from catgrid.report.outline import FileNames, outline
from catgrid.report.predictions import write_predictions
from catgrid.report.scores import Scores, all_synthetic
from catgrid.report.sections import embeddings, outlook
from catgrid.report.templating import fill

MANIFEST = ".report.json"
FORMAT = 1
DRAW: dict[type, Callable[..., str]] = {Chart: charts.draw, HeatMap: heat.draw, Map: maps.draw}


def render(results: Results) -> str:
    """Write every output into `results.folder`, and return the answer as plain text."""
    # The data comes first, so that it is there whatever becomes of the rest.
    every_run = runs.runs(results)
    write_text(results.folder / "runs.csv", markup.csv(every_run))
    write_text(results.folder / "comparison.csv", markup.csv(runs.comparison(results, every_run)))
    write_predictions(results, results.folder / "predictions.parquet")
    tasks = [Scores(task) for task in results.tasks.values()]
    document = outline(results, tasks)
    _replace(results.folder, _document_files(document) | _data_files(results, tasks))
    return markup.plain(document)


def _document_files(document: Document) -> dict[str, str]:
    exhibits = [exhibit for chapter in document.chapters for exhibit in chapter.exhibits]
    figures = {e.name: DRAW[type(e)](e) for e in exhibits if type(e) in DRAW}
    files = {f"figures/{name}.svg": svg for name, svg in figures.items()}
    for table in exhibits:
        if isinstance(table, Table):
            files[f"tables/{table.name}.md"] = markup.table_markdown(table) + "\n"
            files[f"tables/{table.name}.tex"] = markup.table_latex(table)
            files[f"tables/{table.name}.csv"] = markup.table_csv(table)
    page = fill("report.html", document=document, figures=figures, shades=heat.shades)
    return files | {"comparison.md": markup.markdown(document), "report.html": page}


def _data_files(results: Results, tasks: list[Scores]) -> dict[str, str]:
    frames = {"coverage.csv": (results.coverage, all_synthetic(tasks))}
    names = FileNames()
    for scores in tasks:
        if (forecasts := outlook.forecasts(scores)) is not None:
            frames.setdefault("outlook.csv", (forecasts, scores.synthetic))
        for column, (first, *_) in embeddings.learned(scores.task, "trained").items():
            name = f"embeddings/{names(scores.task.name, column)}.csv"
            frames[name] = (embeddings.exported(first), scores.synthetic)
    return {name: markup.csv(*found) for name, found in frames.items() if found[0] is not None}


def _replace(folder: Path, files: dict[str, str]) -> None:
    """Write these files, and remove those of the last render that are not among them.

    The folder may be a user's own, so nothing is removed that a render did not list.
    """
    manifest = folder / MANIFEST
    earlier = read_json(manifest)["files"] if manifest.exists() else []
    for name in set(earlier) - files.keys():
        if (folder / name).parent.resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    write_json(manifest, {"format": FORMAT, "files": sorted(files)})
    for name, text in files.items():
        write_text(folder / name, text)
