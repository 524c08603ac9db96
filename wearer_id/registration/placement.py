"""What a set of weighed fits says for sure about a camera and its people."""

from dataclasses import dataclass, field

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fitting import HEADING, NOBODY, Fits

SURE = 0.6
SAME_HEADING = np.cos(np.radians(12))


@dataclass(frozen=True)
class Placement:
    pose: Array | None = None
    links: dict[int, int] = field(default_factory=dict)
    """A detection's index to its person's index in the layout."""


def agreed_placement(fits: Fits, log_weights: Array, log_weight_of_none: float) -> Placement:
    """The best fit's pose and links, as far as most of the probability agrees with them."""
    if not len(log_weights):
        return Placement()
    shares = np.exp(
        log_weights - np.logaddexp(np.logaddexp.reduce(log_weights), log_weight_of_none)
    )
    best = int(shares.argmax())
    pose, matches = fits.poses[best], fits.matches[best]
    if shares @ (np.cos(fits.poses[:, HEADING] - pose[HEADING]) > SAME_HEADING) < SURE:
        return Placement()
    agreed = (shares @ (fits.matches == matches) >= SURE) & (matches != NOBODY)
    return Placement(pose, {int(index): int(matches[index]) for index in np.flatnonzero(agreed)})
