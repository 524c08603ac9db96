"""Opens a recording and gives its steps."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.inputs.bag_files import Bag, is_bag
from crossview_core.inputs.bags import open_bag
from crossview_core.inputs.files import frame_period, open_pictures
from crossview_core.inputs.pairing import in_step
from crossview_core.inputs.people_file import PeopleFile
from crossview_core.inputs.righting import righted_frame
from crossview_core.inputs.source import PictureSource
from crossview_core.optics import Optics
from crossview_core.rig import Rig, load_rig
from crossview_core.step import Frame, Shot, Step, StepDecoder

READ_AHEAD = 2

log = logging.getLogger("crossview")


class Recording:
    """A rig file, a folder that holds rig.yaml, or a bag with its rig. It can be read once."""

    def __init__(self, path: Path, rig: Path | Rig | None = None) -> None:
        """With a rig that is already loaded, `path` matters only if it is a bag."""
        bag = is_bag(_require(path, "recording"))
        if isinstance(rig, Path) and not bag:
            raise InputError(f"--rig goes with a bag, and {path} is none; give the rig file alone")
        if bag and not rig:
            raise InputError(f"{path} is a bag; add --rig FILE, which 'crossview init' writes")
        self.rig = rig if isinstance(rig, Rig) else load_rig(rig or rig_file_of(path))
        from_bag, self.epoch_s = open_bag(Bag(path), self.rig) if bag else ({}, 0.0)
        """The stamp that times count from."""
        opened = {name: self._open(name, from_bag.get(name)) for name in self.rig.cameras}
        self.clock_corrections = dict.fromkeys(self.rig.cameras, 0.0)
        """Seconds that are added to each camera's times. The caller may change them at any step."""
        self.streams: dict[str, Iterator[Frame]] = {
            name: map(partial(righted_frame, self.rig.cameras[name]), frames)
            for name, (frames, _) in opened.items()
        }
        self.step_count = opened[self.rig.ranked[0]][1]

    def steps(self) -> Generator[Step, None, None]:
        """Decodes ahead on another thread, while the caller works on the last step."""
        # Each request takes the corrections as they are, so that no result depends on the threads.
        corrections: dict[str, float] = {}
        steps = self._decoded_steps(corrections)

        def following(latest: dict[str, float]) -> Step | None:
            corrections.update(latest)
            return next(steps, None)

        with ThreadPoolExecutor(1) as pool:
            ahead = deque(pool.submit(following, {}) for _ in range(READ_AHEAD))
            while step := ahead.popleft().result():
                ahead.append(pool.submit(following, dict(self.clock_corrections)))
                yield step

    def _decoded_steps(self, corrections: Mapping[str, float]) -> Iterator[Step]:
        decoder, unused, read = StepDecoder(), set(self.streams), False
        for t, frames in in_step(self.streams, self.rig.ranked, corrections):
            unused -= frames.keys()
            step = decoder.decode(t, frames)
            read |= bool(step.shots)
            if self.rig.sync != "strict" or len(step.shots) == len(self.streams):
                yield step
        for camera, error in [] if read else decoder.last_errors.items():
            raise InputError(f"no camera gave a readable picture; camera '{camera}': {error}")
        for camera in sorted(unused):
            log.warning("camera '%s' had no frame near any step; check its offset_s", camera)

    def _only_streams_lack_a_clock(self) -> bool:
        """Then the rig's rate can only be meant for them."""
        cameras = self.rig.cameras.values()
        return all(c.video.is_file() if c.video else not c.people for c in cameras)

    def _open(self, name: str, source: PictureSource | None) -> tuple[Iterator[Frame], int | None]:
        camera = self.rig.cameras[name]
        people, optics = None, Optics.from_file(name, camera.calibration_file, camera.is_rectified)
        if camera.people:
            people = PeopleFile(_require(camera.people, f"camera '{name}': people"))
        if source is None and camera.video:
            video = _require(camera.video, f"camera '{name}': video")
            source = open_pictures(video, self.rig.fps, self._only_streams_lack_a_clock())
        if source:
            frames = _picture_frames(source, people, camera.offset_s, optics or source.optics)
            return frames, source.count
        if people is None or camera.people is None or camera.size is None:
            raise InputError(
                f"camera '{name}' has a topic but no 'video'; give a bag with --rig, "
                "or use 'crossview live'"
            )
        period = frame_period(self.rig.fps, people.last_frame, camera.people)
        first = Shot(camera.offset_s, camera.size, optics=optics)
        return _people_frames(people, period, first), people.last_frame


def rig_file_of(path: Path) -> Path:
    return path / "rig.yaml" if path.is_dir() else path


def _picture_frames(
    source: PictureSource, people: PeopleFile | None, offset_s: float, optics: Optics | None
) -> Iterator[Frame]:
    def load(t: float, number: int, decode: Callable[[], Picture]) -> Shot:
        return replace(Shot.of(t, decode(), people.at(number) if people else None), optics=optics)

    for number, (own_t, decode) in enumerate(source.pictures, start=1):
        # Whole microseconds, so that a bag and a video of the same frames give the same results.
        t = round(own_t + offset_s, 6)
        yield Frame(t, partial(load, t, number, decode))


def _people_frames(people: PeopleFile, period: float, first: Shot) -> Iterator[Frame]:
    def load(t: float, number: int) -> Shot:
        return replace(first, t=t, people=people.at(number))

    for index in range(people.last_frame):
        t = first.t + index * period
        yield Frame(t, partial(load, t, index + 1))


def _require(path: Path, what: str) -> Path:
    if path.exists():
        return path
    if not path.parent.is_dir():
        raise InputError(f"{what}: {path} does not exist, nor does the folder {path.parent}")
    beside = sorted(entry.name for entry in path.parent.iterdir())
    likeliest = ", ".join(get_close_matches(path.name, beside, n=4, cutoff=0)) or "nothing"
    raise InputError(f"{what}: {path} does not exist; that folder has {likeliest}")
