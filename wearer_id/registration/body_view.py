"""Bearings and ranges of the people in a body camera's picture."""

import numpy as np

from crossview_core.people import View
from wearer_id.registration.layout import PERSON_HEIGHT_M, Sighting
from wearer_id.registration.lens import Lens

DEFAULT_HFOV_DEG = 88.0
PERSON_WIDTH_M = 0.52
NARROWEST_ASPECT = 0.27
EYE_LEVEL = 0.05
"""How far down a standing person's box the horizon lies, for a camera on a head."""
MAX_PITCH = 0.6
SMALLEST_SEEN = 0.05
"""A detector may miss people who are shorter than this share of the picture."""


def body_sighting(view: View, hfov_deg: float | None) -> Sighting:
    lens = Lens(view.size, hfov_deg or DEFAULT_HFOV_DEG)
    left, top, width, height = view.boxes.T
    cut_left, cut_top, cut_right, cut_bottom = lens.cut_off(view.boxes).T
    cut_short, cut_narrow = cut_top | cut_bottom, cut_left | cut_right

    horizons = (top + EYE_LEVEL * height)[~cut_top]
    pitch = -float(lens.below_axis(np.median(horizons))) if len(horizons) else 0.0
    pitch = float(np.clip(pitch, -MAX_PITCH, MAX_PITCH))
    head, feet = (np.tan((lens.below_axis(r) + pitch).clip(-1.4, 1.4)) for r in (top, top + height))
    depth = PERSON_HEIGHT_M / np.maximum(feet - head, 1e-3)
    # Without head or feet, height only bounds the depth. Width gives a rougher one.
    by_width = np.clip(PERSON_WIDTH_M * lens.focal / width, 0.35 * depth, depth)
    depth = np.where(
        cut_short,
        np.where(cut_narrow, 0.7 * depth, np.sqrt(by_width * np.minimum(depth, 1.3 * by_width))),
        depth,
    )

    hidden_width = np.maximum(NARROWEST_ASPECT * height - width, 0) * cut_narrow
    column = left + width / 2 + hidden_width / 2 * np.where(cut_left, -1, 1)
    half_width = (width + hidden_width) / 2 / lens.focal
    side = lens.side(column, top + height / 2, pitch)
    return Sighting(
        side=side,
        side_std=np.hypot(0.008 * (1 + side**2), half_width * np.where(cut_narrow, 0.5, 0.15)),
        log_depth=np.log(depth),
        log_depth_std=np.where(cut_short | cut_narrow, 0.25, 0.07),
        half_width=half_width,
        edge=lens.edge,
        reach=(0.3, PERSON_HEIGHT_M * lens.focal / (SMALLEST_SEEN * view.size[1])),
        focal_std=0.03 if hfov_deg else 0.2,
    )
