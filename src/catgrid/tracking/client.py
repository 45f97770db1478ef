"""The one place that imports MLflow's client, so that its settings come first.

The import takes a second, so a sync leaves it until it has something to log. It changes the
process, which is always a worker, a job or `catgrid ui`.
"""

import gc
import logging
import os
import sys
from collections.abc import Iterator

PAGE = 250  # runs that are read at once
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # or its pages fetch a list of language models
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow's own defaults wait for minutes on a server that has gone; a sync can be replayed.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}
os.environ.update(DEFAULTS | os.environ)
gc.disable()  # the import builds objects that stay, and searching them for garbage adds a fifth
polars = sys.modules.setdefault("polars", None)  # type: ignore[arg-type]
try:  # Polars is hidden meanwhile, or MLflow would import it for datasets that are never logged
    from mlflow import MlflowClient, entities
    from mlflow.exceptions import MlflowException as MlflowException
finally:
    if polars is None:
        del sys.modules["polars"]
    gc.freeze()
    gc.enable()
logging.getLogger("mlflow").setLevel(logging.WARNING)


def all_runs(client: MlflowClient, experiment: str, where: str = "") -> Iterator[entities.Run]:
    """Deleted ones included."""
    token = None
    while True:
        page = client.search_runs(
            [experiment], where, entities.ViewType.ALL, max_results=PAGE, page_token=token
        )
        yield from page
        if not (token := page.token):
            return


def is_active(item: entities.Experiment | entities.RunInfo) -> bool:
    return item.lifecycle_stage == "active"
