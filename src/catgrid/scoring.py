"""`catgrid predict`: scores a file with a saved model."""

from pathlib import Path
from typing import Any

from catgrid.core.errors import CatgridError
from catgrid.core.files import write_text
from catgrid.report.markup import csv
from catgrid.store.predictor import Predictor


def score(folder: Path, file: Path, out: Path, **reading: Any) -> str:
    """Write the predictions, and return what to tell the user."""
    places = (folder / "model/data/predictor.zip", folder / "data/predictor.zip")
    saved = next((path for path in places if path.is_file()), None)
    if saved is None:
        raise CatgridError(f"{folder} has no model. Name the --out folder of catgrid compare.")
    if out.exists() and file.exists() and out.samefile(file):
        raise CatgridError(f"--out {out} would replace the table to score. Name another file.")
    if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise CatgridError(f"--out must name a CSV file, not {out}.")
    scored = Predictor.load(saved).predict(file, **reading)
    write_text(out, csv(scored))
    return "\n".join([*scored.attrs.get("notes", ()), f"Wrote {len(scored):,} rows to {out}."])
