"""Finds who wears one body camera, where it points, and whom it sees."""

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import direction_log_odds
from wearer_id.registration.facing import Facing
from wearer_id.registration.fitting import HEADING, NOBODY, SCALE, Fits, Fitter
from wearer_id.registration.guessing import (
    Calibration,
    adopted,
    free_guesses,
    released,
    worn_guesses,
)
from wearer_id.registration.layout import Layout, Sighting
from wearer_id.registration.placement import Placement, agreed_placement
from wearer_id.registration.wearer_belief import WearerBelief

INDEPENDENT_S = 0.5
"""Pictures closer together than this repeat each other's errors."""
LEADS = 4
"""How many of the best worn guesses also start a free one, and the reverse."""
FEW = 3
NEW_SIDE, NEW_LOG_DEPTH = 0.4, 0.4
"""With few people in sight, one of them must move this far before the view counts again."""
LOG_ODDS_PER_MATCH = 0.8
LOG_ODDS_OF_STRANGERS_ONLY = -3.0
TURN_STD_PER_S = np.radians(60)
LINKS_TO_CALIBRATE = 4
CALIBRATION_LAG_S = 2.0
CALIBRATED_STD = np.array([0.07, 0.03, 0.03])


class BodyCamera:
    def __init__(self) -> None:
        self.belief = WearerBelief()
        self.forget_ground()
        self._observed_at = -np.inf
        self._signatures: dict[int, Array] = {}
        self._unspent = 0.0

    def forget_ground(self) -> None:
        self._calibration: Calibration | None = None
        self._last_pose, self._placed_at = np.zeros((0, 6)), -np.inf

    def place(
        self,
        t: float,
        seen: Sighting,
        layout: Layout,
        familiar: Array,
        facing: Facing,
    ) -> Placement:
        """Adds this view's evidence to `belief`, which must be over this layout's people."""
        if not len(seen) or not len(layout.points):
            return Placement()
        known = self._calibration or Calibration.unlearned(seen, layout)
        fitter = Fitter(seen, layout, familiar)
        worn = worn_guesses(seen, layout, known, fitter)
        free = free_guesses(seen, layout, known, fitter)
        leads = np.vstack([self._last_pose, free.poses[:LEADS]])
        worn += adopted(leads, layout, known)
        fits = fitter.refine(
            worn + free + released(np.vstack([self._last_pose, worn.poses[:LEADS]]), known)
        )
        evidence = fits.evidence + facing.evidence(fits, seen)
        strangers = fitter.chance_evidence + LOG_ODDS_OF_STRANGERS_ONLY

        per_owner = np.full(len(layout.points) + 1, strangers)
        np.logaddexp.at(per_owner, fits.owners, evidence)
        self.belief.observe(_with_coincidence(per_owner, fits, evidence), self._novelty(t, seen))

        rows = np.arange(len(seen))
        kept_links = (familiar[rows, fits.matches] * (fits.matches != NOBODY)).sum(axis=1)
        log_belief = np.log(self.belief.probabilities) - per_owner
        log_weights = log_belief[fits.owners] + evidence + kept_links + self._continuity(t, fits)
        unexplained = np.logaddexp.reduce(log_belief) + strangers
        placement = agreed_placement(fits, log_weights, unexplained)
        if placement.pose is not None:
            self._remember(t, placement, known)
        return placement

    def _novelty(self, t: float, seen: Sighting) -> float:
        """How much of an independent picture this is. A still view of few people is none."""
        order = np.argsort(seen.side)
        signature = np.r_[seen.side[order] / NEW_SIDE, seen.log_depth[order] / NEW_LOG_DEPTH]
        last = self._signatures.get(len(seen))
        if len(seen) > FEW or last is None or np.abs(signature - last).max() > 1:
            self._signatures[len(seen)], self._unspent = signature, 1.0
        # Spending it over several frames averages their noise.
        weight = min((t - self._observed_at) / INDEPENDENT_S, self._unspent)
        self._observed_at, self._unspent = t, self._unspent - weight
        return weight

    def _continuity(self, t: float, fits: Fits) -> Array:
        std = 0.05 + TURN_STD_PER_S * min(t - self._placed_at, 100)
        return direction_log_odds(
            fits.poses[:, HEADING] - self._last_pose[:, HEADING].sum(), std, trust=0.9
        )

    def _remember(self, t: float, placement: Placement, known: Calibration) -> None:
        assert placement.pose is not None
        if (
            len(placement.links) >= LINKS_TO_CALIBRATE
            and self.belief.probabilities[:-1].max() > 0.95
        ):
            rate = -np.expm1(-min(t - self._placed_at, 0.5) / CALIBRATION_LAG_S)
            self._calibration = Calibration(
                known.mean + rate * (placement.pose[SCALE:] - known.mean),
                known.std + rate / 2 * (CALIBRATED_STD - known.std),
            )
        self._last_pose, self._placed_at = placement.pose[None], t


def _with_coincidence(per_owner: Array, fits: Fits, evidence: Array) -> Array:
    """A few people look alike from more places than the free guesses cover.

    So one match may say who the wearer would be, but not that the wearer is in view at all.
    """
    if not len(evidence):
        return per_owner
    matched = np.count_nonzero(fits.matches[evidence.argmax()] != NOBODY)
    floor = per_owner.max() - LOG_ODDS_PER_MATCH * (matched - 1) ** 2
    return np.append(per_owner[:-1], max(per_owner[NOBODY], floor))
