"""Follows the people of one camera, at any frame rate and while the camera moves."""

from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.geometry import as_boxes, best_pairs, centres
from crossview_core.people import Person
from crossview_core.rig import Role
from crossview_core.step import Shot
from wearer_id.perception.camera_motion import CameraMotion
from wearer_id.perception.crops import crop
from wearer_id.perception.detections import CONFIDENT
from wearer_id.perception.steady_angle import SteadyAngle

MEMORY_S = (2.0, 5.0)
"""How long an unseen track is kept; the longer time is for slow frame rates."""
COAST_S = 0.5
"""For this long, a top or fixed view still reports a person whom its detector misses."""
COASTING_SCORE = 0.25
CLEAR, ESTABLISHED, FADED = 0.85, 0.7, 0.42
TRUST_RATE = 0.15
GATE = 12.0
VELOCITY_LAG_S = 0.3
COLOUR_STD = 16.0


@dataclass
class _Track:
    number: int
    given: int | None
    """Its number in the user's people file."""
    box: Array
    velocity: Array
    colours: Array | None
    seen_at: float
    sightings: int = 0
    trust: float = 0.0
    """A running mean of its scores."""
    shown: bool = False
    head: SteadyAngle = field(default_factory=SteadyAngle)
    torso: SteadyAngle = field(default_factory=SteadyAngle)


class Tracker:
    def __init__(self, role: Role, trusting: bool = False) -> None:
        """A trusting tracker reports every detection as it is given."""
        self._role, self._trusting = role, trusting
        self._motion = None if role == "fixed" else CameraMotion()
        self._tracks: list[_Track] = []
        self._numbers = count(1)
        self._t = 0.0

    def update(self, shot: Shot) -> tuple[list[Person], list[Person]]:
        """The detected people with their track numbers, and those missed just now."""
        people, first_frame = shot.people or [], not self._tracks
        memory_s = np.clip(1.5 * (shot.t - self._t), *MEMORY_S)
        self._tracks = [track for track in self._tracks if shot.t - track.seen_at <= memory_s]
        camera_known = self._predict(shot)
        colours = [_colours(shot.picture, person) for person in people]
        matches = self._match(people, colours, shot.t, camera_known)

        seen = []
        for index, person in enumerate(people):
            box, track = np.array(person.box, float), matches.get(index)
            if track is None:
                if person.score < CONFIDENT and not self._trusting:
                    continue
                track = _Track(next(self._numbers), person.track, box, np.zeros(2), None, shot.t)
                self._tracks.append(track)
            _correct(track, person, colours[index], shot.t)
            # A newcomer must be clear or be seen twice, unless there was no earlier chance.
            needed = CONFIDENT if first_frame or track.sightings > 1 else CLEAR
            track.shown = self._trusting or track.trust >= (FADED if track.shown else needed)
            if not self._trusting:
                head, torso = (
                    track.head.update(shot.t, person.head),
                    track.torso.update(shot.t, person.torso),
                )
                person = replace(person, head=head, torso=torso)
            if track.shown:
                seen.append(replace(person, track=track.number))
        return seen, [
            Person(tuple(track.box.tolist()), COASTING_SCORE, track.number)
            for track in self._tracks
            if self._coasts(track, shot)
        ]

    def _predict(self, shot: Shot) -> bool:
        """Moves the tracks to now, and says whether the camera's own motion is accounted for."""
        motion = None
        if self._motion and shot.picture is not None:
            motion = self._motion.update(shot.picture)
        for track in self._tracks:
            centre = centres(track.box) + track.velocity * min(shot.t - self._t, COAST_S)
            if shot.t - track.seen_at > COAST_S:
                track.velocity = track.velocity / 2
            if motion is not None:
                centre = motion @ np.append(centre, 1)
            track.box = np.append(centre - track.box[2:] / 2, track.box[2:])
        self._t = shot.t
        return motion is not None or self._role != "body"

    def _match(
        self, people: list[Person], colours: list[Array | None], t: float, camera_known: bool
    ) -> dict[int, _Track]:
        by_given = {track.given: track for track in self._tracks if track.given is not None}
        matches = {i: by_given[p.track] for i, p in enumerate(people) if p.track in by_given}
        rows = [index for index, person in enumerate(people) if person.track is None]
        tracks = [track for track in self._tracks if track.given is None]
        if not rows or not tracks:
            return matches

        found = as_boxes([people[row].box for row in rows])[:, None]
        expected = as_boxes([track.box for track in tracks])
        unseen_s = np.array([t - track.seen_at for track in tracks])
        # Pixels per metre, from the size of a person seen from above or from the side.
        metre = (
            np.sqrt(expected[:, 2:].prod(axis=1)) / 0.65
            if self._role == "top"
            else expected[:, 3] / 1.7
        )
        spread_m = 0.15 + (0.5 if camera_known else 2.0) * np.minimum(unseen_s, 1.2)
        distance = np.linalg.norm(centres(found) - centres(expected), axis=2)
        cost = (distance / (metre * spread_m)) ** 2 + 2 * np.log(spread_m / 0.15)
        growth = np.log(found[..., 2:] / expected[:, 2:])
        cost += ((growth / ((0.4, 0.4) if self._role == "top" else (0.5, 0.2))) ** 2).sum(
            axis=2
        ) / 2
        if colours[0] is not None:
            now = np.array([colours[row] for row in rows])[:, None]
            difference = np.abs(now - np.array([track.colours for track in tracks])).mean(axis=2)
            cost += np.minimum((difference / COLOUR_STD) ** 2, GATE / 2)
        doubt = np.array([1 - people[row].score for row in rows])[:, None]
        doubt = doubt + [1 - track.trust * min(track.sightings / 5, 1) for track in tracks]
        pairs = best_pairs(GATE - cost - 3 * doubt)
        return matches | {rows[row]: tracks[column] for row, column in pairs.items()}

    def _coasts(self, track: _Track, shot: Shot) -> bool:
        inside = (track.box[:2] > 1).all() and (
            track.box[:2] + track.box[2:] < np.subtract(shot.size, 1)
        ).all()
        established = track.sightings >= 4 and track.trust >= ESTABLISHED
        recent = 0 < shot.t - track.seen_at <= COAST_S
        return bool(self._role != "body" and established and recent and inside)


def _correct(track: _Track, person: Person, colours: Array | None, t: float) -> None:
    box = np.array(person.box, float)
    track.trust += (person.score - track.trust) * max(TRUST_RATE, 1 / (track.sightings + 1))
    surprise = centres(box) - centres(track.box)
    track.velocity = track.velocity + surprise / (t - track.seen_at + 2 * VELOCITY_LAG_S)
    if colours is not None:
        track.colours = colours if track.colours is None else 0.7 * track.colours + 0.3 * colours
    track.box, track.seen_at = box, t
    track.sightings += 1


def _colours(picture: Picture | None, person: Person) -> Array | None:
    """The mean colours of the upper and the lower half of a box's middle."""
    if picture is None:
        return None
    left, top, width, height = person.box
    middle = (left + 0.25 * width, top + 0.2 * height, 0.5 * width, 0.6 * height)
    return crop(picture, middle, (6, 12)).reshape(2, -1, 3).mean(axis=1).ravel()
