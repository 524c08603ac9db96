"""Follows the people of one camera, at any frame rate and while the camera moves."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, zip_longest

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import as_boxes, best_pairs, centres
from crossview_core.people import PERSON_HEIGHT_M, PERSON_SIZE_M, Person
from crossview_core.rig import Role
from crossview_core.step import Shot
from wearer_id.perception.detections import CONFIDENT
from wearer_id.perception.soft_mask import SoftMask
from wearer_id.tracking.flow import Flow, Move
from wearer_id.tracking.track import NO_HEAD, NO_POINTS, Track

MEMORY_S = (2.0, 5.0)
"""How long an unseen track is kept; the longer time is for slow frame rates."""
COAST_S = 0.45
"""For this long, a top or fixed view still reports a person whom its detector misses."""
COASTING_SCORE = 0.25
CLEAR, ESTABLISHED = 0.8, 0.55
SHOWN_FROM_AND_TO = {"top": (0.53, 0.3), "fixed": (0.62, 0.47), "body": (0.62, 0.47)}
"""Of a track's trust. From above, people may blend into the ground for seconds."""
GATE = 12.0
NEW_VIEW = 0.03
"""A pan by this share of the picture may bring new people in."""
LEAST_SPREAD_M = 0.15
COLOUR_STD = 14.0
HEAD_SCALE_STD = 0.2


class Tracker:
    def __init__(self, role: Role, trusting: bool = False) -> None:
        """A trusting tracker reports every detection as it is given."""
        self._role, self._trusting, self._flow = role, trusting, Flow(role)
        self._tracks: list[Track] = []
        self._numbers = count(1)
        self.t = self.detected_at = -1e9
        self._detection_gap_s = 0.0
        self._size = (0, 0)
        self._pan = self._pan_when_detected = 0.0
        self._knows_camera = False

    @property
    def pan(self) -> float | None:
        """How far the picture has moved to the right in all, if its last move is known."""
        return self._pan if self._knows_camera else None

    @property
    def outrun(self) -> bool:
        """Whether the picture has changed so that following alone would miss somebody."""
        if self._role == "fixed":
            return False
        return (
            self.pan is None or abs(self._pan - self._pan_when_detected) > NEW_VIEW * self._size[0]
        )

    def advance(self, shot: Shot) -> None:
        """Moves the tracks on to this shot."""
        memory_s = np.clip(1.5 * (shot.t - self.t), *MEMORY_S)
        self._tracks = [
            track
            for track in self._tracks
            if shot.t - track.seen_at <= memory_s and shot.size == self._size
        ]
        motion = None
        moves: list[Move | None] = []
        if shot.picture is not None:
            followed = [t.points if self._is_recent(t, shot.t) else NO_POINTS for t in self._tracks]
            motion, moves = self._flow.update(shot.picture, followed)
        self._knows_camera = motion is not None
        if motion is not None:
            self._pan += float(motion[0] @ (*np.divide(shot.size, 2), 1)) - shot.size[0] / 2
        elapsed, self.t, self._size = max(shot.t - self.t, 0), max(shot.t, self.t), shot.size
        for track, move in zip_longest(self._tracks, moves):
            centre = centres(track.box)
            carried = 0 if motion is None else motion[:, :2] @ centre + motion[:, 2] - centre
            if move:
                walked = move.offset + (move.growth - 1) * centre - carried
                track.velocity = track.velocity + (walked - track.velocity * elapsed) / (
                    elapsed + 0.3
                )
            elif not self._is_recent(track, shot.t):
                track.velocity = track.velocity / 2
            track.move(move or Move(carried + track.velocity * min(elapsed, COAST_S)))

    def correct(self, people: list[Person], masks: Sequence[SoftMask] = ()) -> None:
        """Takes in the detections of the shot that it was last advanced to."""
        t, first_frame = self.t, not self._tracks
        self._detection_gap_s, self.detected_at = t - self.detected_at, t
        self._pan_when_detected = self._pan
        matches = self._match(people, t)
        for index, (person, mask) in enumerate(zip_longest(people, masks)):
            track = matches.get(index)
            if track is None:
                if person.score < CONFIDENT and not self._trusting:
                    continue
                box = np.array(person.box, float)
                track = matches[index] = Track(next(self._numbers), person.track, person, box, t)
            track.correct(person, mask, t)
            # A newcomer must be clear or be seen twice, unless there was no earlier chance.
            steady, faded = SHOWN_FROM_AND_TO[self._role]
            needed = CONFIDENT if first_frame else steady if track.sightings > 1 else CLEAR
            track.shown = self._trusting or track.trust >= (faded if track.shown else needed)
            if not self._trusting:
                track.steady(t)
        found = [matches[index] for index in sorted(matches)]
        numbers = {track.number for track in found}
        self._tracks = found + [track for track in self._tracks if track.number not in numbers]
        for track in self._tracks:
            track.missed = track.number not in numbers

    def people(self) -> list[tuple[Person, SoftMask | None]]:
        """Those detected last, and then those whom the detector has only just missed."""
        people = []
        for track in self._tracks:
            if not (self._coasts(track) if track.missed else track.shown):
                continue
            fresh = track.seen_at == self.t and not track.missed
            if person := track.person if fresh else track.expected(self.t, self._size):
                lost = replace(person, score=COASTING_SCORE, mask=None) if track.missed else None
                people.append((lost, None) if lost else (person, track.mask))
        return people

    def expected_boxes(self) -> Array:
        """Of everybody who is remembered, shown or not."""
        return as_boxes([track.box for track in self._tracks])

    def _is_recent(self, track: Track, t: float) -> bool:
        return not track.missed or t - track.seen_at <= COAST_S + min(
            self._detection_gap_s, COAST_S
        )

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
        speed = 0.5 if self._knows_camera or self._role != "body" else 2.0
        blind_s = [(t - k.seen_at) * (0.4 if len(k.points) and not k.missed else 1) for k in tracks]
        spread_m = LEAST_SPREAD_M + speed * np.minimum(blind_s, 1.2)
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

    def _coasts(self, track: Track) -> bool:
        established = track.sightings >= 3 and track.trust >= ESTABLISHED
        if self._role == "body" or not established or self._detection_gap_s > COAST_S:
            return False
        start, end = track.box[:2], track.box[:2] + track.box[2:]
        inside = (start > 1).all() and (end < np.subtract(self._size, 1)).all()
        return bool(inside) and self._is_recent(track, self.t)


def _cost_of_colours(people: list[Person], tracks: list[Track]) -> Array | float:
    if not people[0].colours:
        return 0
    now = np.array([person.colours for person in people])[:, None]
    gaps = np.abs(now - np.array([track.colours for track in tracks]))
    difference = np.nansum(gaps, axis=2) / np.maximum((gaps >= 0).sum(axis=2), 1)
    return np.minimum((difference / COLOUR_STD) ** 2, GATE / 2)
