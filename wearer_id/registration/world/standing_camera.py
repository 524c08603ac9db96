"""Keeps a fixed camera, or a second top camera, placed on another view's ground.

A few people fit many poses. So several are kept, and each is tested on the views that follow.
"""

from dataclasses import replace

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.fitting import Fits, Guesses, refine
from wearer_id.registration.fit.guessing import Calibration, anchors, free_guesses, released
from wearer_id.registration.fit.layout import NOBODY, POSE_SIZE, STRETCH, Sighting
from wearer_id.registration.fit.placement import Placement, agreed_placement
from wearer_id.registration.fit.solver import Problem

WEIGHING_S = 0.3
SEARCH_S = 1.5
"""How often new poses are proposed, once one is settled."""
KEPT = 12
NEW_PLACES_M = 0.5
"""People must have moved about this far for a view to count as a new one."""
LEAST_NOVELTY = 0.1
FORGETTING = 0.12
BUMPED, LARGEST_LEAD = 6.0, 20.0
"""The log odds against a pose that nothing spoke for until now, and against a discredited one."""
LOG_ODDS_OF_NO_OVERLAP = -2.0
COINCIDENCE_PER_MATCH = 1.7
"""People who match by chance go on matching while they stand, so "no overlap" gains this too."""
DRIFT = np.array([0.3, 0.3, 0.03, 0.02])
"""Per root of a second, as a shift, a turn and a zoom: the ground moves with a drone."""
STILL_DRIFT = np.array([0.03, 0.03, 0.002, 0.004])
MOST_SEARCH_COST = 4.0
ANCHORS = 4
STANDING_ROOM_M = 8.0


class StandingCamera:
    def __init__(self, scale_std: float, drifts: bool) -> None:
        self._scale_std, self._drift = scale_std, DRIFT if drifts else STILL_DRIFT
        self._poses, self._precisions = (
            np.zeros((0, POSE_SIZE)),
            np.zeros((0, POSE_SIZE, POSE_SIZE)),
        )
        self._scores, self._score_of_none = np.zeros(0), LOG_ODDS_OF_NO_OVERLAP
        self._weighed_at = self._searched_at = -np.inf
        self._last_seen = np.zeros(0, complex)
        self._rng = np.random.default_rng(0)
        self._searches = 0
        self.settled = False
        self.stretch = (0.0, np.inf)
        """The ground's stretch by this camera, and its variance."""

    def place(self, t: float, problem: Problem) -> Placement:
        if not (problem.seen.size and problem.layout.size):
            return Placement()
        if t - self._weighed_at >= WEIGHING_S:
            self._weigh(t, problem)
        if not len(self._scores):
            return Placement()
        rows = np.flatnonzero(self._scores > self._scores[0] - 4)
        fits = refine(problem, self._drifted(t, rows))
        placement = agreed_placement(problem, fits, self._scores[rows], self._score_of_none)
        self.settled = placement.pose is not None
        return placement

    def _weigh(self, t: float, problem: Problem) -> None:
        seen, novelty = problem.seen, self._novelty(problem.seen)
        known = Calibration.unlearned(problem.layout._replace(stretch=0.0), self._scale_std)
        known = replace(known, room_m=STANDING_ROOM_M)
        chance = problem.cues.clutter.sum()
        kept = refine(problem, _forgetful(self._drifted(t), known, FORGETTING * novelty), novelty)
        scores = self._scores + kept.evidence - novelty * chance
        self._score_of_none += novelty * COINCIDENCE_PER_MATCH * kept.matched[:1].sum()
        fits, surprising = kept, not len(kept) or 2 * kept.matched[0] < seen.size
        if surprising or not self.settled or t - self._searched_at >= SEARCH_S:
            # The nearest people may all be outside the other view, so anchors take turns.
            pool = anchors(seen, ANCHORS if seen.size < 2 * ANCHORS else seen.size)
            anchored = self._rng.permutation(pool)[: ANCHORS + (seen.size > 12)]
            fresh = refine(problem, free_guesses(problem, known, anchored))
            fresh = fresh[fresh.matched >= 2]
            start = max(self._scores.max(initial=-np.inf) - BUMPED, self._score_of_none)
            # Whoever keeps searching finds a coincidence in the end.
            self._searches += 1
            gains = fresh.evidence - chance - LOG_ODDS_OF_NO_OVERLAP
            gains -= min(1.5 * np.log(self._searches), MOST_SEARCH_COST)
            if len(kept) and self._scores[0] > self._score_of_none:
                # They saw this view in full, and the leader only for what was new in it.
                gains -= (1 - novelty) * max(kept.evidence[0] / novelty - chance, 0)
            scores = np.concatenate([scores, start + gains])
            fits = Fits(
                *map(np.concatenate, zip(vars(kept).values(), vars(fresh).values(), strict=True))
            )
            self._searched_at = t
        self._keep(fits, scores)
        self._weighed_at = t

    def _keep(self, fits: Fits, scores: Array) -> None:
        # Poses that match nobody just now are not alike for that.
        rows = np.union1d(fits.distinct(scores), np.flatnonzero(fits.matched < 2))
        rows = rows[np.isfinite(fits.poses[rows]).all(axis=1)]
        rows = rows[np.argsort(-scores[rows])[:KEPT]]
        best = scores.max(initial=self._score_of_none)
        self._poses, self._precisions = fits.poses[rows], fits.precisions[rows]
        self._scores = np.maximum(scores[rows] - best, -LARGEST_LEAD)
        self._score_of_none = max(self._score_of_none - best, -LARGEST_LEAD)
        if len(rows):
            variance = np.linalg.inv(self._precisions[0])[STRETCH, STRETCH]
            self.stretch = (self._poses[0, STRETCH], variance)

    def _drifted(self, t: float, rows: Array | slice = slice(None)) -> Guesses:
        poses = self._poses[rows].copy()
        x, y = poses[:, 0], poses[:, 1]
        moves = np.repeat(np.eye(POSE_SIZE, 4)[None], len(poses), axis=0)
        moves[:, 0, 2], moves[:, 1, 2], moves[:, 0, 3], moves[:, 1, 3] = -y, x, x, y
        moves *= self._drift * np.sqrt(min(t - self._weighed_at, 30))
        covariances = np.linalg.inv(self._precisions[rows]) + moves @ moves.swapaxes(1, 2)
        return Guesses(poses, np.full(len(poses), NOBODY), poses.copy(), np.linalg.inv(covariances))

    def _novelty(self, seen: Sighting) -> float:
        """People who stand still repeat their errors."""
        places, last = np.exp(seen.measured @ (1j, 1)), self._last_seen
        self._last_seen = places
        moved = np.abs(places[:, None] - last).min(axis=1, initial=NEW_PLACES_M).mean()
        return float(max(moved / NEW_PLACES_M, LEAST_NOVELTY))


def _forgetful(guesses: Guesses, known: Calibration, share: float) -> Guesses:
    """Priors that have gone back this share of the way to knowing nothing."""
    blank = released(guesses.poses, known)
    precisions = (1 - share) * guesses.prior_precisions + share * blank.prior_precisions
    pull = share * blank.prior_precisions @ (blank.prior_means - guesses.poses)[..., None]
    means = guesses.poses + np.linalg.solve(precisions, pull)[..., 0]
    return Guesses(guesses.poses, guesses.owners, means, precisions)
