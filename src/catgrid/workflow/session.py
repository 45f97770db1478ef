"""What the Snakefile does before and after its jobs. Until the first job, nothing is written."""

import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from catgrid import downloads
from catgrid.core.errors import CatgridError
from catgrid.core.files import remove_partial
from catgrid.store import ownership
from catgrid.workflow import jobs, messages, validate
from catgrid.workflow.compose import available
from catgrid.workflow.plan import Plan
from catgrid.workflow.planning import make_plan
from catgrid.workflow.request import Request

#: Hands the plan to cluster jobs, which parse the Snakefile again and may not see the inputs.
PLAN_VARIABLE = "CATGRID_PLAN"
#: Hands the request from the `catgrid` command to Snakemake.
REQUEST_VARIABLE = "CATGRID_REQUEST"

_held = ExitStack()  # the lock and scratch folders, until the process ends


def load(config: dict[str, Any], workflow: Any) -> Plan:
    """The plan for Snakemake's options. Bad input ends the process."""
    if not workflow.is_main_process:
        return Plan.load(Path(os.environ[PLAN_VARIABLE]))
    with _plain_errors():
        plan = make_plan(_request(config), spread=workflow.resource_settings.nodes is not None)
        ownership.claim(plan.folder, validate.input_files(plan.config))
    return plan


def _request(config: dict[str, Any]) -> Request:
    if given := os.environ.get(REQUEST_VARIABLE):
        return Request(**json.loads(given))
    # A target such as results/study/comparison.csv says which experiment is meant.
    asked = [path.parent for path in map(Path, sys.argv) if path.name in ownership.ALWAYS]
    asked = [folder for folder in asked if folder.name in available(Request(), "experiment")]
    implied = {"experiment": asked[0].name, "results": str(asked[0].parent)} if asked else {}
    return Request.from_options(config, cwd=str(Path.cwd()), **implied)


def is_due(plan: Plan, rule: str, job: str = "") -> bool:
    """Whether a rule that reaches outside `work/` is due, though no file's time shows it."""
    if rule == "download":
        receipts = (plan.receipt(rule, name) for name in ([job] if job else plan.jobs[rule]))
        where = plan.downloads, plan.request.address
        return not all(found and downloads.is_settled(found, *where) for found in receipts)
    if rule == "track":  # a server's contents cannot be seen from here, so it is always checked
        receipt = plan.receipt(rule, plan.only(rule))
        here = (plan.request.root / "mlflow.db").exists() and receipt.get("logged")
        return bool(os.environ.get("MLFLOW_TRACKING_URI")) or not here
    return not ownership.is_published(plan.folder, plan.only("report")) or bool(unmade(plan))


def unmade(plan: Plan) -> list[Path]:
    """Snakemake would not miss these while later files exist, but only they can be checked."""
    lists = (plan.output(rule, name) for rule in ("download", "train") for name in plan.jobs[rule])
    return [path for path in lists if not path.exists()]


def reason(plan: Plan, rule: str, output: Path, job: str = "") -> list[str]:
    """For a rule that is due, a scratch file that is newer than its output."""
    if not output.exists() or not is_due(plan, rule, job):
        return []
    path = Path(_held.enter_context(tempfile.TemporaryDirectory()), f"{rule}_is_out_of_date")
    path.touch()
    os.utime(path, (output.stat().st_mtime + 0.01,) * 2)
    return [str(path)]


def start(plan: Plan, workflow: Any) -> None:
    """Lock the results folder until the process ends, and save the plan for the jobs."""
    with _plain_errors():
        if plan.config.device == "cuda":
            validate.check_gpu(workflow.non_local_exec)
        if getattr(workflow.executor_settings, "status_command", None) == "squeue":
            validate.check_polling()
        _held.enter_context(ownership.lock(plan.request.root))
        ownership.occupy(plan.folder)
        remove_partial(plan.downloads)
        shutil.rmtree(plan.folder / "work" / "errors", ignore_errors=True)
        os.environ[PLAN_VARIABLE] = str(plan.save())
        if workflow.dag_settings.forceall or "train" in workflow.dag_settings.forcerun:
            os.environ[jobs.RETRAIN] = str(time.time())
        os.environ[jobs.RETRIES] = str(workflow.execution_settings.retries)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, _interrupt)


def _interrupt(*_: object) -> None:
    """Left to itself, Snakemake would wait for its jobs, and training can take hours."""
    import psutil

    for ending in (signal.SIGINT, signal.SIGTERM):  # it now needs time to cancel cluster jobs
        signal.signal(ending, lambda *_: None)
    for job in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            job.send_signal(signal.SIGINT)
    raise KeyboardInterrupt


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (CatgridError, OSError) as error:
        print(f"catgrid: {error}", flush=True)
        os._exit(1)  # Snakemake would bury the message of an exception in a traceback


def answer(plan: Plan) -> int:
    """Print the findings and where the files are, and return the exit status."""
    if not ownership.is_published(plan.folder, plan.only("report")):
        return 0
    tracked = plan.receipt("track", plan.only("track"))
    said = messages.finished(plan.request, tracked.get("message", ""), tracked.get("logged", False))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    print(said, flush=True)
    return int(any(plan.receipt("train", name).get("failed") for name in plan.jobs["train"]))


def succeed(plan: Plan) -> None:
    if answer(plan):
        _held.close()
        os._exit(1)


def fail(plan: Plan) -> None:
    """End a command that failed or was interrupted with one summary."""
    name = plan.only("report")
    with suppress(CatgridError, OSError):
        # Snakemake puts back the old copies of a failed job's outputs, even beside a new model.
        if ownership.manifest(plan.folder).get("key") == name:
            jobs.publish(plan, plan.jobs["report"][name])
    errors = sorted((plan.folder / "work" / "errors").glob("*.txt"))
    reasons = dict.fromkeys(path.read_text(encoding="utf-8") for path in errors)
    print(messages.unfinished(plan.request, list(reasons)), flush=True)
