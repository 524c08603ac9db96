"""Real labelled pictures, held in memory, and the people and limbs that can be cut out of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.geometry import as_boxes, box_sizes, share_inside
from crossview_core.mask import Mask
from crossview_core.results import Record
from crossview_lab.labels import LabelledPicture
from crossview_lab.training.cutout import Cutout, Landmarks
from wearer_id.perception.detections import resized

LONGEST_SIDE, KEPT_SIZE_PX = 640, 32
"""Pictures shrink to the first, as long as their small people stay as large as the second."""
GOOD_MASK, CLEAN_MASK = 0.7, 0.8
HEADLESS_STD_DEG, HEADLESS_SHARE = 44, 0.2
WHOLE_M = 1.2
LIMB_AREA_M2, LIMB_PIXELS_PER_M = (0.008, 0.06), 220
SKIN_YCRCB = np.array([[30, 135, 77], [245, 175, 127]])
"""Skin of every tone has much the same hue."""


@dataclass(frozen=True)
class RealPerson:
    box: Array
    marks: Landmarks
    mask: Mask | None
    mask_score: float


@dataclass(frozen=True)
class Photo:
    picture: Picture
    people: list[RealPerson]
    ignored: Array
    """Boxes in which a find is neither right nor wrong."""

    @property
    def boxes(self) -> Array:
        return as_boxes([person.box for person in self.people])

    @property
    def size(self) -> Array:
        return np.array(self.picture.shape[1::-1])


def load_photo(labelled: LabelledPicture) -> Photo:
    picture, sizes = labelled.load(), box_sizes(as_boxes(labelled.boxes))
    needed = KEPT_SIZE_PX / np.quantile(sizes, 0.1) if len(sizes) else 0.5
    scale = float(min(max(LONGEST_SIDE / max(picture.shape), needed), 1))
    left_out = [p.get("ignore") or _is_headless(p, picture) for p in labelled.people]
    people = [
        _person(p, scale) for p, out in zip(labelled.people, left_out, strict=True) if not out
    ]
    ignored = as_boxes([p["box"] for p, out in zip(labelled.people, left_out, strict=True) if out])
    return Photo(resized(picture, scale), people, ignored * scale)


def whole_people(photo: Photo) -> Iterator[Cutout]:
    """Those who are in sight from head to foot."""
    boxes = photo.boxes
    for person, hidden in zip(
        photo.people, share_inside(boxes, boxes).sum(axis=1) - 1, strict=True
    ):
        start, end = person.box[:2], person.box[:2] + person.box[2:]
        inside = (start > 3).all() and (end < photo.size - 3).all()
        tall = person.box[3] > np.max([WHOLE_M * person.marks.pixels_per_m, 1.4 * person.box[2]])
        if person.mask and person.mask_score > CLEAN_MASK and inside and tall and hidden < 0.35:
            left, top = person.mask.left, person.mask.top
            marks = person.marks.moved(np.array([[1, 0, -left], [0, 1, -top]]))
            yield Cutout(_rgba(photo.picture, person.mask.pixels(), left, top), marks)


def limbs(photo: Photo) -> Iterator[Cutout]:
    """Bare arms, hands and legs of large people. `foot` is a limb's root, and `head` its tip."""
    for person in photo.people:
        scale, mask = person.marks.pixels_per_m, person.mask
        if not (mask and scale > LIMB_PIXELS_PER_M):
            continue
        window = photo.picture[mask.top :, mask.left :][: mask.height, : mask.width]
        skin = cv2.inRange(cv2.cvtColor(window, cv2.COLOR_RGB2YCrCb), *SKIN_YCRCB) * mask.pixels()
        skin = cv2.medianBlur(np.ascontiguousarray(skin), 5)
        count, parts, stats, _ = cv2.connectedComponentsWithStats(skin)
        head = person.marks.head - (mask.left, mask.top)
        for number in range(1, count):
            left, top, width, height, area = stats[number]
            if not LIMB_AREA_M2[0] < area / scale**2 < LIMB_AREA_M2[1]:
                continue
            part = parts[top : top + height, left : left + width] == number
            spots = np.argwhere(part)[:, ::-1]
            from_head = np.hypot(*(spots + (left, top) - head).T)
            if from_head.min() > 0.15 * scale:
                root = spots[from_head.argmin()]
                tip = spots[np.hypot(*(spots - root).T).argmax()]
                yield Cutout(_rgba(window, part, left, top), Landmarks(tip, root, scale))


def _person(record: Record, scale: float) -> RealPerson:
    x, y, pixels_per_m = np.multiply(record.get("head_spot") or (np.nan,) * 3, scale)
    yaws = np.array([_direction(record, part) for part in ("yaw", "body_yaw")])
    marks = Landmarks(np.array([x, y]), pixels_per_m=pixels_per_m, yaws=yaws)
    mask, score = None, record.get("mask_score", 1)
    if record.get("mask") and score > GOOD_MASK:
        pixels = resized(
            np.ascontiguousarray(Mask.from_coco(record["mask"]).pixels(), np.uint8), scale
        )
        left, top, width, height = cv2.boundingRect(pixels)
        mask = (
            Mask.of(pixels[top : top + height, left : left + width], left, top) if width else None
        )
    return RealPerson(np.multiply(record["box"], scale), marks, mask, score)


def _direction(record: Record, part: str) -> complex:
    """The mean of a wrapped normal, so that a doubtful label pulls less."""
    degrees, std = record.get(f"{part}_deg"), np.radians(record.get(f"{part}_std_deg") or 0)
    return np.nan if degrees is None else np.exp(1j * np.radians(degrees) - std**2 / 2)


def _is_headless(record: Record, picture: Picture) -> bool:
    """A hand or a part of a trunk that reaches into the picture, which labels call a person."""
    box, size = np.array(record["box"]), np.array(picture.shape[1::-1])
    at_edge = (box[:2] < 0.01 * size).any() or (box[:2] + box[2:] > 0.99 * size).any()
    large = box_sizes(box) > HEADLESS_SHARE * size.prod() ** 0.5
    return bool(at_edge and large and (record.get("yaw_std_deg") or 0) > HEADLESS_STD_DEG)


def _rgba(picture: Picture, mask: Array, left: int, top: int) -> Array:
    """The edge moves in a little, as it holds some of the old background."""
    rows, columns = mask.shape
    soft = cv2.blur(mask.astype(np.float32), (3, 3), borderType=cv2.BORDER_CONSTANT)
    alpha = (1.5 * soft - 0.5).clip(0, 1)[..., None]
    pixels = picture[top : top + rows, left : left + columns]
    return np.dstack([pixels * alpha, 255 * alpha]).astype(np.uint8)
