"""What body and fixed views measure alike: the rays around each person."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array
from crossview_core.people import PERSON_HEIGHT_M, View
from wearer_id.registration.cameras.lens import NUDGE, Lens, levelled
from wearer_id.registration.fit.layout import Sighting, colours_of, facing_of, presence_of

PERSON_WIDTH_M = 0.52
TOES_M = 0.15
"""A box ends at the nearest shoe, which is this much nearer than its owner."""
NARROWEST_ASPECT = 0.27
STATURE_STD, HEAD_SCALE_STD = 0.055, 0.1
HEAD_SWAY_M = 0.06
AROUND_HEAD_M = 0.1
CROWN, SOLES, LEFT, RIGHT, ABOVE_HEAD, BELOW_HEAD = range(6)


@dataclass(frozen=True)
class Ranges:
    """Per variant of the lens and person, from each clue."""

    bearings: Array
    drops: Array
    """(variants, people, points)."""
    by_stature: Array
    by_head: Array
    by_width: Array


class Outlines:
    def __init__(self, view: View, lens: Lens) -> None:
        self.lens, self._people, boxes = lens, view.people, view.boxes
        cut_left, self.cut_top, cut_right, self.cut_bottom = lens.cut_off(boxes)
        self.cut_narrow = cut_left | cut_right
        self.has_head = np.array([person.head_spot is not None for person in view.people], bool)
        spots = [person.head_spot or (0, 0, 100) for person in view.people]
        x, y, scale = np.array(spots, float).reshape(-1, 3).T
        left, top, width, height = boxes.T
        feet = np.stack([left + width / 2, top + height], axis=1)[:, None]
        around = boxes[:, 2:] * (0.1, 0.03)
        inside = (feet > boxes[:, :2] - around) & (feet < boxes[:, :2] + boxes[:, 2:] + around)
        self.feet_overlap = inside.all(axis=2).sum(axis=1) > 1
        hidden = np.maximum(NARROWEST_ASPECT * height - width, 0)
        left, right = left - hidden * cut_left, left + width + hidden * cut_right
        middle, waist, reach = (left + right) / 2, top + height / 2, AROUND_HEAD_M * scale
        self.pixels = np.array(
            [
                [middle, middle, left, right, x, x],
                [top, top + height, waist, waist, y - reach, y + reach],
            ]
        ).T
        self._rays = lens.rays(self.pixels)

    def ranges(self, pitch: Array | float, roll: Array | float = 0.0) -> Ranges:
        bearings, drops = levelled(self._rays, pitch, roll)
        head, feet = drops[..., CROWN], drops[..., SOLES]
        # The reader gives the scale across the ray, and a ray that drops is longer than its range.
        angles = np.arctan(drops[..., ABOVE_HEAD:])
        head_angle = np.maximum(angles[..., 1] - angles[..., 0], 1e-4)
        return Ranges(
            bearings,
            drops,
            by_stature=stature_range(head, feet),
            by_head=2 * AROUND_HEAD_M * np.cos(angles[..., 0]) / head_angle,
            by_width=PERSON_WIDTH_M / np.maximum(bearings[..., LEFT] - bearings[..., RIGHT], 1e-4),
        )

    def sighting(
        self, ranges: Ranges, estimate: Array, range_std: Array, reach: tuple[float, float]
    ) -> Sighting:
        """`estimate` is the range that the view settled on, per variant and person."""
        bearings, estimate = ranges.bearings, estimate.clip(0.3, 300)
        half_width = np.abs(bearings[0, :, LEFT] - bearings[0, :, RIGHT]) / 2
        by_box = (bearings[..., LEFT] + bearings[..., RIGHT]) / 2
        by_head = (bearings[..., ABOVE_HEAD] + bearings[..., BELOW_HEAD]) / 2
        bearing = np.where(self.has_head, by_head, by_box)
        sway = np.where(self.has_head, HEAD_SWAY_M / estimate[0], 0.17 * half_width)
        bearing_std = np.hypot(0.008, sway * np.where(self.cut_narrow, 3, 1))
        variants = np.stack([bearing, np.log(estimate)], axis=2)
        return Sighting(
            measured=variants[0],
            std=np.stack([bearing_std, range_std], axis=1),
            slopes=np.ascontiguousarray(np.moveaxis(variants[1:] - variants[0], 0, 2) / NUDGE),
            half_width=half_width,
            presence=presence_of(self._people),
            facing=facing_of(self._people, bearing[0] + np.pi),
            colours=colours_of(self._people),
            edge=self.lens.edge,
            edge_std=float(self.lens.hfov_std),
            near=float(reach[0]),
            far=float(reach[1]),
        )


def stature_range(head_drop: Array, feet_drop: Array) -> Array:
    """Of someone of usual height who stands in full view."""
    tall = PERSON_HEIGHT_M + TOES_M * np.maximum(feet_drop, 0)
    return tall / np.maximum(feet_drop - head_drop, 1e-3)


def blended(
    first: Array, first_std: Array | float, second: Array, second_std: Array | float
) -> tuple[Array, Array]:
    """Two estimates of a range as one, each with its relative error."""
    weight = np.square(second_std) / (np.square(first_std) + np.square(second_std))
    return first**weight * second ** (1 - weight), first_std * np.sqrt(weight)
