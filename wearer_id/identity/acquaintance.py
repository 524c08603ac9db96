"""Which person each of a camera's tracks has been taken for lately."""

from collections.abc import Mapping, Sequence

import numpy as np

from crossview_core.arrays import Array

LOG_ODDS = 3.0
LAG_S = 0.7
STEADY_STEP_S = 0.15


class Acquaintance:
    def __init__(self) -> None:
        self._known: dict[int | None, tuple[int, float]] = {}
        self._t, self._log_odds = -np.inf, 0.0

    def log_odds(self, tracks: Sequence[int | None], people: Sequence[int | None]) -> Array:
        """(tracks, people): a bonus that grows with how long the two were linked."""
        known = np.array([self._known.get(track, (-1, 0)) for track in tracks]).reshape(-1, 2)
        return self._log_odds * known[:, 1:] * (known[:, :1] == [person or 0 for person in people])

    def update(self, t: float, links: Mapping[int | None, int]) -> None:
        # Tracks are less sure at a low frame rate.
        self._log_odds = LOG_ODDS * min(STEADY_STEP_S / max(t - self._t, 1e-3), 1)
        rate, self._t = min(-np.expm1((self._t - t) / LAG_S), 0.5), t
        for track, (person, strength) in list(self._known.items()):
            # Out of sight, a link fades more slowly than when another takes its place.
            strength *= 1 - (rate if track in links else rate / 3)
            self._known[track] = (person, strength + rate * (links.get(track) == person))
            if self._known[track][1] < (rate if track in links else 0.05):
                del self._known[track]
        for track, person in links.items():
            self._known.setdefault(track, (person, rate))
