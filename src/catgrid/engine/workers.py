"""Processes that fit models, so that a crash, a thread count or a seed stays out of the caller's.

They are started afresh and never forked, which macOS and Windows need.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from catgrid.core.errors import CatgridError
from catgrid.core.files import digest

IDLE_S = 300  # after which a worker that was kept for another call ends
THREADED = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMEXPR_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")


class Crashed(CatgridError):
    """A step raised an unexpected error, or its process died."""


class Stopped(Exception):
    """The workers were ended, so the step has no result."""


def thread_limits(threads: int) -> dict[str, str]:
    """Results depend on the thread count, so it never follows the number of cores."""
    return {f"{library}_THREADS": str(threads) for library in THREADED}


class Worker:
    """One process, started on first use and again after a crash."""

    def __init__(self, threads: int) -> None:
        self.threads, self.log = threads, os.devnull
        self.loaded: set[str] = set()  # the models whose libraries it has imported
        self._pool: Any = None
        self._stopped, self._lock = False, threading.Lock()

    def call(self, step: str, task: Any, *arguments: Any) -> Any:
        """`step(task, *arguments)`. The step goes by name, so that only the worker imports it."""
        name = task and task.identity
        try:
            return self._submit(step, name, None, arguments)
        except _NoTask:  # it is sent once, and not with every run
            return self._submit(step, name, task, arguments)

    def _submit(self, *message: Any) -> Any:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        with self._lock:
            if self._stopped:
                raise Stopped
            if self._pool is None:
                # A large table is no leak, and the user's scripts must not shadow a library.
                env = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15", "PYTHONSAFEPATH": "1"}
                env |= thread_limits(self.threads)
                start = {"initializer": _start, "initargs": (os.getpid(),)}
                self._pool = ProcessPoolExecutor(1, timeout=IDLE_S, env=env, **start)
            pool = self._pool
        try:
            return pool.submit(_serve, self.log, *message).result()
        except (BrokenProcessPool, RuntimeError) as error:
            time.sleep(0.2)  # a signal to the whole process group reaches the caller meanwhile
            if self._stopped:
                raise Stopped from None
            self._end()
            raise Crashed(_cause(str(error))) from None

    def _end(self) -> None:
        with self._lock:
            pool, self._pool, self.loaded = self._pool, None, set()
        if pool:
            pool.shutdown(kill_workers=True)

    def stop(self) -> None:
        self._stopped = True
        self._end()


def _cause(message: str) -> str:
    code = message.partition("exit codes of the workers are {")[2].partition("}")[0]
    hint = ", most likely for lack of memory" if "SIGKILL" in code else ""
    return f"its process was ended{f' by {code}' * bool(code)}{hint}"


_kept: list[tuple[list[Worker], dict[str, Any]]] = []
if hasattr(os, "register_at_fork"):  # a fork has none of the threads that talk to them
    os.register_at_fork(after_in_child=_kept.clear)


@contextmanager
def workers(
    count: int, threads: int, log: Path | None = None, keep: dict[str, str] | None = None
) -> Iterator[list[Worker]]:
    """Workers that write their output to `log`, and end with the block.

    With `keep`, the hashes of the code that they will import, they wait a while for another block,
    which then skips the imports, provided that neither this code nor what they inherit has changed.
    """
    if multiprocessing.current_process().daemon:
        raise CatgridError(
            "catgrid starts processes of its own, which a worker of multiprocessing.Pool may not. "
            "Use concurrent.futures or joblib."
        )
    if multiprocessing.parent_process():  # which waits for its children when it ends
        keep = None
    # Libraries set such variables for themselves when the caller imports them.
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("_", "KMP_"))}
    state = {"inherited": digest(threads, sys.path, str(Path.cwd()), variables)}
    state |= keep or {}
    team, before = _kept.pop() if _kept and keep else ([], {})
    if any(before.get(name, value) != value for name, value in state.items()):
        _stop(team)
        team, before = [], {}
    team += [Worker(threads) for _ in range(count - len(team))]
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
    for worker in team:
        worker.log = str(log or os.devnull)
    try:
        yield team[:count]
    except BaseException:
        _stop(team)
        raise
    if keep:
        _kept.append((team, before | state))
    else:
        _stop(team)


def _stop(team: list[Worker]) -> None:
    for worker in team:
        worker.stop()


# What follows runs in the worker.


class _NoTask(Exception):
    pass


_held: dict[str, Any] = {}


def _start(parent: int) -> None:
    import psutil

    def end_with_caller() -> None:
        with suppress(psutil.Error):
            caller = psutil.Process(parent)
            while caller.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller decides what Ctrl-C ends
    threading.Thread(target=end_with_caller, daemon=True).start()
    gc.set_threshold(50_000)  # or collecting takes a quarter of the time that imports do
    # Output goes to the log from here on, but a notice that explains a wait is for the user.
    with suppress(OSError):
        notices = logging.StreamHandler(os.fdopen(os.dup(2), "w"))
        notices.setFormatter(logging.Formatter("\r\x1b[K" * os.isatty(2) + "%(message)s"))
        logging.getLogger("catgrid").addHandler(notices)


def _serve(log: str, step: str, name: str | None, task: Any, arguments: tuple) -> Any:
    if task is not None:
        _held.clear()
        _held[task.identity] = task
    if name and name not in _held:
        raise _NoTask
    with Path(log).open("ab") as stream:
        for output in (1, 2):
            os.dup2(stream.fileno(), output)
    began = time.process_time()
    try:
        return resolve_name(step)(*[_held[name]] if name else [], *arguments)
    except CatgridError:
        raise
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        raise Crashed(f"{type(error).__name__}: {error}") from None
    finally:
        print(f"{step} took {time.process_time() - began:.2f} CPU seconds", flush=True)
