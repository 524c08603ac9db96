"""Tells whether a camera's people fit another view's only in a mirror."""

import time
from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from crossview_core.inputs.righting import righted_optics, righted_person
from crossview_core.people import View
from crossview_core.rig import Camera
from wearer_id.registration.timeline import Timeline, probes_of

STRONGEST_PROBE = 4.0
MARGIN = 1.5
"""A mirrored picture must fit better by this much to count, as most layouts fit something."""
SURELY_MIRRORED, SURELY_NOT = 14.0, -7.0


def is_mirrored(
    timeline: Timeline, camera: Camera, views: Sequence[View], deadline: float = inf
) -> bool:
    """False also if the pictures cannot tell before `time.monotonic` passes the deadline."""
    total, mirrors = 0.0, probes_of(camera, mirrored(camera, views))
    for plain, mirror in zip(probes_of(camera, views), mirrors, strict=True):
        if not SURELY_NOT < total < SURELY_MIRRORED or time.monotonic() > deadline:
            break
        if layout := timeline.at(plain.t):
            gain = mirror.log_odds(layout) - max(plain.log_odds(layout), 0) - MARGIN
            total += float(np.clip(gain, -STRONGEST_PROBE, STRONGEST_PROBE))
    return total >= SURELY_MIRRORED


def mirrored(camera: Camera, views: Sequence[View]) -> list[View]:
    half_turn = hangs_upside_down(camera, views)
    mirror = camera.model_copy(update={"rotate": 180 * half_turn, "mirror": not half_turn})
    return [
        replace(
            view,
            people=[righted_person(mirror, person, view.size) for person in view.people],
            optics=righted_optics(mirror, view.optics),
        )
        for view in views
    ]


def hangs_upside_down(camera: Camera, views: Sequence[View]) -> bool:
    """Half a turn swaps left and right too, and puts nearer people higher in the picture.

    This is for ready-made boxes. Of pictures, the detector tells it better.
    """
    if camera.role == "top" or not camera.people:
        return False
    votes = []
    for view in views:
        _, top, _, height = view.boxes.T
        middle = top + height / 2
        votes += [*np.sign((height[:, None] - height) * (middle[:, None] - middle)).ravel()]
    return bool(votes) and np.sum(votes) < -0.3 * np.count_nonzero(votes)
