"""Finds places for points' labels where they cover neither each other nor anything drawn."""

from collections.abc import Iterator

import numpy as np

DISTANCES = (5, 11, 19, 29, 42)
ANGLES = np.radians([0, 180, 90, 270, 35, 145, 325, 215, 65, 115, 295, 245])


def place(
    anchors: np.ndarray, sizes: np.ndarray, taken: np.ndarray, bounds: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each label's number and box (left, bottom, right, top), unless there is no room for it."""
    directions = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    for number, (anchor, size) in enumerate(zip(anchors, sizes, strict=True)):
        clear = np.sign(directions.round(3)) * size / 2
        centres = np.vstack([anchor + directions * distance + clear for distance in DISTANCES])
        boxes = np.hstack([centres - size / 2, centres + size / 2])
        inside = (boxes[:, :2] >= bounds[:2]).all(axis=1) & (boxes[:, 2:] <= bounds[2:]).all(axis=1)
        apart = (boxes[:, None, :2] >= taken[:, 2:]) | (boxes[:, None, 2:] <= taken[:, :2])
        free = inside & np.all(apart.any(axis=2), axis=1)
        if free.any():
            taken = np.vstack([taken, boxes[free.argmax()]])
            yield number, taken[-1]
