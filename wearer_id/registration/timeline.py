"""One view's people at any time, and single pictures of another camera to try against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossview_core.people import View
from crossview_core.rig import Camera
from wearer_id.registration.cameras.body_view import body_sighting
from wearer_id.registration.cameras.lens import Lens
from wearer_id.registration.fit.cues import Cues
from wearer_id.registration.fit.fitting import refine
from wearer_id.registration.fit.guessing import Calibration, anchors, free_guesses, worn_guesses
from wearer_id.registration.fit.layout import Layout, Sighting
from wearer_id.registration.fit.solver import Problem
from wearer_id.registration.world.ground import plane_of
from wearer_id.registration.world.merging import first_layout

SAMPLE_S = 0.4
"""The spacing of a timeline's views."""
PROBES, PROBED_S = 30, 90.0
FEWEST_PEOPLE = 2


@dataclass(frozen=True)
class Probe:
    t: float
    seen: Sighting
    worn: bool

    def log_odds(self, layout: Layout | None) -> float:
        """That it shows this layout's people; NaN where there is no layout."""
        if layout is None:
            return np.nan
        if layout.size < FEWEST_PEOPLE:
            return 0.0
        cues = Cues.of(self.seen, layout, np.zeros((self.seen.size, layout.size)))
        problem, known = Problem(self.seen, layout, cues), Calibration.unlearned(layout)
        guess = worn_guesses if self.worn else free_guesses
        fits = refine(problem, guess(problem, known, anchors(self.seen, 3 + (not self.worn))))
        return float(np.logaddexp.reduce(fits.evidence - cues.clutter.sum(), initial=-2))


class Timeline:
    """The people of a top or fixed camera, at any time between its views."""

    def __init__(self, camera: Camera, views: Sequence[View]) -> None:
        plane, self._layouts = plane_of(camera), []
        for view in views:
            seen = plane.update(view)
            self._layouts.append(
                first_layout(
                    seen, plane.own_pose, plane.footprint(), plane.scale_std, plane.stretch_std
                )
            )
        self.times = np.array([view.t for view in views])
        self._rows = [{p.track: row for row, p in enumerate(view.people)} for view in views]

    def at(self, t: float) -> Layout | None:
        if not len(self.times):
            return None
        nearest = int(np.abs(self.times - t).argmin())
        gap = t - self.times[nearest]
        if abs(gap) > 1.5 * SAMPLE_S:
            return None
        layout, other = self._layouts[nearest], nearest + int(np.sign(round(gap, 3)))
        if other == nearest or not 0 <= other < len(self.times):
            return layout
        rows = self._rows[other]
        shared = [(row, rows[track]) for track, row in self._rows[nearest].items() if track in rows]
        here, there = np.array(shared, int).reshape(-1, 2).T
        points, share = layout.points.copy(), gap / (self.times[other] - self.times[nearest])
        points[here] += share * (self._layouts[other].points[there] - points[here])
        return layout._replace(points=points)


def probes_of(camera: Camera, views: Sequence[View]) -> list[Probe]:
    """Each is the fullest of its stretch of time, and the first few are far apart."""
    views = [v for v in views if v.t <= views[0].t + PROBED_S and len(v.people) >= FEWEST_PEOPLE]
    stretches = [some for some in np.array_split(np.arange(len(views)), PROBES) if len(some)]
    views = [max((views[i] for i in some), key=lambda v: len(v.people)) for some in stretches]
    worn = camera.role == "body"
    sighting = (lambda v: body_sighting(v, Lens.of(camera, v))) if worn else plane_of(camera).update
    probes = [Probe(view.t, sighting(view), worn) for view in views]
    return [probes[i] for i in np.argsort(np.arange(1, len(probes) + 1) * 0.618034 % 1)]
