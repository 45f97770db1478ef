from catgrid.store import ownership


def published(name, category):
    """`update` keeps the last results in place while the job runs."""
    path = update(as_typed(plan.folder / name))
    return report(path, category=category, labels={"File": name}) if category else path


rule report:
    """The tables, figures and report, which replace nothing yet."""
    input:
        results=needs("report", "finish"),
    output:
        rendered=directory(only("report")),
    log:
        log_file("report"),
    resources:
        **resources_for("report"),
    params:
        name=job_name("report"),
    shell:
        RUN


rule publish:
    """Replaces the last results, with their model, tables and figures, as one whole."""
    input:
        results=needs("report", "finish"),
        rendered=only("report"),
        unmade=[as_typed(path) for path in session.unmade(plan)],
        reason=due("publish", plan.folder / "report.html"),
    output:
        page=published("report.html", "Answer"),
        text=published("comparison.md", "Answer"),
        cells=published("comparison.csv", "Tables"),
        runs=published("runs.csv", "Tables"),
        predictions=published("predictions.parquet", None),
        experiment=published("experiment.json", "Provenance"),
    log:
        log_file("publish", plan.only("report")),
    localrule: True
    params:
        name=job_name("report"),
    shell:
        RUN


rule track:
    """Logs to MLflow, whose store is unsafe to write from several nodes."""
    input:
        results=[as_typed(plan.folder / name) for name in ownership.ALWAYS],
        reason=due("track", only("track")),
    output:
        receipt=only("track"),
    log:
        log_file("track"),
    localrule: True
    params:
        name=job_name("track"),
    shell:
        RUN
