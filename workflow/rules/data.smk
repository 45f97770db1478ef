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
        "tidy"
    resources:
        **resources_for("tidy"),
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
    resources:
        **resources_for("panel"),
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
    resources:
        **resources_for("dataset"),
    shell:
        JOB
