"""The paragraphs of suite.md."""

from scipy.stats import gmean
from timing import table

METHOD = (
    "Each tool has one core and one run. Error is the RMSE or log loss of the fitted model on rows "
    "that the tool never had: later ones where the table has a time, and new groups where it has "
    "groups. Tables are cut to at most 10,000 training and 6,000 test rows, except those named "
    "`_full`. CPU time is that of the whole process and its children up to the fitted model, with "
    "imports; catgrid's includes its report and tracking. Every tool is told the task, the dates "
    "and which integers are categories. AutoGluon validates on random rows, as is its default, or "
    "with `--forward` on the latest. Defaults are developed on the `development` tables alone."
)
REFERENCES = ["autogluon", "catboost", "autogluon_best"]


def ratios(scores, reference):
    """Each other tool's error and time over the reference's, on the tables that both have."""
    base = scores[scores["tool"] == reference].set_index("table")
    rest = scores[(scores["tool"] != reference) & scores["table"].isin(base.index)]
    return rest.assign(
        **{k: rest[k] / base[k][rest["table"]].to_numpy() for k in ("error", "cpu_s")}
    )


def subsets(suite):
    cut = suite["part"] != "full"
    masks = {part: suite["part"] == part for part in suite["part"].unique()}
    masks |= {"all cut tables": cut, "cut, without text": cut & (suite["text"] == "no")}
    return {label: suite.index[mask] for label, mask in masks.items()}


def summary(relative, parts):
    rows = []
    for tool, own in relative.groupby("tool"):
        for label, names in parts.items():
            found = own[own["table"].isin(names)]
            if len(found):
                error, count = found["error"], f"{len(found)} of {len(names)}"
                errors = f"{gmean(error):.3f}", (error < 1).sum(), f"{error.max():.3f}"
                rows.append([f"`{tool}`", label, count, *errors, f"{gmean(found['cpu_s']):.3f}"])
    return table(["Tool", "Tables", "Scored", "Error", "Wins", "Worst error", "CPU time"], rows)


def by_table(scores, suite):
    relative = ratios(scores, "autogluon")
    tools = sorted(set(relative["tool"]))
    cells = {(r.table, r.tool): f"{r.error:.3f}, {r.cpu_s:.2f}" for r in relative.itertuples()}
    base = suite.join(scores[scores["tool"] == "autogluon"].set_index("table"), how="inner")
    rows = [
        [r.Index, r.part, r.text, f"{r.metric} {r.error:.5g}", f"{r.cpu_s:.0f}"]
        + [cells.get((r.Index, tool), "") for tool in tools]
        for r in base.itertuples()
    ]
    header = ["Table", "Part", "Text", "AutoGluon's error", "Its CPU s"]
    return table(header + [f"`{tool}`" for tool in tools], rows)


def stated(scores, suite):
    """The error that the default command states, over the error of its model on the test rows."""
    own = suite.join(scores[scores["tool"] == "catgrid"].set_index("table"), how="inner")
    ratio, later = own["stated_error"] / own["error"], own["time"] != ""
    parts = {"all": ratio, "at random or by group": ratio[~later], "by time": ratio[later]}
    rows = [
        [name, len(part), f"{part.mean():.3f}", f"{part.median():.3f}"]
        + [f"{part[at]:.2f} ({at})" for at in (part.idxmin(), part.idxmax())]
        for name, part in parts.items()
        if len(part)
    ]
    return table(["Split", "Tables", "Mean", "Median", "Lowest", "Highest"], rows)


def report(scores, suite):
    yield METHOD
    contest = scores["tool"].str.endswith("best")
    for reference in REFERENCES:
        long = reference.endswith("best")
        relative = ratios(scores[contest == long], reference)
        if reference != "autogluon":
            relative = relative[relative["tool"].str.startswith("catgrid")]
        if len(relative):
            parts = {"five-minute contest": suite.index[suite["best"]]} if long else subsets(suite)
            yield f"## Relative to `{reference}`"
            yield "Error and CPU time are geometric means of ratios; below 1 is better."
            yield summary(relative, parts)
    yield "## The stated error"
    yield stated.__doc__
    yield stated(scores, suite)
    yield "## Each table"
    yield "Each tool's error, then its CPU time, as a ratio to AutoGluon's."
    yield by_table(scores, suite)
    for row in scores.dropna(subset="failed_models").itertuples():
        yield f"On {row.table}, `{row.tool}` went without {row.failed_models}, which failed."
    yield "## Versions"
    yield table(["Tool", "Packages"], scores[["tool", "versions"]].drop_duplicates().to_numpy())
