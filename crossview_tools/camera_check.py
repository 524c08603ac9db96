"""What arrives from each camera, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from crossview_core.arrays import Array
from crossview_core.errors import InputError
from crossview_core.inputs.recording import Recording
from crossview_core.rig import Camera, Rig
from crossview_core.step import RECENT_S, Frame, Shot
from crossview_tools.orientation import advice
from crossview_tools.survey import Opener, Survey
from wearer_id.settings import WearerSettings

LOOK_EVERY_S = 0.5
GAP_S = 1.0
FLAT_LEVELS = 3
SMALLEST_SIDE = 200


@dataclass
class CameraCheck:
    frames: int = 0
    start: float = np.inf
    end: float = -np.inf
    longest_gap: tuple[float, float] = (0, 0)
    """How long, and from when."""
    sizes: Counter[tuple[int, int]] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    calibrated: bool = False
    _last: Array | None = None

    @classmethod
    def of(cls, frames: Iterable[Frame]) -> "CameraCheck":
        check, due = cls(), -np.inf
        for frame in frames:
            if check.frames:
                check.longest_gap = max(
                    check.longest_gap, (frame.t - check.end, check.end - check.start)
                )
            check.frames, check.start, check.end = (
                check.frames + 1,
                min(check.start, frame.t),
                frame.t,
            )
            if frame.t >= due:
                due = frame.t + LOOK_EVERY_S
                try:
                    check._look_at(frame.load())
                except InputError as error:
                    check.faults[str(error)] += 1
        return check

    def arrives(self, camera: Camera) -> str:
        if not self.frames:
            return "nothing"
        sizes = " and ".join(f"{width}x{height}" for width, height in self.sizes) or "unreadable"
        lens = (
            "camera_info"
            if self.calibrated
            else f"hfov_deg {camera.hfov_deg:g}"
            if camera.hfov_deg
            else "lens to be estimated"
        )
        return (
            f"{self.frames} frames, {sizes}, "
            f"{self._rate:.1f} a second for {self.end - self.start:.1f} s"
            + f", {lens}"
            * (camera.role != "top")
        )

    def problems(self, leader: "CameraCheck") -> list[str]:
        if not self.frames:
            return list(self.faults) or ["no frames arrive"]
        looks, (gap, when) = self.sizes.total(), self.longest_gap
        passing = {"the picture is blank", "the picture is frozen"}
        found = [
            text for text, count in self.faults.items() if text not in passing or count > looks / 2
        ]
        candidates = {
            f"no frames for {gap:.1f} s, from {when:.1f} s on": gap
            > max(GAP_S, 3 / (self._rate or 1)),
            "the picture size changes": len(self.sizes) > 1,
            "the picture is too small to show people well": any(
                min(s) < SMALLEST_SIDE for s in self.sizes
            ),
            "it is too slow to have a frame for every step": 0
            < self._rate
            < min(0.5 / RECENT_S, 0.9 * leader._rate),
            "its times do not overlap the leading camera's; check offset_s": leader.frames > 0
            and (self.start > leader.end + RECENT_S or self.end < leader.start - RECENT_S),
        }
        return found[:5] + [text for text, holds in candidates.items() if holds]

    @property
    def _rate(self) -> float:
        return (self.frames - 1) / (self.end - self.start) if self.end > self.start else 0

    def _look_at(self, shot: Shot) -> None:
        self.sizes[shot.size] += 1
        self.calibrated |= shot.optics is not None
        if shot.picture is not None:
            sample = shot.picture[::8, ::8]
            if sample.std(axis=(0, 1)).max() < FLAT_LEVELS:
                self.faults["the picture is blank"] += 1
            elif self._last is not None and np.array_equal(sample, self._last):
                self.faults["the picture is frozen"] += 1
            self._last = sample
        boxes = np.array([person.box for person in shot.people or []]).reshape(-1, 4)
        if (boxes[:, :2] >= shot.size).any():
            self.faults["boxes lie outside the picture; check 'size'"] += 1


def check_recorded(path: Path, rig: Rig) -> dict[str, CameraCheck]:
    """A camera that cannot be opened hides nothing about the others."""
    try:
        return {
            name: CameraCheck.of(frames) for name, frames in Recording(path, rig).streams.items()
        }
    except InputError as error:
        if len(rig.cameras) == 1:
            return {name: CameraCheck(faults=Counter([str(error)])) for name in rig.cameras}
    alone = (rig.model_copy(update={"cameras": {name: c}}) for name, c in rig.cameras.items())
    return {name: check for one in alone for name, check in check_recorded(path, one).items()}


def orientation_faults(rig: Rig, frames: Opener, settings: WearerSettings) -> dict[str, str]:
    righted = Survey(rig, frames, settings).righted(rig)
    return {n: advice(was, righted[n]) for n, was in rig.cameras.items() if righted[n] != was}
