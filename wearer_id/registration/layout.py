"""The two things that registration fits to each other."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array

PERSON_HEIGHT_M = 1.7


@dataclass(frozen=True)
class Layout:
    """People on the ground, in roughly metres."""

    points: Array
    std: Array
    presence: Array
    """How likely each is to be a real person who is there now."""
    borders: Array
    """Rows (a, b, c): the ground is in sight where every a x + b y + c is above 0."""
    stretch_std: float
    """The doubt about the log of y's scale over x's: a tilt, or an unknown focal length."""

    def covers(self, points: Array) -> Array:
        return np.asarray((points @ self.borders[:, :2].T + self.borders[:, 2] > 0).all(axis=-1))


@dataclass(frozen=True)
class Sighting:
    """People as one camera sees them, measured on the level from where it stands."""

    side: Array
    """The tangent of each one's bearing, positive to the right."""
    side_std: Array
    log_depth: Array
    log_depth_std: Array
    half_width: Array
    """How far to either side each hides those behind, in the unit of `side`."""
    edge: float
    """The `side` of the picture's edge."""
    reach: tuple[float, float]
    """The depths between which the camera would see somebody."""
    focal_std: float
    """The doubt about the log of the focal length that these figures assume."""

    def __len__(self) -> int:
        return len(self.side)

    def on_ground(self, poses: Array) -> Array:
        """(..., people, 2) places, for (..., 6) poses as `fitting` describes them."""
        x, y, heading, scale, focal, stretch = np.moveaxis(poses, -1, 0)[..., None]
        depth = np.exp(self.log_depth + scale + focal)
        right = depth * self.side * np.exp(-focal)
        cos, sin = np.cos(heading), np.sin(heading)
        north = (depth * sin - right * cos) * np.exp(-stretch)
        return np.stack([x + depth * cos + right * sin, y + north], axis=-1)
