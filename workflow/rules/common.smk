import shlex

from catgrid.planning import session
from catgrid.planning.resources import Demand

plan = session.load(config, workflow.is_main_process)
demand = Demand(plan)
JOB = shlex.join(session.command(plan)) + " {rule} {wildcards.name} 2> {log:q}"


wildcard_constraints:
    name=r"[\w-]+",


def needs(rule):
    return lambda wildcards: plan.inputs(rule, wildcards.name)


def marker(rule):
    return str(plan.marker(rule, "{name}"))


def log_file(rule):
    return str(plan.log(rule, "{name}"))


def resources_for(rule):
    return {
        "mem_mb": lambda wildcards, attempt: demand.memory(rule, wildcards.name, attempt),
        "runtime": lambda wildcards, attempt: demand.minutes(rule, wildcards.name, attempt),
        **demand.slurm(rule),
    }


onstart:
    session.start(plan, on_cluster=workflow.non_local_exec)


onsuccess:
    session.answer(plan)


onerror:
    session.salvage(plan, on_cluster=workflow.non_local_exec)
