"""The baselines that judge each step on its own."""

from collections.abc import Callable, Sequence

import numpy as np

from co_interest.looks import look_estimates
from co_interest.paper.energies import Candidates, candidates
from co_interest.paper.fusion import best_faces
from crossview_core.arrays import Array
from crossview_core.geometry import wrap
from crossview_core.people import View
from crossview_core.scene import CoInterest
from crossview_lab.cip.observed import Observed
from crossview_lab.cip.picks import Method, Pick, backtracked

CONE_STD = 0.5
"""Radians. A box must get more than one cone's peak."""
FEWEST_VOTES = 2
IN_BOX = np.array([(x, y) for x in (0.2, 0.5, 0.8) for y in (0.2, 0.5, 0.8)])


def random_heat(steps: Sequence[Observed]) -> list[list[Pick]]:
    rng = np.random.default_rng(0)

    def heat(step: Observed, name: str) -> Array:
        view = step.scene.views[name]
        middle, spread = rng.uniform(0, view.size), rng.uniform(0.05, 0.5) * view.size[0]
        values = np.exp(-((_samples(view) - middle) ** 2).sum(axis=2) / (2 * spread**2))
        return (values * (values >= 0.01)).mean(axis=1)

    return _per_body_view(heat, least=0)(steps)


def saliency(kind: str) -> Method:
    return _per_body_view(lambda step, name: getattr(step.cues[name], f"{kind}_saliency"), least=0)


def attention_map(steps: Sequence[Observed]) -> list[list[Pick]]:
    """Fan et al., CVPR 2018: each face casts a cone across its own picture."""

    def attention(step: Observed, name: str) -> Array:
        view = step.scene.views[name]
        yaws = np.array([wrap(p.head.deg) if p.head else 180 for p in view.people])
        heads = view.boxes[:, :2] + view.boxes[:, 2:] * (0.5, 0.07)
        rays = (_samples(view) - heads[:, None, None]) @ (1, 1j)
        cones = _cone(np.angle(rays * np.where(yaws < 0, -1, 1)[:, None, None])).mean(axis=2)
        return (cones * (np.abs(yaws) <= 90)[:, None] * (1 - np.eye(len(yaws)))).sum(axis=0)

    return _per_body_view(attention, least=1)(steps)


def fused_attention_map(theta_deg: float) -> Method:
    return _on_the_ground(lambda frame: _cone(np.radians(frame.errors)).sum(axis=0), theta_deg, 1)


def voting(theta_deg: float) -> Method:
    def votes(frame: Candidates) -> Array:
        chosen = frame.errors.argmin(axis=1)[frame.in_view.any(axis=1)]
        return np.bincount(chosen, minlength=len(frame.ids)) + frame.squareness / 2

    return _on_the_ground(votes, theta_deg, FEWEST_VOTES - 0.4)


def _per_body_view(score: Callable[[Observed, str], Array], least: float) -> Method:
    def picks(step: Observed) -> list[Pick]:
        views = [n for n, view in step.scene.views.items() if view.role == "body" and view.people]
        scores = {name: score(step, name) for name in views}
        return [
            Pick(n, int(s.argmax()), float(s.max())) for n, s in scores.items() if s.max() > least
        ]

    return lambda steps: [picks(step) for step in steps]


def _on_the_ground(score: Callable[[Candidates], Array], theta_deg: float, least: float) -> Method:
    def picks(step: Observed) -> list[Pick]:
        frame = candidates(step.scene, best_faces(look_estimates(step.scene)), theta_deg)
        if not frame.ids or (scores := score(frame)).max() <= least:
            return []
        return backtracked(step.scene, [CoInterest(frame.ids[scores.argmax()], scores.max(), [])])

    return lambda steps: [picks(step) for step in steps]


def _samples(view: View) -> Array:
    return view.boxes[:, None, :2] + view.boxes[:, None, 2:] * IN_BOX


def _cone(error: Array) -> Array:
    return np.exp(-(error**2) / (2 * CONE_STD**2))
