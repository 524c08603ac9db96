"""What one camera sees at one moment: what perception gives and registration takes."""

from dataclasses import dataclass

from crossview_core.arrays import Array, Box
from crossview_core.geometry import as_boxes
from crossview_core.mask import Mask
from crossview_core.rig import Role


@dataclass(frozen=True)
class Angle:
    deg: float
    std_deg: float


@dataclass(frozen=True)
class HeadSpot:
    """Where a head's centre is in a body or fixed view, and the picture's scale there."""

    x: float
    y: float
    pixels_per_m: float


@dataclass(frozen=True)
class Person:
    box: Box
    score: float = 1.0
    track: int | None = None
    """This camera's own number for them."""
    id: int | None = None
    """The number that all views share."""
    mask: Mask | None = None
    head: Angle | None = None
    torso: Angle | None = None
    """In a top view, counter-clockwise from the picture's right. In the others, yaw against the
    ray from the camera: 0 faces the camera and +90 the picture's right."""
    foot: tuple[float, float] | None = None
    """In a top view, the pixel of the ground under them."""
    head_spot: HeadSpot | None = None


@dataclass(frozen=True)
class View:
    role: Role
    t: float
    size: tuple[int, int]
    people: list[Person]

    @property
    def boxes(self) -> Array:
        return as_boxes([person.box for person in self.people])

    def find(self, person_id: int) -> Person | None:
        return next((person for person in self.people if person.id == person_id), None)
