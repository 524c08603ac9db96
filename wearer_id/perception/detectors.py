"""Chooses how each camera's people are found."""

from collections import Counter

import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.geometry import as_boxes
from crossview_core.people import Person
from crossview_core.rig import Role
from wearer_id.perception.detections import CONFIDENT
from wearer_id.perception.side_detector import SideDetector
from wearer_id.perception.tiles import detect_in_tiles
from wearer_id.perception.top_detector import TopDetector

FRAMES_BETWEEN_TRIALS = 300
UPRIGHT_ASPECT = 1.4
SMALL_PERSON = 1 / 12
"""As a share of the picture's height."""


class Detectors:
    """Top views get our detector and the others the pretrained one.

    A high, slanted camera shows small upright people, whom the pretrained detector finds best in
    tiles. That takes ten times as long, so a camera gets it only after a trial has shown the need.
    """

    def __init__(self, roles: dict[str, Role], top: TopDetector, side: SideDetector) -> None:
        self._roles, self._top, self._side = roles, top, side
        self.reset()

    def reset(self) -> None:
        self._top.reset()
        self.tiled: set[str] = set()
        self._frames: Counter[str] = Counter()

    def detect(self, pictures: dict[str, Picture]) -> dict[str, list[Person]]:
        due = {name for name in pictures if self._frames[name] % FRAMES_BETWEEN_TRIALS == 0}
        self._frames.update(pictures.keys())
        self.tiled -= due
        whole = {name: picture for name, picture in pictures.items() if name not in self.tiled}
        found = self._top.detect({n: p for n, p in whole.items() if self._roles[n] == "top"})
        found |= self._side.detect({n: p for n, p in whole.items() if n not in found})
        for name, picture in pictures.items():
            role = self._roles[name]
            if name in self.tiled or (name in due and _worth_a_trial(role, found[name], picture)):
                in_tiles = detect_in_tiles(self._side, picture)
                if name in self.tiled or _tiles_win(role, found[name], in_tiles):
                    self.tiled.add(name)
                    found[name] = in_tiles
        return found


def _worth_a_trial(role: Role, people: list[Person], picture: Picture) -> bool:
    if role == "top":
        best = as_boxes([p.box for p in sorted(people, key=lambda person: -person.score)[:8]])
        return _upright(best) >= max(len(best) / 2, 2)
    heights = _confident(people)[:, 3]
    return role == "fixed" and (
        not len(heights) or np.median(heights) < SMALL_PERSON * len(picture)
    )


def _tiles_win(role: Role, people: list[Person], in_tiles: list[Person]) -> bool:
    boxes = _confident(in_tiles)
    if role == "top":
        return _upright(boxes) >= max(0.75 * len(boxes), 2)
    return len(boxes) >= 1.3 * len(_confident(people)) + 1


def _confident(people: list[Person]) -> Array:
    return as_boxes([person.box for person in people if person.score >= CONFIDENT])


def _upright(boxes: Array) -> int:
    return int(np.count_nonzero(boxes[:, 3] > UPRIGHT_ASPECT * boxes[:, 2]))
