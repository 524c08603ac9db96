"""Chooses the pictures that the networks look at. In the others, people are followed."""

from collections.abc import Iterable, Mapping
from math import inf

EARLY_S = 0.02
"""Stamps jitter, and a frame that is nearly due should not wait for the next."""
HURRY = 0.5
"""The share of the interval that a camera waits if it turns, or cannot be followed."""
LIVE_STEP_S, LIVE_LONGEST_S = 0.1, 1.0
"""Live, cameras take turns so that a step's networks take no longer than the first, but none
waits longer than the second."""


class KeyFrames:
    def __init__(self, cameras: Iterable[str], interval_s: float, live: bool) -> None:
        self._interval_s, self._live = interval_s, live
        self._keyed_at = dict.fromkeys(cameras, -inf)
        self._taken, self._cost_s = 0, 1e-3

    def note_step(self, seconds: float) -> None:
        if self._taken:
            self._cost_s += 0.3 * (seconds / self._taken - self._cost_s)
        self._taken = 0

    def allowed(self, times: Mapping[str, float]) -> list[str]:
        """The cameras that there is time for in this step."""
        if not (self._live and self._interval_s):
            return list(times)
        ages = {name: t - self._keyed_at[name] for name, t in times.items()}
        oldest, turns = sorted(ages, key=lambda n: -ages[n]), int(LIVE_STEP_S / self._cost_s) or 1
        return oldest[:turns] + [name for name in oldest[turns:] if ages[name] >= LIVE_LONGEST_S]

    def take(self, camera: str, t: float, hurried: bool) -> bool:
        """Whether this picture is a key frame."""
        age = t - self._keyed_at[camera]
        if age + EARLY_S < self._interval_s * (HURRY if hurried else 1):
            return False
        # Cameras that start together are spread out, so that steps cost about the same.
        order = list(self._keyed_at).index(camera) / len(self._keyed_at)
        self._keyed_at[camera] = t - (self._interval_s * order if age == inf else 0)
        self._taken += 1
        return True
