"""The ground as a top camera sees it."""

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import centres
from crossview_core.people import View
from wearer_id.registration.layout import Sighting

PERSON_SIZE_M = 0.65
"""The root of a box's area, for a person seen from above."""
PLACE_STD_M = 0.1
SCALE_LAG_S = 5.0
STAND_OFF_M = 60.0


class TopView:
    """A box's centre is half a person above the ground, which only scales the layout."""

    stretch_std = 0.03

    def __init__(self) -> None:
        self._pixels_per_m = 0.0
        self._t = 0.0

    def update(self, view: View) -> None:
        self._size = np.array(view.size)
        self._centres = centres(view.boxes)
        if view.people:
            now = np.median(np.sqrt(view.boxes[:, 2:].prod(axis=1))) / PERSON_SIZE_M
            weight = -np.expm1((self._t - view.t) / SCALE_LAG_S) if self._pixels_per_m else 1
            self._pixels_per_m += weight * (now - self._pixels_per_m)
            self._t = view.t

    def places(self) -> tuple[Array, Array]:
        """Points, with the picture's middle as origin, and their standard deviations."""
        points = (self._centres - self._size / 2) * (1, -1) / (self._pixels_per_m or 1)
        return points, np.full(len(points), PLACE_STD_M)

    def borders(self) -> Array:
        x, y = self._half_extent()
        return np.array([[1, 0, x], [-1, 0, x], [0, 1, y], [0, -1, y]])

    def sighting(self) -> Sighting:
        """As from a camera far off the picture's lower edge, so one fit serves every role."""
        points, std = self.places()
        x, y = self._half_extent()
        depth = points[:, 1] + y + STAND_OFF_M
        return Sighting(
            side=points[:, 0] / depth,
            side_std=2 * std / depth,
            log_depth=np.log(depth),
            log_depth_std=2 * std / depth,
            half_width=np.zeros(len(points)),
            edge=x / (y + STAND_OFF_M),
            reach=(STAND_OFF_M, STAND_OFF_M + 2 * y),
            focal_std=0.05,
        )

    def _half_extent(self) -> Array:
        return self._size / 2 / (self._pixels_per_m or 1)
