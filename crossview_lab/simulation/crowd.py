"""How simulated people walk, stand and turn their heads."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from crossview_core.arrays import Array
from crossview_core.geometry import bearing, wrap
from crossview_lab.simulation.scenario import Scenario

OUTDOOR_M2, INDOOR_M2 = 9.0, 5.0
"""Ground per person."""
PERSONAL_SPACE_M = 1.2
SPELL_S, GAP_S = 6.0, 1.5
"""Each spell with co-interest persons follows a gap without one."""
WATCHING_SHARE = 0.85
LOOKING_DEG = 20.0
DISTRACTED_SHARE, DISTRACTED_S = 0.12, 1.0
"""Watchers look away now and then."""
CHATTING_SHARE, WHIM_S = 0.4, 3.0
"""Whoever watches nobody looks at a neighbour for part of the time."""
SEATED_HEIGHT = 0.76
AWAY_SHARE = (0.1, 0.55)
"""The part of the recording in which those who leave walk outwards."""
NOBODY = -1


class Crowd:
    """Arrays have a row per person; angles are degrees from +x."""

    def __init__(self, scenario: Scenario, leavers: list[int], rng: Generator) -> None:
        self._scenario, self._leavers, self._rng = scenario, leavers, rng
        people = scenario.people
        area = max(people, 4) * (INDOOR_M2 if scenario.indoors else OUTDOOR_M2)
        self.radius = float(np.sqrt(area / np.pi))
        self.places = np.zeros((0, 2))
        for _ in range(people):
            self.places = np.vstack([self.places, self._roomy_spot()])
        self.statures = rng.normal(1.72, 0.07, people).clip(1.5, 1.95)
        stayers = rng.permutation(np.setdiff1d(range(people), leavers))
        self.seated = np.isin(range(people), stayers[: scenario.seated])
        self._goals = self.places.copy()
        self._idle_deg = bearing(self.places, (0, 0)) + rng.normal(0, 50, people)
        self.head_deg, self.torso_deg = self._idle_deg.copy(), self._idle_deg.copy()
        self.speed, self.walked = np.zeros(people), rng.random(people)
        self._glance = np.zeros(people)
        self._targets = np.full(people, NOBODY)
        self._partners, self._distracted = np.full(people, NOBODY), np.zeros(people, bool)
        self.t = 0.0

    @property
    def heights(self) -> Array:
        return self.statures * np.where(self.seated, SEATED_HEIGHT, 1)

    def cips(self) -> dict[int, list[int]]:
        """Each watched person's watchers, once most of those have turned to them."""
        errors = wrap(self.head_deg - bearing(self.places, self.places[self._targets]))
        looking_deg = max(LOOKING_DEG, 2 * self._scenario.gaze_deg)
        return {
            target: np.flatnonzero(self._targets == target).tolist()
            for target in np.setdiff1d(self._targets, [NOBODY]).tolist()
            if np.mean(abs(errors[self._targets == target]) < looking_deg) > 0.5
        }

    def advance(self, dt: float) -> None:
        self.t += dt
        self._direct()
        travel_deg = self._walk(dt)
        walking = self.speed > 0.3
        self._idle_deg = np.where(walking, travel_deg, self._idle_deg)
        self._idle_deg += self._rng.normal(0, 18 * np.sqrt(dt), len(self.places))
        noise = self._rng.normal(0, self._scenario.gaze_deg * np.sqrt(2 * dt), len(self.places))
        self._glance += noise - self._glance * min(dt, 1)
        self._wander(dt)
        idle = (self._targets == NOBODY) | self._distracted
        focus = np.where(idle, np.where(walking, NOBODY, self._partners), self._targets)
        at_focus = bearing(self.places, self.places[focus])
        wanted = np.where(focus == NOBODY, self._idle_deg, at_focus) + self._glance
        self.head_deg += _turn(self.head_deg, wanted, dt, lag_s=0.25)
        follows = np.where(walking, travel_deg, self.head_deg)
        self.torso_deg += _turn(self.torso_deg, follows, dt, lag_s=0.9) * ~self.seated
        self.torso_deg = self.head_deg + wrap(self.torso_deg - self.head_deg).clip(-70, 70)

    def _direct(self) -> None:
        if self.t % (GAP_S + SPELL_S) < GAP_S or not self._scenario.cips:
            self._targets[:] = NOBODY
        elif (self._targets == NOBODY).all():
            order = self._rng.permutation(np.setdiff1d(range(len(self.places)), self._leavers))
            cips, others = np.split(order, [self._scenario.cips])
            watchers = others[: round(WATCHING_SHARE * len(others))]
            self._targets[watchers] = np.resize(cips, len(watchers))

    def _wander(self, dt: float) -> None:
        people, rng = len(self.places), self._rng
        anew = rng.random(people) < dt / DISTRACTED_S
        self._distracted[anew] = rng.random(anew.sum()) < DISTRACTED_SHARE
        for person in np.flatnonzero(rng.random(people) < dt / WHIM_S):
            nearest = np.argsort(np.linalg.norm(self.places - self.places[person], axis=1))[1:4]
            self._partners[person] = (
                rng.choice(nearest) if rng.random() < CHATTING_SHARE else NOBODY
            )
            self._idle_deg[person] += rng.normal(0, 45)

    def _walk(self, dt: float) -> Array:
        for person in np.flatnonzero(self._rng.random(len(self.places)) < 0.2 * dt):
            self._goals[person] = self._roomy_spot()
        to_goal = self._goals - self.places
        velocity = 0.9 * to_goal / np.linalg.norm(to_goal, axis=1, keepdims=True).clip(0.7)
        # Watchers do not walk away from what they watch.
        away = abs(wrap(bearing((0, 0), velocity) - self.head_deg)) > 60
        velocity[(self._targets != NOBODY) & away] = 0
        if AWAY_SHARE[0] < self.t / self._scenario.seconds < AWAY_SHARE[1]:
            to_exit = (0, -2.2 * self.radius) - self.places[self._leavers]
            velocity[self._leavers] = (
                1.4 * to_exit / np.linalg.norm(to_exit, axis=1)[:, None].clip(1)
            )
        apart = self.places[:, None] - self.places
        gaps = np.linalg.norm(apart, axis=2, keepdims=True).clip(1e-6)
        velocity += 2.5 * (apart / gaps * (PERSONAL_SPACE_M - gaps).clip(0)).sum(axis=1)
        velocity[self.seated] = 0
        self.places = self.places + velocity * dt
        self.speed = np.linalg.norm(velocity, axis=1)
        self.walked += self.speed * dt
        return bearing((0, 0), velocity)

    def _roomy_spot(self) -> Array:
        spots = self._rng.uniform(-1, 1, (4, 2)) * self.radius * (1.15, 0.8)
        return spots[cdist(spots, self.places).min(axis=1, initial=99).argmax()]


def _turn(current: Array, wanted: Array, dt: float, lag_s: float) -> Array:
    return (wrap(wanted - current) * -np.expm1(-dt / lag_s)).clip(-150 * dt, 150 * dt)
