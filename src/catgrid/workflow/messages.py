"""What a command says at its end."""

import shlex
from pathlib import Path

from catgrid.core.files import as_typed
from catgrid.store.ownership import manifest
from catgrid.tracking.server import configured
from catgrid.workflow.request import Request

MOST_REASONS = 5


def published(folder: Path, root: Path, tracking: str, logged: bool, cwd: str = ".") -> str:
    """The folder's answer, where its files are, and how to see the runs."""
    places = {"Report": "report.html", "Tables": "comparison.md", "Model": "model"}
    lines = ["", manifest(folder)["answer"], ""]
    for label, name in places.items():
        lines += [f"{label}: {as_typed(folder / name, cwd)}"] * (folder / name).exists()
    if logged and not configured():
        tracking += f" Open it with: catgrid ui {shlex.quote(as_typed(root, cwd))}"
    return "\n".join(lines + [tracking] * bool(tracking))


def finished(request: Request, tracking: str, logged: bool) -> str:
    """What was published and, for a table, the command that scores one."""
    folder, cwd = request.folder, request.cwd
    said = published(folder, request.root, tracking, logged, cwd)
    if not (table := request.table.get("path")):
        return said
    words = ["catgrid", "predict", as_typed(folder, cwd), table]
    words += ["--out", as_typed(folder / "scored.csv", cwd)]
    for name in ("separator", "decimal", "date_order", "sheet", "header_row"):
        if name in request.table:
            words += [f"--{name.replace('_', '-')}", str(request.table[name])]
    return f"{said}\nNext, score a table such as this one: {shlex.join(words)}"


def unfinished(request: Request, reasons: list[str]) -> str:
    lines = [f"catgrid: {reason}" for reason in reasons[:MOST_REASONS]]
    lines = lines or ["catgrid: stopped before the end."]
    earlier = (request.folder / "report.html").exists()
    kept = "The last finished report and model are in place. " * earlier
    return "\n".join([*lines, f"{kept}Finished runs are kept: the same command resumes."])
