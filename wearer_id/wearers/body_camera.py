"""Finds who wears one body camera on one ground, where it points, and whom it sees."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import direction_log_odds
from wearer_id.identity.acquaintance import Acquaintance
from wearer_id.registration.fit.cues import Cues
from wearer_id.registration.fit.fitting import refine
from wearer_id.registration.fit.guessing import Calibration, worn_by
from wearer_id.registration.fit.layout import HEADING, NOBODY, POSE_SIZE, SCALE, Sighting
from wearer_id.registration.fit.placement import Placement, agreed_placement
from wearer_id.registration.fit.solver import Problem
from wearer_id.registration.world.ground import Ground
from wearer_id.wearers.turning import TurnMatch
from wearer_id.wearers.view_evidence import ViewEvidence
from wearer_id.wearers.wearer_belief import WearerBelief

INDEPENDENT_S = 0.5
"""Pictures closer together than this repeat each other's errors."""
FEW = 3
NEW_VIEW = np.array([0.3, 0.35])
"""With few people in sight, a bearing or a log range must change this much to count again."""
SETTLED, SURE = 0.99, 0.9
LINKS_TO_FOLLOW, LINKS_TO_CALIBRATE = 3, 4
TURN_STD_PER_S, TURN_STD_PER_S_IF_SEEN = np.radians(60), np.radians(8)
RECKONING_S = 3.0
"""How long the picture's own shift carries the heading on."""
CALIBRATION_LAG_S = 2.0
CALIBRATED_STD = np.array([0.07, 0.03, 0.3, 0.5, 1])


@dataclass(frozen=True)
class BodyPicture:
    t: float
    seen: Sighting
    tracks: list[int | None]
    turn: float | None
    """Radians to the left since the last picture, if that can be told."""


class BodyCamera:
    def __init__(self, belief: WearerBelief, trusts_layout: bool) -> None:
        self.belief, self._trusts_layout = belief, trusts_layout
        self._acquaintance, self._turns = Acquaintance(), TurnMatch()
        self._calibration: Calibration | None = None
        self._last_pose, self._heading_std = np.zeros((0, POSE_SIZE)), 0.0
        self._t = self._placed_at = self._observed_at = -np.inf
        self._signatures: dict[int, Array] = {}
        self._unspent = self._fitted_std = 0.0

    def place(self, picture: BodyPicture, ground: Ground, pen: Array | None) -> Placement:
        """Adds the picture's evidence to `belief`, which must be over this ground's people."""
        t, layout = picture.t, ground.layout
        self._turn(picture)
        if not layout.size:
            return Placement()
        turning = self._turns.update(t, picture.turn, ground.ids, layout.facing)
        if turning is not None and self._trusts_layout:
            self.belief.observe(np.append(turning, 0), 1)
        familiar = self._acquaintance.log_odds(picture.tracks, ground.ids)
        problem = Problem(picture.seen, layout, Cues.of(picture.seen, layout, familiar))
        known = self._calibration or Calibration.unlearned(layout)
        placement = self._follow(t, problem, known) or self._search(t, problem, known, pen)
        links = {picture.tracks[i]: ground.ids[k] for i, k in placement.links.items()}
        self._acquaintance.update(t, links)
        if placement.pose is not None:
            self._remember(t, placement, known)
            return placement
        wearer = self.belief.favourite(SURE)
        if wearer is None or t - self._placed_at > RECKONING_S or self._heading_std > 0.3:
            return placement
        pose = np.append(layout.points[wearer], self._last_pose[0, HEADING:])
        return Placement(pose, heading_std=np.hypot(self._heading_std, self._fitted_std))

    def _turn(self, picture: BodyPicture) -> None:
        rate = TURN_STD_PER_S if picture.turn is None else TURN_STD_PER_S_IF_SEEN
        self._last_pose[:, HEADING] += picture.turn or 0
        self._heading_std += rate * min(picture.t - self._t, 100) + 0.15 * abs(picture.turn or 0)
        self._t = picture.t

    def _follow(self, t: float, problem: Problem, known: Calibration) -> Placement | None:
        """Between searches, a settled camera is only moved on from where it was."""
        wearer = self.belief.favourite(SETTLED)
        if wearer is None or t - self._observed_at >= INDEPENDENT_S or self._heading_std > 0.15:
            return None
        fits = refine(problem, worn_by(np.array([wearer]), self._last_pose, problem.layout, known))
        if fits.matched[0] < max(LINKS_TO_FOLLOW, 0.75 * problem.seen.size):
            return None
        return agreed_placement(problem, fits, np.zeros(1), -np.inf)

    def _search(
        self, t: float, problem: Problem, known: Calibration, pen: Array | None
    ) -> Placement:
        view = ViewEvidence.search(problem, known, self._last_pose)
        evidence = view.with_coincidence() * self._trusts_layout + (0 if pen is None else pen)
        self.belief.observe(evidence, self._novelty(t, problem.seen))

        fits, familiar = view.fits, problem.cues.familiar
        kept_links = familiar[np.arange(len(familiar)), fits.matches] * (fits.matches != NOBODY)
        turned = fits.poses[:, HEADING] - self._last_pose[:, HEADING].sum()
        continuity = direction_log_odds(turned, 0.05 + self._heading_std, trust=0.9)
        log_belief = np.log(self.belief.probabilities) - view.per_owner
        log_weights = log_belief[fits.owners] + view.of_fits + kept_links.sum(axis=1) / 2
        unexplained = np.logaddexp.reduce(log_belief + view.unexplained)
        return agreed_placement(problem, fits, log_weights + continuity, unexplained)

    def _novelty(self, t: float, seen: Sighting) -> float:
        """How much of an independent picture this is. A still view of few people is none."""
        signature = seen.measured[np.argsort(seen.measured[:, 0])] / NEW_VIEW
        last = self._signatures.get(seen.size)
        if seen.size > FEW or last is None or np.abs(signature - last).max(initial=0) > 1:
            self._signatures[seen.size], self._unspent = signature, 1.0
        # Spending it over several frames averages their noise.
        weight = min((t - self._observed_at) / INDEPENDENT_S, self._unspent)
        self._observed_at, self._unspent = t, self._unspent - weight
        return weight

    def _remember(self, t: float, placement: Placement, known: Calibration) -> None:
        assert placement.pose is not None
        if len(placement.links) >= LINKS_TO_CALIBRATE and self.belief.favourite(0.95) is not None:
            rate = -np.expm1(-min(t - self._placed_at, 0.5) / CALIBRATION_LAG_S)
            self._calibration = Calibration(
                known.mean + rate * (placement.pose[SCALE:] - known.mean),
                known.std + rate / 2 * (CALIBRATED_STD - known.std),
                known.room_m,
            )
        self._last_pose, self._placed_at, self._heading_std = placement.pose[None].copy(), t, 0.0
        self._fitted_std = placement.heading_std
