"""Starts the workflow from the command line, in any folder."""

import os
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

from catgrid.errors import CatgridError
from catgrid.files import digest, write_json
from catgrid.planning.markers import facts, prune
from catgrid.planning.plan import Plan
from catgrid.planning.planner import make_plan
from catgrid.planning.request import HOME, Request
from catgrid.planning.session import answer, claim, lock

OPTIONS = ("experiment", "mirror", "results", "conf")


def split_arguments(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """A request's options, from the `name=value` words, and Snakemake's own flags.

    A flag that takes `name=value` words of its own ends the options.
    """
    options: dict[str, str] = {}
    overrides, flags = [], []
    for position, word in enumerate(arguments):
        name, is_setting, value = word.partition("=")
        if word.startswith(("--default-res", "--set-", "--resources", "--group")):
            flags += arguments[position:]
            break
        if word.startswith("-") or not (is_setting or word.startswith("~")):
            if not flags and not word.startswith("-"):
                raise CatgridError(f"{word!r} is neither a flag nor of the form name=value.")
            flags.append(word)
        elif name in OPTIONS:
            options[name] = value
        else:
            overrides.append(value if name == "set" else word)
    return options | {"set": " ".join(overrides)}, flags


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
    prune(plan)
    idle = all(facts(plan, rule, name) for rule, jobs in plan.jobs.items() for name in jobs)
    if idle and not flags:
        answer(plan)
        return 0
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--snakefile",
        str(HOME / "workflow/Snakefile"),
    ]
    command += ["--configfile", str(config), "--directory", plan.root, *flags]
    status = subprocess.run(command, env=os.environ | _absolute_variables(), check=False).returncode
    if idle and not status:
        answer(plan)  # Snakemake calls no handler when it has nothing to do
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
