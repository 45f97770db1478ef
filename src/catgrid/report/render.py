"""Writes an experiment's tables, figures and report."""

from pathlib import Path

from catgrid.experiment.results import Results
from catgrid.files import read_json, write_json, write_text
from catgrid.report import markup, runs
from catgrid.report.document import Document, Table
from catgrid.report.outline import outline
from catgrid.report.predictions import write_predictions
from catgrid.report.scores import Scores

MANIFEST = ".report.json"
FORMAT = 1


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
    files = {"comparison.md": markup.markdown(document)}
    for chapter in document.chapters:
        for exhibit in chapter.exhibits:
            if isinstance(exhibit, Table):
                files[f"tables/{exhibit.name}.md"] = markup.table_markdown(exhibit) + "\n"
                files[f"tables/{exhibit.name}.tex"] = markup.table_latex(exhibit)
                files[f"tables/{exhibit.name}.csv"] = markup.table_csv(exhibit)
    return files


def _data_files(results: Results, tasks: list[Scores]) -> dict[str, str]:
    files = {}
    if results.coverage is not None:
        label = {"synthetic": True} if all(task.synthetic for task in tasks) else {}
        files["coverage.csv"] = markup.csv(results.coverage.assign(**label))
    return files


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
