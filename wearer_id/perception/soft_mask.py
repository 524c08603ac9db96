"""Turns networks' mask scores into masks that never overlap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from crossview_core.arrays import Array, Box
from crossview_core.geometry import box_iou
from crossview_core.mask import Mask
from crossview_core.people import Person
from wearer_id.perception.crops import crop

OWN_SHARE = 0.5
POINT_RANKS = np.sort(np.arange(1, 13) * 0.618034 % 1) * 0.7


@dataclass(frozen=True)
class SoftMask:
    logits: Array
    window: Box
    """The part of the picture that the logits cover, at any resolution."""

    def inner_points(self) -> Array:
        """A few pixels well inside, from the top down. Most are on the trunk, as legs swing."""
        cells = np.argwhere(self.logits > 1.5)[:, ::-1]
        chosen = cells[(POINT_RANKS * len(cells)).astype(int)] if len(cells) else cells
        return (chosen + 0.5) / self.logits.shape[::-1] * self.window[2:] + self.window[:2]


def with_masks(
    people: Sequence[tuple[Person, SoftMask | None]], size: tuple[int, int]
) -> list[Person]:
    """Those with a mask first."""
    masked = [(person, soft) for person, soft in people if soft]
    masks = separate_masks([soft for _, soft in masked], [person.box for person, _ in masked], size)
    return [replace(person, mask=mask) for (person, _), mask in zip(masked, masks, strict=True)] + [
        person for person, soft in people if not soft
    ]


def separate_masks(
    soft: Sequence[SoftMask], boxes: Sequence[Box], size: tuple[int, int]
) -> list[Mask | None]:
    """Each mask stays inside its box. A pixel that several claim goes to the surest."""
    areas = [_whole_pixels(box, size) for box in boxes]
    scores = [_resampled(mask, area) for mask, area in zip(soft, areas, strict=True)]
    won = [score > 0 for score in scores]
    for first, second in np.argwhere(np.triu(box_iou(areas, areas), 1) > 0):
        in_first, in_second = (
            _shared(areas[first], areas[second]),
            _shared(areas[second], areas[first]),
        )
        first_wins = scores[first][in_first] >= scores[second][in_second]
        won[first][in_first] &= first_wins
        won[second][in_second] &= ~first_wins
    return [
        Mask.of(pixels, left, top) if pixels.any() else None
        for pixels, (left, top, _, _) in zip(won, areas, strict=True)
    ]


def distinct(soft: Sequence[SoftMask], boxes: Sequence[Box], size: tuple[int, int]) -> list[int]:
    """Of masks in order of trust, those that are not mostly part of an earlier one."""
    areas = [_whole_pixels(box, size) for box in boxes]
    touching = np.tril(box_iou(areas, areas), -1) > 0
    pixels = cache(lambda index: _resampled(soft[index], areas[index]) > 0)
    kept: list[int] = []
    for index, area in enumerate(areas):
        if rivals := [other for other in kept if touching[index, other]]:
            own = pixels(index).copy()
            for other in rivals:
                own[_shared(area, areas[other])] &= ~pixels(other)[_shared(areas[other], area)]
            if own.sum() <= OWN_SHARE * pixels(index).sum():
                continue
        kept.append(index)
    return kept


def _whole_pixels(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    left, top = np.floor(box[:2]).clip(0, size).astype(int).tolist()
    right, bottom = np.ceil(np.add(box[:2], box[2:])).clip(0, size).astype(int).tolist()
    return left, top, right - left, bottom - top


def _resampled(mask: SoftMask, area: tuple[int, int, int, int]) -> Array:
    if not area[2] * area[3]:
        return np.zeros((0, 0))
    scale = np.divide(mask.logits.shape[::-1], mask.window[2:])
    part = np.append(np.subtract(area[:2], mask.window[:2]) * scale, area[2:] * scale)
    return crop(mask.logits, tuple(part), area[2:])


def _shared(own: Sequence[int], other: Sequence[int]) -> tuple[slice, slice]:
    """The rows and columns of `own` that lie in `other`."""
    left, top = other[0] - own[0], other[1] - own[1]
    return np.s_[max(top, 0) : top + other[3], max(left, 0) : left + other[2]]
