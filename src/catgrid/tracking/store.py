"""A tracking store in a SQLite file: created whole, and repaired after a move."""

from __future__ import annotations

import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from catgrid.core.files import atomic, locked
from catgrid.tracking.client import connect
from catgrid.tracking.mirror import FORMAT_TAG
from catgrid.tracking.page import VIEW_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient

NAME = "mlflow.db"
JOURNALS = ("-journal", "-wal", "-shm")
# Where MLflow keeps absolute artifact addresses. It has no API that changes them.
ADDRESSES = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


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
        files = (self.path, Path(f"{self.path}-wal"), self.artifacts)
        stats = (file.stat() for file in files if file.exists())
        return [str(self.path), *([s.st_ino, s.st_size, s.st_mtime_ns] for s in stats)]

    def experiments(self) -> dict[str, str]:
        """Name -> id of the experiments that catgrid logs to, the one with the latest run first."""
        rows = self._query(
            "SELECT e.name, experiment_id FROM experiments e JOIN experiment_tags t"
            " USING (experiment_id) LEFT JOIN runs r USING (experiment_id)"
            " WHERE e.lifecycle_stage = 'active' AND t.key = ?"
            " GROUP BY experiment_id ORDER BY max(r.end_time) DESC",
            VIEW_TAG,
        )
        return {name: str(number) for name, number in rows}

    def is_sound(self) -> bool:
        """False if it is missing or damaged, or if MLflow was killed while creating it."""
        try:
            return (
                self.path.is_file()
                and self._query("PRAGMA quick_check(1)") == [("ok",)]
                and bool(self._query("SELECT 1 FROM experiments LIMIT 1"))
            )
        except sqlite3.DatabaseError as error:
            faults = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            if error.sqlite_errorcode in faults:
                return False
            raise

    @contextmanager
    def open(self, replace: bool) -> Iterator[MlflowClient]:
        """A client, for the holder of the lock. A new store appears only once the block ends.

        Unless `replace` is set, a file that is not a sound store is an error, and stays as it is.
        """
        if self.is_sound():
            self.follow_move()
            with self._write_ahead(), _client(self.uri, "synchronous = NORMAL") as client:
                yield client
            return
        self._set_aside(replace)
        with atomic(self.path) as scratch:
            # Nothing reads the scratch file after a crash, so it needs no journal on disk.
            with _client(Store(scratch).uri, "synchronous = OFF", "journal_mode = MEMORY") as new:
                yield new
            # MLflow points its Default experiment at whichever folder it was started in.
            update = "UPDATE experiments SET artifact_location = ? WHERE experiment_id = 0"
            Store(scratch)._query(update, self.artifacts.as_uri())

    def follow_move(self) -> None:
        """Point artifact addresses at this folder, and bring along files that stayed behind."""
        here = self.artifacts.as_uri()
        places = self._query(
            "SELECT DISTINCT artifact_location FROM experiments JOIN experiment_tags"
            " USING (experiment_id) WHERE key = ? AND artifact_location LIKE 'file:///%'",
            FORMAT_TAG,
        )
        for old in {place for (place,) in places} - {here}:
            left = Path(unquote(old.removeprefix("file://")))
            if left.name != self.artifacts.name:
                continue
            if left.is_dir() and not self.artifacts.exists():
                shutil.copytree(left, self.artifacts, symlinks=True)
            with self._transaction() as database:
                for table, column in ADDRESSES.items():
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                        f" WHERE instr({column} || '/', :old || '/') = 1",
                        {"old": old, "new": here},
                    )

    def _set_aside(self, allowed: bool) -> None:
        """Clear the way for a new file, which an old journal would corrupt."""
        if self.path.exists() and self.path.stat().st_size:
            if not allowed:
                raise sqlite3.DatabaseError("the file is damaged, or is not an MLflow store")
            names = (Path(f"{self.path}.damaged-{number}") for number in count(1))
            kept = self.path.rename(next(name for name in names if not name.exists()))
            print(f"The MLflow store was unusable and is kept as {kept}.", file=sys.stderr)
        for suffix in JOURNALS:
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _write_ahead(self) -> Iterator[None]:
        """MLflow commits four times a run, and otherwise each commit waits for the disk.

        Afterwards the store is one file again, unless a reader still has it open.
        """
        self._query("PRAGMA journal_mode = WAL")
        try:
            yield
        finally:
            with suppress(sqlite3.OperationalError), self._transaction(wait_s=0) as database:
                database.execute("PRAGMA journal_mode = DELETE")

    @contextmanager
    def _transaction(self, wait_s: float = 20) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=wait_s)) as database, database:
            yield database

    def _query(self, sql: str, *values: str) -> list[tuple[Any, ...]]:
        with self._transaction() as database:
            return database.execute(sql, values).fetchall()


@contextmanager
def _client(uri: str, *pragmas: str) -> Iterator[MlflowClient]:
    """MLflow keeps its connections for good; these close, as the file may be moved or deleted."""
    from sqlalchemy import Engine, event, make_url

    url, engines = make_url(uri), set()

    def prepare(connection: Any) -> None:
        if connection.engine.url == url and not connection.info.get("prepared"):
            connection.info["prepared"] = True
            engines.add(connection.engine)
            for pragma in pragmas:
                connection.connection.execute(f"PRAGMA {pragma}")

    event.listen(Engine, "engine_connect", prepare)
    try:
        yield connect(uri)
    finally:
        event.remove(Engine, "engine_connect", prepare)
        for engine in engines:
            engine.dispose()
