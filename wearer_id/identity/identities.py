"""Gives each person one id that holds across views and over time."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import best_pairs
from crossview_core.people import View
from wearer_id.registration.fit.cues import likeness
from wearer_id.registration.fit.layout import Layout

TrackKey = tuple[str, int]
"""A camera, and a track number of that camera."""

FORGET_S = 3.0
DOUBT_S = 1.0
FULL_CLAIM_S = 2.0
WALKING_M_PER_S, STEP_M = 0.6, 0.3
COLOUR_RATE = 0.1
SENIORITY = 0.15


class Trace(NamedTuple):
    """Where somebody was last placed, and what they wore."""

    ground: str
    t: float
    point: Array
    colours: Array


@dataclass
class _Claim:
    id: int
    since: float
    seen_at: float


def track_keys(camera: str, view: View) -> list[TrackKey]:
    return [(camera, -1 if person.track is None else person.track) for person in view.people]


class Identities:
    def __init__(self) -> None:
        self._claims: dict[TrackKey, _Claim] = {}
        self._traces: dict[int, Trace] = {}
        self._ids = count(1)
        self._taken: set[int] = set()
        self._t = 0.0
        self.moves: list[tuple[int, int]] = []
        """The ids from and to which a placed track changed in this step."""

    def last_id(self, track: TrackKey) -> int | None:
        return self._claims[track].id if track in self._claims else None

    def begin(self, t: float) -> None:
        """Starts a step, in which `assign` gives no id twice."""
        self._claims = {k: c for k, c in self._claims.items() if self._t - c.seen_at < FORGET_S}
        self._traces = {k: v for k, v in self._traces.items() if self._t - v.t < FORGET_S}
        for held in self._claims.values():
            # A track that returns after a long gap may have picked up somebody else.
            if self._t - held.seen_at > DOUBT_S:
                held.since = t
        self._t, self._taken, self.moves = t, set(), []

    def assign(
        self,
        groups: list[list[TrackKey]],
        trust: dict[TrackKey, float],
        ground: tuple[str, Layout] | None = None,
    ) -> list[int]:
        """One id per group of tracks that show the same person, in the ground layout's order.

        Tracks speak for the id that they hold. Place and clothes bridge a track that broke.
        """
        held = {claim.id for group in groups for k in group if (claim := self._claims.get(k))}
        known = sorted((held | self._traces.keys()) - self._taken)
        columns = {person: column for column, person in enumerate(known)}
        votes = np.zeros((len(groups), len(known)))
        for row, group in enumerate(groups):
            for track in group:
                if (claim := self._claims.get(track)) and claim.id in columns:
                    age = min((self._t - claim.since) / FULL_CLAIM_S, 1)
                    votes[row, columns[claim.id]] += trust[track] * (2 + 2 * age)
        if ground:
            votes += self._resemblance(known, *ground)
        # Of two ids that turn out to be one person's, the older stays.
        won = best_pairs(votes * np.linspace(1 + SENIORITY, 1, len(known)))
        ids = [known[won[row]] if row in won else next(self._ids) for row in range(len(groups))]
        self._taken.update(ids)
        for row, (group, person) in enumerate(zip(groups, ids, strict=True)):
            for track in group:
                if ground and (last := self.last_id(track)) and last != person:
                    self.moves.append((last, person))
                since = self._claims[track].since if self.last_id(track) == person else self._t
                self._claims[track] = _Claim(person, since, self._t)
            if ground:
                self._trace(person, ground[0], ground[1].points[row], ground[1].colours[row])
        return ids

    def _resemblance(self, known: list[int], camera: str, layout: Layout) -> Array:
        votes = np.zeros((layout.size, len(known)))
        traces = {
            k: self._traces[person] for k, person in enumerate(known) if person in self._traces
        }
        if traces:
            grounds, times, points, colours = map(np.array, zip(*traces.values(), strict=True))
            reach = (STEP_M + WALKING_M_PER_S * (self._t - times)) ** 2
            blur = reach + np.trace(layout.covariances, axis1=1, axis2=2)[:, None]
            gaps = ((layout.points[:, None] - points) ** 2).sum(axis=2)
            near = np.maximum(1.5 - np.log(reach / STEP_M**2) / 2 - gaps / blur / 2, -2)
            votes[:, list(traces)] = near * (grounds == camera)
            votes[:, list(traces)] += likeness(layout.colours, colours).clip(-1.5, 1.5)
        return votes

    def _trace(self, person: int, camera: str, point: Array, colours: Array) -> None:
        if last := self._traces.get(person):
            change = COLOUR_RATE * (colours - last.colours)
            colours = np.where(
                np.isnan(change), np.fmax(colours, last.colours), last.colours + change
            )
        self._traces[person] = Trace(camera, self._t, point, colours)
