"""What a command says at its end."""

import os
import shlex
from pathlib import Path

from catgrid.store.ownership import manifest
from catgrid.workflow.request import Request

MOST_REASONS = 5


def _typed(request: Request, path: Path) -> str:
    """As the user would name it, from where they gave the command."""
    start = Path(request.cwd).resolve()
    return os.path.relpath(path, start) if path.is_relative_to(start) else str(path)


def finished(request: Request, tracking: str = "") -> str:
    """The published answer, where the files are, and what to do next."""
    folder = request.folder
    places = {"Report": "report.html", "Tables": "comparison.md", "Model": "model"}
    lines = ["", manifest(folder)["answer"], ""]
    for label, name in places.items():
        lines += [f"{label}: {_typed(request, folder / name)}"] * (folder / name).exists()
    lines += [tracking] * bool(tracking)
    if table := request.table.get("path"):
        out, scored = (_typed(request, path) for path in (folder, folder / "scored.csv"))
        words = ["catgrid", "predict", out, table, "--out", scored]
        for name in ("separator", "decimal", "date_order", "sheet", "header_row"):
            if name in request.table:
                words += [f"--{name.replace('_', '-')}", str(request.table[name])]
        lines.append(f"Next, score a table such as this one: {shlex.join(words)}")
    return "\n".join(lines)


def unfinished(request: Request, reasons: list[str]) -> str:
    lines = [f"catgrid: {reason}" for reason in reasons[:MOST_REASONS]]
    lines = lines or ["catgrid: stopped before the end."]
    earlier = (request.folder / "report.html").exists()
    kept = "The last finished report and model are in place. " * earlier
    return "\n".join([*lines, f"{kept}Finished runs are kept: the same command resumes."])
