rule report:
    """The tables and the report."""
    input:
        needs("report"),
    output:
        marker("report"),
    log:
        log_file("report"),
    resources:
        **resources_for("report"),
    shell:
        JOB


rule track:
    """The MLflow store, which is unsafe to write from several nodes."""
    input:
        needs("track"),
    output:
        marker("track"),
    log:
        log_file("track"),
    localrule: True
    shell:
        JOB
