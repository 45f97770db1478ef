"""What the Snakefile does before and after its jobs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from catgrid.core.errors import CatgridError
from catgrid.core.files import PARTIAL, locked
from catgrid.planning.markers import facts, prune
from catgrid.planning.plan import Plan
from catgrid.planning.request import Request

#: Hands the plan to cluster jobs, which parse the Snakefile again and may not see the inputs.
PLAN_VARIABLE = "CATGRID_PLAN"
OUTPUTS = ("comparison.md", "comparison.csv", "runs.csv", "predictions.parquet", "report.html")
FOLDERS = ("tables", "figures", "embeddings", "model", "records", "logs", "work")
OWNED = (*OUTPUTS, "outlook.csv", "coverage.csv", "experiment.json", *FOLDERS)
ABANDONED_AFTER_S = 600

_held = ExitStack()  # the lock, until the process ends


def claim(folder: Path) -> None:
    """Refuse to write over files that catgrid did not make."""
    if folder.exists() and not folder.is_dir():
        raise CatgridError(f"{folder} is a file. Name a folder for the results.")
    manifest = folder / "experiment.json"
    ours = (folder / "work" / "plans").is_dir()
    ours |= manifest.is_file() and b'"catgrid"' in manifest.read_bytes()
    if not ours and (taken := [name for name in OWNED if (folder / name).exists()]):
        raise CatgridError(
            f"{folder} already has {', '.join(taken)}, which the results would replace. "
            "Name another folder."
        )


def load(config: dict[str, Any], is_main_process: bool) -> Plan:
    """The plan, with the markers of stale jobs removed. Bad input ends the process."""
    if not is_main_process:
        return Plan.load(Path(os.environ[PLAN_VARIABLE]))
    from catgrid.planning.planner import make_plan

    with _plain_errors():
        request = Request.from_config(config)
        claim(request.folder)
        plan = make_plan(request)
        prune(plan)
    return plan


def start(plan: Plan, on_cluster: bool) -> None:
    """Lock the results folder until the process ends, and save the plan for the jobs."""
    from catgrid.planning.validate import check_gpu

    with _plain_errors():
        if plan.config["device"] == "cuda":
            check_gpu(on_cluster)
        _held.enter_context(lock(plan))
        if "download" in prune(plan):
            raise CatgridError("Another command replaced the downloads meanwhile. Run this again.")
        os.environ[PLAN_VARIABLE] = str(plan.save())
        _sweep(plan)


def lock(plan: Plan) -> AbstractContextManager[None]:
    waiting = f"Waiting for another command that is using {plan.root}."
    return locked(Path(plan.root) / ".lock", waiting)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (CatgridError, OSError) as error:
        print(f"catgrid: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # Snakemake would bury the message of an exception in a traceback


def _sweep(plan: Plan) -> None:
    """Remove the partial files that killed jobs left."""
    for folder in (plan.records, plan.work, plan.downloads):
        for path in folder.rglob(f".*{PARTIAL}"):
            if path.is_file() and time.time() - path.stat().st_mtime > ABANDONED_AFTER_S:
                path.unlink(missing_ok=True)


def answer(plan: Plan) -> None:
    """Print the findings, and where the files are."""
    report, track = (facts(plan, rule, *plan.jobs[rule]) for rule in ("report", "track"))
    places = {"Report": "report.html", "Tables": "comparison.md", "Model": "model"}
    paths = {label: plan.folder / name for label, name in places.items() if report}
    lines = [f"{label}: {path}" for label, path in paths.items() if path.exists()]
    print(report.get("message", ""), "", *lines, track.get("message", ""), sep="\n", flush=True)


def salvage(plan: Plan, on_cluster: bool) -> None:
    """After a failure, report whatever finished."""
    subprocess.run([*command(plan), "salvage", "cluster" if on_cluster else "local"], check=False)


def command(plan: Plan) -> list[str]:
    """Starts a job, given its rule and name. -P keeps the user's own scripts off the path."""
    return [sys.executable, "-P", "-m", "catgrid.jobs", str(plan.path())]
