"""Warnings about columns that give the target away. They change nothing that is fitted."""

import numpy as np
import pandas as pd

SAMPLE = 50_000
SUSPICIOUS = 0.95
FEWEST_PAIRS = 15


def warnings(
    features: dict[str, np.ndarray], sources: dict[str, str], y: np.ndarray, classification: bool
) -> list[str]:
    # Shuffled, so that ties in a file that is sorted by target don't line up with it.
    rows = np.random.default_rng(0).permutation(len(y))[:SAMPLE]
    target = y[rows] if classification else pd.Series(y[rows]).rank().to_numpy()
    scores: dict[str, float] = {}
    for name, feature in features.items():
        source = sources[name]
        score = _explained(feature[rows], target, classification)
        scores[source] = max(score, scores.get(source, 0))
    return [
        f"Warning: {name!r} alone explains {score:.0%} of the target, so it may be a leak. If it "
        "is not known before the target is, leave it out with --drop."
        for name, score in scores.items()
        if score >= SUSPICIOUS
    ]


def _explained(values: np.ndarray, target: np.ndarray, classification: bool) -> float:
    """How much less the target differs between neighbours in the feature than between any rows.

    No row is compared with itself, so a column of many rare levels earns nothing by chance.
    """
    is_category = values.dtype.kind == "i"
    # With the row as the low bits, any sort is stable, and the quickest one serves.
    bits = values.astype(np.float32).view(np.int32).astype(np.int64)
    order = np.sort((bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | np.arange(len(bits))) & 0xFFFFFFFF
    steps = np.diff(target[order])
    if is_category:
        steps = steps[np.diff(values[order]) == 0]
    if len(steps) < max(FEWEST_PAIRS, len(target) / 4):
        return 0.0
    if classification:
        shares = np.bincount(target.astype(int)) / len(target)
        unavoidable = 0 if is_category else len(shares) - 1  # the borders between classes
        near, anywhere = (np.count_nonzero(steps) - unavoidable) / len(steps), 1 - shares @ shares
    else:
        near, anywhere = np.mean(steps**2), 2 * target.var()
    return min(1.0, float(1 - near / anywhere)) if anywhere else 0.0
