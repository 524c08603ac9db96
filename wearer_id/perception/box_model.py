"""What the scale search needs of a network that draws boxes around people."""

from dataclasses import dataclass
from typing import Protocol

from crossview_core.arrays import Array, Picture


@dataclass(frozen=True)
class Traits:
    """Sizes are in the pixels that the network is given."""

    smallest_px: float
    """From this length of a box's longer side, people are found about as well as larger ones."""
    largest_px: float
    """Of the root of a box's area."""
    most_pixels: int
    """The largest picture that is worth its time."""
    multiple: int
    """A picture's sides must be multiples of this."""
    doubtful: float
    confident: float
    """Its own scores from which a box may continue a track, and may start one."""
    needs_context: bool = False
    """Whether its scores rise and fall with the kind of footage."""


def lengths_of(boxes: Array) -> Array:
    """Someone from above has less outline than someone who stands, so they need more area."""
    return boxes[:, 2:4].max(axis=1)


class BoxModel(Protocol):
    traits: Traits

    def find(self, pictures: list[Picture]) -> list[Array]:
        """Per picture, (n, 5) rows of left, top, width, height and score. They may overlap."""
        ...
