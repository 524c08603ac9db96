"""The simulated rig: where its cameras are at each moment."""

import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array
from crossview_core.geometry import bearing, wrap
from crossview_core.rig import Role
from crossview_tools.simulation.crowd import Crowd
from crossview_tools.simulation.pinhole import Pinhole

SIZE = (960, 540)
EYE_HEIGHT_M = 1.66
BODY_HFOV_DEG = 90
ROLES: dict[str, Role] = {"drone": "top", "body1": "body", "body2": "body", "fixed1": "fixed"}


class SimulatedRig:
    def __init__(self, crowd: Crowd, rng: Generator) -> None:
        self._crowd = crowd
        bodies = [name for name, role in ROLES.items() if role == "body"]
        self.wearers = dict(zip(bodies, rng.permutation(len(crowd.places)).tolist(), strict=False))
        self._drone_deg, self._fixed_deg = 90 + rng.normal(0, 10), rng.uniform(0, 360)
        self._fixed_hfov_deg, self._fixed_height = rng.uniform(60, 85), rng.uniform(2.8, 4.5)

    def cameras(self) -> dict[str, Pinhole]:
        crowd = self._crowd
        drift = (0.6 * np.sin(crowd.t / 3), 0.5 * np.cos(crowd.t / 4), 2.6 * crowd.radius + 1)
        stand = np.append(-2.2 * crowd.radius * _unit(self._fixed_deg), self._fixed_height)
        cameras = {
            "drone": Pinhole.aimed(drift, self._drone_deg + 5 * np.sin(crowd.t / 5), 90, 75, SIZE),
            "fixed1": Pinhole.aimed(stand, self._fixed_deg, 14, self._fixed_hfov_deg, SIZE),
        }
        for name, person in self.wearers.items():
            heading = crowd.head_deg[person]
            eye = np.append(crowd.places[person] + 0.12 * _unit(heading), EYE_HEIGHT_M)
            down = 7 + 2 * np.sin(crowd.t + person)
            cameras[name] = Pinhole.aimed(eye, heading, down, BODY_HFOV_DEG, SIZE)
        return {name: cameras[name] for name in ROLES}


def apparent_angle(camera: Pinhole, role: Role, place: Array, direction_deg: float) -> float:
    """A direction on the ground as a view's results give it: a look from above, else a yaw."""
    if role == "top":
        start, end = camera.project(np.c_[[place, place + _unit(direction_deg)], [0, 0]]) * (1, -1)
        return float(bearing(start, end) % 360)
    return float(wrap(direction_deg - bearing(camera.position[:2], place) - 180))


def _unit(degrees: float) -> Array:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
