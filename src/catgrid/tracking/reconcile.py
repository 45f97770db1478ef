"""Bring one MLflow experiment in line with the runs that it should have.

Only differences are written, so whatever a kill interrupts is finished by the next pass. Tags,
notes, artifacts and runs that are not catgrid's are left alone.
"""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple, Self

from catgrid.engine.results import Results
from catgrid.tracking.client import (
    PAGE,
    MlflowClient,
    MlflowException,
    all_runs,
    entities,
    is_active,
)
from catgrid.tracking.published import attach
from catgrid.tracking.server import user
from catgrid.tracking.store import is_gone, local_path
from catgrid.tracking.wanted import (
    CURRENT,
    FOLD_CHOICE,
    IN_USE,
    KEY,
    PARENT,
    SUPERSEDED,
    Wanted,
    WantedRun,
)

CLAIM, CONFIG, PASSES = "catgrid.folder.", "config.json", 6
OUTCOME_TAGS = {"reason", "log", "left_out"}  # a later outcome may not have them


class Known(NamedTuple):
    """All that is kept of a run between pages, since a whole one takes tens of kilobytes."""

    deleted: bool
    id: str
    claims: dict[str, str]

    @classmethod
    def of(cls, run: entities.Run) -> Self:
        return cls(not is_active(run.info), run.info.run_id, _claims(run.data.tags))


@dataclass
class Reconciler:
    client: MlflowClient
    experiment: str  # its id
    folder: str  # names the results folder among those that share the store
    on_disk: bool  # the store is a file, so its artifacts are on this machine
    draft: bool = False  # nothing is stored until the end, and nobody else writes

    def update(self, wanted: Wanted, results: Results) -> None:
        """No lock reaches other machines, so look again until a pass finds nothing to add."""
        for left in reversed(range(1 if self.draft else PASSES)):
            try:
                if not self._pass(wanted(), known := self._known()):
                    break
            except MlflowException as error:
                # Another machine has just removed our run as a duplicate, or is writing to it too.
                if not left or error.error_code not in ("INVALID_PARAMETER_VALUE", "BAD_REQUEST"):
                    raise
        for run in known.values():
            if IN_USE in run.claims.get(self.claim, "").split(", ") and not run.deleted:
                attach(self.client, run.id, results, self.on_disk)

    @property
    def claim(self) -> str:
        return CLAIM + self.folder

    def _pass(self, wanted_runs: Iterable[WantedRun], known: dict[str, Known]) -> bool:
        """True if it created runs or changed this folder's claim on any."""
        before = {key: run.claims.get(self.claim) for key, run in known.items()}
        unwanted = {key for key, claim in before.items() if claim and not known[key].deleted}
        for wanted, run in self._beside_theirs(wanted_runs, known):
            unwanted.discard(wanted.key)
            nesting = {PARENT: known[wanted.parent].id} if wanted.parent else {}
            if run is None:
                tags = {KEY: wanted.key, "mlflow.user": user()} | wanted.tags | nesting
                tags |= self._standing({}, wanted.roles)
                run = self.client.create_run(self.experiment, wanted.start, tags, wanted.name)
            elif not is_active(run.info):
                if CURRENT not in wanted.roles:
                    continue
                self.client.restore_run(run.info.run_id)
            self._tag(run, self._standing(run.data.tags, wanted.roles) | nesting)
            self._log(run, wanted)
            known[wanted.key] = Known.of(run)._replace(deleted=False)
        for key in unwanted:
            if before[key] != SUPERSEDED:
                run = self.client.get_run(known[key].id)
                self._tag(run, self._standing(run.data.tags, (SUPERSEDED,)))
                known[key] = Known.of(run)
        return any(run.claims.get(self.claim) != before.get(key) for key, run in known.items())

    def _beside_theirs(
        self, wanted_runs: Iterable[WantedRun], known: dict[str, Known]
    ) -> Iterator[tuple[WantedRun, entities.Run | None]]:
        """Each with the store's run, if it has one. Those are read a page at a time."""
        for page in batched(wanted_runs, PAGE, strict=False):
            ids = ", ".join(f"'{known[each.key].id}'" for each in page if each.key in known)
            found = all_runs(self.client, self.experiment, f"run_id IN ({ids})") if ids else ()
            runs = {run.data.tags[KEY]: run for run in found}
            yield from ((each, runs.get(each.key)) for each in page)

    def _known(self) -> dict[str, Known]:
        """Our runs by key. Machines that raced to log one key all agree on which run stays."""
        every = all_runs(self.client, self.experiment)
        ours = [(run.data.tags[KEY], Known.of(run)) for run in every if KEY in run.data.tags]
        known: dict[str, Known] = {}
        for key, run in sorted(ours, key=lambda pair: (pair[1].deleted, pair[1].id)):
            # A run is listed twice if another machine adds one between two pages.
            if (stays := known.setdefault(key, run)).id != run.id and not run.deleted:
                self._tag(whole := self.client.get_run(stays.id), run.claims | stays.claims)
                self.client.delete_run(run.id)
                known[key] = Known.of(whole)
        return known

    def _standing(self, tags: dict[str, str], roles: tuple[str, ...]) -> dict[str, str]:
        """The tags that change. A run that several folders hold is current while one says so."""
        ours = {self.claim: ", ".join(roles)}
        held = {role for claim in _claims(tags | ours).values() for role in claim.split(", ")}
        flags = {"superseded": CURRENT not in held, "fold_choice": FOLD_CHOICE in held}
        flags["selected"] = FOLD_CHOICE in held or IN_USE in held
        return ours | {name: str(flag).lower() for name, flag in flags.items()}

    def _tag(self, run: entities.Run, tags: dict[str, str]) -> None:
        if new := [entities.RunTag(k, v) for k, v in tags.items() if run.data.tags.get(k) != v]:
            self.client.log_batch(run.info.run_id, tags=new, synchronous=True)
            run.data.tags.update(tags)

    def _log(self, run: entities.Run, wanted: WantedRun) -> None:
        run_id, data, now = run.info.run_id, run.data, int(1000 * time.time())
        metrics = [
            entities.Metric(name, value, now, step)
            for name, series in wanted.metrics.items()
            if data.metrics.get(name) != series[-1][1]
            for step, value in series
        ]
        params = [entities.Param(k, v) for k, v in wanted.params.items() if k not in data.params]
        changed = metrics or params or run.info.status != wanted.status
        finished = run.info.status == "FINISHED" and data.metrics
        if changed and finished and len(_claims(data.tags)) > 1:
            return  # our timings, or our failure, don't replace what another folder has logged
        for name in OUTCOME_TAGS & (data.tags.keys() - wanted.tags.keys()):
            self.client.delete_tag(run_id, name)
        self._tag(run, wanted.tags)
        if wanted.config and (changed or (self.on_disk and is_gone(run.info.artifact_uri, CONFIG))):
            self._log_config(run, json.dumps(wanted.config, indent=1, ensure_ascii=False))
        if changed:  # ending a run reads it back, which costs less while it is empty
            self.client.set_terminated(run_id, wanted.status, wanted.end)
            self.client.log_batch(run_id, metrics, params, synchronous=True)

    def _log_config(self, run: entities.Run, text: str) -> None:
        if self.on_disk and (folder := local_path(run.info.artifact_uri)):
            folder.mkdir(parents=True, exist_ok=True)  # the client would first read the run back
            (folder / CONFIG).write_text(text, encoding="utf-8")
        else:
            self.client.log_text(run.info.run_id, text, CONFIG)


def _claims(tags: dict[str, str]) -> dict[str, str]:
    return {name: roles for name, roles in tags.items() if name.startswith(CLAIM)}
