"""One person as one camera follows them."""

from dataclasses import dataclass, field, replace
from math import hypot

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import centres
from crossview_core.people import Angle, HeadSpot, Person
from wearer_id.perception.soft_mask import SoftMask
from wearer_id.tracking.flow import Move
from wearer_id.tracking.steady_angle import SteadyAngle

TRUST_RATE, TRUST_LAG_S = 0.15, 1.2
VELOCITY_LAG_S = 0.6
COLOUR_RATE = 0.3
STALE_DEG_PER_S = 35.0
"""How fast a direction that is no longer read goes out of date."""
NO_HEAD = (np.nan,) * 3
NO_POINTS = np.zeros((0, 2))


@dataclass
class Track:
    number: int
    given: int | None
    """Its number in the user's people file."""
    person: Person
    """As last detected."""
    box: Array
    seen_at: float
    head_spot: Array = field(default_factory=lambda: np.array(NO_HEAD))
    mask: SoftMask | None = None
    points: Array = field(default_factory=lambda: NO_POINTS)
    """On the person, for optical flow to follow."""
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    colours: Array = field(default_factory=lambda: np.full(6, np.nan))
    sightings: int = 0
    trust: float = 0.0
    """A running mean of its scores."""
    shown: bool = False
    missed: bool = False
    """By the detector, when it last looked."""
    head: SteadyAngle = field(default_factory=SteadyAngle)
    torso: SteadyAngle = field(default_factory=SteadyAngle)

    def move(self, move: Move) -> None:
        shift = np.array([*move.offset, 0, 0])
        self.box = self.box * move.growth + shift
        self.head_spot = self.head_spot * move.growth + shift[:3]
        self.points = self.points * move.growth + move.offset
        if self.mask:
            window = np.array(self.mask.window) * move.growth + shift
            self.mask = SoftMask(self.mask.logits, tuple(window.tolist()))

    def correct(self, person: Person, mask: SoftMask | None, t: float) -> None:
        box, head_spot = np.array(person.box, float), np.array(person.head_spot or NO_HEAD)
        elapsed = t - self.seen_at
        rate = max(TRUST_RATE, min(elapsed / TRUST_LAG_S, 0.35), 1 / (self.sightings + 1))
        self.trust += (person.score - self.trust) * rate
        if not len(self.points):
            # A box jumps as others pass in front, and a head when it is misread; seldom both do.
            by_box, by_head = centres(box) - centres(self.box), (head_spot - self.head_spot)[:2]
            surprise = by_head if by_head @ by_head < by_box @ by_box else by_box
            self.velocity = self.velocity + surprise / (elapsed + VELOCITY_LAG_S)
        if person.colours:
            change = np.subtract(person.colours, self.colours) * COLOUR_RATE * person.score**2
            first = np.fmax(self.colours, person.colours)
            self.colours = np.where(np.isnan(change), first, self.colours + change)
            person = replace(person, colours=tuple(self.colours.tolist()))
        self.person = replace(person, track=self.number)
        self.box, self.head_spot, self.mask, self.seen_at = box, head_spot, mask, t
        self.points = mask.inner_points() if mask else NO_POINTS
        self.sightings += 1

    def steady(self, t: float) -> None:
        head, torso = self.head.update(t, self.person.head), self.torso.update(t, self.person.torso)
        self.person = replace(self.person, head=head, torso=torso)

    def expected(self, t: float, size: tuple[int, int]) -> Person | None:
        """Where they have got to since; None if that is mostly out of the picture."""
        person, (left, top, width, height) = self.person, self.box.tolist()
        was = (*person.box[:2], person.box[0] + person.box[2], person.box[1] + person.box[3])
        now, borders = (left, top, left + width, top + height), (0, 0, *size)
        # Someone who was cut off by an edge of the picture reaches on beyond it.
        x0, y0, x1, y1 = (
            border if abs(before - border) < 0.01 * side else min(max(edge, 0), side)
            for before, edge, border, side in zip(was, now, borders, 2 * size, strict=True)
        )
        if min((x1 - x0) / width, (y1 - y0) / height) < 0.25:
            return None

        def aged(angle: Angle | None) -> Angle | None:
            return angle and Angle(
                angle.deg, hypot(angle.std_deg, STALE_DEG_PER_S * (t - self.seen_at))
            )

        return replace(
            person,
            box=(x0, y0, x1 - x0, y1 - y0),
            head=aged(person.head),
            torso=aged(person.torso),
            foot=person.foot and (person.foot[0] + left - was[0], person.foot[1] + top - was[1]),
            head_spot=person.head_spot and HeadSpot(*self.head_spot.tolist()),
        )
