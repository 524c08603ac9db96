"""Proposes camera poses that are worth fitting."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from crossview_core.arrays import Array
from wearer_id.registration.fitting import NOBODY, SCALE, Fitter, Guesses
from wearer_id.registration.layout import Layout, Sighting

ANY_HEADING_STD = np.sqrt(2 * np.pi)
"""A normal prior this wide has the density of a uniform one on the circle."""
ANYWHERE_STD_M = 8.0
CAMERA_OFFSET_M = 0.18
"""How far a worn camera may be from where its wearer seems to stand."""
SCALE_STD = 0.25
ANCHORS = 4
MAX_COMPARISONS = 400_000
KEPT_PER_WEARER, KEPT_WORN, KEPT_FREE = 4, 32, 20


@dataclass(frozen=True)
class Calibration:
    """What is known of a pose's last three numbers."""

    mean: Array
    std: Array

    @classmethod
    def unlearned(cls, seen: Sighting, layout: Layout) -> "Calibration":
        return cls(np.zeros(3), np.array([SCALE_STD, seen.focal_std, layout.stretch_std]))


def worn_guesses(seen: Sighting, layout: Layout, known: Calibration, fitter: Fitter) -> Guesses:
    """Each person as the wearer, turned so that an anchor detection falls on another person."""
    points = _true_ground(layout, known)
    wearers, others = np.nonzero(~np.eye(len(points), dtype=bool))
    turns = (points[others] - points[wearers]) / _local(seen, known)[_anchors(seen), None]
    owners = np.tile(wearers, len(turns))
    offsets = np.hypot(layout.std[owners], CAMERA_OFFSET_M)
    guesses = _guesses(points[owners], turns.ravel(), owners, offsets, known)
    return _shortlist(guesses, seen, layout, fitter, KEPT_WORN, KEPT_PER_WEARER)


def free_guesses(seen: Sighting, layout: Layout, known: Calibration, fitter: Fitter) -> Guesses:
    """The camera anywhere, placed so that two anchor detections fall on two people."""
    points, local = _true_ground(layout, known), _local(seen, known)
    first, second = np.nonzero(~np.eye(len(points), dtype=bool))
    a, b = np.array(list(combinations(_anchors(seen), 2)), int).reshape(-1, 2).T
    turns = (points[second] - points[first]) / (local[b] - local[a] + 1e-9)[:, None]
    places = (points[first] - turns * local[a, None]).ravel()
    anywhere = np.full(len(places), ANYWHERE_STD_M)
    guesses = _guesses(places, turns.ravel(), np.full(len(places), NOBODY), anywhere, known)
    return _shortlist(guesses, seen, layout, fitter, KEPT_FREE, KEPT_FREE)


def released(poses: Array, known: Calibration) -> Guesses:
    """These poses as starting points for a camera that may be anywhere."""
    anywhere = np.full(len(poses), ANYWHERE_STD_M)
    return _with_priors(poses, np.full(len(poses), NOBODY), anywhere, known)


def adopted(poses: Array, layout: Layout, known: Calibration) -> Guesses:
    """These poses as starting points for those nearby, whose own place may be far off."""
    std = np.hypot(layout.std, CAMERA_OFFSET_M)
    rows, owners = np.nonzero(cdist(poses[:, :2], layout.points) < 3.5 * std)
    guesses = _with_priors(poses[rows], owners, std[owners], known)
    guesses.prior_mean[:, :2] = layout.points[owners]
    return guesses


def _guesses(
    places: Array, turns: Array, owners: Array, place_std: Array, known: Calibration
) -> Guesses:
    scales = np.log(np.abs(turns) + 1e-9)
    lens = np.tile(known.mean[1:], (len(turns), 1))
    poses = np.c_[places.real, places.imag * np.exp(-known.mean[2]), np.angle(turns), scales, lens]
    return _with_priors(poses, owners, place_std, known)


def _with_priors(poses: Array, owners: Array, place_std: Array, known: Calibration) -> Guesses:
    mean = np.c_[poses[:, :SCALE], np.tile(known.mean, (len(poses), 1))]
    std = np.c_[place_std, place_std, np.tile([ANY_HEADING_STD, *known.std], (len(poses), 1))]
    return Guesses(poses, owners, mean, std)


def _shortlist(
    guesses: Guesses, seen: Sighting, layout: Layout, fitter: Fitter, most: int, per_owner: int
) -> Guesses:
    scale_error = np.abs(guesses.poses - guesses.prior_mean)[:, SCALE]
    plausible = np.flatnonzero(scale_error < 2.5 * np.hypot(guesses.prior_std[:, SCALE], 0.15))
    affordable = max(MAX_COMPARISONS // (len(seen) * len(layout.points)), 300)
    guesses = guesses[plausible[np.argsort(scale_error[plausible])[:affordable]]]
    kept: list[int] = []
    headings: dict[int, list[float]] = {}
    for row in np.argsort(-fitter.rough_scores(guesses)).tolist():
        owner, heading = int(guesses.owners[row]), float(guesses.poses[row, 2])
        taken = headings.setdefault(owner, [])
        repeated = owner != NOBODY and any(abs(heading - other) < 0.04 for other in taken)
        if len(taken) < per_owner and not repeated:
            taken.append(heading)
            kept.append(row)
            if len(kept) == most:
                break
    return guesses[np.array(kept, int)]


def _anchors(seen: Sighting) -> Array:
    """The detections likeliest to be in the layout and well placed: near, and seen whole."""
    return np.argsort(seen.log_depth + 8 * seen.log_depth_std)[:ANCHORS]


def _local(seen: Sighting, known: Calibration) -> Array:
    """The detections for a camera at the origin that looks along x."""
    return _complex(seen.on_ground(np.array([0, 0, 0, 0, known.mean[1], 0])))


def _true_ground(layout: Layout, known: Calibration) -> Array:
    return _complex(layout.points * (1, np.exp(known.mean[2])))


def _complex(points: Array) -> Array:
    return points[:, 0] + 1j * points[:, 1]
