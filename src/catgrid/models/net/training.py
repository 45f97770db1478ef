"""The course of a fit: rounds with a look at the holdout, and then a few on all rows."""

import math
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from catgrid.design import Design, Target
from catgrid.models.inputs import SMALLEST_HOLDOUT, Parts, Scaler, holdout
from catgrid.models.loss import as_errors
from catgrid.models.net.function import NetFunction
from catgrid.models.net.learner import Learner, Rows
from catgrid.models.net.survey import Survey, survey
from catgrid.models.screening import useless

if TYPE_CHECKING:
    from catgrid.models.net.model import Net

MOST_WATCHED = 10_000  # rows
LAST_SHARE = 0.25  # of the rounds are added, on all rows
LAST_PACE = 0.4  # of the learning rate in those, for regression


def train(
    net: Net, X: Design, target: Target, widths: list[int] | None
) -> tuple[NetFunction, int, list[float]]:
    """The network, the rounds that it was trained for, and the holdout's loss per round."""
    rng, scaler = np.random.default_rng([net.seed, 1]), Scaler(X.numeric)
    X, everything = replace(X, numeric=scaler(X.numeric)), np.arange(len(X))
    parts = _parts(target, rng)
    fitted = rng.permutation(parts[0] if parts else everything)
    found = survey(X, target, fitted, net.bins, net.curves)
    learner, data = Learner(net, X, target, widths, found), Rows.of(X, target, found)
    rounds = last = learner.rounds
    history: list[float] = []
    if parts:
        learner, rounds, history = _watched(learner, data, parts)
        last = math.ceil(LAST_SHARE * rounds)
        if widths is not None:
            _screen(learner, X, target, parts, found)
    batches = learner.batches(data, everything)
    # At a lower rate a classifier grows more confident, and no rows are left to tell.
    pace = LAST_PACE if parts and not target.n_classes else 1.0
    for _ in range(last):
        learner.train(batches, pace)
    weights, table = learner.result()
    fields = found.curved, found.knots, weights, table, widths is not None, target.n_classes
    return NetFunction(scaler, *fields), rounds, as_errors(target, history)


def _parts(target: Target, rng: np.random.Generator) -> Parts | None:
    """The rows to fit and to watch. If too few are marked and any will do, a random tenth."""
    parts = holdout(target)
    if not parts and target.time is None and target.groups is None:
        count = max(len(target.y) // 10, SMALLEST_HOLDOUT)
        parts = holdout(replace(target, holdout=rng.permutation(len(target.y)) < count))
    return (parts[0], rng.permutation(parts[1])[:MOST_WATCHED]) if parts else None


def _watched(learner: Learner, data: Rows, parts: Parts) -> tuple[Learner, int, list[float]]:
    """The learner after the last round that is not clearly worse than the best one."""
    net, held, history = learner.net, data.take(parts[1]), []
    batches = learner.batches(data, parts[0])
    for done in range(1, learner.rounds + 1):
        learner.train(batches)
        losses = learner.review(held)
        history.append(float(losses.mean()))
        if np.argmin(history) == done - 1:
            least = losses
        rise = losses - least
        worse = rise.mean() > rise.std() / np.sqrt(len(rise))
        if net.rounds or not net.patience or not worse:
            kept, rounds = deepcopy(learner), done
        elif done - rounds >= net.patience:
            break
    return kept, rounds, history


def _screen(learner: Learner, X: Design, target: Target, parts: Parts, found: Survey) -> None:
    """Forget the categories that were only memorised, or trees would read targets off them."""

    def losses(X: Design, target: Target) -> np.ndarray:
        rows = Rows.of(X, target, found)
        return learner.losses(learner.trace(rows).outputs, rows)

    names = useless(X, target, parts, losses)
    for j, column in enumerate(X.coded):
        if column.name in names and found.trust[j] < 1:  # else its effect is plain to see
            learner.ignore(j)
