"""Looks at a few pictures of each camera, for init and check."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from math import inf
from pathlib import Path

from rich.console import Console
from rich.progress import track

from crossview_core.inputs.bag_files import is_bag
from crossview_core.inputs.recording import Recording
from crossview_core.inputs.righting import righted_frame
from crossview_core.people import View
from crossview_core.rig import Camera, Rig
from crossview_core.step import Frame, Shot, StepDecoder
from crossview_tools.orientation import turned, unmirrored
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception

TURN_SPACING_S, TURN_PICTURES = 1.5, 5
MIRROR_SPACING_S, MIRROR_S = 0.8, 16.0

Opener = Callable[[str, Camera], Iterable[Frame]]


def recorded(source: Path, rig: Rig) -> Opener:
    def frames(name: str, camera: Camera) -> Iterable[Frame]:
        # A bag's cameras are put on one clock together.
        cameras = (rig.cameras if is_bag(source) else {}) | {name: camera}
        return Recording(source, rig.model_copy(update={"cameras": cameras})).streams[name]

    return frames


def heard(rig: Rig, frames: Mapping[str, list[Frame]]) -> Opener:
    """For live frames, which the rig has righted already."""

    def again(name: str, camera: Camera) -> Iterable[Frame]:
        was = rig.cameras[name]
        further = (camera.rotate - was.rotate) * (-1 if was.mirror else 1) % 360
        change = camera.model_copy(update={"rotate": further, "mirror": False})
        return [righted_frame(change, frame) for frame in frames[name]]

    return again


class Survey:
    def __init__(self, rig: Rig, frames: Opener, settings: WearerSettings) -> None:
        """`frames` gives a camera's frames from their start, each time that it is called."""
        self._frames = frames
        self._perception = Perception(rig, settings.model_copy(update={"key_interval_s": 0.0}))

    def shots(
        self, name: str, camera: Camera, spacing_s: float, seconds: float = inf
    ) -> Iterator[Shot]:
        decoder, due, end = StepDecoder(), -inf, inf
        for frame in self._frames(name, camera):
            if frame.t > (end := min(end, frame.t + seconds)):
                return
            if frame.t >= due:
                due = frame.t + spacing_s - 0.02
                yield from decoder.decode(frame.t, {name: frame}).shots.values()

    def views(self, name: str, camera: Camera, shots: Iterable[Shot]) -> list[View]:
        self._perception.reset(Rig(cameras={name: camera}))
        shown = track(shots, f"Finding people in {name}", console=Console(stderr=True))
        return [self._perception.update({name: shot})[name] for shot in shown]

    def upright(self, name: str, camera: Camera) -> Camera:
        """From above, people have no way up."""
        if camera.role == "top":
            return camera
        shots = islice(self.shots(name, camera, TURN_SPACING_S), TURN_PICTURES)
        return turned(camera, self._perception.turn_to_right(list(shots)))

    def righted(self, rig: Rig) -> dict[str, Camera]:
        """Each camera, turned and mirrored as it should be. They must be in step."""
        cameras = {name: self.upright(name, camera) for name, camera in rig.cameras.items()}
        if len(cameras) == 1 or cameras[rig.ranked[0]].role == "body":
            return cameras
        views = {
            name: self.views(name, camera, self.shots(name, camera, MIRROR_SPACING_S, MIRROR_S))
            for name, camera in cameras.items()
        }
        return cameras | unmirrored(rig.model_copy(update={"cameras": cameras}), views)
