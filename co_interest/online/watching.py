"""How much better one step's looks are explained if some people are being watched."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import i0e

from crossview_core.arrays import Array
from crossview_core.people import Angle

CLOSE_STD, LOOSE_STD = np.radians([6.5, 22])
"""How far a head points from what its owner watches. Real heads often leave much to the eyes."""
STRAY_SHARE = 0.12
PLACE_STD_M = 0.15
MANNERS = np.array([0, 0, 1])
WATCHING = np.array([0.45, 0.78, 0.85])
MANNER_LOG_ODDS = np.array([-2.0, 0.0, -1.0])
"""Three ways for a crowd to watch: closely or loosely, what share of it, and how usual that is."""
INWARD_SHARE, INWARD_STD = 0.2, np.radians(42)
"""People who watch nothing still tend to face the middle of their crowd."""
AHEAD_SHARE, AHEAD_STD, WALKING_M_PER_S = 0.6, np.radians(16), 0.6
SIGHTS = np.outer([1.3, 2.5, 5, 10], np.exp(2j * np.pi * np.arange(12) / 12)).ravel()
FAR_M = 1e4
FAR_SIGHTS = FAR_M * np.exp(2j * np.pi * np.arange(36) / 36)
"""Where a screen or a stage might be, from the person who seems most watched."""
SIGHT_LOG_ODDS, HUDDLE_LOG_ODDS, QUEUE_LOG_ODDS = -3.0, -0.5, -1.0
"""Against a given person, that the crowd watches a given sight, only faces its own middle, or
faces the way that person does."""
CLEAR_STD, VAGUE_STD = np.radians([12, 22])
"""Vague looks are misread alike in every step. Somebody always fits them by chance, and would
gain with every repeat, so there a person is not favoured, and pays for being one of many."""


@dataclass(frozen=True)
class Watching:
    ids: list[int]
    observers: list[int]
    odds: Array
    """(closely or loosely, observers, people): how much likelier a look is if on that person."""
    singles: Array
    """The log odds that each person is watched."""
    elsewhere: float
    """The log odds that the crowd watches something where nobody stands."""

    @classmethod
    def of(
        cls, places: dict[int, complex], velocities: dict[int, complex], looks: dict[int, Angle]
    ) -> "Watching":
        ids, observers = list(places), [person for person in places if person in looks]
        if not observers or len(ids) < 2:
            return cls(ids, [], np.ones((2, 0, len(ids))), np.zeros(len(ids)), -np.inf)
        points = np.array(list(places.values()))
        starts, moves = np.array([(places[p], velocities[p]) for p in observers]).T[..., None]
        angles = np.radians([(looks[p].deg, looks[p].std_deg) for p in observers]).T[..., None]
        directions, variances = np.exp(1j * angles[0]), angles[1] ** 2

        middle = (points.sum() - starts) / (len(points) - 1)
        inward = _density(directions, middle - starts, variances + INWARD_STD**2)
        idle = 1 + INWARD_SHARE * (inward - 1)
        walking = AHEAD_SHARE * np.minimum(np.abs(moves) / WALKING_M_PER_S, 1) ** 2
        idle += walking * (_density(directions, moves, variances + AHEAD_STD**2) - idle)

        def odds_of(targets: Array) -> Array:
            offsets = targets - starts
            doubt = variances + (PLACE_STD_M / np.maximum(np.abs(offsets), 0.3)) ** 2
            odds = _density(directions, offsets, doubt + np.square([[[CLOSE_STD]], [[LOOSE_STD]]]))
            odds[0] += STRAY_SHARE * (odds[1] - odds[0])
            return odds / idle

        odds = np.where(np.equal.outer(observers, ids), 1, odds_of(points))
        singles = log_odds(odds)
        along = np.exp(1j * np.angle((directions / variances.clip(1e-3)).sum()))
        sights = points[singles.argmax()] + along * np.concatenate([SIGHTS, FAR_SIGHTS])
        # A spot at somebody's elbow is that person.
        vacant = np.abs(sights[:, None] - points).min(axis=1) > 0.8
        rivals = [
            (log_odds(odds_of(sights[vacant])).max(), SIGHT_LOG_ODDS),
            (log_odds(np.array([inward / idle] * 2))[0], HUDDLE_LOG_ODDS),
        ]
        if (first := ids[singles.argmax()]) in observers:
            ahead = FAR_M * directions[observers.index(first)]
            rivals.append((log_odds(odds_of(ahead))[0], QUEUE_LOG_ODDS))
        typical_std = (1 / variances.clip(1e-3)).mean() ** -0.5
        clarity = np.interp(typical_std, (CLEAR_STD, VAGUE_STD), (1, 0))
        elsewhere = max(fit + clarity * prior for fit, prior in rivals)
        elsewhere += (1 - clarity) * np.log(len(ids))
        return cls(ids, observers, odds, singles, float(elsewhere))

    def columns(self, people: Sequence[int]) -> Array:
        """Nobody can be seen to watch someone who is not there, so they count against."""
        index = {person: column for column, person in enumerate(self.ids)}
        padded = np.concatenate([self.odds, np.full((*self.odds.shape[:2], 1), 0.8)], axis=2)
        return padded[..., [index.get(person, -1) for person in people]]


def log_odds(odds: Array) -> Array:
    """Per column of (closely or loosely, observers, columns), as only a share of them watch."""
    per_manner = np.log(1 + WATCHING[:, None, None] * (odds[MANNERS] - 1)).sum(axis=1)
    return np.logaddexp.reduce(per_manner + MANNER_LOG_ODDS[:, None], axis=0)


def _density(directions: Array, offsets: Array, variance: Array) -> Array:
    """A von Mises around each offset, over a uniform."""
    agreement = (directions * offsets.conj()).real / (np.abs(offsets) + 1e-9)
    return np.exp((agreement - 1) / variance) / i0e(1 / variance)
