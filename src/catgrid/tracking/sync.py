"""Copy an experiment's records to MLflow. The records stay the source of truth."""

import shlex
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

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
        with store.draft(replace=True) as client:
            experiment = experiment_id(client, results.name, results, store.artifacts.as_uri())
            Mirror(client, experiment, "local", on_disk=True, draft=True).update(wanted)
        synced[results.name] = content
        write_json(stamp, {"format": FORMAT, "store": store.state(), "experiments": synced})


def _sync_shared(server: Server, folder: str, results: Results, wanted: list[Entry]) -> str:
    if fault := server.fault():
        raise Unreachable(server.public, fault)
    store = server.store
    with _explained(server.public, server.scrub), store.lock() if store else nullcontext():
        if store:
            store.repair()  # and no draft for the runs: it would hold up the file's other users
        client = connect(store.uri if store else server.uri)
        artifacts = store.artifacts.as_uri() if store else None
        experiment = experiment_id(client, server.experiment(results.name), results, artifacts)
        _settle(Mirror(client, experiment, folder, on_disk=bool(store)), wanted)
    return experiment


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
    except ImportError as error:
        raise Unreachable(place, f"a package that it needs is not installed ({error})") from None
    except Exception as error:  # each database driver and artifact store has errors of its own
        why = " ".join(scrub(str(error) or repr(error)).split())
        raise Unreachable(place, why[:400]) from None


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
