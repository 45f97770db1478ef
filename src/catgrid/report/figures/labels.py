"""Finds places for points' labels where they cover neither each other nor any point."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

# A label sits straight beside its point, or else further off and joined to it by a line.
BESIDE = 8.5
ANGLES = np.radians([0, 180, 35, 145, 325, 215, 90, 270, 65, 115, 295, 245])
AROUND = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]).round(3)
# The places that are tried, nearest first: the number of each one's angle, and its distance.
WAYS = np.r_[0, 1, np.tile(np.arange(len(ANGLES)), 8)]
DISTANCES = np.r_[BESIDE, BESIDE, np.repeat([13, 21, 31, 43, 58, 78, 100, 125], len(ANGLES))]
OFFSETS = AROUND[WAYS] * DISTANCES[:, None]
# A line is checked at these distances, as boxes without a size.
ALONG = np.arange(0, DISTANCES.max(), 4)
RAYS = np.tile(AROUND[:, None] * ALONG[:, None], 2)


class Placed(NamedTuple):
    number: int
    box: np.ndarray  # left, top, right, bottom
    leader: np.ndarray | None  # where the line from the point ends, if there is one


def _hits(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each box overlaps any of the others."""
    left, top, right, bottom = boxes.T.astype(np.float32, order="C")
    lefts, tops, rights, bottoms = others.T.astype(np.float32, order="C")[..., None]
    return ((left < rights) & (top < bottoms) & (right > lefts) & (bottom > tops)).any(axis=0)


def _clear(rays: np.ndarray, boxes: np.ndarray, start: float = 0) -> np.ndarray:
    """For each place, whether its line misses the boxes, from this distance on."""
    crossed = _hits(rays.reshape(-1, 4), boxes).reshape(len(ANGLES), -1) & (start <= ALONG)
    return np.where(crossed, ALONG, np.inf).min(axis=1)[WAYS] > DISTANCES


def place(
    anchors: np.ndarray, sizes: np.ndarray, taken: np.ndarray, bounds: np.ndarray
) -> list[Placed]:
    """The labels that have room within the bounds, and outside the boxes that are taken."""
    centres = anchors[:, None] + OFFSETS + np.sign(OFFSETS) * sizes[:, None] / 2
    boxes = np.dstack([centres - sizes[:, None] / 2, centres + sizes[:, None] / 2])
    free = np.all((boxes[..., :2] >= bounds[:2]) & (boxes[..., 2:] <= bounds[2:]), axis=2)
    free[free] = ~_hits(boxes[free], taken)
    order = list(range(len(anchors)))
    first = list(_in_turn(order, anchors, boxes, free, taken))
    if len(first) < len(order):  # give those that were crowded out the first choice
        order.sort(key={label.number for label in first}.__contains__)
        first = max(first, list(_in_turn(order, anchors, boxes, free, taken)), key=len)
    return first


def _in_turn(
    order: list[int], anchors: np.ndarray, boxes: np.ndarray, free: np.ndarray, taken: np.ndarray
) -> Iterator[Placed]:
    """No label covers another or another's line, and no line crosses a label."""
    placed, lines = np.empty((2, 0, 4))
    for number in order:
        anchor, tried = anchors[number], np.flatnonzero(free[number])
        tried = tried[~_hits(boxes[number, tried], np.vstack([placed, lines]))]
        rays = RAYS + np.tile(anchor, 2)
        if len(tried) and DISTANCES[tried[0]] > BESIDE:
            tried = tried[_clear(rays, placed)[tried]]
            # A line through another point would seem to be that point's.
            tried = tried[np.argsort(~_clear(rays, taken, BESIDE)[tried], kind="stable")]
        if len(tried):
            box, distance = boxes[number, tried[0]], DISTANCES[tried[0]]
            placed = np.vstack([placed, box])
            if distance > BESIDE:
                lines = np.vstack([lines, rays[WAYS[tried[0]], distance > ALONG]])
            yield Placed(number, box, anchor + OFFSETS[tried[0]] if distance > BESIDE else None)
