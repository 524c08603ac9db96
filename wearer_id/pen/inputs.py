"""The small pictures that PEN looks at. Training and inference share them."""

from collections.abc import Sequence

import cv2
import numpy as np
from torch import Tensor

from crossview_core.arrays import Array, Picture
from crossview_core.mask import Mask
from wearer_id.pen.lines import LineMatches
from wearer_id.perception.runtime import Runtime

SLOTS = 5
LINE_WIDTH = 1 / 112
"""As a share of the picture's side."""


def squeezed(picture: Array, side: int) -> Array:
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def person_crop(picture: Picture, mask: Mask, side: int) -> Picture:
    """Black around the person."""
    pixels = np.ascontiguousarray(mask.pixels()).view(np.uint8)
    left, top, width, height = cv2.boundingRect(pixels)
    window = picture[mask.top + top :, mask.left + left :][:height, :width]
    return squeezed(cv2.copyTo(window, pixels[top : top + height, left : left + width]), side)


def seen_people(picture: Picture, masks: Sequence[Mask], side: int) -> Array:
    """The largest people's crops, and black in the spare slots."""
    slots = np.zeros((SLOTS, side, side, 3), np.uint8)
    for slot, index in enumerate(slotted(masks)):
        slots[slot] = person_crop(picture, masks[index], side)
    return slots


def slotted(masks: Sequence[Mask]) -> list[int]:
    return sorted(range(len(masks)), key=lambda index: -masks[index].area)[:SLOTS]


def silhouette(mask: Mask, size: tuple[int, int], side: int) -> Array:
    """How much of each pixel of the squeezed picture the person covers, from 0 to 255."""
    return squeezed(mask.whole(size).T * np.uint8(255), side).T


def drawn_lines(matches: LineMatches, sizes: Sequence[tuple[int, int]], side: int) -> Array:
    """(2, side, side), as bright as each match is sure. `sizes` are the two pictures'."""
    canvases = np.zeros((2, side, side), np.uint8)
    order, width = np.argsort(matches.confidence), max(round(LINE_WIDTH * side), 1)
    for canvas, segments, size in zip(canvases, matches[:2], sizes, strict=True):
        ends = (segments[order] * side / size).astype(int).tolist()
        for (start, end), confidence in zip(ends, matches.confidence[order], strict=True):
            cv2.line(canvas, start, end, (round(255 * confidence),), width)
    return canvases


def as_figures(pictures: Tensor, silhouettes: Tensor, runtime: Runtime) -> Tensor:
    """Normalised pictures, blanked outside the person."""
    return pictures * (silhouettes[:, None] / 255).to(runtime.dtype)
