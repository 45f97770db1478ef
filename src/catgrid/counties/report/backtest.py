"""Prediction intervals from past errors, which are logs of truth over prediction."""

import numpy as np

SHARE = 0.8
# A county's own record counts as much as the average county's once it has this many errors.
PRIOR_ERRORS = 3


def bounds(errors: np.ndarray, groups: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The low and high error to expect in each wanted group. Groups are numbered from zero.

    Some groups are far noisier than others, so errors are pooled in units of their group's scale.
    """
    count = max(groups.max(), wanted.max()) + 1
    sizes = np.abs(errors)
    totals = np.bincount(groups, sizes, count) + PRIOR_ERRORS * (sizes.mean() or 1)
    numbers = np.bincount(groups, minlength=count) + PRIOR_ERRORS
    # A future error is no part of its own scale, so neither is a past one.
    others = (totals[groups] - sizes) / (numbers[groups] - 1)
    ends = np.quantile(errors / others, [(1 - SHARE) / 2, (1 + SHARE) / 2])
    return np.outer((totals / numbers)[wanted], ends)


def covered(
    errors: np.ndarray, groups: np.ndarray, time: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """Whether each error fell within bounds from those known at its time; NaN if none were."""
    found = np.full(len(errors), np.nan)
    for now in np.unique(time[time >= known.min()]):
        past, present = known <= now, time == now
        low, high = bounds(errors[past], groups[past], groups[present]).T
        found[present] = (low <= errors[present]) & (errors[present] <= high)
    return found
