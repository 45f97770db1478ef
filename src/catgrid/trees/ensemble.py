"""Fit a single tree, a forest or a boosted ensemble, a batch of trees at a time."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from catgrid.design import Design
from catgrid.trees import export
from catgrid.trees.binning import bin_design, row_signatures
from catgrid.trees.grower import grow
from catgrid.trees.model import Trees, as_columns, count_columns
from catgrid.trees.objective import Objective
from catgrid.trees.team import team
from catgrid.trees.workspace import Settings, allocate

LOOKED_UP_CELLS = 1 << 25  # held-out rows up to this size have their tables looked up only once
BATCH_SECONDS = 0.05  # keeps interrupts, early stopping and the clock responsive


@dataclass(frozen=True)
class Rows:
    """Checked data: `y` holds values or class numbers, and every weight is positive."""

    design: Design
    y: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Fit:
    trees: Trees
    importances: np.ndarray
    history: np.ndarray
    seconds: np.ndarray


def split_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights as a fraction times a whole number.

    The kernel multiplies by the second after rounding, so a weight of 3 is exactly three rows.
    """
    if weight.sum() <= max(4 * len(weight), 1 << 16) and (weight == weight.round()).all():
        return np.ones(len(weight)), weight.astype(np.int32)
    return weight, np.ones(len(weight), np.int32)


def draw_rows(rng: np.random.Generator, pool: np.ndarray, settings: Settings) -> np.ndarray:
    """With replacement for a forest, and otherwise without."""
    if settings.ensemble == "forest":
        return pool[rng.integers(len(pool), size=max(1, round(settings.subsample * len(pool))))]
    drawn = np.flatnonzero(rng.random(len(pool), np.float32) < settings.subsample)
    return pool[drawn if len(drawn) else rng.integers(len(pool), size=1)]


def grow_batches(
    train: Rows, objective: Objective, settings: Settings
) -> Iterator[tuple[Trees, np.ndarray]]:
    """Yield batches of trees, each with its splits' gains. Batching changes no tree."""
    binned = bin_design(train.design, settings.max_bins, settings.threads)
    fractions, repeats = split_weights(train.weight)
    y, start = objective.standardised(train.y)
    w = allocate(binned, train.design.width, y, fractions, start, objective.loss, settings)
    rng = np.random.default_rng(settings.seed)
    w.state["seed"], w.repeats[:] = rng.integers(1 << 62), repeats
    sampling = settings.ensemble == "forest" or settings.subsample < 1
    if sampling:  # from rows in a canonical order, so that the input's order does not matter
        order = np.lexsort([row_signatures(binned, train.design.width), train.y])
        pool = np.repeat(order, repeats[order])
    convert = export.oblivious if settings.shape == "oblivious" else export.branching
    precision = np.float64 if settings.ensemble == "single" else np.float32
    kernel, grown, size = grow.compiled_for(w, 0, 0), 0, 1
    with team(w.threads) as run:
        while grown < settings.n_trees:
            began, size = time.perf_counter(), min(size, settings.n_trees - grown)
            if sampling:
                w.repeats[:] = np.bincount(draw_rows(rng, pool, settings), minlength=len(y))
            run(lambda thread, size=size: kernel(w, thread, size))  # type: ignore[misc]
            roots = w.roots[: size + 1]
            nodes, values = w.nodes[: roots[-1]], w.values[: roots[-1]].astype(precision)
            gains = export.gains_by_feature(nodes, roots, binned)
            gains[:, 0] += grown
            grown += size
            if not sampling:
                pace = (time.perf_counter() - began) / size
                size = int(np.clip(BATCH_SECONDS / pace, 1, len(w.roots) - 1))
            yield convert(nodes, values, roots, binned), gains


class Watch:
    """Follows the loss on held-out rows, and says when it has stopped falling."""

    def __init__(self, held_out: Rows, objective: Objective, settings: Settings) -> None:
        self.rows, self.objective, self.threads = held_out, objective, settings.threads
        self.patience, self.design = settings.patience, held_out.design
        if len(self.design) * (width := count_columns(self.design)) <= LOOKED_UP_CELLS:
            self.design = Design(as_columns(self.design), ("",) * width)
        self.sums = np.zeros((len(objective.start), len(held_out.y)))
        self.history: list[float] = []
        self.best = 0

    def exhausted_by(self, batch: Trees) -> bool:
        for sums in batch.sums(self.design, np.arange(len(batch)) + 1, self.threads):
            count = len(self.history) + 1
            predicted = self.objective.predictions(self.sums + sums, count)
            self.history.append(self.objective.error(predicted, self.rows.y, self.rows.weight))
            if count == 1 or self.history[-1] < self.history[self.best - 1]:
                self.best = count
            if self.patience and count - self.best >= self.patience:
                return True
        self.sums += sums
        return False


def fit_trees(train: Rows, held_out: Rows | None, objective: Objective, settings: Settings) -> Fit:
    # One thread's CPU time is its wall time on an idle machine, and stays fair on a busy one.
    now = time.thread_time if settings.threads == 1 else time.perf_counter
    began = now()
    watch = Watch(held_out, objective, settings) if held_out else None
    batches, gains, counts, clock = [], [], [0], [0.0]
    for batch, batch_gains in grow_batches(train, objective, settings):
        finished = watch and watch.exhausted_by(batch)
        batches.append(batch)
        gains.append(batch_gains)
        counts.append(counts[-1] + len(batch))
        clock.append(now() - began)
        if finished:
            break
    kept = watch.best if watch and watch.patience else counts[-1]
    tree, feature, gain = np.concatenate(gains).T
    importances = np.bincount(feature.astype(int), gain * (tree < kept), train.design.width)
    return Fit(
        Trees.joined(batches, kept),
        importances / (importances.sum() or 1),
        np.array(watch.history if watch else [], np.float32),
        np.interp(np.arange(kept) + 1, counts, clock).astype(np.float32),
    )
