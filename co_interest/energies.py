"""How much attention each person gets in one frame, and the CRF's two energies.

The formulas are those of Han et al., Complementary-View Co-Interest Person Detection, 2020.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from crossview_core.arrays import Array
from crossview_core.geometry import as_boxes, bearing, box_iou, wrap
from crossview_core.people import Angle
from crossview_core.scene import Scene

DAMPING_PER_DEG = 0.975


@dataclass(frozen=True)
class Candidates:
    """Everybody on the ground in one frame: the states of one CRF node."""

    ids: list[int]
    boxes: Array
    """In the ground camera's picture; empty for someone whom only another camera sees."""
    in_view: Array
    """(observer, candidate): whether the candidate is within theta of the observer's look."""
    attention: Array
    """V + F: how squarely each is looked at, plus the share of the others who have them in view."""


def candidates(scene: Scene, looks: dict[int, Angle], theta_deg: float) -> Candidates:
    ids = list(scene.places)
    places = np.array([scene.places[person] for person in ids]).reshape(-1, 2)
    directions = np.array([looks[person].deg if person in looks else 0.0 for person in ids])
    observes = np.array([person in looks for person in ids], bool)[:, None]
    observes = observes & ~np.eye(len(ids), dtype=bool)
    errors = np.abs(wrap(directions[:, None] - bearing(places[:, None], places[None])))
    in_view = observes & (errors <= theta_deg)
    squareness = observes * DAMPING_PER_DEG ** (errors - 1)
    attention = (squareness + in_view).sum(axis=0) / max(len(ids) - 1, 1)
    own = {p.id: p.box for p in scene.views[scene.ground].people} if scene.ground else {}
    boxes = as_boxes([own.get(person, (0, 0, 0, 0)) for person in ids])
    return Candidates(ids, boxes, in_view, attention)


def frame_energy(frame: Candidates) -> Array:
    return -expit(frame.attention)


def transition_energy(before: Candidates, after: Candidates) -> Array:
    """(before, after)."""
    boxless = (before.boxes[:, 2:3] == 0) | (after.boxes[:, 2] == 0)
    same = np.equal.outer(before.ids, after.ids)
    overlap = np.where(boxless, same, box_iou(before.boxes, after.boxes))
    return -expit(after.attention - before.attention[:, None] + overlap)
