"""Which part of a side camera's picture the detector should look at, and how closely."""

from collections import deque
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array

MEMORY = {"fixed": 12, "body": 6}
"""In key frames."""
SURVEY_EVERY = 5
"""Every so many key frames take in the whole picture, for newcomers."""
MARGIN = (0.8, 0.3)
"""Around each person in a fixed view, in their own heights."""
NOD = 0.1
"""Above and below the people in a body view, as a share of the picture."""
SMALL = 0.3
"""People shorter than this share of the picture gain from a closer look."""
LARGEST_SHARE, SMALLEST_SIDES = 0.6, (0.35, 0.3)
ENOUGH_PX = 90
"""The height at which the detector finds people as well as at any greater one."""
ZOOMS = (0.6, 2.2)


class Look(NamedTuple):
    rows: slice = slice(0, None)
    columns: slice = slice(0, None)
    zoom: float = 1.0
    """Against the scale that a whole picture gets."""


class Focus:
    def __init__(self, role: str, thrifty: bool) -> None:
        """If `thrifty`, it also spares the detector the sky, and detail that it does not need."""
        self._role, self._thrifty = role, thrifty
        self._recent: deque[Array] = deque(maxlen=MEMORY[role])
        self._frames = 0

    def look(self, size: tuple[int, int], scale: float) -> Look:
        self._frames += 1
        boxes = np.concatenate([*self._recent, np.zeros((0, 4))])
        if not len(boxes) or self._frames % SURVEY_EVERY == 0:
            return Look()
        look = _around(boxes, size) if self._role == "fixed" else Look()
        if not self._thrifty:
            return look
        if self._role == "body":
            top, bottom = boxes[:, 1].min(), (boxes[:, 1] + boxes[:, 3]).max()
            look = Look(slice(max(int(top - NOD * size[1]), 0), int(bottom + NOD * size[1])))
        needed = ENOUGH_PX / (scale * np.quantile(boxes[:, 3], 0.1))
        return look._replace(zoom=float(np.clip(needed, ZOOMS[0], look.zoom)))

    def note(self, boxes: Array) -> None:
        self._recent.append(boxes)


def _around(boxes: Array, size: tuple[int, int]) -> Look:
    margins = boxes[:, 3:] * MARGIN
    start = (boxes[:, :2] - margins).min(axis=0)
    end = (boxes[:, :2] + boxes[:, 2:] + margins).max(axis=0)
    lacking = np.maximum(np.multiply(size, SMALLEST_SIDES) - (end - start), 0) / 2
    (left, top), (right, bottom) = np.clip([start - lacking, end + lacking], 0, size).astype(int)
    share = (right - left) * (bottom - top) / (size[0] * size[1])
    if not 0 < share <= LARGEST_SHARE or np.median(boxes[:, 3]) > SMALL * size[1]:
        return Look()
    return Look(slice(top, bottom), slice(left, right), min(share**-0.5, ZOOMS[1]))
