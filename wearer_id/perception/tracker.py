"""Follows the people of one camera, at any frame rate and while the camera moves."""

from dataclasses import replace
from itertools import count

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import as_boxes, best_pairs, centres
from crossview_core.people import PERSON_HEIGHT_M, PERSON_SIZE_M, Person
from crossview_core.rig import Role
from crossview_core.step import Shot
from wearer_id.perception.camera_motion import CameraMotion
from wearer_id.perception.detections import CONFIDENT
from wearer_id.perception.track import NO_HEAD, Track

MEMORY_S = (2.0, 5.0)
"""How long an unseen track is kept; the longer time is for slow frame rates."""
COAST_S = 0.5
"""For this long, a top or fixed view still reports a person whom its detector misses."""
COASTING_SCORE = 0.25
CLEAR, ESTABLISHED, FADED = 0.85, 0.7, 0.42
GATE = 12.0
LEAST_SPREAD_M = 0.15
COLOUR_STD = 14.0
HEAD_SCALE_STD = 0.2


class Tracker:
    def __init__(self, role: Role, trusting: bool = False) -> None:
        """A trusting tracker reports every detection as it is given."""
        self._role, self._trusting = role, trusting
        self._motion = None if role == "fixed" else CameraMotion()
        self._tracks: list[Track] = []
        self._numbers = count(1)
        self._t = 0.0
        self.shift: float | None = None
        """How far the picture's middle moved to the right in the last update, if that is known."""

    def update(self, shot: Shot) -> tuple[list[Person], list[Person]]:
        """The detected people with their track numbers, and those missed just now."""
        people, first_frame = shot.people or [], not self._tracks
        memory_s = np.clip(1.5 * (shot.t - self._t), *MEMORY_S)
        self._tracks = [track for track in self._tracks if shot.t - track.seen_at <= memory_s]
        self._predict(shot)
        matches = self._match(people, shot.t)

        seen = []
        for index, person in enumerate(people):
            track = matches.get(index)
            if track is None:
                if person.score < CONFIDENT and not self._trusting:
                    continue
                track = Track(
                    next(self._numbers), person.track, np.array(person.box, float), shot.t
                )
                self._tracks.append(track)
            track.correct(person, shot.t)
            # A newcomer must be clear or be seen twice, unless there was no earlier chance.
            needed = CONFIDENT if first_frame or track.sightings > 1 else CLEAR
            track.shown = self._trusting or track.trust >= (FADED if track.shown else needed)
            if not self._trusting:
                head = track.head.update(shot.t, person.head)
                person = replace(person, head=head, torso=track.torso.update(shot.t, person.torso))
            if track.shown:
                seen.append(track.describe(person))
        return seen, [t.expected(COASTING_SCORE) for t in self._tracks if self._coasts(t, shot)]

    def _predict(self, shot: Shot) -> None:
        motion = None
        if self._motion and shot.picture is not None:
            motion = self._motion.update(shot.picture)
        middle = (shot.size[0] / 2, shot.size[1] / 2, 1)
        self.shift = None if motion is None else float(motion[0] @ middle - middle[0])
        for track in self._tracks:
            track.move(track.velocity * min(shot.t - self._t, COAST_S))
            if shot.t - track.seen_at > COAST_S:
                track.velocity = track.velocity / 2
            if motion is not None:
                centre = centres(track.box)
                track.move(motion[:, :2] @ centre + motion[:, 2] - centre)
        self._t = shot.t

    def _match(self, people: list[Person], t: float) -> dict[int, Track]:
        by_given = {track.given: track for track in self._tracks if track.given is not None}
        matches = {i: by_given[p.track] for i, p in enumerate(people) if p.track in by_given}
        rows = [index for index, person in enumerate(people) if person.track is None]
        tracks = [track for track in self._tracks if track.given is None]
        if not rows or not tracks:
            return matches
        found = [people[row] for row in rows]
        doubt = np.array([1 - person.score for person in found])[:, None]
        doubt = doubt + [1 - track.trust * min(track.sightings / 5, 1) for track in tracks]
        cost = self._cost_of_moving(found, tracks, t) + _cost_of_colours(found, tracks) + 3 * doubt
        return matches | {rows[row]: tracks[k] for row, k in best_pairs(GATE - cost).items()}

    def _cost_of_moving(self, people: list[Person], tracks: list[Track], t: float) -> Array:
        found = as_boxes([person.box for person in people])[:, None]
        expected = as_boxes([track.box for track in tracks])
        speed = 0.5 if self.shift is not None or self._role != "body" else 2.0
        spread_m = LEAST_SPREAD_M + speed * np.minimum([t - k.seen_at for k in tracks], 1.2)
        if self._role == "top":
            metre, growth_std = np.sqrt(expected[:, 2:].prod(axis=1)) / PERSON_SIZE_M, (0.4, 0.4)
        else:
            metre, growth_std = expected[:, 3] / PERSON_HEIGHT_M, (0.5, 0.2)
        cost = ((centres(found) - centres(expected)) ** 2).sum(axis=2) / (metre * spread_m) ** 2
        cost += ((np.log(found[..., 2:] / expected[:, 2:]) / growth_std) ** 2).sum(axis=2) / 2

        # A head stays where it is while someone in front cuts the box to pieces.
        now = np.array([person.head_spot or NO_HEAD for person in people])[:, None]
        before = np.array([track.head_spot for track in tracks])
        by_head = ((now - before)[..., :2] ** 2).sum(axis=2) / (before[:, 2] * spread_m) ** 2
        by_head += (np.log(now[..., 2] / before[:, 2]) / HEAD_SCALE_STD) ** 2 / 2
        both = np.minimum(by_head, cost + 4) * 0.7 + np.minimum(cost, by_head + 8) * 0.3
        return np.where(np.isnan(by_head), cost, both) + 2 * np.log(spread_m / LEAST_SPREAD_M)

    def _coasts(self, track: Track, shot: Shot) -> bool:
        established = track.sightings >= 4 and track.trust >= ESTABLISHED
        if self._role == "body" or not established or not 0 < shot.t - track.seen_at <= COAST_S:
            return False
        start, end = track.box[:2], track.box[:2] + track.box[2:]
        return bool((start > 1).all() and (end < np.subtract(shot.size, 1)).all())


def _cost_of_colours(people: list[Person], tracks: list[Track]) -> Array | float:
    if not people[0].colours:
        return 0
    now = np.array([person.colours for person in people])[:, None]
    gaps = np.abs(now - np.array([track.colours for track in tracks]))
    difference = np.nansum(gaps, axis=2) / np.maximum((gaps >= 0).sum(axis=2), 1)
    return np.minimum((difference / COLOUR_STD) ** 2, GATE / 2)
