"""Serve MLflow's pages for a results folder, on loopback only."""

import errno
import os
import socket
import sqlite3
import warnings
from contextlib import suppress
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from catgrid.core.errors import CatgridError
from catgrid.tracking.client import configure
from catgrid.tracking.page import runs_link
from catgrid.tracking.server import VARIABLE, configured
from catgrid.tracking.store import NAME, Store

HOST = "127.0.0.1"
PORTS_TRIED = 20


def open_ui(root: Path | None, port: int = 5000) -> None:
    """Print the link to the runs table, and serve it until interrupted."""
    server = configured()
    if server and server.is_http:
        print(f"{VARIABLE} is set. The runs are at {runs_link(server.public, None)}")
        return
    store = server.store if server else find_store(root)
    if store is None:
        raise CatgridError(
            f"{VARIABLE} is neither a web address nor a SQLite file. Serve it with "
            f'`mlflow server --backend-store-uri "${VARIABLE}"`, or unset it.'
        )
    _prepare(store)
    with listen(port) as listener:
        _serve(store, listener, _greeting(store, root, port, listener.getsockname()[1]))


def find_store(root: Path | None) -> Store:
    """The store in this folder or, for an experiment's folder, beside it."""
    start = (root or Path()).resolve()
    if not start.exists():
        raise CatgridError(f"{root} does not exist. Name the results folder, or compare's --out.")
    places = [start, start / "results", start.parent] if root else [start / "results", start]
    if root is None and (start / "runs.csv").exists():
        places.append(start.parent)
    for place in places:
        if (place / NAME).is_file():
            return Store(place / NAME)
    raise CatgridError(
        f"There is no {NAME} in {' or '.join(map(str, places))}. Name the results folder, or "
        "compare's --out: catgrid ui FOLDER. If the store was deleted, the experiment's command "
        "rebuilds it."
    )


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


def _prepare(store: Store) -> None:
    try:
        if not store.is_sound():
            raise CatgridError(
                f"The MLflow store {store.path} is missing or damaged. Run the experiment's "
                "command again: it rebuilds the store from the results, and trains nothing twice."
            )
        with suppress(OSError), store.lock():  # a read-only folder can still be browsed
            store.follow_move()
    except sqlite3.Error as error:
        raise CatgridError(f"The MLflow store {store.path} cannot be opened: {error}.") from error


def _greeting(store: Store, root: Path | None, asked: int, port: int) -> str:
    experiments = store.experiments()
    if (named := (root or Path()).resolve().name) in experiments:
        experiments = {named: experiments[named]} | experiments
    base = f"http://{HOST}:{port}"
    lines = [f"Port {asked} is in use, so this is on {port}."] if asked not in (0, port) else []
    lines += [f"{name}: {runs_link(base, number)}" for name, number in experiments.items()]
    return "\n".join([*lines, f"Serving {store.path} at {base}. Press Ctrl+C to stop."])


def _serve(store: Store, listener: socket.socket, greeting: str) -> None:
    """Run MLflow's app in this process. `mlflow server` forks workers that outlive a kill."""
    configure()
    os.environ |= {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        # These are how `mlflow server` hands its options to its workers.
        "_MLFLOW_SERVER_FILE_STORE": store.uri,
        "_MLFLOW_SERVER_REGISTRY_STORE": store.uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": "mlflow-artifacts:/",
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": store.artifacts.as_uri(),
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
        "_MLFLOW_SGI_NAME": "uvicorn",
    }
    warnings.filterwarnings("ignore", "starlette.middleware.wsgi is deprecated")
    with suppress(KeyboardInterrupt):
        import uvicorn
        from mlflow.server.fastapi_app import app

        print(greeting, flush=True)
        config = uvicorn.Config(
            _without_assistant(app),
            lifespan="off",  # it only tidies up after the assistant and background jobs
            log_level="warning",
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([listener])


def _without_assistant(app: ASGIApp) -> ASGIApp:
    """MLflow's assistant runs commands for any local caller, and login nodes are shared."""
    from starlette.responses import Response

    async def filtered(scope: Scope, receive: Receive, send: Send) -> None:
        refused = "/mlflow/assistant" in scope["path"]
        await (Response(status_code=404) if refused else app)(scope, receive, send)

    return filtered
