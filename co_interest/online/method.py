"""The online method over a stream of scenes."""

from collections import deque
from math import expm1, inf
from typing import NamedTuple

import numpy as np

from co_interest.online.crf import MIN_WATCHERS, Chain, Node
from co_interest.online.fusion import LookFusion
from co_interest.online.watching import Watching
from co_interest.settings import STAMP_ROUNDING_S, InterestSettings
from crossview_core.people import Angle
from crossview_core.scene import Attention, CoInterest, Scene

KEEPING_SHARE = 0.6
"""A CIP stays one down to this share of the confidence that it takes to become one."""
VELOCITY_LAG_S = 0.5
SUREST = 0.95
"""A head that is misread stays so, and then all evidence points to the target's neighbour."""


class _Frame(NamedTuple):
    scene: Scene
    looks: dict[int, Angle]
    node: Node


class OnlineMethod:
    def __init__(self, settings: InterestSettings, live: bool = False) -> None:
        self._settings, self._lag_s = settings, 0 if live else settings.lookahead_s
        self._fusion, self._chain = LookFusion(), Chain()
        self._window: deque[_Frame] = deque()
        self._trails: dict[int, complex] = {}
        self._ground: str | None = None
        self._cips: set[int] = set()
        self._t = -inf

    def update(self, scene: Scene) -> list[Attention]:
        elapsed, self._t = scene.t - self._t, scene.t
        if scene.ground != self._ground:
            self._trails, self._ground = {}, scene.ground
        looks = self._fusion.update(scene)
        places = {person: complex(*place) for person, place in scene.places.items()}
        watching = Watching.of(places, self._velocities(places, elapsed), looks)
        self._window.append(_Frame(scene, looks, Node(watching, elapsed)))
        return self._answer(scene.t - self._lag_s + STAMP_ROUNDING_S)

    def flush(self) -> list[Attention]:
        return self._answer(inf)

    def _velocities(self, places: dict[int, complex], elapsed: float) -> dict[int, complex]:
        """From how far each is ahead of a running mean of their places."""
        rate = -expm1(-elapsed / VELOCITY_LAG_S)
        before = {person: self._trails.get(person, place) for person, place in places.items()}
        self._trails = {p: trail + rate * (places[p] - trail) for p, trail in before.items()}
        per_metre = rate / elapsed if elapsed else 1 / VELOCITY_LAG_S
        return {person: (places[person] - trail) * per_metre for person, trail in before.items()}

    def _answer(self, until: float) -> list[Attention]:
        answers = []
        while self._window and self._window[0].scene.t <= until:
            chances = self._chain.advance([frame.node for frame in self._window])
            scene, looks, node = self._window.popleft()
            answers.append(Attention(scene, looks, self._decide(chances, node.watching)))
        return answers

    def _decide(self, chances: dict[int, float], watching: Watching) -> list[CoInterest]:
        least = self._settings.min_confidence
        chosen = [
            person
            for person in sorted(chances, key=lambda person: -chances[person])
            if person in watching.ids
            and chances[person] >= least * (KEEPING_SHARE if person in self._cips else 1)
        ]
        # Each observer watches the CIP who best explains their look, if any does.
        odds = np.where(
            np.equal.outer(watching.observers, chosen), 0, watching.columns(chosen).mean(axis=0)
        )
        targets = np.hstack([odds, np.full((len(odds), 1), 0.5)]).argmax(axis=1)
        cips = []
        for column, person in enumerate(chosen):
            watchers = sorted(np.compress(targets == column, watching.observers).tolist())
            if person in self._cips or len(watchers) >= MIN_WATCHERS:
                confidence = float(np.interp(chances[person], (0, 0.9, 1), (0, 0.9, SUREST)))
                cips.append(CoInterest(person, confidence, watchers))
        self._cips = {cip.id for cip in cips}
        return cips
