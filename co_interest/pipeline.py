"""From scenes to look directions and the co-interest person."""

from typing import NamedTuple

from co_interest.crf import solve_window
from co_interest.energies import Candidates, candidates
from co_interest.looks import fuse_looks
from co_interest.online import AttentionFilter
from co_interest.settings import InterestSettings
from crossview_core.people import Angle
from crossview_core.scene import Attention, Scene

STAMP_ROUNDING_S = 1e-4


class _Frame(NamedTuple):
    scene: Scene
    looks: dict[int, Angle]
    candidates: Candidates


class InterestPipeline:
    """Answers every scene exactly once, in order.

    The online method answers at once. The paper's windows follow each other, and are answered when
    they close; a sliding one instead ends at the newest scene, which is answered at once.
    """

    def __init__(self, settings: InterestSettings | None = None, sliding: bool = False) -> None:
        self._settings, self._sliding = settings or InterestSettings(), sliding
        self._window: list[_Frame] = []
        self._filter = AttentionFilter(self._settings.theta_deg)

    def update(self, scene: Scene) -> list[Attention]:
        looks = fuse_looks(scene)
        if self._settings.method == "online":
            return [Attention(scene, looks, self._filter.update(scene, looks))]
        frame = _Frame(scene, looks, candidates(scene, looks, self._settings.theta_deg))
        oldest = scene.t - self._settings.window_s + STAMP_ROUNDING_S
        current = [f for f in self._window if oldest < f.scene.t <= scene.t]
        if self._sliding:
            self._window = [*current, frame]
            return self._solve()[-1:]
        answers = self.flush() if len(current) < len(self._window) else []
        self._window.append(frame)
        return answers

    def flush(self) -> list[Attention]:
        """Answers the scenes that were waiting, and forgets the past."""
        answers = [] if self._sliding else self._solve()
        self._window, self._filter = [], AttentionFilter(self._settings.theta_deg)
        return answers

    def _solve(self) -> list[Attention]:
        cips = solve_window([frame.candidates for frame in self._window], self._settings.delta)
        return [Attention(f.scene, f.looks, c) for f, c in zip(self._window, cips, strict=True)]
