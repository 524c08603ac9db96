"""The ground as a fixed camera sees it. Its pitch and height follow from the people's boxes."""

from collections import deque

import numpy as np
from scipy.optimize import least_squares

from crossview_core.arrays import Array
from crossview_core.people import View
from wearer_id.registration.layout import PERSON_HEIGHT_M, Sighting
from wearer_id.registration.lens import Lens

DEFAULT_HFOV_DEG = 72.0
REFIT_S = 0.5
REMEMBERED_BOXES = 1500
HEIGHT_STD = 0.06
"""How much people differ in height, as a share."""
USUAL_MOUNT = np.array([0.2, np.log(3.0)])
MOUNT_STD = np.array([0.3, 0.6])
"""Pitch in radians, and log height in metres."""
FARTHEST_M = 40.0


class FixedView:
    def __init__(self, hfov_deg: float | None) -> None:
        self._hfov_deg = hfov_deg
        self.stretch_std = 0.05 if hfov_deg else 0.25
        """A wrong focal length changes the depths and leaves the widths."""
        self._mount = USUAL_MOUNT
        self._heads_and_feet: deque[Array] = deque(maxlen=REMEMBERED_BOXES)
        self._fitted_at = -np.inf

    def update(self, view: View) -> None:
        self._lens = lens = Lens(view.size, self._hfov_deg or DEFAULT_HFOV_DEG)
        self._boxes = boxes = view.boxes
        self._cut = lens.cut_off(boxes)
        self._rays = lens.below_axis(np.c_[boxes[:, 1], boxes[:, 1] + boxes[:, 3]])
        whole = self._rays[~self._cut.any(axis=1)]
        if len(whole) and view.t - self._fitted_at >= REFIT_S:
            self._fitted_at = view.t
            self._heads_and_feet.extend(whole)
            rays = np.array(self._heads_and_feet)
            self._mount = least_squares(_misfit, self._mount, loss="soft_l1", args=(rays,)).x
        self._seen = self._measure()

    def places(self) -> tuple[Array, Array]:
        """Points, with the camera's foot as origin, and their standard deviations."""
        seen = self._seen
        depth = np.exp(seen.log_depth)
        return np.c_[seen.side * depth, depth], np.hypot(0.12, 0.7 * depth * seen.log_depth_std)

    def borders(self) -> Array:
        seen = self._seen
        return np.array([[1, seen.edge, 0], [-1, seen.edge, 0], [0, 1, -seen.reach[0]]])

    def sighting(self) -> Sighting:
        return self._seen

    def _measure(self) -> Sighting:
        lens, pitch, height = self._lens, self._mount[0], np.exp(self._mount[1])
        left, top, width, tall = self._boxes.T
        head, feet = np.tan((self._rays + pitch).clip(-1.4, 1.4)).T
        row_std = 0.02 * (feet - head) + 1.5 / lens.focal

        # Three ways to the depth, each with its relative error: feet, stature, and the head alone.
        by_feet, feet_std = height / feet.clip(1e-3), row_std / feet.clip(1e-3)
        by_stature = PERSON_HEIGHT_M / (feet - head).clip(1e-3)
        weight = HEIGHT_STD**2 / (HEIGHT_STD**2 + feet_std**2)
        depth, std = by_feet**weight * by_stature ** (1 - weight), feet_std * np.sqrt(weight)
        clearance = max(height - PERSON_HEIGHT_M, 0.05)
        by_head = np.minimum(clearance / head.clip(1e-3), by_feet)
        # Too short for where they seem to stand: their feet are hidden.
        footless = self._cut[:, 3] | (by_stature > 1.25 * by_feet)
        depth = np.where(
            footless, by_head.clip(0.4 * by_feet), np.where(self._cut[:, 1], by_feet, depth)
        )
        std = np.where(footless, min(0.05 + 0.15 / clearance, 0.35), np.hypot(std, 0.015))

        half_width = width / 2 / lens.focal
        cut_narrow = self._cut[:, 0] | self._cut[:, 2]
        lowest_ray = min(pitch + float(lens.below_axis(np.array(lens.size[1]))), 1.4)
        return Sighting(
            side=lens.side(left + width / 2, top + tall / 2, pitch),
            side_std=np.hypot(0.008, half_width * np.where(cut_narrow, 0.6, 0.2)),
            log_depth=np.log(depth.clip(0.3, 200)),
            log_depth_std=std,
            half_width=half_width,
            edge=lens.edge,
            reach=(max(height - 1, 0) / np.tan(max(lowest_ray, 0.05)), FARTHEST_M),
            focal_std=self.stretch_std,
        )


def _misfit(mount: Array, rays: Array) -> Array:
    """How far each box is from a person of usual height who stands on the ground."""
    head, feet = np.tan((rays + mount[0]).clip(-1.4, 1.4)).T
    expected = feet * PERSON_HEIGHT_M / np.exp(mount[1])
    stature_error = (expected / (feet - head).clip(1e-3) - 1) / HEIGHT_STD
    return np.append(stature_error, (mount - USUAL_MOUNT) / MOUNT_STD)
