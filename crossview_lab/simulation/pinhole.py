"""An ideal camera."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from crossview_core.arrays import Array
from crossview_lab.simulation.mesh import rotation

# Rows: the picture's right, its down and the optical axis, for a camera that looks along +x.
OPTICAL_AXES = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])


@dataclass(frozen=True)
class Pinhole:
    position: Array
    axes: Array
    focal: float
    centre: Array
    size: tuple[int, int]

    @classmethod
    def aimed(
        cls,
        position: ArrayLike,
        heading_deg: float,
        down_deg: float,
        hfov_deg: float = 90,
        size: tuple[int, int] = (2, 2),
    ) -> "Pinhole":
        turn = rotation("z", heading_deg) @ rotation("y", down_deg)
        focal = size[0] / 2 / np.tan(np.radians(hfov_deg / 2))
        return cls(np.asarray(position), OPTICAL_AXES @ turn.T, focal, np.array(size) / 2, size)

    def depth(self, points: Array) -> Array:
        return (points - self.position) @ self.axes[2]

    def project(self, points: Array) -> Array:
        local = (points - self.position) @ self.axes.T
        return self.focal * local[..., :2] / local[..., 2:] + self.centre

    def zoomed(self, factor: float) -> "Pinhole":
        size = (round(self.size[0] * factor), round(self.size[1] * factor))
        return replace(self, focal=self.focal * factor, centre=self.centre * factor, size=size)

    def framing(self, points: Array) -> "Pinhole":
        """The same camera, its picture cut to just hold these points."""
        pixels = self.project(points)
        corner = np.floor(pixels.min(axis=0)) - 2
        width, height = np.ceil(pixels.max(axis=0) - corner).astype(int) + 2
        return replace(self, centre=self.centre - corner, size=(int(width), int(height)))
