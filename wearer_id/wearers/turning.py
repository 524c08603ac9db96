"""Evidence from who turns when the camera does. It needs nobody in the camera's own picture."""

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.cues import variance

WINDOW_S = 0.8
LEAST_TURN = np.radians(20)
TURN_STD, TURN_SHARE = np.radians(8), 0.2
"""The error of a turn that is read from a picture's shift: always, and as a share of it."""
STILL_SHARE, STILL_STD, TURNING_STD = 0.6, np.radians(10), np.radians(55)
"""How much anybody turns in a window."""
ON_HEAD, ON_CHEST = 0.5, 0.3


class TurnMatch:
    def __init__(self) -> None:
        self._started_at, self._turned = -np.inf, 0.0
        self._before: dict[int, Array] = {}

    def update(self, t: float, turn: float | None, ids: list[int], facing: Array) -> Array | None:
        """At the end of each window, each person's log odds against someone out of view."""
        self._turned += np.nan if turn is None else turn
        if t - self._started_at < WINDOW_S:
            return None
        turned, before, recent = self._turned, self._before, t - self._started_at < 3 * WINDOW_S
        self._started_at, self._turned = t, 0.0
        self._before = dict(zip(ids, facing, strict=True))
        if not recent or np.isnan(turned) or not ids:
            return None
        then = np.array([before.get(person, (0j, 0j)) for person in ids])
        change, doubt = np.angle(facing * then.conj()), (variance(facing) + variance(then)) / 2
        anybody = STILL_SHARE * _density(change, doubt + STILL_STD**2)
        anybody += (1 - STILL_SHARE) * _density(change, doubt + TURNING_STD**2)
        wearer = _density(change - turned, doubt + TURN_STD**2 + (TURN_SHARE * turned) ** 2)
        odds = np.log((wearer / anybody) @ (ON_HEAD, ON_CHEST) + 1 - ON_HEAD - ON_CHEST)
        # That camera and person both keep still says nothing: most do.
        return odds if abs(turned) > LEAST_TURN else np.minimum(odds, 0)


def _density(angle: Array, spread: Array) -> Array:
    return np.exp((np.cos(angle) - 1) / spread) / np.sqrt(spread)
