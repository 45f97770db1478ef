rule train:
    """A batch of runs: on one machine, all of them.

    Each run saves its own record. Snakemake would delete those after a failure, so the output
    is only a list of them.
    """
    input:
        datasets=needs("train", "dataset"),
    output:
        records=output("train", "{batch}-{key}"),
    log:
        log_file("train", "{batch}-{key}"),
    priority: lambda wildcards: demand.priority(job_name("train")(wildcards))
    threads: plan.config.threads if plan.spread else workflow.cores
    resources:
        **resources_for("train"),
        attempt=lambda wildcards, attempt: attempt,
    params:
        name=job_name("train"),
    shell:
        RUN + " {threads} {resources.attempt}"


rule finish:
    """One task's choice, baselines, blend, explanations and refitted winner."""
    input:
        dataset=needs("finish", "dataset"),
        records=needs("finish", "train"),
    output:
        results=directory(output("finish", "{task}-{key}")),
    log:
        log_file("finish", "{task}-{key}"),
    threads: plan.config.threads
    resources:
        **resources_for("finish"),
    params:
        name=job_name("finish"),
    shell:
        RUN
