"""Fit a single tree, a forest or a boosted ensemble, a batch of trees at a time."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from catgrid.design import Design
from catgrid.trees import export
from catgrid.trees.binning import bin_design
from catgrid.trees.grower import grow
from catgrid.trees.model import Trees
from catgrid.trees.objective import Objective
from catgrid.trees.team import team
from catgrid.trees.workspace import Settings, allocate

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


def draw_rows(rng: np.random.Generator, rows: int, settings: Settings) -> np.ndarray:
    """How often each row is drawn: with replacement for a forest, and otherwise without."""
    if settings.ensemble == "forest":
        draws = rng.integers(rows, size=max(1, round(settings.subsample * rows)))
        return np.bincount(draws, minlength=rows)
    drawn = rng.random(rows, np.float32) < settings.subsample
    drawn[rng.integers(rows)] |= not drawn.any()
    return drawn


def grow_batches(
    train: Rows, objective: Objective, settings: Settings
) -> Iterator[tuple[Trees, np.ndarray]]:
    """Yield batches of trees, each with its splits' gains. The trees don't depend on the batching."""
    binned = bin_design(train.design, settings.max_bins, settings.threads)
    fractions, repeats = split_weights(train.weight)
    y, start = objective.standardised(train.y)
    w = allocate(binned, train.design.width, y, fractions, start, objective.loss, settings)
    rng = np.random.default_rng(settings.seed)
    w.state["seed"], w.repeats[:] = rng.integers(1 << 62), repeats
    sampling = settings.ensemble == "forest" or settings.subsample < 1
    convert = export.oblivious if settings.shape == "oblivious" else export.branching
    precision = np.float64 if settings.ensemble == "single" else np.float32
    kernel, grown, size = grow.compiled_for(w, 0, 0), 0, 1
    with team(w.threads) as run:
        while grown < settings.n_trees:
            began, size = time.perf_counter(), min(size, settings.n_trees - grown)
            if sampling:
                w.repeats[:] = repeats * draw_rows(rng, len(y), settings)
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
        self.patience = settings.patience if settings.ensemble == "boosted" else None
        self.sums = np.zeros((len(objective.start), len(held_out.y)))
        self.history: list[float] = []
        self.best = 0

    def exhausted_by(self, batch: Trees) -> bool:
        for sums in batch.sums(self.rows.design, np.arange(len(batch)) + 1, self.threads):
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
    began = time.perf_counter()
    watch = Watch(held_out, objective, settings) if held_out else None
    batches, gains, counts, clock = [], [], [0], [0.0]
    for batch, batch_gains in grow_batches(train, objective, settings):
        finished = watch and watch.exhausted_by(batch)
        batches.append(batch)
        gains.append(batch_gains)
        counts.append(counts[-1] + len(batch))
        clock.append(time.perf_counter() - began)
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
