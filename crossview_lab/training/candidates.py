"""The detector's finds in training pictures, right and wrong, for the reader to judge anew."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.random import Generator

from crossview_core.geometry import box_iou, share_inside
from crossview_lab.training.material import Material
from crossview_lab.training.mosaics import compose
from crossview_lab.training.person_examples import Example
from wearer_id.perception.crops import body_window, crop
from wearer_id.perception.dense_detector import DenseDetector
from wearer_id.perception.detections import resized
from wearer_id.perception.merging import best_boxes
from wearer_id.perception.models.reader import BODY_CROP

MOST_OF_A_KIND = 5
"""Right or wrong finds from one picture."""
WRONG_IOU, RIGHT_IOU = 0.3, 0.55


def candidates(
    detector: DenseDetector, material: Material, count: int, rng: Generator
) -> list[Example]:
    return list(islice(_stream(detector, material, rng), count))


def _stream(detector: DenseDetector, material: Material, rng: Generator) -> Iterator[Example]:
    while True:
        picture, targets = compose(material, rng)
        # In use, the reader often has more of a person's pixels than the detector had.
        scale = rng.choice([0.5, 0.75, 1])
        [rows] = detector.find([resized(picture, scale)])
        start, end = np.clip([rows[:, :2], rows[:, :2] + rows[:, 2:4]] / scale, 0, len(picture))
        boxes = np.c_[start, end - start][best_boxes(rows)]
        # One box from anywhere, so that a detector that finds nothing cannot stall this.
        boxes = np.r_[boxes, [[*rng.uniform(0, 200, 2), *rng.uniform((10, 20), (56, 56))]]]
        boxes = rng.permutation(boxes[boxes[:, 2:].min(axis=1) > 2])
        overlaps = box_iou(boxes, targets.boxes).max(axis=1, initial=0)
        truths = np.interp(overlaps, (WRONG_IOU, RIGHT_IOU), (0, 1))
        excused = share_inside(boxes, targets.ignored[:, :4]).max(axis=1, initial=0) > 0.4
        for kind in (truths > 0.5, (truths <= 0.5) & ~excused):
            for row in np.flatnonzero(kind)[:MOST_OF_A_KIND]:
                window = body_window(boxes[row])
                yield {
                    "crop": crop(picture, window, BODY_CROP),
                    "aspect": np.array(window[2] / window[3]),
                    "is_person": truths[row],
                }
