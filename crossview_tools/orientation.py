"""Finds the cameras that are turned or mirrored, and says how to right them."""

from collections.abc import Mapping, Sequence
from math import inf

from crossview_core.people import View
from crossview_core.rig import Camera, Rig
from wearer_id.registration.handedness import hangs_upside_down, is_mirrored
from wearer_id.registration.timeline import Timeline


def turned(camera: Camera, clockwise_deg: int = 0, mirror: bool = False) -> Camera:
    """The camera whose righted pictures are this one's, turned and then mirrored."""
    rotate = (camera.rotate + (-clockwise_deg if camera.mirror else clockwise_deg)) % 360
    return camera.model_copy(update={"rotate": rotate, "mirror": camera.mirror != mirror})


def unmirrored(
    rig: Rig, views: Mapping[str, Sequence[View]], deadline: float = inf
) -> dict[str, Camera]:
    """The cameras whose people lie the other way round than the rest's, as they should be."""
    seen = [name for name in rig.ranked if name in views]
    if len(seen) < 2 or rig.cameras[seen[0]].role == "body":
        return {}
    leader, *others = seen
    timeline = Timeline(rig.cameras[leader], views[leader])
    odd = [
        name for name in others if is_mirrored(timeline, rig.cameras[name], views[name], deadline)
    ]
    odd = [leader] if len(odd) == len(others) > 1 else odd
    return {name: reflected(rig.cameras[name], views[name]) for name in odd}


def reflected(camera: Camera, views: Sequence[View]) -> Camera:
    return turned(camera, 180) if hangs_upside_down(camera, views) else turned(camera, mirror=True)


def advice(was: Camera, righted: Camera) -> str:
    if righted.rotate != was.rotate:
        how = "on their side" if (righted.rotate - was.rotate) % 180 else "upside down"
        return f"its pictures are {how}; set 'rotate: {righted.rotate}' for it in the rig"
    return (
        "its pictures are mirrored against the other views; "
        f"set 'mirror: {str(righted.mirror).lower()}' for it in the rig"
    )
