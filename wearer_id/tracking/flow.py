"""How a camera's picture, and the people in it, moved since its last one."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.rig import Role
from wearer_id.perception.detections import resized

WORKING_WIDTH = {"top": 1280, "fixed": 960, "body": 640}
WINDOW = {"top": 9, "fixed": 11, "body": 15}
BACKGROUND_WIDTH = 320
FEWEST_BACKGROUND_POINTS, FEWEST_POINTS, POINTS_TO_SCALE = 10, 3, 8
WORST_MATCH = 22.0
"""In grey levels. Beyond it, something else has come in front of the point."""
FASTEST_GROWTH = 0.08


class Move(NamedTuple):
    """Scales about the origin, then shifts."""

    offset: Array
    growth: float = 1.0


class Flow:
    def __init__(self, role: Role) -> None:
        self._role = role
        self._last: tuple[Array, Array] | None = None

    def update(
        self, picture: Picture, people: Sequence[Array]
    ) -> tuple[Array | None, list[Move | None]]:
        """The camera's own motion as a 2x3 similarity, and each person's, from points on them.

        Either is None if it cannot be told. A fixed camera's is not looked for.
        """
        scale = min(WORKING_WIDTH[self._role] / picture.shape[1], 1)
        # Green is most of the brightness, and far quicker to get.
        grey = resized(cv2.extractChannel(picture, 1), scale)
        small = resized(grey, BACKGROUND_WIDTH / grey.shape[1])
        last, self._last = self._last, (grey, small)
        if last is None or last[0].shape != grey.shape:
            return None, [None] * len(people)
        motion = None if self._role == "fixed" else _camera_motion(last[1], small)
        if motion is not None:
            motion = motion * (1, 1, picture.shape[1] / small.shape[1])
        if not sum(map(len, people)):
            return motion, [None] * len(people)

        before = np.concatenate(people)
        expected = before if motion is None else before @ motion[:, :2].T + motion[:, 2]
        after, status, mismatch = cv2.calcOpticalFlowPyrLK(
            last[0],
            grey,
            (before * scale).astype(np.float32),
            (expected * scale).astype(np.float32),
            winSize=(WINDOW[self._role],) * 2,
            maxLevel=2,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        found = (status.ravel() > 0) & (mismatch.ravel() < WORST_MATCH)
        rows = np.split(np.arange(len(before)), np.cumsum([len(points) for points in people])[:-1])
        return motion, [self._move(before[r], after[r] / scale, found[r]) for r in rows]

    def _move(self, before: Array, after: Array, found: Array) -> Move | None:
        if found.sum() < max(FEWEST_POINTS, 0.4 * len(found)):
            return None
        before, after, growth = before[found], after[found], 1.0
        # Only a body camera has people so near that their size changes quickly.
        if self._role == "body" and len(before) >= POINTS_TO_SCALE:
            spans = [
                np.abs(p[: len(p) // 2, 1] - p[-(len(p) // 2) :, 1]) + 1 for p in (before, after)
            ]
            growth = min(
                max(float(_median(spans[1] / spans[0])), 1 - FASTEST_GROWTH), 1 + FASTEST_GROWTH
            )
        return Move(_median(after - growth * before), growth)


def _camera_motion(last: Array, now: Array) -> Array | None:
    before = cv2.goodFeaturesToTrack(last, 80, 0.01, 12)
    if before is None:
        return None
    after, status, _ = cv2.calcOpticalFlowPyrLK(
        last, now, before, before.copy(), winSize=(15, 15), maxLevel=4
    )
    found = status.ravel() > 0
    if found.sum() < FEWEST_BACKGROUND_POINTS:
        return None
    motion, inliers = cv2.estimateAffinePartial2D(before[found], after[found])
    if motion is None or np.sum(inliers) < max(FEWEST_BACKGROUND_POINTS, 0.25 * len(before)):
        return None
    return motion


def _median(values: Array) -> Array:
    """Several times as quick as numpy's, on a dozen rows."""
    return np.sort(values, axis=0)[len(values) // 2]
