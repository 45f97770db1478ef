"""Finds the categories that a network would only memorise.

Their tables hold little but their own rows' targets. Trees that reuse such a table trust it over
the real signals, and the network itself has to stop before it has learned the rest.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from catgrid.design import Coded, Design, Target
from catgrid.models.inputs import Parts, ridge

# A table is harmless if it is small, or if its levels have this many rows on average.
FEW_LEVELS = 20
MANY_ROWS = 300
EVIDENCE = 3.0  # standard deviations
SHUFFLES = 20


def useless(
    X: Design, target: Target, parts: Parts, losses: Callable[[Design, Target], np.ndarray]
) -> tuple[str, ...]:
    """The categories to ignore, given the row losses of a network fitted on the first part.

    A category stays if hiding it clearly raises the loss on the second part. It also stays if
    hiding it raises the loss at all, and its levels differ by more than chance.
    """
    large = [column for column in X.coded if column.n_levels > max(FEW_LEVELS, len(X) / MANY_ROWS)]
    if not large:
        return ()
    held, truth = X.take(parts[1]), target.take(parts[1])
    before, found = losses(held, truth), []
    slopes, intercepts = ridge(X.numeric, target)
    residual = target.columns() - X.numeric @ slopes.astype(np.float32) - intercepts
    residual -= residual.mean(axis=0)
    for column in large:
        hidden = [replace(c, codes=c.codes * (c.name != column.name)) for c in held.coded]
        rise = losses(replace(held, coded=tuple(hidden)), truth) - before
        if target.time is not None:  # a level's rows at nearby times repeat one another
            rise = np.bincount(column.codes[parts[1]], rise)
        clear = rise.sum() > EVIDENCE * np.sqrt(np.square(rise).sum())
        if not clear and not (rise.sum() > 0 and _differs(column, residual)):
            found.append(column.name)
    return tuple(found)


def _differs(column: Coded, residual: np.ndarray) -> bool:
    """Whether the levels' means spread more than they do with the rows shuffled."""

    def between(codes: np.ndarray) -> float:
        sums, counts = replace(column, codes=codes).totals(residual)
        return (np.square(sums).sum(axis=1) / np.maximum(counts, 1)).sum()

    rng = np.random.default_rng(0)
    chance = [between(rng.permutation(column.codes)) for _ in range(SHUFFLES)]
    return bool(between(column.codes) > max(*chance, np.mean(chance) + EVIDENCE * np.std(chance)))
