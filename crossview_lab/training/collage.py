"""A training picture that keeps track of who shows where, as photos and cut-outs are laid on it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_core.geometry import as_boxes, box_sizes
from crossview_lab.training.canvas import paste
from crossview_lab.training.cutout import SHADOW_SHRINK, Cutout
from crossview_lab.training.photos import Photo

LEAST_SHOWN = 0.28
"""Of a person. With less in sight, finding them is neither right nor wrong."""
LEAST_SIZE_PX = 7
PART_SIZE = 0.35
"""A find smaller than this share of such a person is a part of them, and wrong."""


@dataclass(frozen=True)
class Targets:
    boxes: Array
    ignored: Array
    """(n, 5): boxes, each with the least size of the finds that are ignored inside it."""


class Collage:
    def __init__(self, background: Picture) -> None:
        self.picture = background
        self.layers = np.zeros(background.shape[:2], np.uint8)
        """Per pixel, the number of the cut-out that it shows, from 1."""
        self._pasted: dict[int, tuple[tuple[slice, slice], float]] = {}
        self._count = 0
        self._real: list[tuple[Array, float]] = []
        self._ignored: list[Array] = []

    @property
    def size(self) -> Array:
        return np.array(self.picture.shape[1::-1])

    def lay(self, photo: Photo, transform: Array, area: Array) -> None:
        """Fills a whole-pixel box with the photo. The map may scale and mirror it, not turn it."""
        left, top, width, height = area
        source, local = photo.picture, transform - [[0, 0, left], [0, 0, top]]
        while abs(np.linalg.det(local[:, :2])) < 0.3:
            source, local = cv2.pyrDown(source), local * (2, 2, 1)
        self.picture[top : top + height, left : left + width] = cv2.warpAffine(
            source, local, (int(width), int(height)), borderValue=(114, 114, 114)
        )
        whole = _mapped(photo.boxes, transform)
        for box, shown in zip(whole, _clipped(whole, area), strict=True):
            self._real.append((shown, box[2] * box[3]))
        self._ignored += [
            np.append(box, 0) for box in _clipped(_mapped(photo.ignored, transform), area)
        ]

    def paste(self, cutout: Cutout, transform: Array, is_person: bool) -> int:
        """Returns its number in `layers`."""
        self._count += 1
        area, coverage = paste(self.picture, cutout.rgba, transform)
        self.layers[area][coverage > 110] = self._count
        if is_person and coverage.size:
            pixels = cv2.sumElems(cutout.rgba)[3] / 255 * abs(np.linalg.det(transform[:, :2]))
            self._pasted[self._count] = area, pixels
        return self._count

    def cast_shadows(self, placed: list[tuple[Cutout, Array]], rng: Generator) -> None:
        shade: Array = np.zeros(self.layers.shape, np.uint8)
        for cutout, transform in placed:
            if cutout.shadow is not None and cutout.shadow_foot is not None:
                linear = transform[:, :2] * SHADOW_SHRINK
                shift = transform @ np.append(cutout.marks.foot, 1) - linear @ cutout.shadow_foot
                layer = cv2.warpAffine(cutout.shadow, np.c_[linear, shift], shade.shape[::-1])
                shade = cv2.max(shade, layer)
        soft = cv2.GaussianBlur(shade, (0, 0), np.exp(rng.uniform(-1, 1.2)))
        darkness = rng.uniform(0.15, 0.85) * np.array([[1], [0.97], [rng.uniform(0.8, 1)]])
        light = cv2.transform(soft, np.c_[-darkness, [255] * 3])
        self.picture = cv2.multiply(self.picture, light, scale=1 / 255)

    def targets(self) -> Targets:
        """The box of each person's visible part."""
        shown = [(box, self._uncovered(box) / whole) for box, whole in self._real if box[2:].all()]
        for number, ((rows, columns), whole) in self._pasted.items():
            pixels = (self.layers[rows, columns] == number).view(np.uint8)
            box = np.add(cv2.boundingRect(pixels), (columns.start, rows.start, 0, 0))
            shown.append((box, cv2.countNonZero(pixels) / whole))
        boxes, shares = as_boxes([box for box, _ in shown]), np.array([share for _, share in shown])
        sizes = box_sizes(boxes)
        counted = (shares > LEAST_SHOWN) & (sizes > LEAST_SIZE_PX)
        ignored = np.vstack([np.c_[boxes, PART_SIZE * sizes][~counted], *self._ignored])
        return Targets(boxes[counted], ignored[ignored[:, 2:4].all(axis=1)])

    def _uncovered(self, box: Array) -> float:
        left, top, width, height = box.astype(int)
        window = self.layers[top : top + height + 1, left : left + width + 1]
        # A person fills about half of their box, and is hidden when that much is covered.
        return box[2] * box[3] * (1 - 1.5 * np.count_nonzero(window) / max(window.size, 1))


def _mapped(boxes: Array, transform: Array) -> Array:
    sides = boxes[:, 2:] * abs(transform.diagonal())
    middles = (boxes[:, :2] + boxes[:, 2:] / 2) * transform.diagonal() + transform[:, 2]
    return np.c_[middles - sides / 2, sides]


def _clipped(boxes: Array, area: Array) -> Array:
    start, end = (
        corner.clip(area[:2], area[:2] + area[2:])
        for corner in (boxes[:, :2], boxes[:, :2] + boxes[:, 2:])
    )
    return np.c_[start, end - start]
