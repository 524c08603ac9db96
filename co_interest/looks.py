"""Carries every view's head directions onto the ground, and fuses them."""

from collections.abc import Iterator

from crossview_core.people import Angle
from crossview_core.scene import HEADING_STD_DEG, Scene

UNKNOWN_STD_DEG = 60.0
"""A direction with more doubt than this counts as unknown."""


def fuse_looks(scene: Scene) -> dict[int, Angle]:
    """The paper's best-face fusion: for each person, the view that is surest of them."""
    looks: dict[int, Angle] = {}
    for person, look in look_estimates(scene):
        if look.std_deg < (looks[person].std_deg if person in looks else UNKNOWN_STD_DEG):
            looks[person] = look
    return looks


def look_estimates(scene: Scene) -> Iterator[tuple[int, Angle]]:
    for camera, pose in scene.poses.items():
        wearer = scene.wearers.get(camera)
        if wearer and wearer.id is not None:
            yield wearer.id, Angle(pose.heading_deg, HEADING_STD_DEG)
        view = scene.views[camera]
        for person in view.people:
            if person.head and person.id in scene.places:
                yield person.id, pose.on_ground(person.head, view.role, scene.places[person.id])
