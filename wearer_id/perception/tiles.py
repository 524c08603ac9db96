"""Looks at a picture piece by piece, for people too small to find in the whole."""

from itertools import product

import numpy as np

from crossview_core.arrays import Picture
from crossview_core.geometry import as_boxes
from crossview_core.people import Person
from wearer_id.perception.detections import CONFIDENT, as_people
from wearer_id.perception.side_detector import SideDetector

TILE_SHARE = 0.38
STARTS = (0, 0.5, 1)
MAX_OVERLAP = 0.4
SEAM_PX = 3


def detect_in_tiles(detector: SideDetector, picture: Picture) -> list[Person]:
    """Nine overlapping tiles, and the whole picture for anyone larger than their overlap."""
    size = np.array(picture.shape[1::-1])
    side = np.maximum((size * TILE_SHARE).astype(int), 1)
    corners = {str(at): ((size - side) * at).astype(int) for at in product(STARTS, STARTS)}
    tiles = {key: picture[y : y + side[1], x : x + side[0]] for key, (x, y) in corners.items()}
    found = detector.detect(tiles | {"whole": picture})
    overlap = side - (size - side) / 2
    people = [person for person in found["whole"] if (person.box[2:] > 0.8 * overlap).any()]
    for key, corner in corners.items():
        for person in found[key]:
            start, end = np.array(person.box[:2]), np.add(person.box[:2], person.box[2:])
            cut = ((start < SEAM_PX) & (corner > 0)) | (
                (end > side - SEAM_PX) & (corner + side < size)
            )
            if not cut.any():
                people.append(Person(tuple(np.append(start + corner, end - start)), person.score))
    boxes, scores = as_boxes([p.box for p in people]), np.array([p.score for p in people])
    return as_people(boxes, scores, picture, CONFIDENT, MAX_OVERLAP)
