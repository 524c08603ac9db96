"""Follows cameras whose clocks run fast or slow against the leading camera's.

A picture that is late shows each walker a little behind their place on the ground, along their
path. That lag is measured all the time, and a Kalman filter finds whether it grows.
"""

import logging
from collections import deque
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import centres
from crossview_core.rig import Camera, Rig
from crossview_core.scene import Scene
from wearer_id.registration.cameras.lens import Lens

SAMPLE_S = 0.35
FEWEST_PEOPLE = 3
BEARING_STD, PLACE_STD_M = 0.015, 0.15
TAILS = 4.0
OFFSET_STD_S, RATE_STD = 0.4, 0.004
WANDER = np.array([0.005, 2e-5])
"""Of the offset and the rate, per root of a second."""
SURE_STDS, LEAST_DRIFT_S = 3.5, 0.25
FASTEST_SLEW = 0.05
"""Seconds of correction per second, so that a camera's times never run backwards."""

log = logging.getLogger("crossview")


class _Sample(NamedTuple):
    t: float
    """The ground's time."""
    late_s: float
    """How much later than that the picture's own clock puts it."""
    seen: dict[int, float]
    """The bearing of each linked person in the picture."""
    offsets: dict[int, complex]
    """From the camera to each person on the ground."""


class Clock:
    """One camera's. `offset_s` is what its own times lack."""

    def __init__(self) -> None:
        self._samples: deque[_Sample] = deque(maxlen=3)
        self._state, self._covariance = np.zeros(2), np.diag([OFFSET_STD_S, RATE_STD]) ** 2
        self._t: float | None = None
        self._age_s, self.correction_s, self.drifts = 0.0, 0.0, False

    @property
    def offset_s(self) -> float:
        return float(self._state[0])

    @property
    def surely_off_by_s(self) -> float:
        return abs(self.offset_s - self.correction_s) - 2 * float(self._covariance[0, 0]) ** 0.5

    @property
    def rate(self) -> float:
        return float(self._state[1])

    def is_due(self, t: float) -> bool:
        return self._t is None or t - self._t >= SAMPLE_S

    def update(self, t: float, sample: _Sample | None) -> None:
        elapsed, self._t = 0 if self._t is None else t - self._t, t
        step = np.array([[1, elapsed], [0, 1]])
        self._state, self._age_s = step @ self._state, self._age_s + elapsed
        self._covariance = step @ self._covariance @ step.T + np.diag(WANDER**2 * elapsed)
        if sample is None or elapsed > 4 * SAMPLE_S:
            self._samples.clear()
        self._samples.extend([sample] if sample else [])
        if len(self._samples) == 3 and (lag := _lag(*self._samples)):
            self._observe(lag[0] - self._samples[1].late_s, lag[1])
        sure = abs(self.rate) > SURE_STDS * self._covariance[1, 1] ** 0.5
        self.drifts |= bool(sure and abs(self.rate) * self._age_s > LEAST_DRIFT_S)
        if self.drifts:
            most = FASTEST_SLEW * min(elapsed, 1)
            self.correction_s += float(np.clip(self.offset_s - self.correction_s, -most, most))

    def _observe(self, offset_s: float, variance: float) -> None:
        surprise = offset_s - self.offset_s
        variance *= (TAILS + surprise**2 / (variance + self._covariance[0, 0])) / TAILS
        gain = self._covariance[0] / (self._covariance[0, 0] + variance)
        self._state = self._state + gain * surprise
        self._covariance = self._covariance - np.outer(gain, self._covariance[0])


class ClockDrift:
    """A steady offset is left alone, as that is the user's to set."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._t = rig, -np.inf
        self._start()

    def update(self, scene: Scene) -> dict[str, float]:
        """The seconds to add to each camera's times from now on."""
        if scene.t < self._t:
            self._start()
        self._t, leader = scene.t, self._rig.ranked[0]
        for name, clock in self.clocks.items():
            if clock.is_due(scene.t):
                drifted, camera = clock.drifts, self._rig.cameras[name]
                placed = scene.ground == leader and name in scene.poses
                clock.update(scene.t, _sample(scene, name, camera, clock) if placed else None)
                if clock.drifts and not drifted:
                    log.warning(
                        "camera '%s': its clock runs about %.1f%% %s against that of '%s'; "
                        "its times are corrected from now on",
                        name,
                        100 * abs(clock.rate),
                        "slow" if clock.rate > 0 else "fast",
                        leader,
                    )
        return {name: clock.correction_s for name, clock in self.clocks.items()}

    def _start(self) -> None:
        others = self._rig.ranked[1:]
        self.clocks = {name: Clock() for name in others if self._rig.cameras[name].role != "top"}


def _sample(scene: Scene, name: str, camera: Camera, clock: Clock) -> _Sample | None:
    view, pose, wearer = scene.views[name], scene.poses[name], scene.wearers.get(name)
    if wearer and wearer.id not in scene.places:
        return None
    # A fitted place would soak up the lag that is to be measured.
    origin = complex(*scene.places[wearer.id] if wearer and wearer.id else (pose.x, pose.y))
    width = view.size[0]
    linked = {
        person.id: centre
        for person, centre in zip(view.people, centres(view.boxes), strict=True)
        if person.id is not None and person.id in scene.places
        if person.box[0] > 0.01 * width and person.box[0] + person.box[2] < 0.99 * width
    }
    right, _, ahead = Lens.of(camera, view).rays(np.reshape([*linked.values()], (-1, 2)))[:, 0]
    seen = dict(zip(linked, np.arctan2(-right, ahead).tolist(), strict=True))
    offsets = {person: complex(*place) - origin for person, place in scene.places.items()}
    t = scene.views[scene.ground or name].t
    return _Sample(t, view.t - clock.correction_s - t, seen, offsets)


def _lag(before: _Sample, now: _Sample, after: _Sample) -> tuple[float, float] | None:
    """How much later than the ground's time the middle picture was taken, and the variance.

    Speeds come from the samples on either side, whose errors are not those of the middle one.
    """
    people = [p for p in now.seen if all(s.offsets.get(p) for s in (before, now, after))]
    if len(people) < FEWEST_PEOPLE or after.t <= before.t:
        return None
    first, middle, last = (np.array([s.offsets[p] for p in people]) for s in (before, now, after))
    seen, rates = np.array([now.seen[p] for p in people]), np.angle(last / first)
    rates /= after.t - before.t
    turns = np.exp(1j * seen) / middle * abs(middle)
    errors = np.angle(turns / turns.sum())
    # The camera's heading, its focal length and its tilt explain the rest.
    columns: Array = np.c_[rates, np.ones(len(seen)), seen]
    stds = np.hypot(BEARING_STD, PLACE_STD_M / abs(middle))
    weights, priors = stds**-2.0, np.diag([1e-2, 0, 0.15**-2])
    for _ in range(3):
        covariance = np.linalg.inv((columns.T * weights) @ columns + priors)
        fit = covariance @ (columns.T * weights) @ errors
        weights = TAILS / (TAILS * stds**2 + (errors - columns @ fit) ** 2)
    return (float(fit[0]), float(covariance[0, 0])) if covariance[0, 0] < 1 else None
