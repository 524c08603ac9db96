"""How simulated people walk, stand and turn their heads."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from crossview_core.arrays import Array
from crossview_core.geometry import bearing, wrap

ROOM_PER_PERSON_M2 = 9.0
PERSONAL_SPACE_M = 1.2
SPELL_S, GAP_S = 6.0, 1.5
"""Each spell with a co-interest person follows a gap without one."""
WATCHING_SHARE = 0.85
GLANCE_STD_DEG = 7.0
LOOKING_DEG = 20.0


class Crowd:
    """Arrays have a row per person; angles are degrees from +x."""

    def __init__(self, people: int, rng: Generator) -> None:
        self._rng = rng
        self.radius = float(np.sqrt(people * ROOM_PER_PERSON_M2 / np.pi))
        self.places = np.zeros((0, 2))
        for _ in range(people):
            self.places = np.vstack([self.places, self._roomy_spot()])
        self._goals = self.places.copy()
        self._idle_deg = bearing(self.places, (0, 0)) + rng.normal(0, 50, people)
        self.head_deg, self.torso_deg = self._idle_deg.copy(), self._idle_deg.copy()
        self.speed, self.walked = np.zeros(people), rng.random(people)
        self._glance = np.zeros(people)
        self._target: int | None = None
        self._watching = np.zeros(people, bool)
        self.t = 0.0

    @property
    def cip(self) -> int | None:
        """The person being watched, once most watchers have turned to them."""
        if self._target is None:
            return None
        errors = wrap(self.head_deg - bearing(self.places, self.places[self._target]))
        return self._target if np.mean(abs(errors[self._watching]) < LOOKING_DEG) > 0.5 else None

    def advance(self, dt: float) -> None:
        self.t += dt
        self._direct()
        travel_deg = self._walk(dt)
        walking = self.speed > 0.3
        self._idle_deg = np.where(walking, travel_deg, self._idle_deg)
        self._idle_deg += self._rng.normal(0, 18 * np.sqrt(dt), len(self.places))
        noise = self._rng.normal(0, GLANCE_STD_DEG * np.sqrt(2 * dt), len(self.places))
        self._glance += noise - self._glance * min(dt, 1)
        wanted = self._idle_deg
        if self._target is not None:
            wanted = np.where(
                self._watching, bearing(self.places, self.places[self._target]), wanted
            )
        self.head_deg += _turn(self.head_deg, wanted + self._glance, dt, lag_s=0.25)
        self.torso_deg += _turn(
            self.torso_deg, np.where(walking, travel_deg, self.head_deg), dt, 0.9
        )
        self.torso_deg = self.head_deg + wrap(self.torso_deg - self.head_deg).clip(-70, 70)

    def _direct(self) -> None:
        people = len(self.places)
        if self.t % (GAP_S + SPELL_S) < GAP_S:
            self._target, self._watching = None, np.zeros(people, bool)
        elif self._target is None:
            self._target, *others = self._rng.permutation(people).tolist()
            self._watching[others[: round(WATCHING_SHARE * len(others))]] = True

    def _walk(self, dt: float) -> Array:
        for person in np.flatnonzero(self._rng.random(len(self.places)) < 0.2 * dt):
            self._goals[person] = self._roomy_spot()
        to_goal = self._goals - self.places
        velocity = 0.9 * to_goal / np.linalg.norm(to_goal, axis=1, keepdims=True).clip(0.7)
        if self._target is not None:
            # Watchers do not walk away from what they watch.
            away = abs(wrap(bearing((0, 0), velocity) - self.head_deg)) > 60
            velocity[self._watching & away] = 0
        apart = self.places[:, None] - self.places
        gaps = np.linalg.norm(apart, axis=2, keepdims=True).clip(1e-6)
        velocity += 2.5 * (apart / gaps * (PERSONAL_SPACE_M - gaps).clip(0)).sum(axis=1)
        self.places = self.places + velocity * dt
        self.speed = np.linalg.norm(velocity, axis=1)
        self.walked += self.speed * dt
        return bearing((0, 0), velocity)

    def _roomy_spot(self) -> Array:
        spots = self._rng.uniform(-1, 1, (4, 2)) * self.radius * (1.15, 0.8)
        return spots[cdist(spots, self.places).min(axis=1, initial=99).argmax()]


def _turn(current: Array, wanted: Array, dt: float, lag_s: float) -> Array:
    return (wrap(wanted - current) * -np.expm1(-dt / lag_s)).clip(-150 * dt, 150 * dt)
