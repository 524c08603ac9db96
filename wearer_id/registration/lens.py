"""Pinhole geometry for cameras that see people from the side."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array

BORDER = 0.008
"""A box this near the picture's edge, as a share of the picture, is taken as cut off."""


@dataclass(frozen=True)
class Lens:
    size: tuple[int, int]
    hfov_deg: float

    @property
    def edge(self) -> float:
        return float(np.tan(np.radians(self.hfov_deg / 2)))

    @property
    def focal(self) -> float:
        return self.size[0] / 2 / self.edge

    def below_axis(self, rows: Array) -> Array:
        """Radians."""
        return np.arctan((rows - self.size[1] / 2) / self.focal)

    def side(self, columns: Array, rows: Array, pitch: float) -> Array:
        """The tangent of each pixel's level bearing, for a camera that points `pitch` down."""
        ahead = self.focal * np.cos(pitch) - (rows - self.size[1] / 2) * np.sin(pitch)
        return (columns - self.size[0] / 2) / np.maximum(ahead, 0.1 * self.focal)

    def cut_off(self, boxes: Array) -> Array:
        """Per box: at the left, top, right and bottom."""
        corners = np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]] / np.tile(self.size, 2)
        return np.c_[corners[:, :2] < BORDER, corners[:, 2:] > 1 - BORDER]
