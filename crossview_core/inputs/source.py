"""One camera's pictures, whatever they are stored in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from crossview_core.arrays import Picture
from crossview_core.optics import Optics

TimedPicture = tuple[float, Callable[[], Picture]]


@dataclass(frozen=True)
class PictureSource:
    pictures: Iterator[TimedPicture]
    """Each one's time in seconds, and how to decode it."""
    count: int | None
    optics: Optics | None = None
