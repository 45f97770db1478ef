"""A temporary SQLite database that MLflow can open by an address.

SQLite keeps one without a name in memory, spills it to a file once it outgrows its cache, never
waits for the disk, and leaves nothing behind after a kill. But only one connection can reach it, so
a plugin that the address names hands that connection to SQLAlchemy.
"""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, CreateEnginePlugin, Engine, event
from sqlalchemy.dialects import plugins

CACHE_KB = 32_000
PLUGIN = "catgrid_scratch"

_open: dict[str | None, sqlite3.Connection] = {}  # by the name in their address


class Lent(sqlite3.Connection):
    def close(self) -> None:
        """Some of SQLAlchemy's pools, which MLflow's settings can choose, close after each use."""


class Lender(CreateEnginePlugin):
    def update_url(self, url: URL) -> URL:
        return url

    def engine_created(self, engine: Engine) -> None:
        def connect(*_: Any) -> sqlite3.Connection:
            return _open[engine.url.database]

        event.listen(engine, "do_connect", connect)


plugins.register(PLUGIN, __name__, Lender.__name__)


@contextmanager
def scratch_database() -> Iterator[tuple[sqlite3.Connection, str]]:
    """A new database, and its address. `mode=memory` makes SQLAlchemy keep to one connection."""
    name = f"file:{uuid.uuid4().hex}"
    connection = _open[name] = sqlite3.connect("", factory=Lent)
    try:
        connection.executescript(f"PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -{CACHE_KB}")
        yield connection, f"sqlite:///{name}?mode=memory&uri=true&plugin={PLUGIN}"
    finally:
        sqlite3.Connection.close(_open.pop(name))
