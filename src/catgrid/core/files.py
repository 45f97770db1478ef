"""Atomic writes, hashes and locks."""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from catgrid.core.errors import CatgridError

PARTIAL = ".partial"
ABANDONED_AFTER_S = 600
PACKAGE = Path(__file__).parents[1]
#: Holds conf/ and workflow/: inside an installed wheel, or else at the top of the checkout.
HOME = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parents[1]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `path` only if the block finishes."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        shutil.rmtree(path, ignore_errors=True)
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_partial(folder: Path) -> None:
    """Remove what killed commands left half written, unless it may still be being written."""
    for path in list(folder.rglob(f".*{PARTIAL}")):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_S:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def existing(path: Path, start: Path | str = ".", hint: str = "") -> Path:
    """A file that the user names in the folder `start`."""
    if not (found := start / path.expanduser()).is_file():
        problem = (
            f"{path} is a folder. Name one file." if found.is_dir() else f"There is no file {path}."
        )
        raise CatgridError(problem + hint)
    return found


def as_typed(path: Path, start: Path | str = ".") -> str:
    """The path as a user would type it in the folder `start`: relative, if it lies below."""
    start = Path(start).resolve()
    typed = str(path.relative_to(start) if path.is_relative_to(start) else path)
    return "./" * typed.startswith("-") + typed  # or a command would take it for a flag


def size(path: Path) -> int | None:
    """In bytes; None if there is no such file."""
    return path.stat().st_size if path.is_file() else None


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*parts: Any) -> str:
    """A short, stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@contextmanager
def locked(path: Path, waiting: str = "") -> Iterator[None]:
    """Hold an exclusive lock, which the system drops when the process dies."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if waiting:
            print(waiting, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
