"""Replaces a folder's results as one whole: a kill at any moment leaves the old or the new.

No system renames several files at once, but all can be links through one link, which is renamed:

    report.html -> SWAP/current/report.html        SWAP/current -> old, and then -> new

Afterwards each link gives way to the file that it leads to, so users see only plain files.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from catgrid.core.files import read_json, sha256, size, write_json
from catgrid.store.ownership import FORMAT, MANIFEST, SWAP, check_replaceable, published


@dataclass
class Edition:
    folder: Path  # empty, for the new files
    key: str  # names what they were made from
    answer: str = ""


@contextmanager
def publishing(folder: Path, key: str) -> Iterator[Edition]:
    """What the block writes replaces all that was published before. Hold the folder's lock."""
    settle(folder)
    edition = Edition(folder / SWAP / "new", key)
    edition.folder.mkdir(parents=True)
    try:
        yield edition
        _swap(folder, edition)
    finally:
        settle(folder)


def _files(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _swap(folder: Path, edition: Edition) -> None:
    swap, new = folder / SWAP, _files(edition.folder)
    check_replaceable(folder, new)
    files = {}
    for name in new:
        with (path := edition.folder / name).open("r+b") as written:
            os.fsync(written.fileno())
        files[name] = {"size": size(path), "sha256": sha256(path)}
    about = {"format": FORMAT, "key": edition.key, "answer": edition.answer, "files": files}
    write_json(edition.folder / MANIFEST, about)
    old = [name for name in (*published(folder), MANIFEST) if (folder / name).is_file()]
    write_json(swap / "names.json", names := sorted({*old, *new, MANIFEST}))
    try:
        (swap / "current").symlink_to("old")
    except OSError:  # Windows, and some disks, have no links
        return _replace_in_turn(folder, old, [*new, MANIFEST])
    for name in old:
        (swap / "old" / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (swap / "old" / name).hardlink_to((folder / name).resolve())
        except OSError:
            shutil.copy2(folder / name, swap / "old" / name)
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        _link(folder / name, swap.resolve() / "current" / name, swap)
    _link(swap / "current", swap.resolve() / "new", swap)


def _link(path: Path, target: Path, swap: Path) -> None:
    (swap / "link").symlink_to(os.path.relpath(target, path.parent.resolve()))
    (swap / "link").replace(path)


def _replace_in_turn(folder: Path, old: list[str], new: list[str]) -> None:
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / SWAP / "new" / name).replace(folder / name)
    for name in {*old} - {*new}:
        (folder / name).unlink()


def settle(folder: Path) -> None:
    """Turn the links of a swap, finished or not, into the files that they lead to."""
    swap = folder / SWAP
    if not swap.exists():
        return
    for name in read_json(swap / "names.json") if (swap / "names.json").exists() else ():
        path, real = folder / name, swap / "current" / name
        if path.is_symlink() and SWAP in path.readlink().parts:
            real.replace(path) if real.exists() else path.unlink()
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (folder / parent).rmdir()
    (swap / "names.json").unlink(missing_ok=True)
    shutil.rmtree(swap)
