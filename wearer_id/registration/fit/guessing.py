"""Proposes camera poses that are worth fitting."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.fitting import Guesses
from wearer_id.registration.fit.layout import (
    CORRECTIONS,
    HEADING,
    NOBODY,
    POSE_SIZE,
    SCALE,
    STRETCH,
    Layout,
    Sighting,
)
from wearer_id.registration.fit.solver import Problem, compare_all

ANY_HEADING_STD = np.sqrt(2 * np.pi)
"""A normal prior this wide has the density of a uniform one on the circle."""
AROUND_CROWD_M = 1.2
CAMERA_OFFSET_M = 0.17
"""How far a worn camera may be from where its wearer seems to stand."""
MAX_COMPARISONS = 1_500_000
KEPT_PER_WEARER, KEPT_WORN, KEPT_FREE = 4, 32, 24


@dataclass(frozen=True)
class Calibration:
    """What is known of a pose's numbers from the scale on."""

    mean: Array
    std: Array
    room_m: float
    """How far from any one spot the camera may be, if nobody of the layout wears it."""

    @classmethod
    def unlearned(cls, layout: Layout, own_scale_std: float = 0) -> "Calibration":
        scale_std = np.hypot(layout.scale_std, own_scale_std)
        mean, std = [0, layout.stretch, 0, 0, 0], [scale_std, layout.stretch_std, 1, 1, 1]
        room_m = np.sqrt(layout.points.var(axis=0).sum()) + AROUND_CROWD_M
        return cls(np.array(mean), np.array(std), float(room_m))


def anchors(seen: Sighting, count: int) -> Array:
    """The detections likeliest to be in the layout and well placed: near, and seen whole."""
    return np.argsort(seen.measured[:, 1] + 8 * seen.std[:, 1] - np.log(seen.presence))[:count]


def worn_guesses(problem: Problem, known: Calibration, anchored: Array) -> Guesses:
    """Each person as the wearer, turned so that an anchor detection falls on another person."""
    points, local = _as_complex(problem, known)
    wearers, others = np.nonzero(~np.eye(len(points), dtype=bool))
    turns = (points[others] - points[wearers]) / local[anchored, None]
    owners = np.tile(wearers, len(turns))
    poses, owners = _shortlist(problem, known, points[owners], turns.ravel(), owners)
    kept: list[int] = []
    headings: dict[int, list[float]] = {}
    for row, (owner, heading) in enumerate(
        zip(owners.tolist(), poses[:, HEADING].tolist(), strict=True)
    ):
        taken = headings.setdefault(owner, [])
        if len(taken) < KEPT_PER_WEARER and all(abs(heading - other) > 0.04 for other in taken):
            taken.append(heading)
            kept.append(row)
            if len(kept) == KEPT_WORN:
                break
    return worn_by(owners[kept], poses[kept], problem.layout, known)


def free_guesses(problem: Problem, known: Calibration, anchored: Array) -> Guesses:
    """The camera anywhere, placed so that two anchor detections fall on two people."""
    points, local = _as_complex(problem, known)
    first, second = np.nonzero(~np.eye(len(points), dtype=bool))
    a, b = np.array(list(combinations(anchored, 2)), int).reshape(-1, 2).T
    turns = (points[second] - points[first]) / (local[b] - local[a] + 1e-9)[:, None]
    places = (points[first] - turns * local[a, None]).ravel()
    poses, _ = _shortlist(problem, known, places, turns.ravel(), np.full(len(places), NOBODY))
    return released(poses[:KEPT_FREE], known)


def released(poses: Array, known: Calibration) -> Guesses:
    """These poses as starting points for a camera that may be anywhere."""
    means = np.hstack([poses[:, :SCALE], np.broadcast_to(known.mean, (len(poses), 5))])
    std = np.concatenate([(known.room_m, known.room_m, ANY_HEADING_STD), known.std])
    precisions = np.repeat(np.diag(std**-2.0)[None], len(poses), axis=0)
    return Guesses(np.ascontiguousarray(poses), np.full(len(poses), NOBODY), means, precisions)


def worn_by(owners: Array, poses: Array, layout: Layout, known: Calibration) -> Guesses:
    guesses = released(poses, known)
    guesses.owners[:] = owners
    guesses.prior_means[:, :2] = layout.points[owners]
    guesses.prior_precisions[:, :2, :2] = np.linalg.inv(_mounting_covariances(layout)[owners])
    return guesses


def adopted(poses: Array, layout: Layout, known: Calibration) -> Guesses:
    """These poses as starting points for those nearby, whose own place may be far off."""
    reach = 3.0**2 * np.trace(_mounting_covariances(layout), axis1=1, axis2=2)
    rows, owners = np.nonzero(((poses[:, None, :2] - layout.points) ** 2).sum(axis=2) < reach)
    return worn_by(owners, poses[rows], layout, known)


def _mounting_covariances(layout: Layout) -> Array:
    return layout.covariances + CAMERA_OFFSET_M**2 * np.eye(2)


def _shortlist(
    problem: Problem, known: Calibration, places: Array, turns: Array, owners: Array
) -> tuple[Array, Array]:
    """Poses and their owners, the most promising first. A turn's length is a scale."""
    scales = np.log(np.abs(turns) + 1e-9)
    # Two people's ranges give only a rough scale.
    doubt = np.hypot(np.hypot(*known.std[:2]), 0.15 + problem.seen.edge_std)
    surprise = np.abs(scales - known.mean[0]) / doubt
    affordable = max(MAX_COMPARISONS // max(problem.seen.size * problem.layout.size, 1), 300)
    rows = np.flatnonzero(surprise < 2.5)
    if len(rows) > affordable:
        rows = rows[np.argpartition(surprise[rows], affordable)[:affordable]]
    poses = np.empty((len(rows), POSE_SIZE))
    poses[:, 0], poses[:, 1] = places[rows].real, places[rows].imag * np.exp(-known.mean[1])
    poses[:, HEADING], poses[:, SCALE] = np.angle(turns[rows]), scales[rows]
    poses[:, STRETCH:] = known.mean[1:]
    scores = compare_all(problem, poses, owners[rows], 2.0)[:, 1] - surprise[rows] ** 2 / 2
    order = np.argsort(-scores)[:400]
    return poses[order], owners[rows[order]]


def _as_complex(problem: Problem, known: Calibration) -> tuple[Array, Array]:
    """The layout on true ground, and the detections for a camera at 0 that looks along x."""
    seen, points = problem.seen, problem.layout.points
    bearing, log_range = (seen.measured + seen.slopes @ known.mean[CORRECTIONS - SCALE :]).T
    return points @ (1, 1j * np.exp(known.mean[1])), np.exp(log_range + 1j * bearing)
