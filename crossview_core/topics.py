"""The names of topics that belong to one camera. All are relative to the nodes' namespace."""

import re
from zlib import crc32

from crossview_core.rig import Camera


def token(camera: str) -> str:
    """The camera's name, or else a stand-in for it that ROS allows in topics and frames."""
    if re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,39}", camera):
        return camera
    return "_".join(
        ["camera", *re.findall("[A-Za-z0-9]+", camera[:40]), f"{crc32(camera.encode()):x}"]
    )


def source_topic(name: str, camera: Camera) -> str:
    """What the wearer_id node listens to."""
    return people_topic(name) if camera.sends_people else picture_topic(name, camera)


def picture_topic(name: str, camera: Camera) -> str:
    return camera.topic or f"{token(name)}/image_raw/compressed"


def people_topic(camera: str) -> str:
    return f"perception/{token(camera)}/people"


def preview_topic(camera: str) -> str:
    return f"wearer_id/{token(camera)}/preview/compressed"
