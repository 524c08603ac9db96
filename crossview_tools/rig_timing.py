"""Finds when each camera of a recording started, and which way round its pictures are."""

import logging
from dataclasses import replace

from crossview_core.people import View
from crossview_core.rig import Camera, Rig
from crossview_tools.orientation import reflected, turned
from crossview_tools.survey import Survey
from wearer_id.registration.handedness import is_mirrored, mirrored
from wearer_id.registration.offsets import LARGEST_S, SURE, Offset, find_offset
from wearer_id.registration.timeline import PROBED_S, SAMPLE_S, Timeline, probes_of

PROBE_SPACINGS_S = (1.2, 0.4)
"""The second is for a camera that the first leaves in doubt."""

log = logging.getLogger("crossview")


def with_offsets(rig: Rig, survey: Survey) -> dict[str, Camera]:
    """Each camera, with its offset, turn and mirror as they should be."""
    cameras = {name: survey.upright(name, camera) for name, camera in rig.cameras.items()}
    leader, *others = rig.ranked
    if cameras[leader].role == "body" or not others:
        return cameras

    def views(name: str, spacing_s: float, seconds: float) -> list[View]:
        shots = survey.shots(name, cameras[name], spacing_s, seconds)
        return survey.views(name, cameras[name], shots)

    timeline, odd = Timeline(cameras[leader], views(leader, SAMPLE_S, PROBED_S + LARGEST_S)), {}
    for name in others:
        camera = cameras[name]
        for spacing_s in PROBE_SPACINGS_S:
            offset, in_mirror = _placed(timeline, camera, seen := views(name, spacing_s, PROBED_S))
            if offset:
                # People who stand fit a little either side of the truth just as well.
                matters = offset.gain > SURE or abs(offset.seconds) > 1.5 * SAMPLE_S
                seconds = round(camera.offset_s + (offset.seconds if matters else 0), 2)
                cameras[name] = camera.model_copy(update={"offset_s": seconds})
                break
        else:
            log.warning(
                "camera '%s': cannot tell when it started, as it shares too few moving people with "
                "'%s'; set its offset_s if they did not start together",
                name,
                leader,
            )
        if in_mirror:
            odd[name] = reflected(cameras[name], seen)
    if len(odd) == len(others) > 1:
        odd = {leader: turned(cameras[leader], mirror=True)}
    return cameras | odd


def _placed(timeline: Timeline, camera: Camera, views: list[View]) -> tuple[Offset | None, bool]:
    """The offset if it is sure, and whether the camera is mirrored."""
    at_once = is_mirrored(timeline, camera, views)
    for in_mirror in [True] if at_once else [False, True]:
        probes = probes_of(camera, mirrored(camera, views) if in_mirror else views)
        if (offset := find_offset(timeline, probes)) and offset.sure:
            shifted = [replace(view, t=view.t + offset.seconds) for view in views]
            if at_once or is_mirrored(timeline, camera, shifted) == in_mirror:
                return offset, in_mirror
    return None, at_once
