"""Lin et al., ICCV 2015, in a reduced form: the CIP is framed steadily and moves alike in all."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, product

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import centres
from crossview_lab.cip.observed import Observed
from crossview_lab.cip.picks import Method, Pick
from crossview_lab.cip.picture_cues import DIRECTIONS

MOST_COMBINATIONS = 1000


@dataclass(frozen=True, eq=False)
class _Tracklet:
    camera: str
    people: dict[int, int]
    """From a step of the window to the person's index in it."""
    unsteadiness: float
    motion: Array
    """Its flow histograms over the window, with no mean and of unit length."""


def multi_ego(window_s: float) -> Method:
    def picks(steps: Sequence[Observed]) -> list[list[Pick]]:
        windows = groupby(steps, lambda step: (step.scene.t - steps[0].scene.t + 1e-4) // window_s)
        return [answer for _, window in windows for answer in _solve(list(window))]

    return picks


def _solve(window: list[Observed]) -> list[list[Pick]]:
    cameras = sorted({name for step in window for name in step.cues})
    choices = [found for name in cameras if (found := _tracklets(window, name))]
    kept = max(int(MOST_COMBINATIONS ** (1 / max(len(choices), 1))), 1)

    def cost(chosen: tuple[_Tracklet, ...]) -> float:
        unlike = sum(1 - float(a.motion @ b.motion) for a, b in combinations(chosen, 2))
        return sum(tracklet.unsteadiness for tracklet in chosen) + unlike

    best = min(product(*(tracklets[:kept] for tracklets in choices)), key=cost)
    return [
        [Pick(t.camera, t.people[n], 1.0) for t in best if n in t.people]
        for n in range(len(window))
    ]


def _tracklets(window: list[Observed], camera: str) -> list[_Tracklet]:
    """Those that last half the window, the steadiest first."""
    tracks: dict[int | None, dict[int, int]] = defaultdict(dict)
    for n, step in enumerate(window):
        for index, person in enumerate(
            step.scene.views[camera].people if camera in step.cues else []
        ):
            tracks[person.track][n] = index
    tracklets = []
    for people in (people for people in tracks.values() if len(people) > max(len(window) / 2, 1)):
        boxes = np.array([window[n].scene.views[camera].people[i].box for n, i in people.items()])
        changes = np.abs(np.diff(np.c_[centres(boxes), boxes[:, 3]], axis=0)).sum(axis=1)
        flows = np.array([window[n].cues[camera].flow[index] for n, index in people.items()])
        motion = np.zeros((len(window), DIRECTIONS))
        motion[list(people)] = flows - flows.mean(axis=0)
        motion /= np.linalg.norm(motion) + 1e-9
        tracklets.append(_Tracklet(camera, people, (changes / boxes[1:, 3]).mean(), motion.ravel()))
    return sorted(tracklets, key=lambda tracklet: tracklet.unsteadiness)
