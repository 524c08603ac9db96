"""One look direction per person, from every view and from the moments before."""

import cmath
import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from co_interest.looks import UNKNOWN_STD_DEG, Estimate, look_estimates
from crossview_core.geometry import direction_log_odds
from crossview_core.people import Angle
from crossview_core.scene import Scene

WANDER_DEG = 22.0
"""How far a resting head drifts in a second, as a random walk."""
TURN_LAG_S = 0.25
FASTEST_TURN_DEG, FASTEST_TURN_DEG_PER_S = 45.0, 200.0
LEAST_STD_SHARE = 0.45
"""Errors in neighbouring frames are partly alike, so averaging removes only some of the doubt."""
MEMORY_S = 1.0
ON_ITS_PART_DEG, OFF_ITS_PART_DEG = 5.0, 28.0
"""How far a camera points from the part it is worn on, and from the other of head and torso."""
HEAD_LOG_ODDS, SUREST_LOG_ODDS = 1.0, 5.0


@dataclass
class _Look:
    """A Kalman filter on the circle that lets go of the past when the head keeps turning."""

    state: complex
    t: float
    least_std: float
    turning_deg: float = 0.0

    def update(self, t: float, seen: complex) -> None:
        elapsed, variance = t - self.t, 1 / abs(seen)
        # No head turns faster than this, but estimates flip from front to back.
        reach = FASTEST_TURN_DEG + FASTEST_TURN_DEG_PER_S * elapsed
        surprise = min(max(math.degrees(cmath.phase(seen / self.state)), -reach), reach)
        rate = -math.expm1(-elapsed / TURN_LAG_S)
        self.turning_deg += rate * (surprise - self.turning_deg)
        turned = max(self.turning_deg**2 - 1.5 * variance * rate / (2 - rate), 0) * rate
        self.state = seen + self.state / (1 + abs(self.state) * (WANDER_DEG**2 * elapsed + turned))
        self.t, self.least_std = t, LEAST_STD_SHARE * variance**0.5

    def at(self, t: float) -> Angle:
        look = Angle.of_weighted(self.state)
        std = math.hypot(max(look.std_deg, self.least_std), 2 * WANDER_DEG * (t - self.t))
        return Angle(look.deg % 360, std)


class LookFusion:
    def __init__(self) -> None:
        self._looks: dict[int, _Look] = {}
        self._on_head: dict[str, float] = defaultdict(lambda: HEAD_LOG_ODDS)
        self._ground: str | None = None
        self._t = 0.0

    def update(self, scene: Scene) -> dict[int, Angle]:
        t, elapsed = scene.t, min(abs(scene.t - self._t), 0.5)
        same_ground, self._ground, self._t = scene.ground == self._ground, scene.ground, t
        self._looks = {p: k for p, k in self._looks.items() if same_ground and t - k.t < MEMORY_S}
        per_person: dict[int, list[Estimate]] = defaultdict(list)
        for estimate in look_estimates(scene):
            per_person[estimate.person].append(estimate)
        for person, estimates in per_person.items():
            seen = [estimate for estimate in estimates if not estimate.worn]
            worn = [self._as_gaze(e, seen, elapsed) for e in estimates if e.worn]
            if abs(now := _agreed([estimate.look for estimate in seen] + worn)) < 1e-6:
                continue
            if person in self._looks:
                self._looks[person].update(t, now)
            else:
                self._looks[person] = _Look(now, t, 0)
        looks = {p: look.at(t) for p, look in self._looks.items() if p in scene.places}
        return {person: look for person, look in looks.items() if look.std_deg < UNKNOWN_STD_DEG}

    def _as_gaze(self, worn: Estimate, seen: list[Estimate], elapsed: float) -> Angle:
        """A camera on a chest points where the torso does. Other views tell which kind it is."""
        if seen:
            parts = ([e.look for e in seen], [e.torso for e in seen if e.torso])
            head, torso = (Angle.of_weighted(_agreed(part)) for part in parts)
            gaps = np.radians(worn.look.deg - np.array([[head.deg], [torso.deg]]))
            doubt = np.hypot([[head.std_deg], [torso.std_deg]], worn.look.std_deg)
            std = np.radians(np.hypot(doubt, (ON_ITS_PART_DEG, OFF_ITS_PART_DEG)))
            (by_head, by_torso) = direction_log_odds(gaps, std, 0.9) @ (1, -1)
            log_odds = self._on_head[worn.camera] + 2 * elapsed * (by_head - by_torso)
            self._on_head[worn.camera] = min(max(log_odds, -SUREST_LOG_ODDS), SUREST_LOG_ODDS)
        on_chest = float(expit(-self._on_head[worn.camera]))
        # A head stays turned on its torso, while the errors of those who see it average out.
        off_deg = OFF_ITS_PART_DEG / (LEAST_STD_SHARE**on_chest if seen else 1)
        return Angle(worn.look.deg, math.hypot(worn.look.std_deg, on_chest * off_deg))


def _agreed(angles: list[Angle]) -> complex:
    """Their weighted sum, in which one that is far from the rest counts for little."""
    weighted = [Angle.weighted(angle) for angle in angles]
    total = sum(weighted)
    if len(weighted) < 2 or not total:
        return total
    # The chord between two directions, in degrees, stands in for their angle.
    misfits = [
        abs(one / abs(one) - total / abs(total)) ** 2 * 57.3**2 * abs(one) for one in weighted
    ]
    return sum(
        one * min(5 / (4 + misfit), 1) for one, misfit in zip(weighted, misfits, strict=True)
    )
