"""Finds how far a camera's clock is off, from when its people agree with another view's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array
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
"""The spacing of the reference's views, and of the first search."""
FINE_S = np.arange(-8, 9) * 0.05
LARGEST_S, QUICK_S = 60.0, 2.4
PROBES, PROBED_S = 30, 90.0
FEWEST_PEOPLE, FEWEST_PROBES = 2, 4
FINALISTS = 3
DISTINCT_S = 1.5
STRONGEST_PROBE, SURE = 12.0, 12.0
"""In log odds: the most that one picture may add, and the lead that the best offset needs."""


class Offset(NamedTuple):
    seconds: float
    """To add to the camera's times."""
    lead: float
    """Its log odds over the best rival."""

    @property
    def sure(self) -> bool:
        return self.lead >= SURE


@dataclass(frozen=True)
class _Probe:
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
        self._times = np.array([view.t for view in views])
        self._rows = [{p.track: row for row, p in enumerate(view.people)} for view in views]

    def offset(self, camera: Camera, views: Sequence[View], quick: bool = False) -> Offset | None:
        """None if too few of these views show enough people. `quick` looks near 0, and roughly."""
        largest_s, fine_s = (QUICK_S, np.zeros(1)) if quick else (LARGEST_S, FINE_S)
        probes = _probes(camera, views)
        if len(probes) < FEWEST_PROBES or not len(self._times):
            return None
        coarse = np.arange(-round(largest_s / SAMPLE_S), round(largest_s / SAMPLE_S) + 1) * SAMPLE_S
        table = self._table(probes, coarse)
        # Each picture is judged against how well it fits at any time.
        fitting = [row[~np.isnan(row)] for row in table]
        usual = np.array([np.median(row) if len(row) else 0 for row in fitting])[:, None]
        spread = np.array([np.ptp(row) if len(row) else 0 for row in fitting])[:, None]

        def totals(table: Array) -> Array:
            return np.nansum(
                (table - usual) * np.minimum(STRONGEST_PROBE / (spread + 1e-9), 1), axis=0
            )

        scores, finalists = totals(table), []
        for _ in range(FINALISTS):
            if np.isfinite(scores).any():
                near = coarse[scores.argmax()] + fine_s
                smooth = np.convolve(
                    np.pad(totals(self._table(probes, near)), 1, "edge"), [1 / 3] * 3, "valid"
                )
                finalists.append((float(smooth.max()), round(float(near[smooth.argmax()]), 2)))
                scores[np.abs(coarse - coarse[scores.argmax()]) < DISTINCT_S + SAMPLE_S] = -np.inf
        (best, seconds), *rivals = sorted(finalists, reverse=True)
        return Offset(seconds + 0.0, best - max((score for score, _ in rivals), default=0))

    def _table(self, probes: list[_Probe], offsets: Array) -> Array:
        return np.array(
            [[p.log_odds(self._at(p.t + offset)) for offset in offsets] for p in probes]
        )

    def _at(self, t: float) -> Layout | None:
        nearest = int(np.abs(self._times - t).argmin())
        gap = t - self._times[nearest]
        if abs(gap) > 1.5 * SAMPLE_S:
            return None
        layout, other = self._layouts[nearest], nearest + int(np.sign(round(gap, 3)))
        if other == nearest or not 0 <= other < len(self._times):
            return layout
        rows = self._rows[other]
        shared = [(row, rows[track]) for track, row in self._rows[nearest].items() if track in rows]
        here, there = np.array(shared, int).reshape(-1, 2).T
        points, share = layout.points.copy(), gap / (self._times[other] - self._times[nearest])
        points[here] += share * (self._layouts[other].points[there] - points[here])
        return layout._replace(points=points)


def _probes(camera: Camera, views: Sequence[View]) -> list[_Probe]:
    """Spread over time, and each the fullest of its stretch."""
    views = [view for view in views if view.t <= views[0].t + PROBED_S]
    if camera.role == "body":
        sightings = [body_sighting(view, Lens.of(camera, view)) for view in views]
    else:
        sightings = list(map(plane_of(camera).update, views))
    probes = [
        _Probe(view.t, seen, camera.role == "body")
        for view, seen in zip(views, sightings, strict=True)
        if seen.size >= FEWEST_PEOPLE
    ]
    stretches = np.array_split(np.arange(len(probes)), PROBES)
    return [
        max((probes[i] for i in some), key=lambda p: p.seen.size) for some in stretches if len(some)
    ]
