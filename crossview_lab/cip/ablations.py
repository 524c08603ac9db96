"""The paper's method with one part taken away, and with walking in place of looking."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial

import numpy as np

from co_interest.looks import Estimate, look_estimates
from co_interest.paper.fusion import best_faces
from co_interest.paper.method import PaperMethod
from co_interest.settings import InterestSettings
from crossview_core.geometry import bearing
from crossview_core.people import PERSON_SIZE_M, Angle
from crossview_core.scene import Scene
from crossview_lab.cip.picks import Method, streamed

TRAVEL_S = 10 / 30
MOTION_DELTA = 0.15


class _Selective(PaperMethod):
    def __init__(
        self, settings: InterestSettings, keeps: Callable[[Estimate, Scene], bool]
    ) -> None:
        super().__init__(settings)
        self._keeps = keeps

    def fuse(self, scene: Scene) -> dict[int, Estimate]:
        return best_faces(e for e in look_estimates(scene) if self._keeps(e, scene))


class _Averaging(PaperMethod):
    def fuse(self, scene: Scene) -> dict[int, Estimate]:
        sums: dict[int, complex] = defaultdict(complex)
        for estimate in (estimates := list(look_estimates(scene))):
            sums[estimate.person] += Angle.weighted(estimate.look) * estimate.look.std_deg
        return {
            person: best if best.worn else best._replace(look=Angle.of_weighted(sums[person]))
            for person, best in best_faces(estimates).items()
        }


class _FrameByFrame(PaperMethod):
    inter_frame = False


class _Motion(PaperMethod):
    def __init__(self, settings: InterestSettings) -> None:
        super().__init__(settings.model_copy(update={"delta": MOTION_DELTA}))
        self._past: deque[Scene] = deque()

    def fuse(self, scene: Scene) -> dict[int, Estimate]:
        self._past.append(scene)
        while len(self._past) > 1 and self._past[1].t <= scene.t - TRAVEL_S:
            self._past.popleft()
        before = self._past[0].places
        return {
            person: Estimate(person, Angle(float(bearing(before[person], place)), 1), "", False)
            for person, place in scene.places.items()
            if person in before
            and np.hypot(*np.subtract(place, before[person])) > PERSON_SIZE_M / 10
        }


def motion(settings: InterestSettings) -> Method:
    return streamed(partial(_Motion, settings))


def ablations(settings: InterestSettings) -> dict[str, Method]:
    def only_first_body(estimate: Estimate, scene: Scene) -> bool:
        return estimate.camera == next(iter(scene.wearers), None)

    makers: dict[str, Callable[[], PaperMethod]] = {
        "no wearers": partial(_Selective, settings, lambda estimate, _: not estimate.worn),
        "only wearers": partial(_Selective, settings, lambda estimate, _: estimate.worn),
        "all views averaged": partial(_Averaging, settings),
        "single view": partial(_Selective, settings, only_first_body),
        "no inter-frame": partial(_FrameByFrame, settings),
        "no non-CIP": partial(PaperMethod, settings.model_copy(update={"delta": 0.0})),
        "full": partial(PaperMethod, settings),
    }
    return {name: streamed(make) for name, make in makers.items()}
