"""Gives each person one id that holds across views and over time."""

from dataclasses import dataclass
from itertools import count

TrackKey = tuple[str, int]
"""A camera, and a track number of that camera."""

FORGET_S = 3.0
DOUBT_S = 1.0
FULL_CLAIM_S = 3.0


@dataclass
class _Claim:
    id: int
    since: float
    seen_at: float


class Identities:
    def __init__(self) -> None:
        self._claims: dict[TrackKey, _Claim] = {}
        self._ids = count(1)
        self._t = 0.0

    def last_id(self, track: TrackKey) -> int | None:
        return self._claims[track].id if track in self._claims else None

    def assign(self, t: float, groups: list[list[TrackKey]]) -> list[int]:
        """One id per group of tracks that show the same person, its most trusted track first.

        The longest-held id wins, so a person keeps theirs when one camera loses them.
        """
        self._claims = {k: c for k, c in self._claims.items() if self._t - c.seen_at < FORGET_S}
        for held in self._claims.values():
            # A track that returns after a long gap may have picked up somebody else.
            if self._t - held.seen_at > DOUBT_S:
                held.since = t
        self._t = t
        bids = [
            (min(t - claim.since, FULL_CLAIM_S) * (1 if rank else 2), -index, claim.id)
            for index, group in enumerate(groups)
            for rank, track in enumerate(group)
            if (claim := self._claims.get(track))
        ]
        won: dict[int, int] = {}
        taken: set[int] = set()
        for _, negated_index, person in sorted(bids, reverse=True):
            if -negated_index not in won and person not in taken:
                won[-negated_index] = person
                taken.add(person)
        ids = [won.get(index) or next(self._ids) for index in range(len(groups))]
        for group, person in zip(groups, ids, strict=True):
            for track in group:
                self.note(t, track, person)
        return ids

    def note(self, t: float, track: TrackKey, person: int) -> None:
        since = self._claims[track].since if self.last_id(track) == person else t
        self._claims[track] = _Claim(person, since, t)
