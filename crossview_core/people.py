"""What one camera sees at one moment: what perception gives and registration takes."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

from crossview_core.arrays import Array, Box
from crossview_core.geometry import as_boxes
from crossview_core.mask import Mask
from crossview_core.optics import Optics
from crossview_core.rig import Role

PERSON_HEIGHT_M = 1.7
PERSON_SIZE_M = 0.65
"""The root of a box's area, for a person seen from above."""


@dataclass(frozen=True)
class Angle:
    deg: float
    std_deg: float

    @staticmethod
    def weighted(angle: "Angle | None") -> complex:
        """With its precision as length. Estimates in this form add up, and opposite ones cancel."""
        return cmath.rect(max(angle.std_deg, 1) ** -2, math.radians(angle.deg)) if angle else 0j

    @classmethod
    def of_weighted(cls, weighted: complex) -> "Angle":
        return cls(math.degrees(cmath.phase(weighted)), max(abs(weighted), 1e-5) ** -0.5)


class HeadSpot(NamedTuple):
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
    colours: tuple[float, ...] | None = None
    """Mean RGB of the chest, then of the legs; NaN for a part that is hidden."""
    appearance: tuple[float, ...] | None = None
    """A unit vector from their clothes, never their face. Two of one person point much alike."""


@dataclass(frozen=True)
class View:
    role: Role
    t: float
    size: tuple[int, int]
    people: list[Person]
    optics: Optics | None = None
    pan: float | None = None
    """Pixels that the picture has moved to the right in all; None if its last move is unknown."""

    @property
    def boxes(self) -> Array:
        return as_boxes([person.box for person in self.people])

    def find(self, person_id: int) -> Person | None:
        return next((person for person in self.people if person.id == person_id), None)
