"""Fit a single tree, a forest or a boosted ensemble, a batch of trees at a time."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from catgrid.trees import export
from catgrid.trees.binning import Binned, bin_design, row_signatures
from catgrid.trees.grower import grow
from catgrid.trees.model import Trees
from catgrid.trees.objective import Objective
from catgrid.trees.settings import SOFTMAX, Rows, Settings, Task
from catgrid.trees.team import team
from catgrid.trees.watch import Watch
from catgrid.trees.workspace import Workspace, allocate

Batch = tuple[Trees, np.ndarray]  # with `export.gains_by_feature`
DIRECTIONS = 256
WHOLE_TABLE = 1024  # leaves; an oblivious tree stores more only if it has as many rows
BATCH_SECONDS = 0.05  # keeps interrupts, early stopping and the clock responsive


@dataclass(frozen=True)
class Fit:
    trees: Trees
    importances: np.ndarray
    history: np.ndarray
    seconds: np.ndarray


def directions(prior: np.ndarray, seed: int) -> np.ndarray:
    """Random rotations of the classes' gradients, one after another, for trees to take in turn.

    A rare class's gradient is scaled up, since a Newton step gains more from it.
    """
    rng, classes = np.random.default_rng(seed), len(prior)
    spread = np.sqrt(prior + 0.25 / classes)
    size = min(classes - 1, DIRECTIONS)
    drawn = rng.normal(size=(DIRECTIONS // size, classes, size + 1))
    drawn[:, :, 0] = spread  # along which scaled gradients sum to zero, so it is left out
    rotations = np.linalg.qr(drawn).Q[:, :, 1:].swapaxes(1, 2).reshape(-1, classes)
    return np.ascontiguousarray(rotations * spread.mean() / spread, np.float32)


def make_task(train: Rows, objective: Objective, settings: Settings) -> Task:
    """Whole weights multiply after rounding, so that a weight of 3 is exactly three rows."""
    weight, repeats = train.weight, np.ones(len(train.y))
    if weight.sum() <= max(4 * len(weight), 1 << 16) and (weight == weight.round()).all():
        weight, repeats = repeats, weight
    y, start = objective.standardised(train.y)
    sketch = (settings.sketch or 0) * (objective.loss == SOFTMAX)
    sketch *= sketch < len(start)
    return Task(
        objective.loss,
        np.array(y, np.float64),
        start,
        weight.astype(np.float32),
        repeats.astype(np.int32),
        sketch,
        directions(np.exp(start), settings.seed) if sketch else np.zeros((0, 0), np.float32),
    )


class Sampler:
    """Draws each tree's rows from a canonical order, so that the input's order does not matter."""

    def __init__(
        self, binned: Binned, y: np.ndarray, repeats: np.ndarray, settings: Settings
    ) -> None:
        order = np.lexsort([row_signatures(binned), y])
        self.pool, self.settings = np.repeat(order, repeats[order]), settings

    def draw(self, tree: int, workspace: Workspace) -> None:
        """With replacement for a forest, and otherwise without."""
        rng, size = np.random.default_rng([self.settings.seed, tree]), len(self.pool)
        if self.settings.ensemble == "forest":
            workspace.state["seed"] = rng.integers(1 << 62)
            drawn = rng.integers(size, size=round(self.settings.subsample * size))
        else:
            drawn = np.flatnonzero(rng.random(size, np.float32) < self.settings.subsample)
        rows = self.pool[drawn if len(drawn) else rng.integers(size, size=1)]
        workspace.repeats[:] = np.bincount(rows, minlength=len(workspace.y))


def harvest(w: Workspace, count: int, binned: Binned, settings: Settings) -> Batch:
    roots = w.roots[: count + 1]
    precision = np.float64 if settings.ensemble == "single" else np.float32
    nodes, values = w.nodes[: roots[-1]], w.values[: roots[-1]].astype(precision)
    if settings.shape != "oblivious":
        trees = export.branching(nodes, values, roots, binned)
    elif 2**settings.depth > max(WHOLE_TABLE, len(w.y)):
        trees = export.branching(nodes, values, roots, binned, by_level=True)
    else:
        trees = export.oblivious(nodes, values, roots, binned)
    return trees, export.gains_by_feature(nodes, roots, binned)


def grow_forest(
    binned: Binned, task: Task, sampler: Sampler, settings: Settings
) -> Iterator[Batch]:
    """Each thread grows trees of its own."""
    threads = min(settings.threads, settings.n_trees)
    tasks = [task._replace(repeats=task.repeats.copy()) for _ in range(threads)]
    spaces = [allocate(binned, own, settings, 1)[0] for own in tasks]
    kernel, grown = grow.compiled_for(spaces[0], 0, 1), {}

    def grow_one(first: int, thread: int) -> None:
        if first + thread < settings.n_trees:
            sampler.draw(first + thread, spaces[thread])
            kernel(spaces[thread], 0, 1)
            grown[first + thread] = harvest(spaces[thread], 1, binned, settings)

    with team(threads) as run:
        for first in range(0, settings.n_trees, threads):
            run(partial(grow_one, first))
            yield from (grown.pop(tree) for tree in sorted(grown))


def grow_in_turn(
    binned: Binned, task: Task, sampler: Sampler | None, settings: Settings, watch: Watch | None
) -> Iterator[Batch]:
    """Threads share each tree. How many trees a batch holds changes none of them."""
    spaces = allocate(binned, task, settings, settings.threads)
    for w in spaces:
        w.state["seed"] = settings.seed
    kernel, grown, size = grow.compiled_for(w, 0, 1), 0, 1

    def grow_some(first: int, last: int, thread: int) -> None:
        kernel(spaces[thread], first, last)

    with team(len(spaces)) as run:
        while grown < settings.n_trees:
            began = time.perf_counter()
            size = min(size, settings.n_trees - grown, watch.needed() if watch else size)
            if sampler:
                for tree in range(size):
                    sampler.draw(grown + tree, w)
                    run(partial(grow_some, tree, tree + 1))
            else:
                run(partial(grow_some, 0, size))
            grown, pace = grown + size, (time.perf_counter() - began) / size
            yield harvest(w, size, binned, settings)
            size = int(np.clip(BATCH_SECONDS / pace, 1, len(w.roots) - 1))


def grow_batches(
    train: Rows, objective: Objective, settings: Settings, watch: Watch | None
) -> Iterator[Batch]:
    if (bins := settings.max_bins) not in train.binned:
        train.binned[bins] = bin_design(train.design, bins, settings.threads)
    binned, task = train.binned[bins], make_task(train, objective, settings)
    if settings.ensemble == "forest":
        return grow_forest(binned, task, Sampler(binned, train.y, task.repeats, settings), settings)
    sampler = Sampler(binned, train.y, task.repeats, settings) if settings.subsample < 1 else None
    return grow_in_turn(binned, task, sampler, settings, watch)


def fit_trees(
    train: Rows,
    held_out: Rows | None,
    objective: Objective,
    settings: Settings,
    keep_all: bool = False,
) -> Fit:
    # One thread's CPU time is its wall time on an idle machine, and stays fair on a busy one.
    now = time.thread_time if settings.threads == 1 else time.perf_counter
    began = now()
    watch = Watch(held_out, objective, settings) if held_out else None
    batches, gains, counts, clock = [], [], [0], [0.0]
    for batch, batch_gains in grow_batches(train, objective, settings, watch):
        if watch:
            watch.follow(batch)
        batches.append(batch)
        batch_gains[:, 0] += counts[-1]
        gains.append(batch_gains)
        counts.append(counts[-1] + len(batch))
        clock.append(now() - began)
        if watch and not watch.needed():
            break
    kept = watch.best if watch and watch.patience and not keep_all else counts[-1]
    tree, feature, gain = np.concatenate(gains).T
    importances = np.bincount(feature.astype(int), gain * (tree < kept), train.design.width)
    return Fit(
        Trees.joined(batches, kept),
        importances / (importances.sum() or 1),
        np.array(watch.history if watch else []),
        np.interp(np.arange(kept) + 1, counts, clock).astype(np.float32),
    )
