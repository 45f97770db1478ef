"""Measures time and memory."""

import resource
import sys
import time
from typing import Any


class Stopwatch:
    """Processor time for one CPU thread, which other jobs barely disturb; else elapsed time."""

    def __init__(self, run: dict[str, Any]) -> None:
        alone = run["threads"] == 1 and run["device"] == "cpu"
        self.clock = time.process_time if alone else time.perf_counter
        self.last = self.clock()

    def lap(self) -> float:
        before, self.last = self.last, self.clock()
        return self.last - before


def peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
