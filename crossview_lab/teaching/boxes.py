"""Mends a picture's given boxes with DETR: it adds missed people and marks what is doubtful."""

from itertools import product

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.geometry import as_boxes, box_iou, box_sizes, match_boxes, share_inside
from wearer_id.perception.detections import resized
from wearer_id.perception.hub_detector import HubDetector

PIXELS = 512 * 416
TILE_SHARE = 0.58
SURE, LIKELY, POSSIBLE = 0.92, 0.8, 0.35
SMALL_SHARE = 0.12
"""Of the picture's side. DETR often misses smaller people, so there the given box is trusted."""
TILED_FROM, CROWDED_FROM = 5, 16


def mended_boxes(detr: HubDetector, picture: Picture, given: Array) -> tuple[Array, Array]:
    """The people's boxes, and the regions in which a find is neither right nor wrong."""
    small = SMALL_SHARE * np.sqrt(picture[..., 0].size)
    found = _find(detr, picture)
    likely = found[found[:, 4] > LIKELY]
    if max((box_sizes(boxes) < 1.5 * small).sum() for boxes in (likely, given)) >= TILED_FROM:
        found = np.vstack([found, *_in_tiles(detr, picture)])
    found = found[list(cv2.dnn.NMSBoxes(found[:, :4].tolist(), found[:, 4].tolist(), 0, 0.55))]
    boxes, scores = found[:, :4], found[:, 4]

    people, doubtful = [], []
    pairs = match_boxes(given, boxes[scores > POSSIBLE], 0.45)
    members = share_inside(boxes[scores > LIKELY], given) > 0.8
    for index, box in enumerate(given):
        if index in pairs:
            other = boxes[pairs[index]]
            people.append((box + other) / 2 if box_iou(box, other)[0, 0] > 0.7 else box)
        elif box_sizes(box) < small and box[3] > box[2] and members[:, index].sum() < 2:
            people.append(box)
        else:
            # A whole crowd, a statue, a drawing or a stray limb.
            doubtful.append(box)
    for box, score in zip(boxes[scores > POSSIBLE], scores, strict=False):
        overlap = box_iou(box, people).max(initial=0)
        is_part = (share_inside(box, people)[0] > 0.85) & (box_iou(box, people)[0] > 0.15)
        if score > SURE and overlap < 0.4 and not is_part.any():
            people.append(box)
        elif overlap < 0.3:
            doubtful.append(box)
    everybody = as_boxes(people + doubtful)
    if len(everybody) >= CROWDED_FROM:
        # Neither the labels nor DETR hold everybody in a crowd.
        start, end = everybody[:, :2].min(axis=0), (everybody[:, :2] + everybody[:, 2:]).max(axis=0)
        doubtful.append(np.append(start, end - start))
    return as_boxes(people), as_boxes(doubtful)


def _find(detr: HubDetector, picture: Picture) -> Array:
    scaled = resized(picture, np.sqrt(PIXELS / picture[..., 0].size), detr.traits.multiple)
    x, y = np.divide(picture.shape[1::-1], scaled.shape[1::-1])
    return detr.find([scaled])[0] * (x, y, x, y, 1)


def _in_tiles(detr: HubDetector, picture: Picture) -> list[Array]:
    """Four overlapping corners, mirrored, without the people whom a tile's edge cuts."""
    size = np.array(picture.shape[1::-1])
    tile = (TILE_SHARE * size).astype(int)
    parts = []
    for corner in product(*zip((0, 0), size - tile, strict=True)):
        left, top = corner
        rows = _find(detr, cv2.flip(picture[top : top + tile[1], left : left + tile[0]], 1))
        rows[:, 0] = tile[0] - rows[:, 0] - rows[:, 2]
        gaps = np.where(np.equal(corner, 0), tile - rows[:, :2] - rows[:, 2:4], rows[:, :2])
        parts.append(rows[(gaps > 0.02 * tile).all(axis=1)] + (left, top, 0, 0, 0))
    return parts
