"""Detects, tracks and reads the people of every view."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
        self._each: Callable[[Callable[[str], Any], Iterable[str]], Iterable[Any]] = map
        # A rig without pictures needs no torch, which takes seconds to load.
        if rig.has_pictures:
            from wearer_id.perception import networks
            from wearer_id.perception.camera_threads import CameraThreads

            self._networks = networks.Networks(settings, rig.cameras.values())
            if not settings.plain:
                self._each = CameraThreads(len(rig.cameras)).each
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
        self._key_frames = KeyFrames(
            self._interval_s,
            self._live,
            [name for name, camera in self._rig.cameras.items() if camera.role == "top"],
        )
        if self._networks:
            self._networks.reset(self._rig)

    def update(self, shots: dict[str, Shot]) -> dict[str, View]:
        for name, shot in shots.items():
            if shot.t < self._trackers[name].t - RESTART_S:
                self.reset()
        times = {name: shot.t for name, shot in shots.items() if shot.people is None}
        # By the last step's motion, so that a camera's whole step can run on one thread.
        keyed = self._key_frames.choose(times, {n: self._trackers[n].outrun for n in times})

        def step(name: str) -> View:
            self._trackers[name].advance(shots[name])
            if name in keyed or name not in times:
                self._correct(name, shots[name])
            return self._view(name, shots[name])

        started = time.monotonic()
        views = dict(zip(shots, self._each(step, shots), strict=True))
        self._key_frames.note_cost(time.monotonic() - started, len(keyed))
        return views

    def _correct(self, name: str, shot: Shot) -> None:
        if shot.picture is None or not self._networks:
            self._trackers[name].correct(shot.people or [])
            return
        found = self._networks.see(name, shot)[:MAX_PEOPLE]
        people = [
            replace(person, colours=clothing_colours(shot.picture, person, mask))
            for person, mask, _ in found
        ]
        self._trackers[name].correct(own_heads(people), [reading.mask for reading in found])

    def _view(self, name: str, shot: Shot) -> View:
        role, tracker = self._rig.cameras[name].role, self._trackers[name]
        people = with_masks(tracker.people(), shot.size, role != "top" and shot.people is None)
        pan = shot.pan if shot.picture is None else tracker.pan
        return View(role, shot.t, shot.size, people, shot.optics, pan)
