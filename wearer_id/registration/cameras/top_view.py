"""The ground as a top camera sees it."""

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import centres
from crossview_core.people import PERSON_SIZE_M, View
from wearer_id.registration.fit.layout import Sighting, facing_of, presence_of

PLACE_STD_M = 0.1
SCALE_LAG_S = 5.0
STAND_OFF_M = 200.0


class TopView:
    """Measured as from a camera far off the picture's lower edge, so one fit serves every role.

    A box's centre is half a person above the ground, which only scales the layout.
    """

    scale_std = 0.25
    stretch_std = 0.05
    own_pose = np.array([0, -STAND_OFF_M, np.pi / 2, 0, 0, 0, 0, 0])

    def __init__(self) -> None:
        self._pixels_per_m = 0.0
        self._t = 0.0

    def update(self, view: View) -> Sighting:
        boxes, count = view.boxes, len(view.people)
        if count:
            now = np.median(np.sqrt(boxes[:, 2:].prod(axis=1))) / PERSON_SIZE_M
            weight = -np.expm1((self._t - view.t) / SCALE_LAG_S) if self._pixels_per_m else 1
            self._pixels_per_m += weight * (now - self._pixels_per_m)
            self._t = view.t
        scale = self._pixels_per_m or 50
        self._half = np.divide(view.size, 2 * scale)
        left, ahead = (self._half - centres(boxes) / scale + (0, STAND_OFF_M)).T
        ranges = np.hypot(left, ahead)
        return Sighting(
            measured=np.stack([np.arctan2(left, ahead), np.log(ranges)], axis=1),
            std=np.full((count, 2), PLACE_STD_M / STAND_OFF_M),
            slopes=np.zeros((count, 2, 3)),
            half_width=np.zeros(count),
            presence=presence_of(view.people),
            facing=facing_of(view.people, -np.pi / 2),
            # From above, hair and shoulders say little about what others see from the side.
            colours=np.full((count, 6), np.nan),
            edge=float(self._half[0] / STAND_OFF_M),
            edge_std=0.0,
            near=float(max(STAND_OFF_M - self._half[1], 1)),
            far=float(STAND_OFF_M + self._half[1]),
        )

    def footprint(self) -> Array:
        """The corners of the ground in sight, counter-clockwise, as ahead + i left."""
        left, ahead = self._half
        return STAND_OFF_M + np.array([-1, -1, 1, 1]) * ahead + np.array([1, -1, -1, 1]) * left * 1j
