"""Bring one MLflow experiment in line with a list of entries.

In a shared store a run is RUNNING while it is being written, so whatever a kill interrupts is
finished by the next pass. Tags, notes, artifacts and runs that are not catgrid's are left alone.
"""

from __future__ import annotations

import getpass
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from catgrid.engine.results import Results
from catgrid.tracking.client import all_runs, local_path
from catgrid.tracking.entries import CURRENT, FOLD_CHOICE, SELECTED, SUPERSEDED, Entry
from catgrid.tracking.page import VIEW_TAG, page_tags

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run

KEY, CONTENT, CLAIM = "catgrid.key", "catgrid.content", "catgrid.folder."
FORMAT_TAG, FORMAT = "catgrid.format", 1
PARENT = "mlflow.parentRunId"
CONFIG = "config.json"
OUTCOME_TAGS = {"reason", "log", "left_out"}  # a later outcome may not have them


def own_experiments(client: MlflowClient) -> list[Experiment]:
    """Those that catgrid logs to, deleted ones included, and the newest first."""
    from mlflow.entities import ViewType

    return client.search_experiments(
        ViewType.ALL, filter_string=f"tags.`{FORMAT_TAG}` = '{FORMAT}'"
    )


def experiment_id(client: MlflowClient, name: str, results: Results, artifacts: str | None) -> str:
    """The experiment of these results, created or undeleted if need be."""
    from mlflow.exceptions import MlflowException

    tags = page_tags(results) | {FORMAT_TAG: str(FORMAT)}
    if client.get_experiment_by_name(name) is None:
        try:
            return client.create_experiment(name, artifacts, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
    found = client.get_experiment_by_name(name)
    if found.lifecycle_stage != "active":
        client.restore_experiment(found.experiment_id)
    if found.tags.get(VIEW_TAG) != tags[VIEW_TAG]:
        client.set_experiment_tag(found.experiment_id, VIEW_TAG, tags[VIEW_TAG])
    return found.experiment_id


@dataclass
class Mirror:
    client: MlflowClient
    experiment: str  # its id
    folder: str  # names the results folder among those that share the store
    on_disk: bool  # the store is a file, so its artifacts are on this machine
    draft: bool = False  # nothing is stored until the end, so no run is ever half written

    def update(self, entries: list[Entry]) -> bool:
        """Make one pass. True if it created runs or changed this folder's claim on any."""
        runs = self._runs()
        claim = CLAIM + self.folder
        before = {key: run.data.tags.get(claim) for key, run in runs.items()}
        after = {key: SUPERSEDED for key, held in before.items() if held}
        for entry in entries:
            nesting = {PARENT: runs[entry.parent].info.run_id} if entry.parent else {}
            if entry.key in runs:
                self._refresh(runs[entry.key], entry, nesting)
            else:
                runs[entry.key] = self._create(entry, nesting)
            after[entry.key] = ", ".join(entry.roles)
        for key in after.keys() - {entry.key for entry in entries}:
            if runs[key].info.lifecycle_stage == "active":
                self._tag(runs[key], self._standing(runs[key].data.tags, (SUPERSEDED,)))
        return any(before.get(key) != held for key, held in after.items())

    def _runs(self) -> dict[str, Run]:
        """Our runs by key. Machines that raced to log one key all agree on which run stays."""
        runs: dict[str, Run] = {}
        ours = (run for run in all_runs(self.client, self.experiment) if KEY in run.data.tags)
        for run in sorted(ours, key=lambda r: (r.info.lifecycle_stage, r.info.run_id)):
            stays = runs.setdefault(run.data.tags[KEY], run)
            if stays is not run and run.info.lifecycle_stage == "active":
                claims = {k: v for k, v in run.data.tags.items() if k.startswith(CLAIM)}
                self._tag(stays, claims | stays.data.tags)
                self.client.delete_run(run.info.run_id)
        return runs

    def _standing(self, tags: dict[str, str], roles: tuple[str, ...]) -> dict[str, str]:
        """The tags that change. A run that several folders hold is current while one says so."""
        ours = {CLAIM + self.folder: ", ".join(roles)}
        claims = (value for name, value in (tags | ours).items() if name.startswith(CLAIM))
        held = {role for claim in claims for role in claim.split(", ")}
        flags = {
            "superseded": CURRENT not in held,
            "selected": SELECTED in held,
            "fold_choice": FOLD_CHOICE in held,
        }
        return ours | {name: str(flag).lower() for name, flag in flags.items()}

    def _create(self, entry: Entry, nesting: dict[str, str]) -> Run:
        tags = {KEY: entry.key, CONTENT: entry.content, "mlflow.user": user()}
        tags |= entry.tags | self._standing({}, entry.roles) | nesting
        run = self.client.create_run(self.experiment, entry.start, tags, entry.name)
        self._fill(run, entry)
        return run

    def _refresh(self, run: Run, entry: Entry, nesting: dict[str, str]) -> None:
        run_id, tags = run.info.run_id, run.data.tags
        if run.info.lifecycle_stage != "active":
            if CURRENT not in entry.roles:
                return
            self.client.restore_run(run_id)
        self._tag(run, self._standing(tags, entry.roles) | nesting)
        outdated = tags.get(CONTENT) != entry.content
        if outdated and self._finished_elsewhere(run, entry):
            return
        if outdated or run.info.status == "RUNNING":
            self.client.update_run(run_id, "RUNNING")
            for name in OUTCOME_TAGS & (tags.keys() - entry.tags.keys()):
                self.client.delete_tag(run_id, name)
            self._tag(run, entry.tags | {CONTENT: entry.content})
            self._fill(run, entry)
        elif (file := self._config_file(run)) and not file.exists():
            self._log_config(run, entry)

    def _finished_elsewhere(self, run: Run, entry: Entry) -> bool:
        """Our timings, or our failure, don't replace what another folder has logged."""
        holders = {name for name in run.data.tags if name.startswith(CLAIM)}
        return run.info.status == "FINISHED" and bool(holders - {CLAIM + self.folder})

    def _tag(self, run: Run, tags: dict[str, str]) -> None:
        from mlflow.entities import RunTag

        if new := [RunTag(k, v) for k, v in tags.items() if run.data.tags.get(k) != v]:
            self.client.log_batch(run.info.run_id, tags=new, synchronous=True)
            run.data.tags.update(tags)

    def _fill(self, run: Run, entry: Entry) -> None:
        from mlflow.entities import Metric, Param

        now = int(1000 * time.time())
        metrics = [
            Metric(name, value, now, step)
            for name, series in entry.metrics.items()
            if run.data.metrics.get(name) != series[-1][1]
            for step, value in series
        ]
        params = [Param(k, v) for k, v in entry.params.items() if k not in run.data.params]
        if self.draft:  # ending a run reads it back, which costs less while it is empty
            self.client.set_terminated(run.info.run_id, entry.status, entry.end)
        self.client.log_batch(run.info.run_id, metrics, params, synchronous=True)
        self._log_config(run, entry)
        if not self.draft:
            self.client.set_terminated(run.info.run_id, entry.status, entry.end)

    def _config_file(self, run: Run) -> Path | None:
        folder = local_path(run.info.artifact_uri) if self.on_disk else None
        return folder and folder / CONFIG

    def _log_config(self, run: Run, entry: Entry) -> None:
        if not entry.config:
            return
        text = json.dumps(entry.config, indent=1, ensure_ascii=False)
        if file := self._config_file(run):  # the client would first read the whole run back
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        else:
            self.client.log_text(run.info.run_id, text, CONFIG)


def user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
