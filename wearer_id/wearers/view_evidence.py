"""What one body picture says about who wears the camera."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.cues import pointing_log_odds
from wearer_id.registration.fit.fitting import Fits, refine
from wearer_id.registration.fit.guessing import (
    Calibration,
    adopted,
    anchors,
    free_guesses,
    released,
    worn_guesses,
)
from wearer_id.registration.fit.layout import HEADING, NOBODY
from wearer_id.registration.fit.solver import Problem, compare_all

ANCHORS = 4
LEADS = 4
"""How many of the best worn guesses also start a free one, and the reverse."""
FEW = 2
HEADINGS = np.linspace(0, 2 * np.pi, 18, endpoint=False)
LOG_ODDS_OF_BLINDNESS = -1.5
"""That a camera sees nobody who is before it, as it points at the floor or is covered."""
LOG_ODDS_PER_MATCH = 0.8
SMALL_CROWD = 6.0
LOG_ODDS_OF_OUTSIDER_ALONE, LOG_ODDS_PER_STRANGER = -0.7, -2.2


@dataclass(frozen=True)
class ViewEvidence:
    fits: Fits
    of_fits: Array
    per_owner: Array
    """Log probabilities of the picture; the last is for a wearer who is not in the layout."""
    unexplained: Array
    """The same, if it shows nobody of the layout."""
    pointing: float
    """The log odds that the best fit points where its wearer faces."""

    @classmethod
    def search(cls, problem: Problem, known: Calibration, last_pose: Array) -> "ViewEvidence":
        layout, anchored = problem.layout, anchors(problem.seen, ANCHORS)
        worn, free = worn_guesses(problem, known, anchored), free_guesses(problem, known, anchored)
        nearby = adopted(np.concatenate([last_pose, free.poses[:LEADS]]), layout, known)
        loose = released(np.concatenate([last_pose, worn.poses[:LEADS]]), known)
        fits = refine(problem, worn + nearby + free + loose)
        fits = fits[(fits.matched > 0) & np.isfinite(fits.poses).all(axis=1)]
        pointing = pointing_log_odds(fits.poses[:, HEADING], layout.facing[fits.owners])
        pointing *= fits.owners != NOBODY
        evidence = fits.evidence + pointing
        rows = fits.distinct(evidence)
        unexplained = _strangers_only(problem, known)
        per_owner = unexplained.copy()
        np.logaddexp.at(per_owner, fits.owners[rows], evidence[rows])
        return cls(fits[rows], evidence[rows], per_owner, unexplained, pointing[rows[:1]].sum())

    def with_coincidence(self) -> Array:
        """A few people look alike from more places than the free guesses cover.

        So in a crowd, one match may say who the wearer would be, but not that they are in view.
        """
        if not len(self.fits):
            return self.per_owner
        most = LOG_ODDS_PER_MATCH * (self.fits.matched[0] - 1) ** 2 + max(self.pointing, 0)
        floor = self.per_owner.max() - most - SMALL_CROWD / (len(self.per_owner) - 1)
        return np.append(self.per_owner[:-1], max(self.per_owner[NOBODY], floor))


def _strangers_only(problem: Problem, known: Calibration) -> Array:
    """With few people in the picture, it tells against a wearer who faces many."""
    seen, layout, cues = problem
    outsider = cues.clutter.sum() + LOG_ODDS_OF_OUTSIDER_ALONE - min(seen.size, FEW)
    if seen.size > FEW:
        return np.full(layout.size + 1, outsider)
    poses = np.empty((layout.size, len(HEADINGS), 3 + len(known.mean)))
    poses[..., :2], poses[..., 2], poses[..., 3:] = layout.points[:, None], HEADINGS, known.mean
    owners = np.repeat(np.arange(layout.size), len(HEADINGS))
    unmatched = compare_all(problem, poses.reshape(len(owners), -1), owners, 1.0)[:, 0]
    unmatched = unmatched.reshape(layout.size, -1) + LOG_ODDS_PER_STRANGER * seen.presence.sum()
    likely = np.exp(unmatched - outsider + pointing_log_odds(HEADINGS, layout.facing[:, None]))
    return outsider + np.append(np.log(likely.mean(axis=1) + np.exp(LOG_ODDS_OF_BLINDNESS)), 0)
