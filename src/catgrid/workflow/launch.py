"""Starts Snakemake from the command line, in any folder."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

from catgrid.core.files import HOME
from catgrid.store import ownership
from catgrid.workflow import session
from catgrid.workflow.plan import Plan
from catgrid.workflow.planning import make_plan
from catgrid.workflow.request import Request
from catgrid.workflow.validate import input_files

#: With any of these flags Snakemake only looks, so it needs no folder of its own.
LOOKING = {"-n", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--filegraph", "--summary", "-S"}


def plan_for(request: Request) -> Plan:
    plan = make_plan(replace(request, cwd=str(Path.cwd())))
    ownership.claim(plan.folder, input_files(plan.config))
    return plan


def snakemake(plan: Plan, flags: list[str]) -> int:
    """Run the workflow, and return its exit status. Unless asked for, its log goes to a file."""
    usual = flags[:1] in ([], ["--cores"], ["-c"]) and len(flags) <= 2
    if usual and not any(session.is_due(plan, rule) for rule in ("download", "publish", "track")):
        return session.answer(plan)
    slurm = str(HOME / "workflow" / "profiles" / "slurm")
    before = ["", *flags]
    flags = [
        slurm if pair == ("--profile", "slurm") else pair[1]
        for pair in zip(before, flags, strict=False)
    ]
    variables = {
        session.REQUEST_VARIABLE: json.dumps(asdict(plan.request)),
        **_absolute_variables(),
    }
    with ExitStack() as held:
        # Snakemake works in the results folder, so as to leave nothing in the user's own.
        folder, log = str(plan.request.root), None
        if LOOKING & {*flags}:
            folder = held.enter_context(tempfile.TemporaryDirectory())
        elif usual:
            (plan.folder / "work" / "plans").mkdir(parents=True, exist_ok=True)
            (plan.folder / "logs").mkdir(exist_ok=True)
            log = held.enter_context((plan.folder / "logs" / "snakemake.log").open("a"))
        command = [sys.executable, "-P", "-m", "snakemake", "--directory", folder]
        command += ["--snakefile", str(HOME / "workflow" / "Snakefile"), *flags]
        process = subprocess.Popen(command, env=os.environ | variables, stderr=log)
        for ending in (signal.SIGINT, signal.SIGTERM):
            earlier = signal.signal(ending, lambda *_: process.send_signal(signal.SIGINT))
            held.callback(signal.signal, ending, earlier)
        status = process.wait()
    if status and log:
        print(f"Snakemake's log: {log.name}")
    return status


def _absolute_variables() -> dict[str, str]:
    """The environment's relative paths, which must mean the same in the results folder."""
    found = {}
    if folders := os.environ.get("PYTHONPATH"):
        parts = folders.split(os.pathsep)
        found["PYTHONPATH"] = os.pathsep.join(str(Path(part).absolute()) for part in parts)
    if (uri := os.environ.get("MLFLOW_TRACKING_URI", "")).startswith("sqlite:///"):
        found["MLFLOW_TRACKING_URI"] = (
            f"sqlite:///{Path(uri.removeprefix('sqlite:///')).absolute()}"
        )
    return found
