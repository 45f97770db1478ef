"""The `catgrid` command. Each subcommand imports its own code, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from catgrid.core.errors import CatgridError

app = typer.Typer(
    help="Which categorical encoding and which kind of model to use, and what each costs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
EXTRA = {"allow_extra_args": True, "ignore_unknown_options": True}


def _option(text: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return typer.Option(help=text, metavar=metavar, show_default=False)


Separator = Annotated[str | None, _option("What separates cells: a character, or tab.")]
Decimal = Annotated[Literal[".", ","] | None, _option("The decimal mark.")]
DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, _option("The order in dates.")]
Sheet = Annotated[str | None, _option("The workbook's sheet.")]
HeaderRow = Annotated[int | None, _option("The header's row, counted from 1.")]


@app.command(context_settings=EXTRA)
def run(context: typer.Context) -> None:
    """Run an experiment: experiment=NAME mirror=DIR_OR_URL results=DIR conf=DIR.

    Other name=value words are Hydra overrides, such as seeds=[0] or model.mlp.epochs=10.
    Flags go to Snakemake, such as --cores 4, --dry-run or --workflow-profile slurm.
    """
    from catgrid import launch

    options, flags = launch.split_arguments(context.args)
    request = launch.Request.from_config(options)
    raise typer.Exit(launch.snakemake(request, launch.plan_for(request), flags))


@app.command(context_settings=EXTRA)
def compare(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, Excel or Parquet file.")],
    target: Annotated[str, _option("The column to predict.", "COL")],
    out: Annotated[Path, _option("The folder for the results.", "DIR")],
    task: Annotated[Literal["regression", "classification"] | None, _option("The task.")] = None,
    categorical: Annotated[list[str] | None, _option("Read as categories.", "A,B")] = None,
    numeric: Annotated[list[str] | None, _option("Read as numbers.", "A,B")] = None,
    dates: Annotated[list[str] | None, _option("Read as dates.", "A,B")] = None,
    drop: Annotated[list[str] | None, _option("Leave out.", "A,B")] = None,
    time: Annotated[str | None, _option("Train on the past and test on the future.", "COL")] = None,
    group: Annotated[str | None, _option("Keep each group within one fold.", "COL")] = None,
    split_column: Annotated[str | None, _option('Holds "train" and "test".', "COL")] = None,
    separator: Separator = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    cores: Annotated[int | None, typer.Option(min=1, help="Jobs at once; default all.")] = None,
) -> None:
    """Compare encodings and models on your own table, and save the best.

    What is not given is inferred and printed. Further name=value words are Hydra overrides, such
    as models=[cart,mlp] or tune=20. Further flags go to Snakemake: --workflow-profile slurm.
    """
    from catgrid import launch

    given = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in context.params.items()
        if value not in (None, (), []) and name not in ("file", "out", "cores")
    }
    own_flags = [flag for parameter in context.command.params for flag in parameter.opts]
    options, flags = launch.split_arguments(context.args, own_flags)
    if misplaced := {"experiment", "mirror", "results"} & set(options):
        raise CatgridError(f"{misplaced.pop()}= belongs to catgrid run, not to catgrid compare.")
    words = ["catgrid", "compare", file.name, "--out", "OUT"]
    for name, value in given.items():
        for item in value if isinstance(value, list) else [value]:
            words += [f"--{name.replace('_', '-')}", str(item)]
    request = launch.Request(
        experiment="compare",
        results=str(out),
        conf=options.get("conf"),
        set=options["set"],
        table={"path": str(file), **given},
        command=words,
    )
    plan = launch.plan_for(request)
    print(*launch.read_table(plan), "", sep="\n", flush=True)
    status = launch.snakemake(request, plan, ["--cores", str(cores)] * bool(cores) + flags)
    if not status and launch.is_finished(plan) and not (plan.folder / "model").exists():
        raise CatgridError("No cell could run, so there is no model. runs.csv has the reasons.")
    raise typer.Exit(status)


@app.command()
def predict(
    folder: Annotated[Path, typer.Argument(help="The --out folder of catgrid compare.")],
    file: Annotated[Path, typer.Argument(help="The table to score.")],
    out: Annotated[Path, _option("The CSV file to write.", "FILE.csv")],
    separator: Separator = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
) -> None:
    """Score a new table with the model that catgrid compare saved."""
    from catgrid.scoring import score

    reading = {"separator": separator, "decimal": decimal, "date_order": date_order}
    print(score(folder, file, out, **reading, sheet=sheet, header_row=header_row))


@app.command(context_settings=EXTRA)
def reproduce(
    context: typer.Context,
    published: Annotated[Path, typer.Argument(help="Such as results/published/study.")],
) -> None:
    """Rerun a published experiment, and say which numbers differ.

    It takes mirror=, results= and Snakemake's flags, as catgrid run does.
    """
    from catgrid.reproduce import reproduce as rerun

    raise typer.Exit(rerun(published, context.args))


@app.command()
def ui(
    folder: Annotated[Path | None, typer.Argument(help="The results or --out folder.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The first port to try.")] = 5000,
) -> None:
    """Open the runs in MLflow, on this machine only."""
    from catgrid.tracking.ui import open_ui

    open_ui(folder, port)


def main() -> None:
    try:
        app()
    except (CatgridError, OSError) as error:
        sys.exit(f"catgrid: {error}")
