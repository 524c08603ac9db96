"""The paper's method over a stream of scenes."""

from typing import NamedTuple

from co_interest.looks import Estimate, look_estimates
from co_interest.paper.crf import solve_window
from co_interest.paper.energies import Candidates, candidates
from co_interest.paper.fusion import best_faces
from co_interest.settings import STAMP_ROUNDING_S, InterestSettings
from crossview_core.scene import Attention, Scene


class _Frame(NamedTuple):
    scene: Scene
    looks: dict[int, Estimate]
    candidates: Candidates


class PaperMethod:
    """Windows follow each other, and are answered when they close.

    Live, the window instead ends at the newest scene, which is answered at once.
    """

    inter_frame = True

    def __init__(self, settings: InterestSettings, live: bool = False) -> None:
        self._settings, self._live, self._as_coded = settings, live, settings.variant == "code"
        self._window: list[_Frame] = []

    def fuse(self, scene: Scene) -> dict[int, Estimate]:
        return best_faces(look_estimates(scene))

    def update(self, scene: Scene) -> list[Attention]:
        looks = self.fuse(scene)
        states = candidates(scene, looks, self._settings.theta_deg, self._as_coded)
        oldest = scene.t - self._settings.window_s + STAMP_ROUNDING_S
        current = [frame for frame in self._window if frame.scene.t > oldest]
        if self._live:
            self._window = [*current, _Frame(scene, looks, states)]
            return self._solve()[-1:]
        answers = self.flush() if len(current) < len(self._window) else []
        self._window.append(_Frame(scene, looks, states))
        return answers

    def flush(self) -> list[Attention]:
        answers, self._window = [] if self._live else self._solve(), []
        return answers

    def _solve(self) -> list[Attention]:
        states = [frame.candidates for frame in self._window]
        cips = solve_window(states, self._settings.delta, self._as_coded, self.inter_frame)
        return [
            Attention(scene, {person: estimate.look for person, estimate in looks.items()}, found)
            for (scene, looks, _), found in zip(self._window, cips, strict=True)
        ]
