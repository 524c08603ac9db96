"""Joins what a detector found in several passes over one picture."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import box_iou, box_sizes, share_inside
from wearer_id.perception.box_model import Traits, lengths_of

MAX_OVERLAP, SAME_BOX = 0.5, 0.65
MIN_SIDE_PX = 2
TINY, SUITED = 0.5, (0.75, 2.0)
"""Times a model's smallest size: finds that give way to a finer pass's, and misses that count."""
OTHER_SCALE = 1.3
AGREEMENT_WEIGHT = 0.4


class Pass(NamedTuple):
    rows: Array
    """(n, 5): boxes in the whole picture, and their scores."""
    area: Array
    scale: float


def best_boxes(rows: Array) -> list[int]:
    """Of rows of a box and a score, those that no better one overlaps, best first."""
    return list(cv2.dnn.NMSBoxes(rows[:, :4].tolist(), rows[:, 4].tolist(), 0, MAX_OVERLAP))


def merged(passes: Sequence[Pass], traits: Traits) -> Array:
    """(n, 5) rows with one box for each person."""
    kept = [_in_range(one, passes, traits) for one in passes]
    rows = np.vstack(kept)
    best = rows[best_boxes(rows)]
    # The boxes that lose still vote on the winner's edges, which steadies them.
    votes = (box_iou(best[:, :4], rows[:, :4]) > SAME_BOX) * rows[:, 4] ** 2
    boxes, scores = votes @ rows[:, :4] / votes.sum(axis=1, keepdims=True), best[:, 4]

    # A person shows at every scale that suits them, and clutter seldom does.
    sums, counts = np.zeros((2, len(best)))
    for one, found in zip(passes, kept, strict=True):
        own = ((box_iou(boxes, found[:, :4]) > 0.5) * found[:, 4]).max(axis=1, initial=0)
        lengths = lengths_of(boxes) * one.scale / traits.smallest_px
        suits = (lengths > SUITED[0]) & (lengths < SUITED[1])
        suits = (suits & (share_inside(boxes, one.area)[:, 0] > 0.99)) | (own >= scores)
        sums, counts = sums + suits * own.clip(traits.doubtful / 2), counts + suits
    agreed = np.where(counts, sums / counts.clip(1), scores)
    return np.c_[boxes, scores + AGREEMENT_WEIGHT * (agreed - scores)]


def _in_range(one: Pass, passes: Sequence[Pass], traits: Traits) -> Array:
    """Leaves the people who are too large or too small for this pass to one that suits them."""
    rows = one.rows[one.rows[:, 2:4].min(axis=1) >= MIN_SIDE_PX]
    sizes, left = box_sizes(rows) * one.scale, np.zeros(len(rows), bool)
    for other in passes:
        held = share_inside(rows[:, :4], other.area)[:, 0] > 0.99
        if other.scale * OTHER_SCALE < one.scale:
            left |= held & (sizes > traits.largest_px)
        elif other.scale > one.scale * OTHER_SCALE:
            left |= held & (lengths_of(rows) * one.scale < TINY * traits.smallest_px)
    return rows[~left]
