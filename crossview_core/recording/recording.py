"""Opens a recording and gives its steps."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.people import Person
from crossview_core.recording.bags import is_bag, open_bag
from crossview_core.recording.files import frame_period, open_pictures
from crossview_core.recording.pairing import in_step
from crossview_core.recording.people_file import read_people
from crossview_core.recording.source import PictureSource
from crossview_core.rig import load_rig
from crossview_core.step import Frame, Shot, Step, StepDecoder

READ_AHEAD = 2

log = logging.getLogger("crossview")


class Recording:
    """A rig file, a folder that holds rig.yaml, or a bag with its rig. It can be read once."""

    def __init__(self, path: Path, rig_file: Path | None = None) -> None:
        _require(path, "recording")
        bag = is_bag(path)
        if rig_file and not bag:
            raise InputError(f"--rig goes with a bag, and {path} is none; give the rig file alone")
        if bag and not rig_file:
            raise InputError(f"{path} is a bag; add --rig FILE to say which topics are the cameras")
        self.rig = load_rig(rig_file or (path / "rig.yaml" if path.is_dir() else path))
        from_bag = open_bag(path, self.rig) if bag else {}
        opened = {name: self._open(name, from_bag.get(name)) for name in self.rig.cameras}
        self._streams = {name: frames for name, (frames, _) in opened.items()}
        self.step_count = opened[self.rig.ranked[0]][1]

    def steps(self) -> Generator[Step, None, None]:
        """Decodes ahead on another thread, while the caller works on the last step."""
        steps = self._decoded_steps()
        with ThreadPoolExecutor(1) as pool:
            ahead = deque(pool.submit(next, steps, None) for _ in range(READ_AHEAD))
            while step := ahead.popleft().result():
                ahead.append(pool.submit(next, steps, None))
                yield step

    def _decoded_steps(self) -> Iterator[Step]:
        decoder, unused = StepDecoder(), set(self._streams)
        for t, frames in in_step(self._streams, self.rig.ranked[0]):
            unused -= frames.keys()
            yield decoder.decode(t, frames)
        for camera in sorted(unused):
            log.warning("camera '%s' had no frame near any step; check its offset_s", camera)

    def _open(self, name: str, source: PictureSource | None) -> tuple[Iterator[Frame], int | None]:
        camera = self.rig.cameras[name]
        people = None
        if camera.people:
            people = read_people(_require(camera.people, f"camera '{name}': people"))
        if source is None and camera.video:
            source = open_pictures(_require(camera.video, f"camera '{name}': video"), self.rig.fps)
        if source:
            return _picture_frames(source, people, camera.offset_s), source.count
        if people is None or camera.people is None or camera.size is None:
            raise InputError(
                f"camera '{name}' has a topic but no 'video'; give a bag with --rig, "
                "or use 'crossview live'"
            )
        count = max(people, default=0)
        period = frame_period(self.rig.fps, count, camera.people)
        return _people_frames(people, count, period, camera.offset_s, camera.size), count


def _picture_frames(
    source: PictureSource, people: dict[int, list[Person]] | None, offset_s: float
) -> Iterator[Frame]:
    def load(t: float, number: int, decode: Callable[[], Picture]) -> Shot:
        return Shot.of(t, decode(), None if people is None else people.get(number, []))

    for number, (own_t, decode) in enumerate(source.pictures, start=1):
        # Whole microseconds, so that a bag and a video of the same frames give the same results.
        t = round(own_t + offset_s, 6)
        yield Frame(t, partial(load, t, number, decode))


def _people_frames(
    people: dict[int, list[Person]], count: int, period: float, start: float, size: tuple[int, int]
) -> Iterator[Frame]:
    for index in range(count):
        t = start + index * period
        yield Frame(t, partial(Shot, t, size, None, people.get(index + 1, [])))


def _require(path: Path, what: str) -> Path:
    if path.exists():
        return path
    if not path.parent.is_dir():
        raise InputError(f"{what}: {path} does not exist, nor does the folder {path.parent}")
    beside = sorted(entry.name for entry in path.parent.iterdir())
    likeliest = ", ".join(get_close_matches(path.name, beside, n=4, cutoff=0)) or "nothing"
    raise InputError(f"{what}: {path} does not exist; that folder has {likeliest}")
