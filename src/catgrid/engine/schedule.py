"""Hands work to workers, so that few of them have to import each library."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

from catgrid.engine.workers import Worker

WORTH_IMPORTING_S = 6  # of waiting work, for each worker that already has its library
LOOK_AGAIN_S = 0.25


@dataclass(eq=False)
class Work:
    library: str
    do: Callable[[Worker], object]
    after: Work | None = None
    started: float = 0.0
    done: bool = False
    imports: bool = False  # whether its worker first had to import the library


class _Queue:
    def __init__(self, works: Iterable[Work], team: list[Worker]) -> None:
        self.team, self.changed = team, threading.Condition()
        self.waiting: dict[str, list[Work]] = {}
        self.order: dict[Work, int] = {}
        for work in works:
            self.waiting.setdefault(work.library, []).append(work)
            self.order[work] = len(self.order)
        self.running: set[Work] = set()
        self.seconds: dict[str, float] = {}  # of each library's latest work

    def serve(self, worker: Worker) -> None:
        while work := self._take(worker):
            work.do(worker)
            with self.changed:
                self.running.remove(work)
                work.done, self.seconds[work.library] = True, self._elapsed(work)
                self.changed.notify_all()

    def _take(self, worker: Worker) -> Work | None:
        with self.changed:
            while any(self.waiting.values()):
                if work := self._choose(worker):
                    self.waiting[work.library].remove(work)
                    self.running.add(work)
                    work.started, work.imports = time.monotonic(), work.library not in worker.loaded
                    worker.loaded.add(work.library)
                    return work
                self.changed.wait(LOOK_AGAIN_S)
        return None

    def _choose(self, worker: Worker) -> Work | None:
        """The earliest work for a library that it has, or else one that is worth importing."""
        firsts = (
            next((work for work in works if not work.after or work.after.done), None)
            for works in self.waiting.values()
        )
        ready = sorted(filter(None, firsts), key=self.order.__getitem__)
        ready.sort(key=lambda w: -1 if w.library in worker.loaded else self._holders(w))
        return next((w for w in ready if w.library in worker.loaded or self._needs_help(w)), None)

    def _holders(self, work: Work) -> int:
        return sum(work.library in worker.loaded for worker in self.team)

    def _needs_help(self, work: Work) -> bool:
        running = (self._elapsed(w) for w in self.running if w.library == work.library)
        each = max([self.seconds.get(work.library, 0.0), *running])
        return each * len(self.waiting[work.library]) >= WORTH_IMPORTING_S * self._holders(work)

    @staticmethod
    def _elapsed(work: Work) -> float:
        """Less a generous allowance for imports, which say nothing about the next work."""
        return max(0.0, time.monotonic() - work.started - WORTH_IMPORTING_S * work.imports)

    def abandon(self) -> None:
        with self.changed:
            self.waiting.clear()
        for worker in self.team:
            worker.stop()


def share_out(works: Iterable[Work], team: list[Worker]) -> None:
    """Do all the work. An error or an interrupt ends the workers at once."""
    queue = _Queue(works, team)
    with ThreadPoolExecutor(len(team)) as threads:
        try:
            serving = [threads.submit(queue.serve, worker) for worker in team]
            for finished in wait(serving, return_when=FIRST_EXCEPTION).done:
                finished.result()
        except BaseException:
            queue.abandon()
            raise
