"""Grow trees level by level.

Threads that share a tree each search their own columns and exchange their best splits. On a tall
table they divide the rows too. On a short one each repeats the work on rows privately, which costs
less than moving histograms between cores' caches.
"""

from functools import partial
from typing import Any

from catgrid.trees.gradients import refresh_gradients
from catgrid.trees.histograms import sum_shards
from catgrid.trees.jit import Entry, kernel
from catgrid.trees.leaves import inherit_where_light, take_steps
from catgrid.trees.nodes import adopt_splits, advance, plant, reopen, sprout
from catgrid.trees.partition import partition
from catgrid.trees.precision import average_exactly
from catgrid.trees.references import by_reference
from catgrid.trees.search import CHOSEN, EVERY, SAMPLED, search
from catgrid.trees.settings import MEAN
from catgrid.trees.team import meet
from catgrid.trees.workspace import LEVELWISE, OBLIVIOUS, Workspace

NOTICE = (
    "catgrid is compiling its tree grower for this processor. That takes a few seconds, and the "
    "result is cached."
)


@kernel
def choose_splits(w: Any) -> None:
    """Search the sampled columns; all of them if none served; then a levelwise level's cuts."""
    state = w.state
    for scope in range(SAMPLED, CHOSEN + 1):
        if scope == EVERY and (w.colsample >= 1 or state.unsplit == 0):
            continue
        if scope == CHOSEN:
            if w.shape != LEVELWISE or state.unsplit:
                break
            reopen(w)
        state.board = 1 - state.board  # a slower thread may still be reading the other one
        search(w, scope)
        meet(w, w.threads)
        adopt_splits(w, scope)


@partial(Entry, notice=NOTICE)
def grow(workspace: Workspace, first: int, last: int) -> None:
    """Grow some trees of a batch. Tree t's nodes start at `roots[t]`, parents first."""
    w, state = by_reference(workspace), workspace.state
    for tree in range(first, last):
        root = w.roots[tree]
        refresh_gradients(w, root)
        plant(w, root)
        while state.frontier:
            if w.tall:
                sum_shards(w)
                meet(w, w.parts)
            choose_splits(w)
            sprout(w)
            partition(w)
            advance(w)
        if w.loss == MEAN:
            average_exactly(w, root)
        else:
            take_steps(w, root)
        if w.shape == OBLIVIOUS:
            inherit_where_light(w, root)
        w.roots[tree + 1] = state.nodes
