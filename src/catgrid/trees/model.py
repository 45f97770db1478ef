"""Fitted trees as plain arrays, and their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catgrid.core.errors import CatgridError
from catgrid.design import Design
from catgrid.trees.binning import read_only
from catgrid.trees.objective import Objective
from catgrid.trees.prediction import TILE, sum_trees
from catgrid.trees.simd import SMALL_TABLE
from catgrid.trees.team import share
from catgrid.trees.workspace import aligned

FORMAT = 1
SPLIT = np.dtype([("column", np.int32), ("threshold", np.float32), ("test", np.uint8)])
THREAD_WORK = 1_000_000  # rows x trees x outputs that make a thread worth waking
CHUNK_CELLS = 1 << 21  # tables are looked up for this many values at a time


def count_columns(design: Design) -> int:
    return len(design.names) + sum(1 if c.table is None else c.width for c in design.coded)


def as_columns(design: Design) -> np.ndarray:
    """What splits test: numeric columns, tables' dimensions, and a one-hot category's code."""
    blocks = [c.codes[:, None] if c.table is None else c.table[c.codes] for c in design.coded]
    matrix = np.hstack([design.numeric, *blocks], dtype=np.float32) if blocks else design.numeric
    return read_only(matrix)


@dataclass(eq=False)
class Trees:
    """Tree t has the splits from `starts[t, 0]` and the leaves from `starts[t, 1]` on.

    Oblivious trees have a split per level and no `children`, unless most of their leaves would be
    empty. In the others a child is the number of a split within its tree, or the complement of a
    leaf's.
    """

    splits: np.ndarray  # of SPLIT
    children: np.ndarray  # int32, (splits, 2)
    values: np.ndarray  # (leaves, outputs)
    starts: np.ndarray  # int64, (trees + 1, 2)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (found := state.pop("format", None)) != FORMAT:
            raise CatgridError(
                f"These trees were saved in format {found}, and this catgrid reads {FORMAT}. "
                "Load them with the version that saved them, or fit again."
            )
        # Copied if read-only, as from a memory map, which would need kernels of its own.
        vars(self).update({name: np.require(a, None, ["C", "W", "E"]) for name, a in state.items()})

    @classmethod
    def joined(cls, batches: Sequence[Trees], count: int) -> Trees:
        """The first `count` trees of several batches."""
        sizes = np.concatenate([np.diff(batch.starts, axis=0) for batch in batches])[:count]
        starts = np.cumsum(np.vstack([[0, 0], sizes]), axis=0)
        splits, leaves = starts[-1]
        return cls(
            np.concatenate([batch.splits for batch in batches])[:splits],
            np.concatenate([batch.children for batch in batches])[:splits],
            np.concatenate([batch.values for batch in batches])[:leaves],
            starts,
        )

    def first(self, count: int) -> Trees:
        return self.joined([self], count)

    def small_tables(self) -> np.ndarray:
        """The leaves by output, with room to read past the last; no rows if a tree is too large."""
        leaves, outputs = self.values.shape
        if self.values.dtype != np.float32 or np.diff(self.starts[:, 1]).max() > SMALL_TABLE:
            return np.empty((0, 0), np.float32)
        tables = np.zeros((outputs, leaves + SMALL_TABLE), np.float32)
        tables[:, :leaves] = self.values.T
        return tables

    def sums(self, design: Design, stops: np.ndarray, threads: int = 1) -> np.ndarray:
        """(stages, outputs, rows): the sums of the first `stops` trees, for ascending stops."""
        rows, width = len(design), count_columns(design)
        outputs, stops = self.values.shape[1], np.array(stops, np.int64)
        used = np.flatnonzero(np.bincount(self.splits["column"]))
        trees = (self.splits, self.children, self.values, self.small_tables(), self.starts, stops)
        threads = max(1, min(threads, rows * (int(stops[-1]) * outputs + width) // THREAD_WORK))
        step = max(TILE, min(CHUNK_CELLS // width, -(-rows // threads)))
        out = np.empty((len(stops), outputs, rows))

        def sum_chunk(start: int) -> None:
            matrix = as_columns(design.take(slice(start, start + step)))
            tile, leaves = aligned((width, TILE), np.float32), aligned((2, TILE), np.int32)
            sums = aligned((outputs, TILE), np.float64)
            sum_trees(matrix, used, *trees, out, start, tile, leaves, sums)

        share(sum_chunk, range(0, rows, step), threads)
        return out


@dataclass(frozen=True)
class Ensemble:
    """One tree or many, and what their sum stands for."""

    trees: Trees
    objective: Objective
    columns: int
    threads: int = 1

    def predict(self, X: Design) -> np.ndarray:
        if (found := count_columns(X)) != self.columns:  # the kernels check nothing
            raise CatgridError(f"The trees were fitted on {self.columns} columns, not {found}.")
        count = len(self.trees)
        return self.objective.predictions(
            self.trees.sums(X, np.array([count]), self.threads)[0], count
        )
