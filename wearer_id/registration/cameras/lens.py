"""From pixels to rays, for lenses from narrow to fisheye, known or not."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array
from crossview_core.optics import Optics
from crossview_core.people import View
from crossview_core.rig import Camera

USUAL_HFOV_DEG = {"body": 88.0, "fixed": 72.0}
GIVEN_HFOV_STD, UNKNOWN_HFOV_STD = 0.02, 0.18
BORDER = 0.008
"""A box this near the picture's edge, as a share of the picture, is taken as cut off."""
NUDGE = 0.25
"""How many standard deviations each variant of a measurement is from the first."""


@dataclass(frozen=True)
class Lens:
    size: tuple[int, int]
    hfov_deg: float
    hfov_std: float
    """Of its log."""
    straightness: float
    """1 for a pinhole, which keeps lines straight; 0 for a fisheye, which keeps angles even."""
    straightness_std: float
    optics: Optics | None = None

    @classmethod
    def of(cls, camera: Camera, view: View) -> "Lens":
        if view.optics:
            edges = np.array([[0.05, 0.5], [0.95, 0.5]]) * view.size
            span = np.ptp(np.arctan(view.optics.tangents(edges, view.size)[:, 0])) / 0.92
            return cls(view.size, float(np.degrees(span)), 0, 1, 0, view.optics)
        usual = 150.0 if camera.lens == "fisheye" else USUAL_HFOV_DEG[camera.role]
        if view.size[0] < view.size[1]:
            usual *= (view.size[0] / view.size[1]) ** 0.8
        hfov = camera.hfov_deg or usual
        # Few lenses keep lines straight beyond 110 degrees.
        straightness = float(np.interp(hfov, (105, 135), (1, 0.1)))
        doubt = float(np.interp(hfov, (85, 115, 150), (0.2, 0.4, 0.2)))
        bend = {"pinhole": (1, 0.05), "fisheye": (0, 0.15), None: (straightness, doubt)}[
            camera.lens
        ]
        return cls(view.size, hfov, GIVEN_HFOV_STD if camera.hfov_deg else UNKNOWN_HFOV_STD, *bend)

    @property
    def edge(self) -> float:
        """Radians from the axis to the picture's side."""
        return float(np.radians(self.hfov_deg / 2))

    def rays(self, pixels: Array) -> Array:
        """(right, down, ahead; 4 variants; ...) for (..., 2) pixels.

        The variants are: as assumed, a little wider, bent a little otherwise, and as assumed again.
        """
        if self.optics:
            right, down = np.moveaxis(self.optics.tangents(pixels, self.size), -1, 0)
            return np.repeat(np.array([right, down, np.ones_like(down)])[:, None], 4, axis=1)
        bent = np.copysign(NUDGE * self.straightness_std, 0.5 - self.straightness)
        shape = (4, *[1] * (pixels.ndim - 1))
        edge = self.edge * np.exp([0, NUDGE * self.hfov_std, 0, 0]).reshape(shape)
        k = np.sqrt(np.add([0, 0, bent, 0], self.straightness + 1e-6)).reshape(shape)
        right, down = pixels[..., 0] - self.size[0] / 2, pixels[..., 1] - self.size[1] / 2
        radius = np.hypot(right, down) + 1e-9
        off_axis = np.arctan(np.tan(k * edge) * radius / (self.size[0] / 2)) / k
        sideways = np.sin(off_axis) / radius
        return np.array([right * sideways, down * sideways, np.cos(off_axis)])

    def cut_off(self, boxes: Array) -> Array:
        """(left, top, right, bottom; boxes)."""
        start, end = boxes[:, :2] / self.size, (boxes[:, :2] + boxes[:, 2:]) / self.size
        return np.concatenate([start.T < BORDER, end.T > 1 - BORDER])


def levelled(rays: Array, pitch: Array | float, roll: Array | float = 0.0) -> tuple[Array, Array]:
    """Each ray's bearing, positive to the left, and how far it drops per metre."""
    right, down, ahead = rays
    right, down = (
        right * np.cos(roll) - down * np.sin(roll),
        down * np.cos(roll) + right * np.sin(roll),
    )
    forward = ahead * np.cos(pitch) - down * np.sin(pitch)
    drop = down * np.cos(pitch) + ahead * np.sin(pitch)
    return np.arctan2(-right, forward), drop / np.maximum(np.hypot(right, forward), 0.05)
