"""The input of one time step."""

import logging
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.optics import Optics
from crossview_core.people import Person

RECENT_S = 0.25
"""A frame further than this from a step's time is not part of that step."""

log = logging.getLogger("crossview")


@dataclass(frozen=True)
class Shot:
    """One camera's part of a step: a picture, ready-made people, or both."""

    t: float
    size: tuple[int, int]
    picture: Picture | None = None
    people: list[Person] | None = None
    optics: Optics | None = None
    pan: float | None = None
    """As in a view, if the people come from a camera that tells it."""

    @classmethod
    def of(cls, t: float, picture: Picture, people: list[Person] | None = None) -> "Shot":
        return cls(t, (picture.shape[1], picture.shape[0]), picture, people)


@dataclass(frozen=True)
class Step:
    t: float
    shots: dict[str, Shot]
    number: int = 0
    """Counted from 1 in a recording."""


@dataclass(frozen=True)
class Frame:
    """A shot that is not decoded yet, as many never need to be."""

    t: float
    load: Callable[[], Shot]


def is_worth_saying(count: int) -> bool:
    """Whether to log a fault that has now come so many times."""
    return count in (1, 10, 100) or count % 1000 == 0


class StepDecoder:
    """Decodes a step's frames. One that cannot be read is counted and left out."""

    def __init__(self) -> None:
        self.unreadable: dict[str, int] = {}
        self.last_errors: dict[str, str] = {}
        """Of the cameras whose newest frame could not be read."""
        self._steps, self._pool = 0, ThreadPoolExecutor(os.cpu_count(), "decoder")

    def decode(self, t: float, frames: Mapping[str, Frame]) -> Step:
        self._steps += 1
        shots = {}
        # Decoders let go of the interpreter, so the cameras' pictures decode side by side.
        for camera, load in {name: self._pool.submit(f.load) for name, f in frames.items()}.items():
            try:
                shots[camera] = load.result()
                self.last_errors.pop(camera, None)
            except (InputError, OSError) as error:
                self.last_errors[camera] = str(error)
                count = self.unreadable[camera] = self.unreadable.get(camera, 0) + 1
                if is_worth_saying(count):
                    log.warning("camera '%s': %s (%d skipped so far)", camera, error, count)
        return Step(t, shots, self._steps)
