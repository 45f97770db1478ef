"""How an experiment's page looks in MLflow, and the link to it."""

import json

from catgrid.engine.results import Results
from catgrid.tracking.entries import is_synthetic

VIEW = "catgrid"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"


def page_tags(results: Results) -> dict[str, str]:
    warning = "**Synthetic data.** " if is_synthetic(results) else ""
    command = "".join(f"    {line}\n" for line in results.command[:4000].splitlines())
    note = f"{warning}A run per task, encoding, model, fold and seed. First logged by:\n\n{command}"
    return {
        "mlflow.note.content": note,
        VIEW_TAG: json.dumps(_view(results)),
        "mlflow.experimentKind": "custom_model_development",
    }


def runs_link(base: str, experiment: str | None) -> str:
    """Without `workflowType`, MLflow opens on its GenAI pages."""
    page = f"experiments/{experiment}/runs" if experiment else "experiments"
    saved = f"&viewStateShareKey={VIEW}" if experiment else ""
    return f"{base}/#/{page}?workflowType=machine_learning{saved}"


def _view(results: Results) -> dict[str, object]:
    """Current runs, best first. MLflow's own view shows no metric and cuts the names short."""
    errors = list(dict.fromkeys(task.metric for task in results.tasks.values()))
    scores = [score for error in errors for score in (f"val_{error}", error)]
    metrics = [f"metrics.`{name}`" for name in (*scores, "fit_s", "peak_mb", "size_bytes")]
    name, columns = "attributes.`Run Name`", [*metrics, "tags.`selected`"]
    return {
        "searchFilter": "tags.superseded = 'false'",
        "orderByKey": metrics[0],
        "orderByAsc": True,
        "selectedColumns": columns,
        "columnOrder": [name, *columns],
        "columnWidths": {name: 420},
    }
