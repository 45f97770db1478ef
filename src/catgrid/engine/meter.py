"""Measures time and memory."""

import ctypes
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from catgrid.engine.recipe import Recipe


class Stopwatch:
    """Processor time for one CPU thread, which other jobs barely disturb; else elapsed time."""

    def __init__(self, recipe: Recipe) -> None:
        alone = recipe.threads == 1 and recipe.device == "cpu"
        self.clock = time.process_time if alone else time.perf_counter
        self.last = self.clock()

    def lap(self) -> float:
        before, self.last = self.last, self.clock()
        return self.last - before


def used_mb() -> float:
    return psutil.Process().memory_info().rss / 1e6


def reset_peak() -> None:
    """Forget the peak, and give back what earlier runs freed. Only Linux can."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")


def peak_mb() -> float:
    """The most memory since `reset_peak`. Where the system cannot tell, the memory in use."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    return used_mb()
