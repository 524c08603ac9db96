"""What speaks for or against a detection being a person of the layout, beside its place."""

from typing import NamedTuple

import numpy as np
from scipy.special import i0e

from crossview_core.arrays import Array
from crossview_core.geometry import direction_log_odds
from wearer_id.registration.fit.layout import Layout, Sighting

AGREEMENT_STD = np.radians(15)
"""How much two views of one person's direction differ, beyond the doubt that each states."""
CAMERA_STD = np.radians([15, 20])
"""How far a camera on a head, or on a chest, points from where that part faces."""
FACING_TRUST = 0.8
BRIGHTNESS_STD, HUE_STD = 0.3, 0.09
"""Between two cameras' views of the same cloth, in log levels."""
BLACK_LEVEL = 25
COLOUR_TRUST = 0.9
STRANGER_LIKENESS = 0.08


class Cues(NamedTuple):
    clutter: Array
    """Per detection: the log density, per radian and log range, of people who look like chance."""
    likeness: Array
    """(detections, people): log odds from their clothes."""
    familiar: Array
    """The same, from earlier links. It sways who is matched, but is no evidence."""
    facing_gap: Array
    facing_sharpness: Array
    facing_peak: Array
    """A von Mises, over the camera's heading, that the two face the same way."""

    @classmethod
    def of(cls, seen: Sighting, layout: Layout, familiar: Array) -> "Cues":
        ours, theirs = seen.facing[:, :1], layout.facing[:, 0]
        sharpness = 1 / (variance(ours) + variance(theirs) + AGREEMENT_STD**2)
        gap = np.angle(ours * theirs.conj())
        alike = likeness(seen.colours, layout.colours)
        return cls(_clutter(seen), alike, familiar, gap, sharpness, 1 / i0e(sharpness))


def variance(facing: Array) -> Array:
    """In square radians."""
    return np.radians(1) ** 2 / (np.abs(facing) + 1e-8)


def pointing_log_odds(headings: Array, facing: Array) -> Array:
    """A camera points where its wearer's head or torso does. `facing` is (..., 2)."""
    # Without a torso's direction, the head's stands in for it, more loosely.
    parts = np.where(facing == 0, facing[..., :1] / (1 + 900 * np.abs(facing[..., :1])), facing)
    std = np.sqrt(variance(parts) + CAMERA_STD**2)
    odds = np.exp(direction_log_odds(headings[..., None] - np.angle(parts), std, FACING_TRUST))
    return np.log(odds @ (0.65, 0.35))


def _clutter(seen: Sighting) -> Array:
    """People stand in groups, so a match within a group is less of a surprise."""
    extent = np.array([2 * seen.edge, min(np.log(seen.far / seen.near), 2.5)])
    spread = extent / (5, 6)
    gaps = (seen.measured[:, None] - seen.measured) / spread
    neighbours = np.exp(-(gaps**2).sum(axis=2) / 2).sum(axis=1) - 1
    density = 0.5 * neighbours / (2 * np.pi * spread.prod()) + 3 / extent.prod()
    return np.log(density / seen.presence)


def likeness(ours: Array, theirs: Array) -> Array:
    """Against the others who are there, so that a crowd in dark coats gives nothing away."""
    if np.isnan(ours).all() or np.isnan(theirs).all():
        return np.zeros((len(ours), len(theirs)))
    ours, theirs = (np.log(side.reshape(-1, 2, 3) + BLACK_LEVEL) for side in (ours, theirs))
    gaps = ours[:, None] - theirs
    brightness = gaps.mean(axis=3)
    misfit = (brightness / BRIGHTNESS_STD) ** 2 + 2 * gaps.var(axis=3) / HUE_STD**2
    alike, known = (1 + misfit / 6) ** -4.5, ~np.isnan(misfit)
    usual = np.nansum(alike, axis=1, keepdims=True) + 2 * STRANGER_LIKENESS
    usual /= known.sum(axis=1, keepdims=True) + 2
    odds = np.where(known, alike / usual, 1).prod(axis=2)
    return np.log(COLOUR_TRUST * odds + 1 - COLOUR_TRUST)
