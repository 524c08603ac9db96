"""Bearings and ranges of the people in a body camera's picture."""

import numpy as np

from crossview_core.people import PERSON_HEIGHT_M, View
from wearer_id.registration.cameras.lens import Lens
from wearer_id.registration.cameras.outlines import (
    CROWN,
    HEAD_SCALE_STD,
    STATURE_STD,
    Outlines,
    blended,
)
from wearer_id.registration.fit.layout import Sighting

CROWNS_ABOVE_CAMERA_M = 0.18
"""Between a camera on a head and one on a chest."""
MAX_PITCH = 0.8
SMALLEST_SEEN = 0.05
"""A detector may miss people who are shorter than this share of the picture."""
TOO_SHORT = 1.25
HANDS_BELOW, HANDS_WIDER = 0.55, 0.08
"""A box that comes in from below, stays this low and is this wide may be the wearer's own arm."""
HANDS_PRESENCE = 0.05


def body_sighting(view: View, lens: Lens) -> Sighting:
    outlines = Outlines(view, lens)
    _, top, width, _ = view.boxes.T
    hands = outlines.cut_bottom & (top > HANDS_BELOW * view.size[1])
    hands &= width > HANDS_WIDER * view.size[0]
    cut_short = outlines.cut_top | outlines.cut_bottom

    # Heads lie near the horizon, which gives the pitch. Roll moves them little sideways.
    rough, level = outlines.ranges(0.0), ~(outlines.cut_top | hands)
    distance = np.where(cut_short, np.minimum(rough.by_width, rough.by_stature), rough.by_stature)
    below = np.arctan(rough.drops[..., CROWN] + CROWNS_ABOVE_CAMERA_M / distance)
    slant = np.maximum(np.cos(rough.bearings[..., CROWN]), 0.5)
    pitch = -np.median((below / slant)[:, level], axis=1) if level.any() else np.zeros(4)
    ranges = outlines.ranges(pitch.clip(-MAX_PITCH, MAX_PITCH)[:, None, None])

    # Without head or feet, stature only bounds the range. Width gives a rougher one.
    most = ranges.by_stature
    by_width = np.clip(ranges.by_width, 0.35 * most, most)
    by_width = np.where(
        outlines.cut_narrow, 0.7 * most, np.sqrt(by_width * np.minimum(most, 1.3 * by_width))
    )
    by_box = np.where(cut_short, by_width, most)
    box_std = np.where(cut_short | outlines.cut_narrow, 0.25, STATURE_STD + 0.015)
    # Too short for their head: they sit, or something hides their legs.
    box_std = np.where(outlines.has_head & (most[0] > TOO_SHORT * ranges.by_head[0]), 0.5, box_std)
    head_std = np.where(outlines.cut_top | outlines.cut_narrow, 2, 1) * HEAD_SCALE_STD
    estimate, std = blended(
        by_box, box_std, ranges.by_head, np.where(outlines.has_head, head_std, 1e3)
    )

    pixels_per_radian = view.size[0] / (2 * lens.edge)
    far = PERSON_HEIGHT_M * pixels_per_radian * 0.8 / (SMALLEST_SEEN * view.size[1])
    seen = outlines.sighting(ranges, estimate, np.maximum(std, 0.06), (0.3, far))
    return seen._replace(presence=np.where(hands, HANDS_PRESENCE, seen.presence))
