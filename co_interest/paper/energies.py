"""How much attention each person gets in one frame, and the CRF's two energies.

The paper's formulas and its authors' code differ. `as_coded` picks the latter.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from co_interest.looks import Estimate
from crossview_core.arrays import Array
from crossview_core.geometry import as_boxes, bearing, box_iou, wrap
from crossview_core.scene import Scene

DAMPING_PER_DEG = 0.975
CODED_WEARER_WEIGHT = 0.5


@dataclass(frozen=True)
class Candidates:
    """Everybody on the ground in one frame: the states of one CRF node."""

    ids: list[int]
    boxes: Array
    """In the ground camera's picture; empty for someone whom only another camera sees."""
    errors: Array
    """(observer, candidate): degrees off the observer's look; infinite if that is unknown."""
    in_view: Array
    squareness: Array
    """V: how squarely each is looked at."""
    attention: Array
    """V + F, where F is the share who have them in view."""


def candidates(
    scene: Scene, looks: dict[int, Estimate], theta_deg: float, as_coded: bool = False
) -> Candidates:
    ids = list(scene.places)
    places = np.array([scene.places[person] for person in ids]).reshape(-1, 2)
    directions = np.array([looks[person].look.deg if person in looks else 0.0 for person in ids])
    observes = np.array([person in looks for person in ids], bool)[:, None]
    observes = observes & ~np.eye(len(ids), dtype=bool)
    errors = np.abs(wrap(directions[:, None] - bearing(places[:, None], places[None])))
    errors = np.where(observes, errors, np.inf)
    damped = DAMPING_PER_DEG ** (errors - 1)
    if as_coded:
        worn = np.array([person in looks and looks[person].worn for person in ids], bool)
        in_view, others = errors < theta_deg, len(ids)
        squareness = np.where(worn, CODED_WEARER_WEIGHT, 1) @ damped / observes.sum(axis=0).clip(1)
    else:
        in_view, others = errors <= theta_deg, max(len(ids) - 1, 1)
        squareness = damped.sum(axis=0) / others
    own = {p.id: p.box for p in scene.views[scene.ground].people} if scene.ground else {}
    boxes = as_boxes([own.get(person, (0, 0, 0, 0)) for person in ids])
    attention = squareness + in_view.sum(axis=0) / max(others, 1)
    return Candidates(ids, boxes, errors, in_view, squareness, attention)


def frame_energy(frame: Candidates) -> Array:
    return -expit(frame.attention)


def transition_energy(before: Candidates, after: Candidates, as_coded: bool = False) -> Array:
    """(before, after)."""
    boxless = (before.boxes[:, 2:3] == 0) | (after.boxes[:, 2] == 0)
    grown = (0, 0, int(as_coded), int(as_coded))
    overlap = box_iou(before.boxes + grown, after.boxes + grown)
    overlap = np.where(boxless, np.equal.outer(before.ids, after.ids), overlap)
    change = after.attention - before.attention[:, None]
    return -expit(overlap + (-change if as_coded else change))
