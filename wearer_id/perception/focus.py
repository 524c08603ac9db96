"""Where in a fixed camera's picture the detector should look closely."""

from collections import deque

import numpy as np

from crossview_core.arrays import Array

MEMORY = 12
"""In key frames."""
SURVEY_EVERY = 5
"""Every so many key frames take in the whole picture, for newcomers."""
MARGIN = (0.8, 0.3)
"""Around each person, in their own heights."""
SMALL = 0.3
"""People shorter than this share of the picture gain from a closer look."""
LARGEST_SHARE, SMALLEST_SIDES = 0.6, (0.35, 0.3)


class Focus:
    def __init__(self) -> None:
        self._recent: deque[Array] = deque(maxlen=MEMORY)
        self._frames = 0

    def window(self, size: tuple[int, int]) -> tuple[slice, slice]:
        """Rows and columns."""
        self._frames += 1
        boxes = np.concatenate([*self._recent, np.zeros((0, 4))])
        if (
            not len(boxes)
            or self._frames % SURVEY_EVERY == 0
            or np.median(boxes[:, 3]) > SMALL * size[1]
        ):
            return np.s_[0:, 0:]
        margins = boxes[:, 3:] * MARGIN
        start = (boxes[:, :2] - margins).min(axis=0)
        end = (boxes[:, :2] + boxes[:, 2:] + margins).max(axis=0)
        lacking = np.maximum(np.multiply(size, SMALLEST_SIDES) - (end - start), 0) / 2
        (left, top), (right, bottom) = np.clip([start - lacking, end + lacking], 0, size).astype(
            int
        )
        if not 0 < (right - left) * (bottom - top) <= LARGEST_SHARE * size[0] * size[1]:
            return np.s_[0:, 0:]
        return np.s_[top:bottom, left:right]

    def note(self, boxes: Array) -> None:
        self._recent.append(boxes)
