import shlex
import sys
from pathlib import Path

from catgrid.core.files import as_typed
from catgrid.workflow import session
from catgrid.workflow.resources import Demand

plan = session.load(config, workflow)
demand = Demand(plan)
# -P keeps the user's own scripts off the path.
JOB = shlex.join([sys.executable, "-P", "-m", "catgrid.workflow.jobs", str(plan.path())])
RUN = JOB + " {rule} {params.name} 2>> {log:q}"


wildcard_constraints:
    task=r"[\w-]+",
    batch=r"[\w-]+",
    key=r"[0-9a-f]+",


def output(rule, name):
    return as_typed(plan.output(rule, name))


def only(rule):
    """The output of a rule that has one job."""
    return output(rule, plan.only(rule))


def log_file(rule, name=None):
    return as_typed(plan.log(rule, name or plan.only(rule)))


def job_name(rule):
    return lambda wildcards: "-".join(wildcards) or plan.only(rule)


def needs(rule, earlier):
    """The outputs of the rule `earlier` that a job reads."""

    def files(wildcards):
        job = plan.jobs[rule][job_name(rule)(wildcards)]
        return [output(*need) for need in job.needs if need[0] == earlier]

    return files


def due(rule, output, job=""):
    """An input that is newer than the output, if something else than a file makes the rule due."""
    return session.reason(plan, rule, Path(output), job) if workflow.is_main_process else []


def download_due(wildcards):
    name = job_name("download")(wildcards)
    return due("download", output("download", name), name)


def resources_for(rule):
    name = job_name(rule)
    return {
        "mem_mb": lambda wildcards, attempt: demand.memory(rule, name(wildcards), attempt),
        "runtime": lambda wildcards, attempt: demand.minutes(rule, name(wildcards), attempt),
        **demand.slurm(rule),
    }


onstart:
    session.start(plan, workflow)


onsuccess:
    session.succeed(plan)


onerror:
    session.fail(plan)
