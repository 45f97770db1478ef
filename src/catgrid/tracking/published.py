"""The published model as a logged model, and the report as an artifact."""

import re
from pathlib import Path

from catgrid.core.files import digest, sha256
from catgrid.engine.results import Results
from catgrid.saved import model_folder
from catgrid.tracking.client import MlflowClient, entities
from catgrid.tracking.store import is_gone
from catgrid.tracking.wanted import KEY, NOTE, verbatim

QUOTED_ROWS = re.compile("<!--rows-->.*?<!--/rows-->", re.DOTALL)
LEFT_OUT = "<p>Rows of the table are left out of this copy of the report.</p>"


def attach(client: MlflowClient, run_id: str, results: Results, on_disk: bool) -> None:
    """Add both to a selected summary run. Other people read a server, so it gets no rows."""
    if (report := results.folder / "report.html").is_file():
        page = report.read_text(encoding="utf-8")
        client.log_text(run_id, page if on_disk else QUOTED_ROWS.sub(LEFT_OUT, page), report.name)
    if (results.folder / "model" / model_folder.DATA).is_file():
        _log_model(client, client.get_run(run_id), results, on_disk)


def _log_model(client: MlflowClient, run: entities.Run, results: Results, on_disk: bool) -> None:
    experiment, run_id = run.info.experiment_id, run.info.run_id
    folder = results.folder / "model"
    key = digest(run.data.tags[KEY], sha256(folder / model_folder.DATA))
    if found := client.search_logged_models([experiment], f"tags.`{KEY}` = '{key}'"):
        model = found[0]
        lost = on_disk and is_gone(model.artifact_location, model_folder.DATA)
        if model.status == "READY" and not lost:
            return
    else:
        tags = {KEY: key, NOTE: _description(folder / model_folder.DATA)}
        name = re.sub(r"[^\w ×-]", "_", run.data.tags["cell"])
        model = client.create_logged_model(experiment, name, run_id, tags, run.data.params)
    (task,) = results.tasks.values()
    error = client.get_metric_history(run_id, task.metric)[-1:]
    fill_model(client, model.model_id, run, folder, error)


def fill_model(
    client: MlflowClient, model: str, run: entities.Run, folder: Path | None, points: list
) -> None:
    """Each step can be repeated, and the model is pending until the last."""
    if folder:
        client.log_model_artifacts(model, str(folder))
    scores = [entities.Metric(p.key, p.value, p.timestamp, p.step, model) for p in points]
    client.log_batch(run.info.run_id, scores, synchronous=True)
    if model not in (output.model_id for output in run.outputs.model_outputs):
        client.log_outputs(run.info.run_id, [entities.LoggedModelOutput(model, 0)])
    client.finalize_logged_model(model, "READY")


def _description(predictor: Path) -> str:
    """MLflow's pages take columns from a signature only, which the model cannot have."""
    columns = model_folder.columns(predictor.read_bytes())
    width = max((len(column.name) for column in columns), default=0)
    lines = "\n".join(f"{name:{width}}  {role:8}  {example}" for name, role, example in columns)
    return f"It reads these columns by name. The example is made up.\n\n{verbatim(lines)}"
