"""Copy an experiment's records to MLflow. The records stay the source of truth."""

from __future__ import annotations

import shlex
import socket
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from catgrid.core.errors import CatgridError
from catgrid.core.files import digest, locked, read_json, write_json
from catgrid.engine.record import Record
from catgrid.engine.results import Results
from catgrid.tracking.client import connect
from catgrid.tracking.entries import Entry, entries
from catgrid.tracking.mirror import FORMAT, Mirror, experiment_id, user
from catgrid.tracking.page import runs_link
from catgrid.tracking.server import VARIABLE, Server, configured
from catgrid.tracking.store import NAME, Store

if TYPE_CHECKING:
    from mlflow import MlflowClient

SYNCED, IDENTITY = ".mlflow-synced.json", ".mlflow-folder.json"
PASSES = 6


class Unreachable(CatgridError):
    """The tracking store took no runs, or only some. The results are unharmed."""

    def __init__(self, place: object, why: str) -> None:
        super().__init__(
            f"Could not log to MLflow at {place}: {why.rstrip('.')}. The results and tables are "
            f"kept. Once that is put right (see {VARIABLE}), the same command replays the logging."
        )


def sync(results: Results, root: Path, superseded: Iterable[Record] = ()) -> str:
    """Give every record exactly one run, and return a line that says how to see them."""
    root, wanted = root.resolve(), entries(results, superseded)
    done = f"Logged {results.name} to MLflow"
    if not (server := configured()):
        _sync_own(Store(root / NAME), results, wanted)
        return f"{done}. Open it with: catgrid ui {shlex.quote(str(root))}"
    with locked(root / f"{IDENTITY}.lock"):
        experiment = _sync_shared(server, _identity(root), results, wanted)
    if server.is_http:
        return f"{done}: {runs_link(server.public, experiment)}"
    return f"{done} at {server.public}." + " Open it with: catgrid ui" * bool(server.store)


def _sync_own(store: Store, results: Results, wanted: list[Entry]) -> None:
    """Unless the entries or the file changed since the last time, MLflow is not even imported."""
    stamp = store.path.with_name(SYNCED)
    content = digest([(entry.key, entry.content, entry.roles) for entry in wanted])
    with _explained(store.path), store.lock():
        last = _read(stamp)
        synced = last["experiments"] if last.get("store") == store.state() else {}
        if synced.get(results.name) == content:
            return
        with store.open(replace=True) as client:
            _mirror(client, results, "local", store).update(wanted)
        synced[results.name] = content
        write_json(stamp, {"format": FORMAT, "store": store.state(), "experiments": synced})


def _sync_shared(server: Server, folder: str, results: Results, wanted: list[Entry]) -> str:
    if fault := server.fault():
        raise Unreachable(server.public, fault)
    with _explained(server.public, server.scrub):
        if store := server.store:
            with store.lock(), store.open(replace=False) as client:
                mirror = _mirror(client, results, folder, store)
                mirror.update(wanted)
        else:
            mirror = _mirror(connect(server.uri), results, folder, None)
            _settle(mirror, wanted)
    return mirror.experiment


def _mirror(client: MlflowClient, results: Results, folder: str, store: Store | None) -> Mirror:
    artifacts = store.artifacts.as_uri() if store else None
    experiment = experiment_id(client, results, artifacts)
    return Mirror(client, experiment, folder, on_disk=store is not None)


def _settle(mirror: Mirror, wanted: list[Entry]) -> None:
    """No lock reaches other machines, so look again until a pass finds nothing to add."""
    from mlflow.exceptions import MlflowException

    for left in reversed(range(PASSES)):
        try:
            if not mirror.update(wanted):
                return
        except MlflowException as error:
            # Another machine has just removed our run as a duplicate, or is writing to it too.
            if not left or error.error_code not in ("INVALID_PARAMETER_VALUE", "BAD_REQUEST"):
                raise


@contextmanager
def _explained(place: object, scrub: Callable[[str], str] = str) -> Iterator[None]:
    """Turn a store's faults into a message. Their tracebacks would show the whole address."""
    try:
        yield
    except Exception as error:
        library = type(error).__module__.partition(".")[0]
        if library in ("mlflow", "sqlalchemy") or isinstance(error, OSError | sqlite3.Error):
            raise Unreachable(place, " ".join(scrub(str(error)).split())[:400]) from None
        raise


def _identity(root: Path) -> str:
    """A name for this results folder, which it keeps when it moves, and a copy does not share."""
    here = {"format": FORMAT, "user": user(), "path": str(root)}
    saved = _read(root / IDENTITY)
    if saved.get("user") == here["user"]:
        if saved["path"] == here["path"]:
            return saved["id"]
        if _read(Path(saved["path"], IDENTITY)).get("id") != saved["id"]:
            here["id"] = saved["id"]
    name = str(here.setdefault("id", digest(socket.gethostname(), user(), str(root))[:10]))
    write_json(root / IDENTITY, here)
    return name


def _read(path: Path) -> dict[str, Any]:
    """These files only spare work, so one that is absent or from another version is empty."""
    try:
        saved = read_json(path)
    except (OSError, ValueError):
        return {}
    return saved if saved.get("format") == FORMAT else {}
