"""Detects, tracks and reads the people of every view."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from crossview_core.clocks import RESTART_S
from crossview_core.limits import MAX_PEOPLE
from crossview_core.people import View
from crossview_core.rig import ROLES_BY_RANK, Camera, Rig
from crossview_core.step import Shot
from wearer_id.perception.colours import clothing_colours
from wearer_id.perception.detections import own_heads
from wearer_id.perception.key_frames import KeyFrames
from wearer_id.perception.soft_mask import with_masks
from wearer_id.perception.tracker import Tracker
from wearer_id.settings import WearerSettings

if TYPE_CHECKING:
    from wearer_id.perception.networks import Networks


class Perception:
    def __init__(self, rig: Rig, settings: WearerSettings, live: bool = False) -> None:
        self._rig, self._live = rig, live
        self._interval_s = 0 if settings.plain else settings.key_interval_s
        self._networks: Networks | None = None
        # A rig without pictures needs no torch, which takes seconds to load.
        if rig.has_pictures:
            from wearer_id.perception import networks

            detected = {camera.role for camera in rig.cameras.values() if not camera.people}
            self._networks = networks.Networks(settings, detected)
        self.reset()

    @classmethod
    def for_any_rig(cls, settings: WearerSettings) -> "Perception":
        """With every network loaded, for `reset` to another rig."""
        cameras: dict[str, Camera] = {r: Camera(role=r, video=Path()) for r in ROLES_BY_RANK}
        return cls(Rig(cameras=cameras), settings)

    @property
    def device(self) -> str:
        return str(self._networks.runtime) if self._networks else "no networks"

    def reset(self, rig: Rig | None = None) -> None:
        self._rig = rig or self._rig
        self._trackers = {
            name: Tracker(camera.role, trusting=camera.people is not None)
            for name, camera in self._rig.cameras.items()
        }
        self._key_frames = KeyFrames(self._interval_s, self._live)
        if self._networks:
            self._networks.reset(self._rig)

    def update(self, shots: dict[str, Shot]) -> dict[str, View]:
        for name, shot in shots.items():
            if shot.t < self._trackers[name].t - RESTART_S:
                self.reset()
        for name, shot in shots.items():
            self._trackers[name].advance(shot)
        times = {name: shot.t for name, shot in shots.items() if shot.people is None}
        keyed = self._key_frames.choose(
            times, {name: self._trackers[name].outrun for name in times}
        )
        fresh = {name: shot for name, shot in shots.items() if name in keyed or name not in times}
        started = time.monotonic()
        readings = self._networks.see(fresh) if self._networks else {}
        self._key_frames.note_cost(time.monotonic() - started, len(readings))
        for name, shot in fresh.items():
            if shot.picture is None:
                self._trackers[name].correct(shot.people or [])
                continue
            found = readings[name][:MAX_PEOPLE]
            people = [
                replace(person, colours=clothing_colours(shot.picture, person, mask))
                for person, mask, _ in found
            ]
            self._trackers[name].correct(own_heads(people), [reading.mask for reading in found])
        return {name: self._view(name, shot) for name, shot in shots.items()}

    def _view(self, name: str, shot: Shot) -> View:
        role, tracker = self._rig.cameras[name].role, self._trackers[name]
        people = with_masks(tracker.people(), shot.size, role != "top" and shot.people is None)
        pan = shot.pan if shot.picture is None else tracker.pan
        return View(role, shot.t, shot.size, people, shot.optics, pan)
