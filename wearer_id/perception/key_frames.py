"""Chooses the pictures that the networks look at. In the others, people are followed."""

from collections.abc import Collection, Mapping
from math import inf

EARLY_S = 0.02
"""Stamps jitter, and a frame that is nearly due should not wait for the next."""
HURRIED_S = 0.15
"""The least time between key frames of a camera that turns fast, or cannot be followed."""
TOP_PATIENCE = 2
"""From above, nobody hides and looks tell little, so key frames are this many times as rare."""
LIVE_STEP_S, LIVE_LONGEST_S = 0.35, 1.0
"""Live, cameras take turns so that a step's networks take no longer than the first, but none
waits longer than the second."""


class KeyFrames:
    def __init__(self, interval_s: float, live: bool, top_views: Collection[str] = ()) -> None:
        self._interval_s, self._live, self._top_views = interval_s, live, top_views
        self._keyed_at: dict[str, float] = {}
        self._cost_s = 1e-3

    def note_cost(self, seconds: float, pictures: int) -> None:
        if pictures:
            self._cost_s += 0.3 * (seconds / pictures - self._cost_s)

    def choose(self, times: Mapping[str, float], hurried: Mapping[str, bool]) -> list[str]:
        ages = {name: t - self._keyed_at.get(name, -inf) for name, t in times.items()}
        due = [
            name
            for name in sorted(ages, key=lambda name: -ages[name])
            if ages[name] + EARLY_S
            >= min(HURRIED_S if hurried[name] else inf, self._interval(name))
        ]
        if self._live and self._interval_s:
            turns = max(int(LIVE_STEP_S / self._cost_s), 1)
            due = due[:turns] + [name for name in due[turns:] if ages[name] >= LIVE_LONGEST_S]
        for order, name in enumerate(due):
            # Cameras that start together are spread out, so that steps cost about the same.
            lead = self._interval_s * order / len(due) if ages[name] == inf else 0
            self._keyed_at[name] = times[name] - lead
        return due

    def _interval(self, camera: str) -> float:
        return self._interval_s * (TOP_PATIENCE if camera in self._top_views else 1)
