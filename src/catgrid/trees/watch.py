"""Follow the loss on held-out rows as trees are added, and say when it has stopped falling."""

import sys

import numpy as np

from catgrid.design import Design
from catgrid.trees.model import Trees, as_columns, count_columns
from catgrid.trees.objective import Objective
from catgrid.trees.settings import Rows, Settings

WATCHED_CELLS = 1 << 25  # most held-out values, looked up or predicted, to keep at once
CACHED_CELLS = 1 << 15  # predictions that are scored together


class Watch:
    def __init__(self, held_out: Rows, objective: Objective, settings: Settings) -> None:
        self.rows, self.objective, self.threads = held_out, objective, settings.threads
        self.patience, self.design = settings.patience, held_out.design
        if len(self.design) * (width := count_columns(self.design)) <= WATCHED_CELLS:
            self.design = Design(as_columns(self.design), ("",) * width)
        self.sums = np.zeros((len(objective.start), len(held_out.y)))
        self.history: list[float] = []
        self.best = 0

    def needed(self) -> int:
        """How many more trees must be grown even if none of them helps; at 0, boosting stops."""
        return self.best + (self.patience or sys.maxsize) - len(self.history)

    def follow(self, batch: Trees) -> None:
        """Score the held-out rows after each tree of the next batch."""
        for stops in _pieces(np.arange(len(batch)) + 1, WATCHED_CELLS // self.sums.size):
            sums = batch.sums(self.design, stops, self.threads)
            sums += self.sums
            last = sums[-1].copy()
            for stages in _pieces(sums, CACHED_CELLS // self.sums.size):
                counts = len(self.history) + 1 + np.arange(len(stages))
                errors = self.objective.errors(stages, counts, self.rows.y, self.rows.weight)
                self.history += errors.tolist()
        self.sums, self.best = last, int(np.argmin(self.history)) + 1


def _pieces(array: np.ndarray, size: int) -> list[np.ndarray]:
    return [array[start : start + max(1, size)] for start in range(0, len(array), max(1, size))]
