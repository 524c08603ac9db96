"""Carries every view's head directions onto the ground."""

from collections.abc import Iterator
from typing import NamedTuple

from crossview_core.people import Angle
from crossview_core.scene import Scene

UNKNOWN_STD_DEG = 60.0
"""A direction with more doubt than this counts as unknown."""
HEADING_STDS_DEG = (14.0, 11.0, 6.0, 3.0)
"""How well a camera's heading is known, by how many people it is linked through."""


class Estimate(NamedTuple):
    person: int
    look: Angle
    camera: str
    worn: bool
    """It is the heading of the camera that they wear, not a head that a camera sees."""
    torso: Angle | None = None


def look_estimates(scene: Scene) -> Iterator[Estimate]:
    for camera, pose in scene.poses.items():
        view, wearer = scene.views[camera], scene.wearers.get(camera)
        linked = [(p, p.id) for p in view.people if p.id is not None and p.id in scene.places]
        if wearer and wearer.id is not None:
            std = HEADING_STDS_DEG[min(len(linked), len(HEADING_STDS_DEG) - 1)]
            yield Estimate(wearer.id, Angle(pose.heading_deg, std), camera, worn=True)
        for person, id in linked:
            if person.head:
                place = scene.places[id]
                torso = person.torso and pose.on_ground(person.torso, view.role, place)
                yield Estimate(
                    id, pose.on_ground(person.head, view.role, place), camera, False, torso
                )
