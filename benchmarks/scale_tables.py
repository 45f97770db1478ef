"""Synthetic tables that are tall, wide, or have many classes."""

import numpy as np
import pandas as pd

ROWS = 10_000
SMALL_CATEGORIES = {"shop": 200, "town": 30, "channel": 4}


def generated(rows, outputs):
    """Eight numbers, four categories of which one has a level per ten rows, and their effects."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 8)).round(3)
    terms = np.column_stack([x[:, 0], np.sin(2 * x[:, 1]), x[:, 2] * x[:, 3], np.abs(x[:, 4])])
    effects = terms @ (rng.normal(size=(4, outputs)) if outputs > 1 else np.ones((4, 1)))
    frame = pd.DataFrame(x).add_prefix("x")
    for name, levels in ({"customer": rows // 10} | SMALL_CATEGORIES).items():
        codes = rng.permutation(rows) % levels
        frame[name] = name[0].upper() + pd.Series(codes).astype(str)
        effects += 0.5 * rng.normal(size=(levels, outputs))[codes]
    return frame, effects, rng


def tall(rows):
    frame, effects, rng = generated(rows, 1)
    return frame.assign(y=(effects[:, 0] + rng.normal(size=rows)).round(3))


def dated(rows):
    """Each date column costs a further fit, which tests the model on the latest rows."""
    days = np.random.default_rng(1).integers(1500, size=(3, rows))
    dates = np.datetime64("2020-01-01") + days
    return tall(rows).assign(joined=dates[0], ordered=dates[1], paid=dates[2])


def in_time(rows):
    """A tall table whose rows are spread evenly over a thousand days."""
    return tall(rows).assign(day=np.datetime64("2020-01-01") + np.arange(rows) * 1000 // rows)


def many_classes(classes):
    """The effects are log odds, centred so that no class is very rare."""
    frame, effects, rng = generated(ROWS, classes)
    drawn = (effects - effects.mean(axis=0) + rng.gumbel(size=effects.shape)).argmax(axis=1)
    return frame.assign(y="class" + pd.Series(drawn).astype(str))


def wide(columns):
    """A tall table and further columns. A tenth of those are categories, and 30 have an effect."""
    frame, rng = tall(ROWS), np.random.default_rng(1)
    y, more = frame.pop("y"), {}
    count = columns - frame.shape[1]
    useful = set(rng.choice(count, 30, replace=False))
    for place in range(count):
        if place % 10:
            more[f"n{place}"] = effect = rng.normal(size=ROWS).round(3)
        else:
            codes = rng.integers(levels := rng.integers(3, 50), size=ROWS)
            more[f"c{place}"] = "L" + pd.Series(codes).astype(str)
            effect = rng.normal(size=levels)[codes]
        y += 0.2 * effect * (place in useful)
    return pd.concat([frame, pd.DataFrame(more), y.round(3)], axis=1)
