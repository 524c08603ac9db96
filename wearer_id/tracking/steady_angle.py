"""Smooths one person's direction over time."""

from crossview_core.people import Angle

WANDER_DEG = 60.0
"""How far a head turns in a second, as a random walk."""
LEAST_STD_SHARE = 0.8
"""Errors in neighbouring frames are alike, so averaging removes little of the doubt."""


class SteadyAngle:
    """A Kalman filter on the circle: the state's length is its precision, so flips cancel."""

    def __init__(self) -> None:
        self._state, self._t = 0j, 0.0

    def update(self, t: float, seen: Angle | None) -> Angle | None:
        if seen is None:
            return None
        self._state /= 1 + abs(self._state) * WANDER_DEG**2 * (t - self._t)
        self._state += Angle.weighted(seen)
        self._t = t
        steady = Angle.of_weighted(self._state)
        return Angle(steady.deg, max(steady.std_deg, LEAST_STD_SHARE * seen.std_deg))
