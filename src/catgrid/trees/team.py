"""Threads: a team that meets at barriers inside one kernel, and spare ones that share a list.

A team lives for one fit, and a forked child starts spare threads of its own, so a process may fork
between calls.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba import types
from numba.extending import intrinsic

from catgrid.core.errors import CatgridError
from catgrid.trees.jit import at, kernel
from catgrid.trees.simd import emitting

Run = Callable[[Callable[[int], Any]], None]
SPINS = 2000  # about a microsecond, after which a waiting thread offers its core to others
YIELD = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
sched_yield = types.ExternalFunction(YIELD, types.int32())


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 every core, -2 all but one."""
    if n_jobs == 0:
        raise CatgridError("n_jobs is 0. Give a number of threads, or -1 for every core.")
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    return max(1, (os.process_cpu_count() or 1) + 1 + n_jobs)


@contextmanager
def team(size: int) -> Iterator[Run]:
    """Yield a function that calls `task(thread)` on every thread and waits for them all."""
    if size == 1:
        yield lambda task: task(0)
        return
    # An interrupt must not leave some threads in the kernel, waiting for one that never starts.
    gate = threading.Barrier(size)

    def run(task: Callable[[int], Any]) -> None:
        def member(thread: int) -> None:
            gate.wait()
            task(thread)

        list(pool.map(member, range(size)))

    with ThreadPoolExecutor(size) as pool:
        try:
            yield run
        finally:
            gate.abort()


@cache
def spare_threads() -> ThreadPoolExecutor:
    """Started on demand and kept, since starting one can take as long as a prediction."""
    return ThreadPoolExecutor(os.cpu_count(), "catgrid")


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=spare_threads.cache_clear)


def share(task: Callable[[int], None], items: range, threads: int) -> None:
    """Call `task` on every item. The caller works too, and waits for no thread to wake."""
    waiting = iter(items)

    def work() -> None:
        for item in waiting:
            task(item)

    others = [spare_threads().submit(work) for _ in range(min(threads, len(items)) - 1)]
    try:
        work()
    finally:
        deque(waiting, maxlen=0)  # after an error or interrupt, the others start nothing more
    for other in others:
        if not other.cancel():
            other.result()


@intrinsic
def take_ticket(_: Any, counter: Any) -> Any:
    return emitting(
        types.int64(counter), lambda b, kind, p: b.atomic_rmw("add", p, kind(1), "acq_rel")
    )


@intrinsic
def tickets_taken(_: Any, counter: Any) -> Any:
    return emitting(
        types.int64(counter), lambda b, kind, p: b.load_atomic(p, "acquire", 8, typ=kind)
    )


@kernel
def meet(w: Any, threads: int) -> None:
    """Wait until the whole team is here, unless `threads` is 1."""
    if threads > 1:
        counter, spins = at(w.tickets, 0), 0
        everyone = (take_ticket(counter) // threads + 1) * threads
        while tickets_taken(counter) < everyone:
            spins += 1
            if spins > SPINS:
                sched_yield()
