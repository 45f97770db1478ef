"""Serve MLflow's pages for a results folder, on loopback only."""

from __future__ import annotations

import errno
import os
import socket
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn  # before MLflow, which checks Host and Origin only if it finds a server loaded

from catgrid.core.errors import CatgridError
from catgrid.tracking.client import connect
from catgrid.tracking.mirror import own_experiments
from catgrid.tracking.page import runs_link
from catgrid.tracking.server import VARIABLE, configured
from catgrid.tracking.store import NAME, Store

if TYPE_CHECKING:
    from mlflow.entities import Experiment

HOST = "127.0.0.1"
PORTS_TRIED = 20
ADVICE = (
    "Name the results folder, or compare's --out: catgrid ui FOLDER. If the store was deleted, "
    "the experiment's command rebuilds it."
)


def open_ui(root: Path | None, port: int = 5000) -> None:
    """Print the link to the runs table, and serve it until interrupted."""
    server = configured()
    if server is None or (root and (root / NAME).is_file()):
        store, name = find_store(root)
    elif server.is_http:
        print(f"{VARIABLE} is set. The runs are at {runs_link(server.public, None)}")
        return
    elif server.store:
        store, name = server.store, None
    else:
        raise CatgridError(
            f"{VARIABLE} is neither a web address nor a SQLite file. Serve it with "
            f'`mlflow server --backend-store-uri "${VARIABLE}"`, or unset it.'
        )
    experiments = _experiments(store, name)
    with listen(port) as listener:
        taken = listener.getsockname()[1]
        base = f"http://{HOST}:{taken}"
        lines = [f"Port {port} is in use, so this is on {taken}."] * (port not in (0, taken))
        lines += [f"{each.name}: {runs_link(base, each.experiment_id)}" for each in experiments]
        lines.append(f"Serving {store.path} at {base}. Press Ctrl+C to stop.")
        _serve(store, listener, "\n".join(lines))


def find_store(root: Path | None) -> tuple[Store, str | None]:
    """This folder's store. If it lies beside the folder, also the experiment that it must hold."""
    start = (root or Path()).resolve()
    if not start.exists():
        raise CatgridError(f"{root} does not exist. Name the results folder, or compare's --out.")
    if start.is_file() and start.name == NAME:
        return Store(start), None
    places = [start, start / "results"] if root else [start / "results", start]
    if Store(start / NAME).lock_file.exists():  # it has, or had, a store of its own
        places = [start]
    elif root or (start / "runs.csv").exists():
        places.append(start.parent)
    for place in places:
        if (place / NAME).is_file():
            return Store(place / NAME), None if place.is_relative_to(start) else start.name
    raise CatgridError(f"There is no {NAME} in {' or '.join(map(str, places))}. {ADVICE}")


def listen(port: int) -> socket.socket:
    """A socket on this port, or on the next free one."""
    if not 0 <= port <= 65535:
        raise CatgridError(f"There is no port {port}. Choose one from 1024 to 65535.")
    ports = range(port, min(port + PORTS_TRIED, 65536))
    for candidate in ports:
        try:
            return socket.create_server((HOST, candidate))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise CatgridError(f"Cannot use port {candidate}: {error.strerror}.") from error
    raise CatgridError(f"Ports {port} to {ports[-1]} are all in use. Choose another with --port.")


def _experiments(store: Store, name: str | None) -> list[Experiment]:
    """catgrid's experiments in the repaired store: the one named, then the newest first."""
    try:
        if not store.is_sound():
            raise CatgridError(
                "it is missing or damaged. Run the experiment's command again: it rebuilds the "
                "store from the results, and trains nothing twice."
            )
        client = connect(store.uri)
        if ours := not name or name in {each.name for each in own_experiments(client)}:
            with suppress(OSError), store.lock():  # a read-only folder can still be browsed
                store.repair()
        found = [each for each in own_experiments(client) if each.lifecycle_stage == "active"]
    except Exception as error:  # SQLite's, SQLAlchemy's or MLflow's
        raise CatgridError(f"The MLflow store {store.path} cannot be opened: {error}") from error
    if not ours:
        raise CatgridError(f"{store.path.parent / str(name)} has no MLflow store. {ADVICE}")
    return sorted(found, key=lambda each: each.name != name)


def _serve(store: Store, listener: socket.socket, greeting: str) -> None:
    """Run MLflow's Flask app in this process.

    `mlflow server` forks workers that outlive a kill. It also adds the assistant, which runs
    commands for any local caller, and login nodes are shared.
    """
    os.environ |= {
        VARIABLE: store.uri,
        "MLFLOW_REGISTRY_URI": store.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    warnings.filterwarnings("ignore", ".*wsgi.* is deprecated")
    with suppress(KeyboardInterrupt):
        from mlflow.server import app

        print(greeting, flush=True)
        config = uvicorn.Config(
            app, interface="wsgi", lifespan="off", log_level="warning", timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])
