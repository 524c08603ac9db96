"""Keeps a fixed camera, or a second top camera, placed on another view's ground."""

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fitting import NOBODY, SCALE, Fitter, Guesses
from wearer_id.registration.guessing import Calibration, free_guesses
from wearer_id.registration.layout import Layout, Sighting
from wearer_id.registration.placement import Placement, agreed_placement

POSE_STD = np.array([0.15, 0.15, 0.015, 0.015, 0.02, 0.01])
DRIFT_PER_S = np.array([0.5, 0.5, 0.05, 0.03, 0.01, 0.01])
"""The ground moves with the drone that sees it."""
LOST_S = 5.0
MIN_LINKS_TO_START = 4
"""Three people fit some three others in almost any crowd."""
LOG_ODDS_OF_NO_OVERLAP = -1.0


class StandingCamera:
    def __init__(self) -> None:
        self._pose: Array | None = None
        self._placed_at = -np.inf

    def place(self, t: float, seen: Sighting, layout: Layout, familiar: Array) -> Placement:
        if not (len(seen) and len(layout.points)):
            return Placement()
        fitter = Fitter(seen, layout, familiar)
        known = Calibration.unlearned(seen, layout)
        guesses = free_guesses(seen, layout, known, fitter)
        following = self._pose is not None and t - self._placed_at < LOST_S
        if self._pose is not None and following:
            last = self._pose[None]
            # A slight pull to the prior keeps scale and focal length from wandering off together.
            expected = np.c_[last[:, :SCALE], 0.995 * last[:, SCALE:]]
            std = POSE_STD + DRIFT_PER_S * (t - self._placed_at)
            guesses += Guesses(last, np.array([NOBODY]), expected, std[None])
        fits = fitter.refine(guesses)
        placement = agreed_placement(
            fits, fits.evidence, fitter.chance_evidence + LOG_ODDS_OF_NO_OVERLAP
        )
        everyone = max(min(len(seen), len(layout.points)), 3)
        if len(placement.links) < (1 if following else min(MIN_LINKS_TO_START, everyone)):
            return Placement()
        self._pose, self._placed_at = placement.pose, t
        return placement
