"""One person as one camera follows them."""

from dataclasses import dataclass, field, replace

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import centres
from crossview_core.people import HeadSpot, Person
from wearer_id.perception.steady_angle import SteadyAngle

TRUST_RATE = 0.15
VELOCITY_LAG_S = 0.3
COLOUR_RATE = 0.25
NO_HEAD = (np.nan,) * 3


@dataclass
class Track:
    number: int
    given: int | None
    """Its number in the user's people file."""
    box: Array
    seen_at: float
    head_spot: Array = field(default_factory=lambda: np.array(NO_HEAD))
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    colours: Array = field(default_factory=lambda: np.full(6, np.nan))
    sightings: int = 0
    trust: float = 0.0
    """A running mean of its scores."""
    shown: bool = False
    head: SteadyAngle = field(default_factory=SteadyAngle)
    torso: SteadyAngle = field(default_factory=SteadyAngle)

    def move(self, offset: Array) -> None:
        self.box[:2] += offset
        self.head_spot[:2] += offset

    def correct(self, person: Person, t: float) -> None:
        box, head_spot = np.array(person.box, float), np.array(person.head_spot or NO_HEAD)
        self.trust += (person.score - self.trust) * max(TRUST_RATE, 1 / (self.sightings + 1))
        # A box jumps as others pass in front, and a head when it is misread; seldom both do.
        by_box, by_head = centres(box) - centres(self.box), (head_spot - self.head_spot)[:2]
        surprise = by_head if by_head @ by_head < by_box @ by_box else by_box
        self.velocity = self.velocity + surprise / (t - self.seen_at + 2 * VELOCITY_LAG_S)
        if person.colours:
            change = np.subtract(person.colours, self.colours) * COLOUR_RATE * person.score**2
            first = np.fmax(self.colours, person.colours)
            self.colours = np.where(np.isnan(change), first, self.colours + change)
        self.box, self.head_spot, self.seen_at = box, head_spot, t
        self.sightings += 1

    def describe(self, person: Person) -> Person:
        """A detection, with what is known of them from before."""
        colours = None if np.isnan(self.colours).all() else tuple(self.colours.tolist())
        return replace(person, track=self.number, colours=colours)

    def expected(self, score: float) -> Person:
        spot = None if np.isnan(self.head_spot[0]) else HeadSpot(*self.head_spot.tolist())
        return self.describe(Person(tuple(self.box.tolist()), score, head_spot=spot))
