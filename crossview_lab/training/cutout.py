"""A person or a thing without its background, and what is known about them."""

from dataclasses import dataclass, field, replace

import numpy as np

from crossview_core.arrays import Array

SHADOW_SHRINK = 3


def _unknown(count: int) -> Array:
    return np.full(count, np.nan)


@dataclass(frozen=True)
class Landmarks:
    """In a picture's pixels. What is not known is NaN."""

    head: Array = field(default_factory=lambda: _unknown(2))
    foot: Array = field(default_factory=lambda: _unknown(2))
    """The ground under the person."""
    pixels_per_m: float = np.nan
    """At the head."""
    yaws: Array = field(default_factory=lambda: _unknown(2) + 0j)
    """Of the head and the torso against the ray, as complex numbers. Doubt makes them shorter."""
    looks: Array = field(default_factory=lambda: _unknown(2) + 0j)
    """The same directions in the picture's plane, counter-clockwise from its right."""

    def moved(self, transform: Array) -> "Landmarks":
        """After a 2x3 map. A yaw survives mirroring and a slight roll, and nothing more."""
        linear, area = transform[:, :2], np.linalg.det(transform[:, :2])
        x, y = linear @ (self.looks.real, -self.looks.imag)
        yaws = self.yaws if area > 0 else self.yaws.conj()
        upright = linear[1, 1] > 2 * abs(linear[0, 1])
        return replace(
            self,
            head=linear @ self.head + transform[:, 2],
            foot=linear @ self.foot + transform[:, 2],
            pixels_per_m=self.pixels_per_m * float(np.hypot(*linear[:, 1])),
            yaws=yaws if upright else yaws * np.nan,
            looks=(x - 1j * y) * (1 / np.hypot(x, y)),
        )


@dataclass(frozen=True)
class Cutout:
    rgba: Array
    """uint8, premultiplied."""
    marks: Landmarks
    shadow: Array | None = None
    """Coverage at 1 / SHADOW_SHRINK of the size, with the foot at `shadow_foot`."""
    shadow_foot: Array | None = None

    @property
    def size(self) -> Array:
        return np.array(self.rgba.shape[1::-1])
