"""The last jobs: the report, and the tracking store."""

import os
import shutil
from pathlib import Path

from catgrid.core.errors import CatgridError
from catgrid.core.files import read_json, write_json
from catgrid.engine.record import find
from catgrid.jobs.collect import collect
from catgrid.jobs.isolation import isolated
from catgrid.planning.markers import facts, mark
from catgrid.planning.plan import Plan
from catgrid.planning.session import OUTPUTS, answer

MANIFEST_FORMAT = 1


def report(plan: Plan, name: str) -> None:
    from catgrid.report.render import MANIFEST, render

    finished = [facts(plan, "finish", job).get("files", ()) for job in plan.jobs["finish"]]
    if not any(file.endswith("predictor.zip") for files in finished for file in files):
        _remove_model(plan.folder / "model")
    results = collect(plan)
    message = render(results)
    manifest = {"format": MANIFEST_FORMAT, "experiment": plan.experiment, "command": plan.command}
    manifest |= {
        "overrides": plan.overrides,
        **results.provenance,
        "config": _portable(plan.config),
    }
    write_json(plan.folder / "experiment.json", manifest)
    listed = read_json(plan.folder / MANIFEST)["files"]
    made = [plan.folder / file for file in (*OUTPUTS, "experiment.json", *listed)]
    failed = any(record.status == "failed" for record in results.records)
    mark(plan, "report", name, made, message=message, again=failed)


def _remove_model(folder: Path) -> None:
    """An earlier comparison's model must not pass for this one's."""
    if (folder / "data" / "predictor.zip").exists():
        shutil.rmtree(folder)


def _portable(value: object) -> object:
    """A config with each file's name in place of its path on this machine."""
    if not isinstance(value, dict):
        return value
    return {k: Path(v).name if k == "path" and v else _portable(v) for k, v in value.items()}


def track(plan: Plan, name: str) -> None:
    from catgrid.tracking.sync import Unreachable, sync

    results = collect(plan, extras=False)
    current = {record.key for record in results.records}
    older = (
        path.stem for path in sorted(plan.records.glob("*.parquet")) if path.stem not in current
    )
    try:
        message = sync(
            results, Path(plan.root), filter(None, (find(plan.records, k) for k in older))
        )
    except Unreachable as error:
        mark(plan, "track", name, [], message=str(error), again=True)
        return
    # A server's contents cannot be seen from here, so it is checked on every run.
    remote = bool(os.environ.get("MLFLOW_TRACKING_URI"))
    failed = any(record.status == "failed" for record in results.records)
    store = [] if remote else [Path(plan.root) / "mlflow.db"]
    mark(plan, "track", name, store, message=message, again=remote or failed)


def salvage(plan: Plan, where: str) -> None:
    """After a failure, report what did finish. A cluster's login node fits nothing."""
    from catgrid.jobs.finish import finish

    if not any(facts(plan, "dataset", name) for name in plan.jobs["dataset"]):
        return
    for name, job in plan.jobs["finish"].items():
        if not all(facts(plan, *need) for need in job["needs"]):
            plan.marker("finish", name).unlink(missing_ok=True)
            if where == "local" and facts(plan, *job["needs"][0]):
                try:
                    isolated(lambda name=name: finish(plan, name))  # type: ignore[misc]
                except CatgridError as error:
                    print(f"catgrid: {error}")
    report(plan, *plan.jobs["report"])
    track(plan, *plan.jobs["track"])
    answer(plan)
