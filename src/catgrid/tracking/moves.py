"""Follow a store to another folder.

A run's artifact address is absolute, and MLflow has no call that changes it. So each of catgrid's
experiments is copied to one that has the new address, and the original is retired.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from catgrid.tracking.client import all_runs, local_path
from catgrid.tracking.mirror import FORMAT_TAG, PARENT, own_experiments

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run


def left_behind(client: MlflowClient, artifacts: Path) -> list[Experiment]:
    """catgrid's experiments whose artifacts are filed beside another place of the store."""
    return [
        experiment
        for experiment in own_experiments(client)
        if (old := experiment.artifact_location) != artifacts.as_uri()
        and local_path(old)
        and old.endswith(f"/{artifacts.name}")
    ]


def follow_move(client: MlflowClient, old: Experiment, artifacts: Path) -> Iterator[Path]:
    """Copy an experiment. Yields the folders that can go once the store is saved."""
    number, deleted = old.experiment_id, old.lifecycle_stage != "active"
    if deleted:
        client.restore_experiment(number)
    client.rename_experiment(number, f"{old.name} (before move {number})")
    client.set_experiment_tag(number, FORMAT_TAG, "retired")
    new = client.create_experiment(old.name, artifacts.as_uri(), old.tags)
    runs = {run.info.run_id: run for run in all_runs(client, number)}
    ids = {
        was: client.create_run(
            new, run.info.start_time, run.data.tags, run.info.run_name
        ).info.run_id
        for was, run in runs.items()
    }
    for was, run in runs.items():
        _fill(client, run, ids)
        places = (artifacts / was / "artifacts", local_path(run.info.artifact_uri))
        if files := next((place for place in places if place and place.is_dir()), None):
            shutil.copytree(files, artifacts / ids[was] / "artifacts", symlinks=True)
        yield artifacts / was
    if deleted:
        client.delete_experiment(new)
    if not client.search_logged_models([number]):  # these cannot be copied, so they stay in view
        client.delete_experiment(number)


def _fill(client: MlflowClient, run: Run, ids: dict[str, str]) -> None:
    from mlflow.entities import Metric, Param

    old, new = run.info.run_id, ids[run.info.run_id]
    points = (point for name in run.data.metrics for point in client.get_metric_history(old, name))
    metrics = [Metric(point.key, point.value, point.timestamp, point.step) for point in points]
    params = [Param(*pair) for pair in run.data.params.items()]
    client.log_batch(new, metrics, params, synchronous=True)
    if parent := ids.get(run.data.tags.get(PARENT)):
        client.set_tag(new, PARENT, parent, synchronous=True)
    if run.inputs and run.inputs.dataset_inputs:
        client.log_inputs(new, run.inputs.dataset_inputs)
    if run.info.status != "RUNNING":
        client.set_terminated(new, run.info.status, run.info.end_time)
    if run.info.lifecycle_stage != "active":
        client.delete_run(new)
