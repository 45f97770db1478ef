"""The one list of what catgrid owns in a results folder. It replaces nothing else."""

import stat
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from catgrid.core.errors import CatgridError, check_format
from catgrid.core.files import locked, read_json, remove_partial, sha256, size

FORMAT = 1
#: Lists each published file with its size and hash, and holds the answer.
MANIFEST = ".catgrid.json"
SWAP = ".catgrid-swap"
LATEST = "records/latest"
ALWAYS = (
    *("report.html", "comparison.md", "comparison.csv", "runs.csv", "predictions.parquet"),
    "experiment.json",
)
FILES = (*ALWAYS, "outlook.csv", "coverage.csv")
FOLDERS = ("tables", "figures", "embeddings", "model", "records", "logs", "work")
BESIDE = ("mlflow.db", "mlartifacts", "downloads", MANIFEST, SWAP)  # never a user's to write


def lock(root: Path) -> AbstractContextManager[None]:
    """One command at a time writes in a results folder."""
    return locked(root / ".lock", f"Waiting for another command that is using {root}.")


def occupy(folder: Path) -> None:
    """Mark a claimed folder as catgrid's, and clear up after killed commands. Hold its lock."""
    (folder / "work" / "plans").mkdir(parents=True, exist_ok=True)
    for name in ("records", "work"):
        remove_partial(folder / name)


def manifest(folder: Path) -> dict[str, Any]:
    """What was last published here; empty if nothing was, or by a release without a manifest."""
    try:
        found = read_json(folder / MANIFEST)
    except OSError, ValueError:
        return {}
    check_format(folder / MANIFEST, found["format"], FORMAT)
    return found


def is_published(folder: Path, key: str) -> bool:
    """Whether the results with this key stand in the folder, with no file missing."""
    found = manifest(folder)
    sizes = (size(folder / name) == file["size"] for name, file in found.get("files", {}).items())
    return found.get("key") == key and not (folder / SWAP).exists() and all(sizes)


def published(folder: Path) -> dict[str, dict[str, Any]]:
    """The published files. Without a manifest they go by their names, and have no hashes."""
    if found := manifest(folder):
        # A folder may come from someone else, and must not be able to name files outside it.
        return {k: v for k, v in found["files"].items() if _is_inside(k)}
    if not _has_results(folder):
        return {}
    names = [*ALWAYS, ".report.json"]
    with suppress(OSError, ValueError, KeyError):
        names += filter(_is_inside, read_json(folder / ".report.json")["files"])
    tasks = read_json(folder / "experiment.json")["config"]["tasks"]
    names += filter(_is_inside, (f"embeddings/{task}.parquet" for task in tasks))
    model = ("MLmodel", "conda.yaml", "python_env.yaml", "requirements.txt", "data/predictor.zip")
    return {name: {} for name in (*names, *(f"model/{name}" for name in model))}


def _is_inside(name: str) -> bool:
    parts = Path(name).parts
    return parts[0] in (*FILES, *FOLDERS) and ".." not in parts


def _has_results(folder: Path) -> bool:
    path = folder / "experiment.json"
    return path.is_file() and b'"catgrid"' in path.read_bytes()


def _is_ours(folder: Path) -> bool:
    used = (folder / MANIFEST, folder / SWAP, folder / "work" / "plans")
    return any(path.exists() for path in used) or _has_results(folder)


def _is_as_written(path: Path, file: dict[str, Any] | None) -> bool:
    if file is None or not path.is_file():
        return False
    if not file and path.name in ("runs.csv", "comparison.csv"):
        return path.read_bytes().startswith(b"task,encoding,model,")
    return not file or size(path) == 0 or sha256(path) == file["sha256"]


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse if any of these files is there, but is not as catgrid wrote it."""
    files = published(folder)
    paths = {name: folder / name for name in {*names, *files} if (folder / name).exists()}
    if foreign := sorted(n for n, path in paths.items() if not _is_as_written(path, files.get(n))):
        raise CatgridError(
            f"The results would replace {', '.join(foreign[:5])} in {folder}, which catgrid did "
            "not write, or which changed since. Move that away, or name another folder."
        )


def claim(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, a folder in which results would replace a user's files."""
    if folder.exists() and not folder.is_dir():
        raise CatgridError(f"{folder} is a file. Name a folder for the results.")
    taken = [name for name in (*FILES, *FOLDERS) if (folder / name).exists()]
    if taken and not _is_ours(folder):
        raise CatgridError(
            f"{folder} already has {', '.join(taken)}, which the results would replace. "
            "Name another folder."
        )
    replaced = {(folder / name).resolve() for name in (*ALWAYS, *published(folder))}
    for path in inputs:
        if path.resolve() in replaced:
            raise CatgridError(
                f"The results would replace {path}, which they are made from. Copy it elsewhere, "
                "or name another folder."
            )
    check_replaceable(folder, ALWAYS)


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write a user's output over its input, over results, or over a protected file."""
    target = path.resolve()
    if any(target.exists() and file.exists() and target.samefile(file) for file in inputs):
        raise CatgridError(f"--out {path} would replace a file that it is made from.")
    if path.exists() and not path.is_file():
        raise CatgridError(f"--out must name a file, and {path} is none.")
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise CatgridError(f"--out {path} is read-only. Name another file.")
    for folder in target.parents:
        top = target.relative_to(folder).parts[0]
        in_model = (folder / "MLmodel").is_file() and target.exists()
        shared = (folder / "mlflow.db").is_file() and top in BESIDE
        if in_model or shared or (top in (*FILES, *FOLDERS, *BESIDE) and _is_ours(folder)):
            raise CatgridError(f"--out {path} is part of the results in {folder}. Name another.")
