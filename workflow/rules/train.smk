rule train:
    """A batch of runs. Each saves its own record, so a failure loses no finished run."""
    input:
        needs("train"),
    output:
        marker("train"),
    log:
        log_file("train"),
    priority: lambda wildcards: demand.priority(wildcards.name)
    threads: plan.config["threads"]
    resources:
        **resources_for("train"),
    shell:
        JOB


rule finish:
    """One task's importances, embeddings and refitted winner."""
    input:
        needs("finish"),
    output:
        marker("finish"),
    log:
        log_file("finish"),
    threads: plan.config["threads"]
    resources:
        **resources_for("finish"),
    shell:
        JOB
