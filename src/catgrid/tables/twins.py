"""Copies of a record, told apart from rows that are equal by chance."""

import numpy as np
import pandas as pd

EXCESS = 2.0  # a table has copies if its rare records recur this many times as often as by chance
RARE = 2.0  # the most rows that chance would give a record that counts as rare
FEW_VALUES = 20
UNIQUE = 0.99  # a column with so many values for each row tells rows apart, whatever they hold
SPARSE = 0.1  # below this, records are too far apart to show how columns depend on one another


def find(features: list[np.ndarray], y: np.ndarray) -> np.ndarray | None:
    """A number for each row, shared by copies; None if there are none.

    Quantities are floats, and levels and classes are integer codes.
    """
    columns = [*(values for values in features if not _identifies(values)), y]
    hashes = np.zeros(len(y), np.uint64)
    for values in columns:
        hashes = pd.util.hash_array(hashes) ^ values.view(f"u{values.itemsize}")
    record = pd.factorize(hashes)[0]
    copies = np.bincount(record)
    if len(copies) == len(y) or len(columns) == 1:
        return None
    first = np.unique(record, return_index=True)[1]
    copied = _copied(copies, _chance([values[first] for values in columns], copies))
    if not copied.any():
        return None
    return pd.factorize(np.where(copied[record], first[record], np.arange(len(y))))[0]


def _copied(copies: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """Which records are copied, if each would by chance have a Poisson number of rows."""
    repeated, rare = copies > 1, rate < RARE
    alone = rate * np.exp(-rate) / -np.expm1(-rate)  # given that it occurs at all
    if alone.sum() > 20 + 5 * (~repeated).sum():  # as when a whole file was appended to itself
        return repeated
    expected = (1 - alone[rare]).sum()
    if repeated[rare].sum() <= EXCESS * expected + 2 * np.sqrt(expected):
        return np.zeros_like(repeated)
    unlikely = repeated & (rare | (copies > 3 * rate))
    # Where those are nearly all the repeats, the rest had the same cause.
    return repeated if (copies - 1)[unlikely].sum() > 0.8 * (copies - 1).sum() else unlikely


def _identifies(values: np.ndarray) -> bool:
    """Whole numbers that differ in nearly every row, and so may differ between copies."""
    filled = values[~np.isnan(values)]
    top = filled[:20]
    if (
        2 * len(filled) < len(values)
        or (top % 1 > 0).any()
        or len({*top.tolist()}) < min(len(top), 19)
    ):
        return False
    return all(len(pd.unique(part)) > UNIQUE * len(part) for part in (filled[:200], filled))


def _chance(columns: list[np.ndarray], copies: np.ndarray) -> np.ndarray:
    """How many rows chance would give each distinct record. The target is the last column.

    By the chain rule, from coarse columns to fine ones. A value is as likely as it is among the
    other records, or among those that agree so far, whichever is more. A column that follows from
    the earlier ones, as a target without noise does, makes a record no rarer.
    """
    codes = [pd.factorize(values, use_na_sentinel=False)[0] for values in columns]
    target = len(columns) - 1
    rate, cell = np.full(len(copies), float(copies.sum())), np.zeros(len(copies), np.int64)

    def others(groups: np.ndarray) -> np.ndarray:
        return np.bincount(groups, copies)[groups] - copies

    for j in [*sorted(range(target), key=lambda j: codes[j].max()), target]:
        finer = pd.factorize(cell * len(cell) + codes[j])[0]
        if finer.max() == cell.max() and (j == target or np.median(rate) > SPARSE):
            continue
        overall = others(codes[j]) / np.maximum(copies.sum() - copies, 1)
        so_far = others(finer) / np.maximum(others(cell), 1)
        share = np.maximum(np.maximum(overall, so_far), _coarseness(columns[j], cell))
        if j == target and codes[j].max() < FEW_VALUES:
            share = np.maximum(share, 0.5)  # the features may well all but decide it
        rate, cell = np.maximum(rate * share, 1e-6), finer
    return rate


def _coarseness(values: np.ndarray, cell: np.ndarray) -> float:
    """The chance of hitting a given value: the column's resolution over its spread in a cell."""
    order = np.argsort(cell, kind="stable")
    steps = np.abs(np.diff(values[order]))[np.diff(cell[order]) == 0]
    distinct = np.unique(values[~np.isnan(values)])
    if values.dtype.kind != "f" or len(distinct) < 3 or not (steps > 0).any():
        return 1 / max(len(distinct), 1)
    gaps = np.diff(distinct.astype(float))
    # Fractions on a grid have equal gaps. Off it, the resolution is finer than the least gap.
    resolution = gaps.min() * (gaps.min() / np.median(gaps) if (gaps % 1).any() else 1)
    return resolution / (3 * np.median(steps[steps > 0]))
