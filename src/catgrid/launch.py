"""Starts the workflow from the command line, in any folder."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from catgrid.core.errors import CatgridError, nearest
from catgrid.core.files import digest, write_json
from catgrid.planning.markers import facts, prune
from catgrid.planning.plan import Plan
from catgrid.planning.planner import make_plan
from catgrid.planning.request import HOME, Request
from catgrid.planning.session import answer, claim, lock

OPTIONS = ("experiment", "mirror", "results", "conf")
TAKE_PAIRS = ("--default-res", "--set-", "--resources", "--group")  # Snakemake's name=value flags
USUAL_FLAGS = {"--cores", "--dry-run", "--profile", "--workflow-profile"}


def split_arguments(
    arguments: list[str], own_flags: Sequence[str] = ()
) -> tuple[dict[str, str], list[str]]:
    """A request's options, from the `name=value` words, and Snakemake's own flags."""
    options: dict[str, str] = {}
    overrides, flags, flag = [], [], ""
    for word in arguments:
        name, is_setting, value = word.partition("=")
        flag = name if word.startswith("-") else flag
        if name in OPTIONS and is_setting:
            options[name], flag = value, ""
        elif name == "set" and is_setting:
            overrides.append(value)
        elif (is_setting or word[:1] == "~") and name != flag and not flag.startswith(TAKE_PAIRS):
            overrides.append(word)
        elif flag:
            flags.append(word)
        else:
            raise CatgridError(f"{word!r} is neither a flag nor of the form name=value.")
    _check_flags(flags, own_flags)
    return options | {"set": " ".join(overrides)}, flags


def _check_flags(flags: list[str], own_flags: Sequence[str]) -> None:
    """Answer a misspelled flag in a line, where Snakemake would print pages of usage."""
    if unusual := {word.partition("=")[0] for word in flags if word[:2] == "--"} - USUAL_FLAGS:
        from snakemake.cli import get_argument_parser

        known = re.findall(r"--[\w-]+", get_argument_parser().format_help())
        for flag in unusual - set(known):
            raise CatgridError(f"There is no flag {flag}. {nearest(flag, [*own_flags, *known])}")


def plan_for(request: Request) -> Plan:
    claim(request.folder)
    return make_plan(request)


def read_table(plan: Plan) -> list[str]:
    """Run the dataset job here, so that a problem with the file is one plain message."""
    from catgrid.jobs.data import build_task, save_task

    name = plan.of_task("dataset", "table")
    prune(plan)
    if not facts(plan, "dataset", name):
        task = build_task(plan, name)
        with lock(plan):
            plan.save()
            save_task(plan, name, task)
    return facts(plan, "dataset", name)["notes"]


def snakemake(request: Request, plan: Plan, flags: list[str]) -> int:
    """Run the workflow, and return its exit status."""
    # Snakemake works in the results folder, so as to leave nothing in the user's own.
    request = replace(request, cwd=str(Path.cwd()))
    config = plan.work / "plans" / f"request-{digest(asdict(request))}.json"
    write_json(config, asdict(request))
    profiles = HOME / "workflow" / "profiles"
    if "--profile" in flags[:-1] and flags[at := flags.index("--profile") + 1] == "slurm":
        flags = [*flags[:at], str(profiles / "slurm"), *flags[at + 1 :]]
    idle = is_finished(plan) and facts(plan, "track", *plan.jobs["track"])
    if idle and not flags:
        answer(plan)
        return 0
    command = [sys.executable, "-P", "-m", "snakemake", "--configfile", str(config)]
    command += ["--snakefile", str(HOME / "workflow/Snakefile"), "--directory", plan.root, *flags]
    with subprocess.Popen(command, env=os.environ | _absolute_variables()) as process:
        # Ctrl-C reaches Snakemake by itself, and it then needs time to cancel its jobs.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: _interrupt(process.pid))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if idle and not process.returncode:
        answer(plan)  # Snakemake calls no handler when it has nothing to do
    return process.returncode


def _interrupt(pid: int) -> None:
    """Do what Ctrl-C would. Sent SIGTERM, Snakemake lets its running jobs finish first."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        for process in (snakemake := psutil.Process(pid), *snakemake.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT)


def is_finished(plan: Plan) -> bool:
    """Whether every job is up to date, but for logging that is tried anew on every run."""
    prune(plan)
    rules = [rule for rule in plan.jobs if rule != "track"]
    return all(facts(plan, rule, name) for rule in rules for name in plan.jobs[rule])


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
