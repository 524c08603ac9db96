"""How a camera's picture moved since its last one."""

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture
from wearer_id.perception.detections import resized

WORKING_WIDTH = 320
MIN_POINTS = 10


class CameraMotion:
    def __init__(self) -> None:
        self._last: Array | None = None

    def update(self, picture: Picture) -> Array | None:
        """The 2x3 similarity from the last picture to this one; None if it cannot be told."""
        scale = WORKING_WIDTH / picture.shape[1]
        grey = cv2.cvtColor(resized(picture, scale), cv2.COLOR_RGB2GRAY)
        last, self._last = self._last, grey
        if last is None or last.shape != grey.shape:
            return None
        before = cv2.goodFeaturesToTrack(last, 120, 0.01, 10)
        if before is None:
            return None
        after, status, _ = cv2.calcOpticalFlowPyrLK(last, grey, before, before.copy(), maxLevel=4)
        found = status.ravel() > 0
        if found.sum() < MIN_POINTS:
            return None
        motion, inliers = cv2.estimateAffinePartial2D(before[found], after[found])
        if motion is None or np.sum(inliers) < max(MIN_POINTS, 0.25 * len(before)):
            return None
        return motion / (1, 1, scale)
