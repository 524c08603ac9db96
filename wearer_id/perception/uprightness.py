"""Tells which way up a camera's pictures are, from the turn in which people are found best."""

from collections.abc import Sequence

import numpy as np

from crossview_core.arrays import Picture
from wearer_id.perception.box_model import BoxModel
from wearer_id.perception.detections import resized
from wearer_id.perception.merging import best_boxes

GLANCE_SIDES = 10
"""Of the smallest people to a side. Only large people show which way is up."""
TALL = 1.3
FEWEST_PEOPLE, CLEAR_RATIO = 2.0, 1.6


def turn_to_right(model: BoxModel, pictures: Sequence[Picture]) -> int:
    """Degrees clockwise; 0 unless another turn shows clearly more people who stand upright."""
    pixels = (GLANCE_SIDES * model.traits.smallest_px) ** 2
    small = [resized(p, (pixels / p[..., 0].size) ** 0.5, model.traits.multiple) for p in pictures]
    counts = [
        _standing(model, [np.ascontiguousarray(np.rot90(p, -quarters)) for p in small])
        for quarters in range(4)
    ]
    best = int(np.argmax(counts))
    return 90 * best if counts[best] > CLEAR_RATIO * counts[0] + FEWEST_PEOPLE else 0


def _standing(model: BoxModel, pictures: list[Picture]) -> float:
    traits, total = model.traits, 0.0
    for rows in model.find(pictures):
        _, _, width, height, score = rows[best_boxes(rows)].T
        large = height > np.maximum(TALL * width, traits.smallest_px)
        total += float(np.interp(score[large], (traits.confident, 1), (0, 2)).sum())
    return total
