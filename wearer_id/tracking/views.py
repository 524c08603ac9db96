"""Detects, tracks and reads the people of every view."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from crossview_core.inputs.clocks import RESTART_S
from crossview_core.limits import MAX_PEOPLE
from crossview_core.people import View
from crossview_core.rig import ROLES_BY_RANK, Camera, Rig
from crossview_core.step import Shot, Step
from wearer_id.perception.colours import clothing_colours
from wearer_id.perception.detections import own_heads
from wearer_id.perception.soft_mask import with_masks
from wearer_id.settings import WearerSettings
from wearer_id.tracking.key_frames import KeyFrames
from wearer_id.tracking.tracker import Tracker

if TYPE_CHECKING:
    from wearer_id.perception.networks import Networks
    from wearer_id.tracking.camera_threads import CameraThreads

STEPS_AT_ONCE = 4


class Perception:
    def __init__(self, rig: Rig, settings: WearerSettings, live: bool = False) -> None:
        self._rig, self._live = rig, live
        self._interval_s = 0 if settings.plain else settings.key_interval_s
        self._networks: Networks | None = None
        self._threads: CameraThreads | None = None
        # A rig without pictures needs no torch, which takes seconds to load.
        if rig.has_pictures:
            from wearer_id.perception import networks
            from wearer_id.tracking import camera_threads

            self._networks = networks.Networks(settings, rig.cameras.values())
            if not settings.plain:
                self._threads = camera_threads.CameraThreads(len(rig.cameras))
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
        if self._threads:
            self._threads.wait()
        self._rig = rig or self._rig
        self._trackers = {
            name: Tracker(camera.role, trusting=camera.people is not None)
            for name, camera in self._rig.cameras.items()
        }
        self._key_frames = KeyFrames(self._rig.cameras, self._interval_s, self._live)
        if self._networks:
            self._networks.reset(self._rig)

    def update(self, shots: dict[str, Shot]) -> dict[str, View]:
        if any(shot.t < self._trackers[name].t - RESTART_S for name, shot in shots.items()):
            self.reset()
        started = time.monotonic()
        # A lone picture gets every core.
        finishers = self._start(shots, self._threads if len(shots) > 1 else None)
        views = {name: finish() for name, finish in finishers.items()}
        self._key_frames.note_step(time.monotonic() - started)
        return views

    def stream(self, steps: Iterable[Step]) -> Iterator[tuple[Step, dict[str, View]]]:
        """As `update`, for steps in order. No camera waits for a slower one, or for the caller."""
        started = ((step, self._start(step.shots, self._threads)) for step in steps)
        ahead = deque(islice(started, STEPS_AT_ONCE if self._threads else 1))
        while ahead:
            step, finishers = ahead.popleft()
            yield step, {name: finish() for name, finish in finishers.items()}
            ahead.extend(islice(started, 1))

    def _start(
        self, shots: dict[str, Shot], threads: "CameraThreads | None"
    ) -> dict[str, Callable[[], View]]:
        allowed = self._key_frames.allowed({n: s.t for n, s in shots.items() if s.people is None})
        finishers: dict[str, Callable[[], View]] = {}
        for name, shot in shots.items():
            finishers[name] = work = partial(self._step, name, shot, name in allowed)
            if threads:
                finishers[name] = threads.start(list(self._trackers).index(name), work).result
        return finishers

    def _step(self, name: str, shot: Shot, allowed: bool) -> View:
        tracker = self._trackers[name]
        tracker.advance(shot)
        given = shot.people is not None
        if given or (allowed and self._key_frames.take(name, shot.t, tracker.outrun)):
            self._correct(name, shot)
        role = self._rig.cameras[name].role
        people = with_masks(tracker.people(), shot.size, role != "top" and not given)
        pan = shot.pan if shot.picture is None else tracker.pan
        return View(role, shot.t, shot.size, people, shot.optics, pan)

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
