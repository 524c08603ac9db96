"""The search that the co-interest paper links views with, as Han et al. describe it.

arXiv 1907.11458. It tries every person as the wearer, at every whole degree of heading.
"""

from math import inf

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import bearing, centres, wrap
from crossview_core.people import View

HIDING_DEG = 2
UNMATCHED_BASE, SIDEWAYS_WEIGHT = 25, 0.015


def search_wearer(top: View, body: View, hfov_deg: float = 90) -> int | None:
    """The index of the wearer among the top view's people."""
    if len(top.people) < 2 or not body.people:
        return None
    points, boxes = centres(top.boxes) * (1, -1), body.boxes
    seen = np.c_[2 * centres(boxes)[:, 0] / body.size[0] - 1, 1 / boxes[:, 3]]
    seen, costs = seen[np.argsort(seen[:, 0])], []
    for wearer, origin in enumerate(points):
        others = np.delete(points, wearer, axis=0)
        bearings, ranges = bearing(origin, others), np.hypot(*(others - origin).T)
        views = (_expected(wrap(heading - bearings), ranges, hfov_deg) for heading in range(360))
        costs.append(min(_cost(expected, seen) for expected in views))
    return int(np.argmin(costs))


def _expected(angles: Array, ranges: Array, hfov_deg: float) -> Array:
    """Rows of the place across the picture and the depth, from left to right."""
    inside = np.abs(angles) < hfov_deg / 2
    angles, depths = angles[inside], (ranges * np.cos(np.radians(angles)))[inside]
    in_line = np.abs(angles[:, None] - angles) < HIDING_DEG
    shown = ~(in_line & (depths[:, None] > depths)).any(axis=1)
    across = np.tan(np.radians(angles)) / np.tan(np.radians(hfov_deg / 2))
    return np.c_[across, depths][shown][np.argsort(across[shown])]


def _cost(expected: Array, seen: Array) -> float:
    if not len(expected):
        return inf
    sideways = np.abs(expected[:, :1] - seen[:, 0])
    rows, columns = _aligned(sideways)
    scale = max(np.mean(expected[rows, 1] / seen[columns, 1]), 1e-9)
    table = SIDEWAYS_WEIGHT * sideways + np.abs(expected[:, 1:] / scale - seen[:, 1])
    rows, columns = _aligned(table)
    return float(UNMATCHED_BASE ** (max(table.shape) / len(rows)) * table[rows, columns].mean())


def _aligned(table: Array) -> Array:
    """Dynamic time warping. Of each run along a row or column, the cheapest cell is a pair."""
    costs = table.tolist()
    totals = [[inf] * (table.shape[1] + 1) for _ in range(len(table) + 1)]
    totals[0][0] = 0
    for i, j in np.ndindex(table.shape):
        totals[i + 1][j + 1] = costs[i][j] + min(totals[i][j + 1], totals[i + 1][j], totals[i][j])
    pairs, run, (i, j) = [], [], table.shape
    while i and j:
        run.append((costs[i - 1][j - 1], i - 1, j - 1))
        before = min((i - 1, j), (i, j - 1), (i - 1, j - 1), key=lambda at: totals[at[0]][at[1]])
        if before == (i - 1, j - 1):
            pairs.append(min(run)[1:])
            run = []
        i, j = before
    return np.transpose(pairs)
