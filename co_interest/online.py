"""A filter over who is being watched, with "nobody" as a state. It answers at every step.

The paper's attention falls slowly with the angle, so it often prefers the target's neighbour or
someone on the line of sight. Here each look is weighed by how sure it is.
"""

import numpy as np

from co_interest.crf import MIN_WATCHERS
from crossview_core.arrays import Array
from crossview_core.geometry import bearing, direction_log_odds, wrap
from crossview_core.people import Angle
from crossview_core.scene import CoInterest, Scene

WATCHING = 0.7
"""The share of the others who watch a co-interest person."""
GAZE_STD_DEG = 8.0
PLACE_STD_M = 0.2
CHANCE_PER_OBSERVER = 0.35
"""Idle people face the middle of their crowd, so "nobody" gets these log odds for each."""
COMMON_DIRECTIONS = np.arange(0, 360, 10)
INDEPENDENT_S = 0.4
CHANGES_PER_S = 0.15
SURE = 0.85


class AttentionFilter:
    def __init__(self, theta_deg: float) -> None:
        self._theta_deg = theta_deg
        self._belief: dict[int, float] = {}
        self._t = np.inf

    def update(self, scene: Scene, looks: dict[int, Angle]) -> list[CoInterest]:
        """A scene from before the last one starts afresh."""
        ids = list(scene.places)
        observers = [person for person in ids if person in looks]
        if len(observers) < MIN_WATCHERS:
            return []
        elapsed, self._t = scene.t - self._t if scene.t > self._t else np.inf, scene.t
        places = np.array([scene.places[person] for person in ids])
        starts = np.array([scene.places[person] for person in observers])[:, None]
        directions, stds = np.array([(looks[p].deg, looks[p].std_deg) for p in observers]).T[
            ..., None
        ]
        errors = wrap(directions - bearing(starts, places))
        blur = np.degrees(PLACE_STD_M / np.linalg.norm(places - starts, axis=2).clip(0.3))
        others = np.not_equal.outer(observers, ids)
        evidence = (_log_odds(errors, np.hypot(stds, blur)) * others).sum(axis=0)
        # A crowd that all faces one way watches something far off, not one of its own.
        facing_alike = _log_odds(directions - COMMON_DIRECTIONS, stds).sum(axis=0).max()
        nobody = max(CHANCE_PER_OBSERVER * _sureness(stds).sum(), facing_alike)

        weight = min(elapsed / INDEPENDENT_S, 1)
        log_belief = np.log(self._predicted(ids, elapsed)) + weight * np.append(evidence, nobody)
        belief = np.exp(log_belief - np.logaddexp.reduce(log_belief))[:-1]
        self._belief = dict(zip(ids, belief.tolist(), strict=True))
        best = int(belief.argmax())
        in_view = others[:, best] & (abs(errors[:, best]) <= self._theta_deg)
        if belief[best] < SURE or in_view.sum() < MIN_WATCHERS:
            return []
        watchers = sorted(np.compress(in_view, observers).tolist())
        return [CoInterest(ids[best], float(belief[best]), watchers)]

    def _predicted(self, ids: list[int], elapsed: float) -> Array:
        kept = np.array([self._belief.get(person, 0.0) for person in ids])
        fresh = np.append(np.full(len(ids), 0.5 / len(ids)), 0.5)
        change = -np.expm1(-CHANGES_PER_S * elapsed)
        return (1 - change) * np.append(kept, max(1 - kept.sum(), 0)) + change * fresh


def _log_odds(errors_deg: Array, stds_deg: Array) -> Array:
    std = np.radians(np.hypot(stds_deg, GAZE_STD_DEG))
    return direction_log_odds(np.radians(errors_deg), std, WATCHING)


def _sureness(stds_deg: Array) -> Array:
    """1 for an exact direction, falling to 0 for a guess."""
    return _log_odds(np.zeros(1), stds_deg) / _log_odds(np.zeros(1), np.zeros(1))
