"""What a reader is asked about the people of one picture, and what it answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import i0e, i1e

from crossview_core.arrays import Array, Box, Picture
from crossview_core.people import Angle, Person
from wearer_id.perception.crops import crop
from wearer_id.perception.soft_mask import SoftMask

REAL_STD_DEG = 10.0
"""The networks are calibrated on rendered people; real ones add about this much doubt."""


class Subjects(NamedTuple):
    picture: Picture
    people: Sequence[Person]
    from_above: bool
    """Then directions are in the picture's plane, and there is a foot point. Else they are yaws."""
    mirrored: bool = False


class Reading(NamedTuple):
    person: Person
    mask: SoftMask
    person_logit: float = 0.0
    """A second opinion on whether the box holds a person; 0 if the reader has none."""


class Reader(Protocol):
    def read(self, pictures: Sequence[Subjects]) -> list[list[Reading]]: ...


def read_both_ways(reader: Reader, pictures: Sequence[Subjects]) -> list[list[Reading]]:
    """No reader is symmetric, so a mirrored look is a second try at the directions."""
    mirrors = [subjects._replace(mirrored=True) for subjects in pictures]
    readings = reader.read([*pictures, *mirrors])
    return [
        [
            Reading(
                _merged(first.person, second.person),
                first.mask,
                (first.person_logit + second.person_logit) / 2,
            )
            for first, second in zip(a, b, strict=True)
        ]
        for a, b in zip(readings, readings[len(pictures) :], strict=False)
    ]


def oriented_crop(picture: Picture, window: Box, size: tuple[int, int], mirrored: bool) -> Array:
    left, top, width, height = window
    return crop(picture, (left + width, top, -width, height) if mirrored else window, size)


def angles_of(vectors: Array) -> list[Angle]:
    """From (n, 2) vectors whose lengths are von Mises concentrations."""
    x, y = vectors.astype(float).T
    concentration = np.hypot(x, y).clip(1e-3)
    spread = np.sqrt(-2 * np.log(i1e(concentration) / i0e(concentration)))
    stds = np.hypot(np.degrees(spread), REAL_STD_DEG)
    return list(map(Angle, np.degrees(np.arctan2(y, x)).tolist(), stds.tolist()))


def _merged(first: Person, second: Person) -> Person:
    """The two errors are much alike, so agreement makes the result no surer than its parts."""
    head, torso = (
        Angle.of_weighted((Angle.weighted(a) + Angle.weighted(b)) / 2)
        for a, b in ((first.head, second.head), (first.torso, second.torso))
    )
    return replace(first, head=head, torso=torso)
