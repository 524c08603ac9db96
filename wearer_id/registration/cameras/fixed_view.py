"""The ground as a fixed camera sees it."""

import numpy as np

from crossview_core.arrays import Array
from crossview_core.people import PERSON_HEIGHT_M, View
from crossview_core.rig import Camera
from wearer_id.registration.cameras.lens import Lens, levelled
from wearer_id.registration.cameras.mount import Mount
from wearer_id.registration.cameras.outlines import (
    CROWN,
    HEAD_SCALE_STD,
    SOLES,
    STATURE_STD,
    TOES_M,
    Outlines,
    Ranges,
    blended,
)
from wearer_id.registration.fit.layout import Sighting

FARTHEST_M = 40.0
TOO_SHORT = 1.22
HIDDEN_FEET_STD = 0.08
WIDEST_FOOTPRINT = 1.4


class FixedView:
    scale_std = 0.08
    own_pose = np.array([0, 0, np.pi / 2, 0, 0, 0, 0, 0])

    def __init__(self, camera: Camera) -> None:
        self._camera, self._mount = camera, Mount()

    def update(self, view: View) -> Sighting:
        lens = Lens.of(self._camera, view)
        self.stretch_std = max(1.3 * lens.hfov_std, 0.04)
        """A wrong focal length changes the depths and leaves the widths."""
        outlines = Outlines(view, lens)
        ranges = outlines.ranges(*self._mount.variants.T[:2, :, None, None])
        whole = ~(
            outlines.cut_top | outlines.cut_bottom | outlines.cut_narrow | outlines.feet_overlap
        )
        whole &= ~outlines.has_head | (ranges.by_stature[0] < TOO_SHORT * ranges.by_head[0])
        tracks = [person.track for person, used in zip(view.people, whole, strict=True) if used]
        before = self._mount.variants
        self._mount.update(view.t, lens, tracks, outlines.pixels[whole])
        pitch, roll, log_height = self._mount.variants.T[..., None]
        if self._mount.variants is not before:
            ranges = outlines.ranges(pitch[..., None], roll[..., None])

        height = np.exp(log_height)
        lowest = levelled(lens.rays(np.multiply(lens.size, (0.5, 1)))[:, 0], pitch[0, 0])[1]
        self._near = max(height[0, 0] - 1.2, 0.1) / max(float(lowest), 0.05)
        self._edge = min(lens.edge, WIDEST_FOOTPRINT)
        estimate, std = _range(outlines, ranges, height)
        return outlines.sighting(ranges, estimate, std, (self._near, FARTHEST_M))

    def footprint(self) -> Array:
        """The corners of the ground in sight, counter-clockwise, as ahead + i left."""
        left = 1 + 1j * np.tan(self._edge)
        return np.array([left, left.conjugate()])[[0, 1, 1, 0]] * np.repeat(
            [self._near, FARTHEST_M], 2
        )


def _range(outlines: Outlines, ranges: Ranges, height: Array) -> tuple[Array, Array]:
    """By the feet and the stature for someone whole; else by whichever end can be trusted."""
    head, feet = ranges.drops[..., CROWN], ranges.drops[..., SOLES].clip(1e-3)
    row_std = 0.02 * (feet - head)[0] + 0.002
    by_feet, feet_std = height / feet + TOES_M, np.hypot(row_std / feet[0], 0.01)
    whole, whole_std = blended(by_feet, feet_std, ranges.by_stature, STATURE_STD)
    # Someone in front may hide part of their legs, or lend them their own.
    whole_std = np.where(outlines.feet_overlap, np.hypot(whole_std, HIDDEN_FEET_STD), whole_std)
    clearance = np.maximum(height - PERSON_HEIGHT_M, 0.05)
    by_crown = np.clip(clearance / head.clip(1e-3), 0.4 * by_feet, by_feet)
    crown_std = min(0.04 + 0.12 / clearance[0, 0], 0.35)

    short = ranges.by_stature[0] > TOO_SHORT * by_feet[0]
    # Someone short for where they seem to be has hidden feet, unless their head's size agrees.
    by_head = ranges.by_head
    seated = outlines.has_head & (by_head[0] ** 2 > by_feet[0] * by_crown[0])
    footless = outlines.cut_bottom | (short & ~seated & ~outlines.cut_top)
    kinds = [footless, short | outlines.cut_top]
    estimate = np.select(kinds, [by_crown, by_feet], whole)
    std = np.select(kinds, [crown_std, np.hypot(feet_std, 0.08)], whole_std)
    head_std = np.where(outlines.has_head & ~outlines.cut_top, HEAD_SCALE_STD, 1e3)
    return blended(estimate, std * np.where(outlines.cut_narrow, 1.5, 1), by_head, head_std)
