"""What a set of weighed fits says for sure about a camera and its people."""

from dataclasses import dataclass, field

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.fitting import Fits
from wearer_id.registration.fit.layout import HEADING
from wearer_id.registration.fit.solver import Problem, gains_at

SURE_OF_POSE, SURE_OF_LINK = 0.6, 0.55
SAME_HEADING = np.cos(np.radians(12))
WEIGHED_FITS = 4


@dataclass(frozen=True)
class Placement:
    pose: Array | None = None
    links: dict[int, int] = field(default_factory=dict)
    """A detection's index to its person's index in the layout."""
    heading_std: float = 0.0


def agreed_placement(
    problem: Problem, fits: Fits, log_weights: Array, log_weight_of_none: float
) -> Placement:
    """The best fit's pose, and links, as far as most of the probability agrees with them."""
    if not len(fits):
        return Placement()
    total = np.logaddexp(np.logaddexp.reduce(log_weights), log_weight_of_none)
    shares = np.exp(log_weights - total)
    order = np.argsort(-shares)[:WEIGHED_FITS]
    pose = fits.poses[order[0]]
    agreeing = shares @ (np.cos(fits.poses[:, HEADING] - pose[HEADING]) > SAME_HEADING)
    if agreeing < SURE_OF_POSE:
        return Placement()
    order = order[shares[order] > 0.1 * shares[order[0]]]
    gains = np.array([gains_at(problem, fits.poses[row], fits.owners[row]) for row in order])
    chances = np.average(_link_chances(gains + problem.cues.familiar), 0, shares[order])
    detections, people = np.nonzero(chances * max(agreeing, shares[order].sum()) > SURE_OF_LINK)
    links = dict(zip(detections.tolist(), people.tolist(), strict=True))
    return Placement(pose, links, np.linalg.inv(fits.precisions[order[0]])[HEADING, HEADING] ** 0.5)


def _link_chances(gains: Array) -> Array:
    """Belief propagation over one-to-one matchings of (..., detections, people)."""
    odds, vacancy = np.exp(np.minimum(gains, 20)), np.ones(1)
    for _ in range(5):
        claims = odds * vacancy
        claims = odds / (1 + claims.sum(axis=-1, keepdims=True) - claims)
        vacancy = 1 / (1 + claims.sum(axis=-2, keepdims=True) - claims)
    claims = odds * vacancy
    chances = claims / (1 + claims.sum(axis=-1, keepdims=True))
    return chances / np.maximum(chances.sum(axis=-2, keepdims=True), 1)
