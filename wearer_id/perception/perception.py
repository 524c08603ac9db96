"""Detects, tracks and reads the people of every view."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from crossview_core.people import View
from crossview_core.rig import ROLES_BY_RANK, Camera, Rig
from crossview_core.step import Shot
from wearer_id.perception.colours import clothing_colours
from wearer_id.perception.detections import own_heads
from wearer_id.perception.tracker import Tracker
from wearer_id.settings import WearerSettings

if TYPE_CHECKING:
    from wearer_id.perception.networks import Networks


class Perception:
    def __init__(self, rig: Rig, settings: WearerSettings) -> None:
        self._rig = rig
        self._networks: Networks | None = None
        # A rig of people files alone needs no torch, which takes seconds to load.
        if any(camera.video or camera.topic for camera in rig.cameras.values()):
            from wearer_id.perception import networks

            detected = {camera.role for camera in rig.cameras.values() if not camera.people}
            self._networks = networks.Networks(settings, detected)
        self.reset()

    @classmethod
    def for_any_rig(cls, settings: WearerSettings) -> "Perception":
        """With every network loaded, for `reset` to another rig."""
        cameras: dict[str, Camera] = {r: Camera(role=r, video=Path()) for r in ROLES_BY_RANK}
        return cls(Rig(cameras=cameras), settings)

    def reset(self, rig: Rig | None = None) -> None:
        self._rig = rig or self._rig
        self._trackers = {
            name: Tracker(camera.role, trusting=camera.people is not None)
            for name, camera in self._rig.cameras.items()
        }
        if self._networks:
            self._networks.reset(self._rig)

    def update(self, shots: dict[str, Shot]) -> dict[str, View]:
        readings = self._networks.see(shots) if self._networks else {}
        views = {}
        for name, shot in shots.items():
            if name in readings and shot.picture is not None:
                people = [
                    replace(person, colours=clothing_colours(shot.picture, person, mask))
                    for person, mask, _ in readings[name]
                ]
                shot = replace(shot, people=own_heads(people))
            seen, missed = self._trackers[name].update(shot)
            if self._networks and name in readings:
                camera = self._rig.cameras[name]
                tighten = camera.role != "top" and not camera.people
                seen = self._networks.add_masks(shot, seen, readings[name], tighten)
            role, shift = self._rig.cameras[name].role, self._trackers[name].shift
            views[name] = View(role, shot.t, shot.size, seen + missed, shot.optics, shift)
        return views
