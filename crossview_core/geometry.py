"""Angles and boxes. Angles are degrees, counter-clockwise."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.special import i0e

from crossview_core.arrays import Array


def wrap(degrees: ArrayLike) -> Array:
    """The same angle in (-180, 180].

    >>> wrap([190, -180]).tolist()
    [-170, 180]
    """
    return 180 - (180 - np.asarray(degrees)) % 360


def bearing(start: ArrayLike, end: ArrayLike) -> Array:
    """The direction between (..., 2) points on the ground, where y points up."""
    offset = np.subtract(end, start)
    return np.degrees(np.arctan2(offset[..., 1], offset[..., 0]))


def direction_log_odds(error: Array, std: Array | float, trust: float) -> Array:
    """A von Mises that holds with probability `trust`, against a uniform. In radians."""
    concentration = 1 / np.square(std)
    expected = np.exp(concentration * (np.cos(error) - 1)) / i0e(concentration)
    return np.log(trust * expected + 1 - trust)


def as_boxes(boxes: ArrayLike) -> Array:
    """An (n, 4) array, also for no boxes."""
    return np.asarray(boxes, float).reshape(-1, 4)


def centres(boxes: Array) -> Array:
    return boxes[..., :2] + boxes[..., 2:4] / 2


def box_sizes(boxes: Array) -> Array:
    """The root of each box's area, which means the same for a person seen at any tilt."""
    return np.sqrt(boxes[..., 2] * boxes[..., 3])


def box_iou(first: ArrayLike, second: ArrayLike) -> Array:
    """Intersection over union of every box in `first` with every box in `second`.

    >>> box_iou([(0, 0, 2, 2)], [(0, 0, 2, 1), (5, 5, 1, 1)]).tolist()
    [[0.5, 0.0]]
    """
    a, b = as_boxes(first)[:, None], as_boxes(second)[None]
    shared = _shared_area(a, b)
    return shared / np.maximum(a[..., 2:].prod(axis=2) + b[..., 2:].prod(axis=2) - shared, 1e-9)


def share_inside(first: ArrayLike, second: ArrayLike) -> Array:
    """The share of every box in `first` that lies in every box of `second`.

    >>> share_inside([(0, 0, 2, 2)], [(1, 0, 9, 9)]).tolist()
    [[0.5]]
    """
    a, b = as_boxes(first)[:, None], as_boxes(second)[None]
    return _shared_area(a, b) / np.maximum(a[..., 2:].prod(axis=2), 1e-9)


def _shared_area(a: Array, b: Array) -> Array:
    ends = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = np.maximum(ends - np.maximum(a[..., :2], b[..., :2]), 0)
    return sides[..., 0] * sides[..., 1]


def best_pairs(gains: Array) -> dict[int, int]:
    """Row to column: the one-to-one pairs with the highest total gain. Only gains above 0 pair."""
    rows, columns = linear_sum_assignment(gains.clip(0), maximize=True)
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if gains[r, c] > 0}


def match_boxes(first: ArrayLike, second: ArrayLike, min_iou: float = 0.5) -> dict[int, int]:
    overlap = box_iou(first, second)
    return best_pairs(np.where(overlap > min_iou, overlap, 0))
