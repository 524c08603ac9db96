"""The two things that registration fits to each other, and the pose that joins them.

A pose is eight numbers: x, y, the heading in radians, the log of the ground's units per metre, the
log of the stretch of y that would make the ground true, and the camera's three corrections.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array
from crossview_core.people import Angle, Person

X, Y, HEADING, SCALE, STRETCH, CORRECTIONS = range(6)
POSE_SIZE = 8
NOBODY = -1
NO_COLOURS = (np.nan,) * 6


class Layout(NamedTuple):
    """People on the ground, in roughly metres."""

    points: Array
    covariances: Array
    presence: Array
    """How likely each is to be a real person who is there now."""
    facing: Array
    """(people, head and torso): complex, with direction as angle and precision as length."""
    colours: Array
    borders: Array
    """(cameras, 4, a b c): a camera sees the ground where each a x + b y + c is above 0."""
    scale_std: float
    stretch: float
    stretch_std: float
    """The ground's y may be out of scale, from a tilt or an unknown focal length."""

    @property
    def size(self) -> int:
        return len(self.points)


class Sighting(NamedTuple):
    """People as one camera sees them, measured on the level from where it stands."""

    measured: Array
    """(people, 2): the bearing in radians, positive to the left, and the log of the range."""
    std: Array
    slopes: Array
    """(people, 2, 3): how those change per standard deviation of each of the camera's unknowns,
    which are its field of view, its lens's bend and its horizon."""
    half_width: Array
    """How far to either side each hides those behind."""
    presence: Array
    facing: Array
    """As in a layout, but against the camera's heading."""
    colours: Array
    edge: float
    """The bearing of the picture's edge."""
    edge_std: float
    """Of its log."""
    near: float
    far: float
    """The ranges between which the camera would see somebody."""

    @property
    def size(self) -> int:
        return len(self.measured)

    def on_ground(self, pose: Array) -> tuple[Array, Array]:
        """Points and their covariances."""
        bearing, log_range = (self.measured + self.slopes @ pose[CORRECTIONS:]).T
        offsets = np.exp(log_range + pose[SCALE] + 1j * (bearing + pose[HEADING]))
        # The horizon's doubt is common to all, but nothing downstream can correct for it.
        std = np.hypot(self.std, self.slopes[..., 2])
        axes = unstretched(offsets[:, None] * (1j, 1) * std, pose)
        return pose[:2] + unstretched(offsets, pose), axes.swapaxes(1, 2) @ axes


def unstretched(offsets: Array, pose: Array) -> Array:
    """True offsets, as complex numbers, in the ground's own x and y."""
    return np.stack([offsets.real, offsets.imag * np.exp(-pose[STRETCH])], axis=-1)


def presence_of(people: Sequence[Person]) -> Array:
    return np.array([min(0.3 + person.score, 1) for person in people], float)


def facing_of(people: Sequence[Person], zero: Array | float) -> Array:
    """`zero` is the direction in radians of someone whose angle is 0."""
    angles = [[Angle.weighted(person.head), Angle.weighted(person.torso)] for person in people]
    return np.array(angles, complex).reshape(-1, 2) * np.exp(1j * np.reshape(zero, (-1, 1)))


def colours_of(people: Sequence[Person]) -> Array:
    return np.array([person.colours or NO_COLOURS for person in people], float).reshape(-1, 6)
