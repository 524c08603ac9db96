"""Evidence from which way people face. It matters most when a camera sees only one or two."""

from collections.abc import Sequence

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import direction_log_odds
from crossview_core.people import Angle
from wearer_id.registration.fitting import HEADING, Fits
from wearer_id.registration.layout import Sighting

CAMERA_STD = np.radians(20)
"""How far a camera on a head or chest points from where its wearer looks."""
AGREEMENT_STD = np.radians(15)
"""How much two views of one head differ, beyond the doubt that each states."""
TRUST = 0.75
UNKNOWN = Angle(0, 1e4)


class Facing:
    def __init__(self, looks: Sequence[Angle | None], yaws: Sequence[Angle | None]) -> None:
        """`looks` are the layout's people's, on the ground; `yaws` are the detections'."""
        # The extra row is the one that NOBODY indexes.
        self._looks, self._look_stds = _radians([*looks, None])
        self._yaws, self._yaw_stds = _radians(yaws)

    def evidence(self, fits: Fits, seen: Sighting) -> Array:
        """A camera points where its wearer faces, and sees people face as the other views do."""
        headings = fits.poses[:, HEADING]
        std = np.hypot(self._look_stds[fits.owners], CAMERA_STD)
        own = direction_log_odds(headings - self._looks[fits.owners], std, TRUST)
        implied = headings[:, None] - np.arctan(seen.side) + np.pi + self._yaws
        stds = np.hypot(self._look_stds[fits.matches], np.hypot(self._yaw_stds, AGREEMENT_STD))
        others = direction_log_odds(implied - self._looks[fits.matches], stds, TRUST)
        # People who watch the same thing face alike, so their agreement is not independent.
        return own + others.sum(axis=1) / np.sqrt(len(seen))


def _radians(angles: Sequence[Angle | None]) -> Array:
    known = [angle or UNKNOWN for angle in angles]
    return np.radians([[angle.deg for angle in known], [angle.std_deg for angle in known]])
