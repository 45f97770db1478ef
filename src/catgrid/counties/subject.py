"""What the workflow and the report ask of a task whose `subject` is this module.

The Snakefile imports it, so whatever is slow to import is imported where it is used.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

from catgrid import downloads
from catgrid.core.errors import CatgridError
from catgrid.core.files import read_json, write_json
from catgrid.core.settings import Range, check
from catgrid.counties.sources import shortfalls
from catgrid.counties.sources.tidy import ADDRESS, Source, read_file, tidy

if TYPE_CHECKING:
    import pandas as pd

    from catgrid.core.dataset import Dataset
    from catgrid.engine.splits import Fold
    from catgrid.report.subject import Subject

TaskSettings = dict[str, Any]  # a file of conf/task, as plain data
PRICES = ("sale_price", "zip_price")  # the targets, and all that is required
SHOWN_MONTHS = 72  # of each county's prices, beside its outlook


def wanted(sources: dict[str, Source], tasks: list[TaskSettings]) -> dict[str, Source]:
    """The sources that some task or figure uses."""
    return {
        name: source
        for name, source in sources.items()
        if source["files"] and any(_uses(task, source) for task in tasks)
    }


def _uses(task: TaskSettings, source: Source) -> bool:
    """A source that lists what it `feeds` serves those features of the counties and no more."""
    by_zip, dropped = task["data"].get("_target_", "").endswith(".zip_level"), set(task["drop"])
    if _column(source) == "zip_price":
        return by_zip
    if "feeds" not in source:
        return True
    kept = (
        set(names) - dropped for group, names in source["feeds"].items() if group not in dropped
    )
    return not by_zip and any(kept)


def _column(source: Source) -> str | None:
    return source.get("options", {}).get("column")


def download(
    sources: dict[str, Source], folder: Path, mirror: str | None, prefer: str, check_hashes: bool
) -> dict[str, Any]:
    """Fetch every source's files, and return their receipts. Only sale prices must come."""
    if any(source.get("synthetic") for source in sources.values()):
        from catgrid.counties.sources import demo

        demo.generate(folder, seed=0)
    files = [
        downloads.File(file["name"], made_in=folder)
        if source.get("synthetic")
        else downloads.File(
            **{key: file.get(key) for key in ADDRESS},
            check=partial(read_file, source, file),
        )
        for source in sources.values()
        for file in source["files"]
    ]
    receipts = downloads.fetch(files, folder, mirror, prefer, check_hashes)
    shortfalls.require({n: s for n, s in sources.items() if _column(s) in PRICES}, receipts)
    return receipts


def join(sources: dict[str, Source], receipts: dict[str, Any], folder: Path, out: Path) -> None:
    """Write each source's tidy table, and the panel that joins them, into `out`."""
    from catgrid.counties.panel.build import build

    came = {name: found for name, found in receipts["files"].items() if "path" in found}
    paths = {name: folder / receipt["path"] for name, receipt in came.items()}
    ends = {}
    for name, source in sources.items():
        if files := [file for file in source["files"] if file["name"] in came]:
            table = tidy(name, source | {"files": files}, paths, out / "tidy" / f"{name}.parquet")
            ends[name] = int(table["time"].max()) if "time" in table else None
    notes = shortfalls.warnings(sources, receipts, ends)
    about = {
        "sources": list(ends),
        "synthetic": any(source.get("synthetic") for source in sources.values()),
        "inputs": {name: receipt["sha256"] for name, receipt in came.items()},
        "notes": notes + build(_tables(out, list(ends)), sources, out),
    }
    write_json(out / "about.json", about)


def _tables(panel: Path, sources: list[str]) -> dict[str, Path]:
    return {name: panel / "tidy" / f"{name}.parquet" for name in sources}


def _check_report(settings: dict[str, Any]) -> None:
    change = Annotated[float, Range(-0.5, 0.5)] | None
    for name, value in settings.items():
        if name != "national_change":
            raise CatgridError(f"There is no setting report.{name}. Did you mean national_change?")
        check("national_change, which is 0.03 for 3%,", value, change)


def dataset(panel: Path, task: TaskSettings) -> Dataset:
    _check_report(task.get("report") or {})
    if not (panel / "about.json").is_file():
        raise CatgridError("A county task needs sources, and this experiment lists none.")
    about, options = read_json(panel / "about.json"), dict(task["data"])
    tables = _tables(panel, about.pop("sources"))
    data = resolve_name(options.pop("_target_"))(panel, tables, **options)
    about["notes"] += data.about.notes
    return replace(data, about=replace(data.about, **about))


def extras(
    panel: Path, task: TaskSettings, data: Dataset, folds: list[Fold]
) -> dict[str, pd.DataFrame]:
    """The tables that the counties' report sections need."""
    import pandas as pd

    from catgrid.counties.panel.migration import by_level

    tables = _tables(panel, read_json(panel / "about.json")["sources"])
    found = panel_extras(panel, tables)
    groups = {data.about.sources.get(name) for name in data.features}
    if "no_migration" in (task.get("without") or {}) and "census_migration" in groups:
        found["migration"] = by_level(panel, tables, data.rows["time"].iloc[folds[-1].train].max())
    if data.rows["y"].isna().any():
        first = data.rows["time"].max() - SHOWN_MONTHS
        recent = [("time", ">", int(first)), ("sale_price", ">", 0)]
        columns = ["fips", "time", "sale_price"]
        found["prices"] = pd.read_parquet(panel / "panel.parquet", columns=columns, filters=recent)
    return found


def panel_extras(panel: Path, tables: dict[str, Path]) -> dict[str, pd.DataFrame]:
    """Those that are the same for every task, and all that results of format 1 kept."""
    import pandas as pd

    from catgrid.counties.panel.lookup import having

    found = {"coverage": pd.read_csv(panel / "coverage.csv")}
    for name in having(tables, "ring"):
        shapes = pd.read_parquet(tables[name])
        found["state_shapes" if len(shapes["fips"].iloc[0]) == 2 else "county_shapes"] = shapes
    return found


def report(data: Dataset) -> Subject:
    from catgrid.counties.report.counties import Counties

    return Counties(by_county="fips" in data.rows)
