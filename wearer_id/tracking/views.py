"""Follows the people of every view: the networks see key frames, and trackers the rest."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from crossview_core.inputs.clocks import RESTART_S
from crossview_core.people import View
from crossview_core.rig import ROLES_BY_RANK, Camera, Rig
from crossview_core.step import Shot, Step
from wearer_id.perception.request import Request
from wearer_id.perception.soft_mask import with_masks
from wearer_id.settings import WearerSettings
from wearer_id.tracking.key_frames import KeyFrames
from wearer_id.tracking.tracker import Tracker

if TYPE_CHECKING:
    from wearer_id.perception.networks import Networks
    from wearer_id.tracking.camera_threads import CameraThreads

STEPS_AT_ONCE = 4
SOON_S = 0.25

Views = dict[str, View]


class Perception:
    def __init__(self, rig: Rig, settings: WearerSettings, live: bool = False) -> None:
        self._rig, self._live, self._plain = rig, live, settings.plain
        self._interval_s = 0 if settings.plain else settings.key_interval_s
        self._networks: Networks | None = None
        self._threads: CameraThreads | None = None
        self.batches_cameras = False
        """A GPU does best with all cameras in one batch, and a CPU with a camera to each core."""
        # A rig without pictures needs no torch, which takes seconds to load.
        if rig.has_pictures:
            from wearer_id.perception import networks
            from wearer_id.tracking import camera_threads

            detects = any(not camera.people for camera in rig.cameras.values())
            self._networks = networks.Networks(settings, detects)
            if not settings.plain:
                self._threads = camera_threads.CameraThreads(len(rig.cameras))
                self.batches_cameras = self._networks.runtime.device.type != "cpu"
        self.reset()

    @classmethod
    def for_any_rig(cls, settings: WearerSettings) -> "Perception":
        """With every network loaded, for `reset` to another rig."""
        cameras: dict[str, Camera] = {r: Camera(role=r, video=Path()) for r in ROLES_BY_RANK}
        return cls(Rig(cameras=cameras), settings)

    @property
    def device(self) -> str:
        return str(self._networks.runtime) if self._networks else "no networks"

    def turn_to_right(self, shots: Sequence[Shot]) -> int:
        """The degrees clockwise that would stand the people in one camera's pictures upright."""
        pictures = [shot.picture for shot in shots if shot.picture is not None]
        return self._networks.turn_to_right(pictures) if self._networks and pictures else 0

    def reset(self, rig: Rig | None = None) -> None:
        if self._threads:
            self._threads.wait()
        self._rig = rig or self._rig
        self._trackers = {
            name: Tracker(camera.role, trusting=camera.people is not None)
            for name, camera in self._rig.cameras.items()
        }
        self._key_frames = KeyFrames(self._rig.cameras, self._interval_s, self._live)
        self._mirrored = dict.fromkeys(self._rig.cameras, False)
        if self._networks:
            self._networks.reset()

    def update(self, shots: dict[str, Shot]) -> Views:
        if any(shot.t < self._trackers[name].t - RESTART_S for name, shot in shots.items()):
            self.reset()
        started = time.monotonic()
        # A lone picture gets every core.
        views = self._start(shots, self._threads if len(shots) > 1 else None)()
        self._key_frames.note_step(time.monotonic() - started)
        return views

    def stream(self, steps: Iterable[Step]) -> Iterator[tuple[Step, Views]]:
        """As `update`, for steps in order. No camera waits for a slower one, or for the caller."""
        started = ((step, self._start(step.shots, self._threads)) for step in steps)
        ahead = deque(islice(started, STEPS_AT_ONCE if self._threads else 1))
        while ahead:
            step, finish = ahead.popleft()
            yield step, finish()
            ahead.extend(islice(started, 1))

    def _start(
        self, shots: dict[str, Shot], threads: "CameraThreads | None"
    ) -> Callable[[], Views]:
        """Returns how to wait for the views."""
        allowed = self._key_frames.allowed({n: s.t for n, s in shots.items() if s.people is None})
        groups = {list(self._trackers).index(name): {name: shot} for name, shot in shots.items()}
        finishers: list[Callable[[], Views]] = []
        for thread, group in ({0: shots} if self.batches_cameras else groups).items():
            work = partial(self._step, group, allowed)
            finishers.append(threads.start(thread, work).result if threads else work)
        return lambda: {name: view for finish in finishers for name, view in finish().items()}

    def _step(self, shots: dict[str, Shot], allowed: list[str]) -> Views:
        requests = []
        for name, shot in shots.items():
            tracker = self._trackers[name]
            tracker.advance(shot)
            if shot.picture is None:
                tracker.correct(shot.people or [])
            elif shot.people is not None or (
                name in allowed and self._key_frames.take(name, shot.t, tracker.outrun)
            ):
                requests.append(self._request(name, shot))
        seen = self._networks.see(requests) if self._networks and requests else []
        for request, found in zip(requests, seen, strict=True):
            self._trackers[request.camera].correct(
                [r.person for r in found], [r.mask for r in found]
            )
        return {name: self._view(name, shot) for name, shot in shots.items()}

    def _request(self, name: str, shot: Shot) -> Request:
        assert shot.picture is not None
        tracker, self._mirrored[name] = self._trackers[name], not self._mirrored[name]
        # Tracks smooth the directions of detected people, so there the two ways can take turns.
        by_turns = (
            shot.t - tracker.detected_at <= SOON_S and shot.people is None and not self._plain
        )
        above, mirrored = self._rig.cameras[name].role == "top", self._mirrored[name]
        expected = tracker.expected_boxes()
        return Request(
            name, shot.picture, above, shot.people, expected, mirrored if by_turns else None
        )

    def _view(self, name: str, shot: Shot) -> View:
        tracker, role = self._trackers[name], self._rig.cameras[name].role
        people = with_masks(tracker.people(), shot.size)
        pan = shot.pan if shot.picture is None else tracker.pan
        return View(role, shot.t, shot.size, people, shot.optics, pan)
