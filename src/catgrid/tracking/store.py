"""A tracking store in a SQLite file, which MLflow edits as a draft.

MLflow commits four times a run. A draft spares those waits for the disk without SQLite's
write-ahead log, which fails on network disks, and a kill leaves all of it or none.
"""

import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from platformdirs import user_cache_path

from catgrid.core.files import atomic, locked

NAME = "mlflow.db"


@dataclass(frozen=True)
class Store:
    path: Path  # absolute

    @property
    def artifacts(self) -> Path:
        return self.path.with_name("mlartifacts")

    @property
    def uri(self) -> str:
        """SQLite's own URI form, because SQLAlchemy would end a plain path at a `?`."""
        from sqlalchemy import URL

        file = f"file:{quote(bytes(self.path), safe='')}"
        return str(URL.create("sqlite", database=file, query={"uri": "true"}))

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.path.with_name(f".{self.path.name}.lock"))

    def state(self) -> list[Any]:
        """Changes whenever the store is written, moved or removed."""
        stats = (file.stat() for file in (self.path, self.artifacts) if file.exists())
        return [str(self.path), *([s.st_ino, s.st_size, s.st_mtime_ns] for s in stats)]

    def is_sound(self) -> bool:
        """False if it is missing or damaged, or has had no migration and so is not MLflow's."""
        if not self.path.is_file():
            return False
        try:
            with _opened(self.path) as file:
                whole = file.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
                return whole and bool(file.execute("PRAGMA table_info(alembic_version)").fetchall())
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                return False
            raise

    @contextmanager
    def draft(self, replace: bool) -> Iterator[str]:
        """An address for the holder of the lock. Its changes reach the file once the block ends.

        Unless `replace` is set, a file that is not a sound store is an error, and stays as it is.
        """
        from catgrid.tracking.scratch import scratch_database

        with (
            scratch_database() as (draft, uri),
            self._edited(draft) if self.is_sound() else self._created(draft, uri, replace),
        ):
            yield uri

    @contextmanager
    def _edited(self, draft: sqlite3.Connection) -> Iterator[None]:
        with _opened(self.path) as file, _opened(self.path) as reader:
            file.execute("PRAGMA journal_mode = DELETE")
            # This lock outlasts the transaction. Others may read, but a note that is typed
            # meanwhile must wait, or the draft would overwrite it.
            file.executescript("BEGIN IMMEDIATE; PRAGMA locking_mode = EXCLUSIVE; ROLLBACK")
            reader.backup(draft)
            yield
            draft.backup(file)

    @contextmanager
    def _created(self, draft: sqlite3.Connection, uri: str, replace: bool) -> Iterator[None]:
        if self.path.exists() and self.path.stat().st_size:
            if not replace:
                raise sqlite3.DatabaseError("the file is damaged, or is not an MLflow store")
            names = (Path(f"{self.path}.damaged-{number}") for number in count(1))
            kept = self.path.rename(next(name for name in names if not name.exists()))
            print(f"The MLflow store was unusable and is kept as {kept}.", file=sys.stderr)
        for journal in ("-journal", "-wal", "-shm"):  # an old one would corrupt the new file
            Path(f"{self.path}{journal}").unlink(missing_ok=True)
        _fill_empty(draft, uri)
        yield
        _save(draft, self.path)


def local_path(uri: str) -> Path | None:
    return Path(url2pathname(urlsplit(uri).path)) if uri.startswith("file:///") else None


def is_gone(uri: str, file: str) -> bool:
    """Whether a folder of artifacts on this machine lacks the file."""
    return bool((folder := local_path(uri)) and not (folder / file).is_file())


def _fill_empty(draft: sqlite3.Connection, uri: str) -> None:
    """Give a database MLflow's tables. Its migrations are slow, so their outcome is cached."""
    from catgrid.tracking.client import MlflowClient

    cached = user_cache_path("catgrid") / f"mlflow-{version('mlflow')}.db"
    with suppress(OSError, sqlite3.Error):
        if Store(cached).is_sound():
            with _opened(cached) as file:
                return file.backup(draft)
    # MLflow files its Default experiment under the working folder, which must suit every store.
    home = os.path.expanduser("~")  # noqa: PTH111 (Path's raises for a user without one)
    with chdir(home if Path(home).is_dir() else tempfile.gettempdir()):
        MlflowClient(uri)
    with suppress(OSError, sqlite3.Error):
        _save(draft, cached)


def _save(draft: sqlite3.Connection, path: Path) -> None:
    with atomic(path) as partial, _opened(partial) as file:
        draft.backup(file)


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=20))
