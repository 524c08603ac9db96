"""Notices cameras whose stamps come from different clocks."""

import logging
from collections.abc import Mapping

MAX_LAG_DIFFERENCE_S = 2.0
"""More than transport explains."""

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
