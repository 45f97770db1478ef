# On a cluster the group "prepare" is one job, whose members take turns on one core.
resource_scopes:
    turns="local",


# The profile's limit does not reach the job, which would then ask srun for a core per member.
if workflow.remote_exec:
    workflow.register_resource("turns", 1)


rule generate:
    """The demo's synthetic files, in the publishers' layouts."""
    input:
        needs("generate"),
    output:
        marker("generate"),
    log:
        log_file("generate"),
    localrule: True
    shell:
        JOB


rule download:
    """One source file. Compute nodes often have no internet."""
    input:
        needs("download"),
    output:
        marker("download"),
    log:
        log_file("download"),
    localrule: True
    shell:
        JOB


rule tidy:
    """One source as a tidy table."""
    input:
        needs("tidy"),
    output:
        marker("tidy"),
    log:
        log_file("tidy"),
    group:
        "prepare"
    resources:
        **resources_for("tidy"),
        turns=1,
    shell:
        JOB


rule panel:
    """All sources, joined by county and month."""
    input:
        needs("panel"),
    output:
        marker("panel"),
    log:
        log_file("panel"),
    group:
        "prepare"
    resources:
        **resources_for("panel"),
        turns=1,
    shell:
        JOB


rule dataset:
    """One task's rows and features."""
    input:
        needs("dataset"),
    output:
        marker("dataset"),
    log:
        log_file("dataset"),
    group:
        "prepare"
    resources:
        **resources_for("dataset"),
        turns=1,
    shell:
        JOB
