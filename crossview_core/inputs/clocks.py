"""Notices cameras whose stamps come from different clocks."""

import logging
from collections.abc import Mapping

from crossview_core.step import RECENT_S

MAX_LAG_DIFFERENCE_S = 2.0
"""More than transport explains."""
RESTART_S = 0.5
"""A stamp this far before the last one is no mere jitter."""

log = logging.getLogger("crossview")


def clock_shift(camera: str, leader: str, lags: Mapping[str, float]) -> float:
    """Seconds to add to a camera's times. `lags` holds each camera's arrival time less its time."""
    shift = lags[camera] - lags[leader]
    if abs(shift) <= MAX_LAG_DIFFERENCE_S:
        return 0.0
    log.warning(
        "camera '%s': its stamps are %.1f s off those of '%s', so its pictures are paired by "
        "arrival time; set offset_s in the rig to correct it exactly",
        camera,
        -shift,
        leader,
    )
    return shift


def skew_warning(camera: str, leader: str, skew_s: float) -> str | None:
    """A slow link and a slow clock look the same, so only the user can correct this."""
    if abs(skew_s) <= RECENT_S:
        return None
    return (
        f"camera '{camera}': its pictures arrive {abs(skew_s):.1f} s "
        f"{'later' if skew_s > 0 else 'earlier'} than those of '{leader}' with the same stamp; if "
        f"that is its clock and not its link, add {skew_s:+.1f} to its offset_s"
    )
