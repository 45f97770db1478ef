"""`catgrid reproduce`: reruns a published experiment and compares the numbers.

`python -m catgrid.workflow.reproduce FOLDER` packs the scores of a large one, for `make publish`.
"""

import re
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.core.files import read_json
from catgrid.core.metrics import FOR_CLASSES, FOR_VALUES
from catgrid.store.ownership import is_published
from catgrid.tables.text import counted
from catgrid.workflow import launch
from catgrid.workflow.request import Request

KEYS = ["task", "encoding", "model", "fold", "seed"]
SCORES = re.compile(f"status|selected|(val_)?(bias|r2|{'|'.join(FOR_VALUES + FOR_CLASSES)})")
MAIN_SCORES = re.compile("status|selected|(val_)?(logloss|rmsl?e)")
PACKED = "runs.csv.gz"
SHOWN = 20
ROUNDING = 1e-9  # as a share of the score


def reproduce(published: Path, options: dict[str, str], flags: list[str]) -> int:
    """Return 0 if every score is the same. Times and memory are not compared."""
    if not all(path.is_file() for path in (published / "experiment.json", _runs_file(published))):
        raise CatgridError(f"{published} needs the experiment.json and runs.csv of an experiment.")
    before, old = read_json(published / "experiment.json"), _runs(published)
    if before["experiment"] == "compare":
        raise CatgridError(f"That is a table's comparison. Rerun it with: {before['command']}")
    options |= {"experiment": before["experiment"]}
    options["set"] = " ".join([*before["overrides"], options["set"]])
    request = Request.from_options(options)
    if request.folder == published.resolve():
        raise CatgridError(f"The rerun would replace {published}. Add results=ANOTHER_FOLDER.")
    plan = launch.plan_for(request)
    status = launch.snakemake(plan, flags)
    if status and not is_published(plan.folder, plan.only("report")):  # or else only runs failed
        return status
    if launch.LOOKING & {*flags} or not (plan.folder / "experiment.json").exists():
        raise CatgridError("The rerun is not complete, so there is nothing to compare yet.")
    after = read_json(request.folder / "experiment.json")
    if left_out := {*before["config"]["tasks"]} - {*after["config"]["tasks"]}:
        print(f"Not rerun, as asked: {len(left_out)} of {len(before['config']['tasks'])} tasks.")
        old, before["config"]["tasks"] = old[~old["task"].isin(left_out)], after["config"]["tasks"]
        before["data"] = {
            file: sha for file, sha in before["data"].items() if file in after["data"]
        }
    changed = differences(old, _runs(request.folder))
    for part in ("data", "packages", "hardware", "config"):
        for line in _changes(part, before[part], after[part]):
            print(line)
    return _tell(changed, len(old), request.folder / "differences.csv")


def _tell(changed: pd.DataFrame, runs: int, path: Path) -> int:
    if changed.empty:
        path.unlink(missing_ok=True)  # of an earlier attempt
        print(f"Every score of the {runs} published runs is the same.")
        return 0
    old, new = (pd.to_numeric(changed[name], errors="coerce") for name in ("published", "rerun"))
    rounding = (new - old).abs() <= ROUNDING * old.abs()
    changed = pd.concat([changed[~rounding], changed[rounding]])
    changed.to_csv(path, index=False)
    print(changed.head(SHOWN).to_string(index=False))
    slight = f", {rounding.sum():,} of them only by rounding" * bool(rounding.any())
    print(f"Different: {counted(len(changed), 'number')}{slight}. All are in {path}.")
    return 1


def pack(folder: Path) -> None:
    """Many tables' runs take megabytes, so only their main scores are kept, compressed."""
    runs = _runs(folder)
    main = runs[[column for column in runs if column in KEYS or MAIN_SCORES.fullmatch(column)]]
    main.to_csv(folder / PACKED, index=False, compression={"method": "gzip", "mtime": 0})
    for name in ("runs.csv", "comparison.csv"):
        (folder / name).unlink(missing_ok=True)


def _runs_file(folder: Path) -> Path:
    return next(folder.glob("runs.csv"), folder / PACKED)


def _runs(folder: Path) -> pd.DataFrame:
    return pd.read_csv(_runs_file(folder), dtype=str, keep_default_na=False)


def differences(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    def tall(runs: pd.DataFrame, name: str) -> pd.DataFrame:
        scores = [column for column in runs if SCORES.fullmatch(column) and column in old]
        return runs.melt(KEYS, scores, "number", name)

    both = tall(old, "published").merge(tall(new, "rerun"), how="outer").fillna("")
    return both[both["published"] != both["rerun"]]


def _changes(name: str, old: Any, new: Any) -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        # A config names only what differs from a class's defaults, and an earlier one named all.
        keys = [key for key in old if key in new] if name.startswith("config") else old | new
        parts = (_changes(f"{name}.{key}", old.get(key), new.get(key)) for key in keys)
        return [line for part in parts for line in part]
    return [] if old == new else [f"{name} was {old}, and is now {new}."]


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
