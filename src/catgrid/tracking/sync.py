"""Copy an experiment's records to MLflow. The records stay the source of truth."""

import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from catgrid.core.errors import CatgridError
from catgrid.core.files import digest, locked, read_json, sha256, write_json
from catgrid.engine.record import Record
from catgrid.engine.results import Results
from catgrid.saved.model_folder import DATA
from catgrid.tracking.server import VARIABLE, Server, configured, user
from catgrid.tracking.store import NAME, Store
from catgrid.tracking.wanted import Wanted, wanted_runs

SYNCED, IDENTITY, FORMAT = ".mlflow-synced.json", ".mlflow-folder.json", 1


class Unreachable(CatgridError):
    """The tracking store took no runs, or only some. The results are unharmed."""

    def __init__(self, place: object, why: str) -> None:
        super().__init__(
            f"Could not log to MLflow at {place}: {why.rstrip('.')}. The results and tables are "
            f"kept. Once that is put right (see {VARIABLE}), the same command replays the logging."
        )


def sync(results: Results, root: Path, superseded: Callable[[], Iterable[Record]] = tuple) -> str:
    """Give every cell and record exactly one run, and return a line that says where they went."""
    root = root.resolve()
    if not (server := configured()):
        name = _sync_own(Store(root / NAME), results, lambda: wanted_runs(results, superseded()))
        return f"Logged {name} to MLflow."
    if fault := server.fault():
        raise Unreachable(server.public, fault)
    # Superseded records may be in another table's experiment.
    wanted = partial(wanted_runs, results, ())
    with locked(root / f"{IDENTITY}.lock"), _explained(server.public, server.scrub):
        return _sync_shared(server, _identity(root), results, wanted)


def _name(results: Results) -> str:
    """A comparison is named after its file, or else after its target."""
    if results.name != "compare":
        return results.name
    task = next(iter(results.tasks.values()))
    about, is_file = task.data.about, (task.config.get("table") or {}).get("path")
    return about.title if is_file else f"{about.target} in {about.title}"


def _sync_own(store: Store, results: Results, wanted: Wanted) -> str:
    """Unless the results or the file changed since the last time, MLflow is not even imported."""
    stamp, name = store.path.with_name(SYNCED), _name(results)
    files = [results.folder / "report.html", results.folder / "model" / DATA]
    runs = [digest(run.key, run.metrics, run.tags, run.roles) for run in wanted()]
    content = digest(name, runs, [sha256(file) for file in files if file.is_file()])
    with _explained(store.path), store.lock():
        last = _read(stamp)
        synced = last["experiments"] if last.get("store") == store.state() else {}
        if synced.get(results.name) == content:
            return name
        from catgrid.tracking import experiments, moves, reconcile

        with moves.editing(store, replace=True) as client:
            # An --out folder has one experiment, which takes the name of the latest table.
            earlier = name != results.name and experiments.own_experiments(client, results.name)
            if earlier and client.get_experiment_by_name(name) is None:
                client.rename_experiment(experiments.restored(client, earlier[0]), name)
            number = experiments.experiment_id(client, name, results, store)
            reconcile.Reconciler(client, number, "local", on_disk=True, draft=True).update(
                wanted, results
            )
        synced[results.name] = content
        write_json(stamp, {"format": FORMAT, "store": store.state(), "experiments": synced})
    return name


def _sync_shared(server: Server, folder: str, results: Results, wanted: Wanted) -> str:
    from catgrid.tracking import experiments, moves
    from catgrid.tracking.client import MlflowClient
    from catgrid.tracking.reconcile import CLAIM, Reconciler

    with store.lock() if (store := server.store) else nullcontext():
        if store:
            moves.repair(store)  # and no draft for the runs: it would hold up other users
        client = MlflowClient(store.uri if store else server.uri)
        # Runs cannot change experiments, so a folder with some under the plain name stays there.
        plain = client.get_experiment_by_name(server.experiment(results.name))
        stays = plain and client.search_runs([plain.experiment_id], f"tags.`{CLAIM}{folder}` != ''")
        name = plain.name if stays else server.experiment(_name(results))
        number = experiments.experiment_id(client, name, results, store)
        Reconciler(client, number, folder, on_disk=bool(store)).update(wanted, results)
    if server.is_http:
        return f"Logged {name} to MLflow: {experiments.runs_link(server.public, number)}"
    advice = " Open it with: catgrid ui" if store else ""
    return f"Logged {name} to MLflow at {server.public}.{advice}"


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
    except OSError, ValueError:
        return {}
    return saved if saved.get("format") == FORMAT else {}
