"""Adds what a placed camera sees to a layout."""

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.layout import HEADING, SCALE, Layout, Sighting, unstretched

POSE_ERROR_M, POSE_ERROR = 0.1, 0.01
"""What a fitted pose adds to a place's doubt: always, and per metre from the camera."""
FARTHEST_POSE_ERROR_M = 0.3
SAME_PERSON_STDS = 3.0
"""Somebody this near a person who lacks a link is more likely a failed link than a newcomer."""
ELBOW_ROOM_M = 0.45


def first_layout(
    seen: Sighting, pose: Array, footprint: Array, scale_std: float, stretch_std: float
) -> Layout:
    points, covariances = seen.on_ground(pose)
    facing, borders = seen.facing * np.exp(1j * pose[HEADING]), _borders(footprint, pose)
    return Layout(
        points,
        covariances,
        seen.presence,
        facing,
        seen.colours,
        borders,
        scale_std,
        0.0,
        stretch_std,
    )


def merged(
    layout: Layout,
    seen: Sighting,
    pose: Array,
    links: dict[int, int],
    footprint: Array,
    overlooked: float,
) -> tuple[Layout, Array]:
    """The layout, sharpened and extended, and the detections that were added as new people.

    `overlooked` is how believable it is that the earlier cameras missed someone in their sight.
    """
    points, covariances = seen.on_ground(pose)
    error = POSE_ERROR * np.linalg.norm(points - pose[:2], axis=1)
    error = POSE_ERROR_M + np.minimum(error, FARTHEST_POSE_ERROR_M)
    covariances = covariances + error[:, None, None] ** 2 * np.eye(2)
    facing = seen.facing * np.exp(1j * pose[HEADING])
    ours, theirs = np.array(list(links.items()), int).reshape(-1, 2).T
    new = _newcomers(layout, points, covariances, ours, theirs)
    covered = (layout.borders @ np.c_[points, np.ones(len(points))].T > 0).all(axis=1).any(axis=0)
    presence = seen.presence * np.where(covered, overlooked, 1)
    both = layout._replace(
        points=np.concatenate([layout.points, points[new]]),
        covariances=np.concatenate([layout.covariances, covariances[new]]),
        presence=np.concatenate([layout.presence, presence[new]]),
        facing=np.concatenate([layout.facing, facing[new]]),
        colours=np.concatenate([layout.colours, seen.colours[new]]),
        borders=np.concatenate([layout.borders, _borders(footprint, pose)]),
    )
    gain = both.covariances[theirs] @ np.linalg.inv(both.covariances[theirs] + covariances[ours])
    both.points[theirs] += (gain @ (points[ours] - both.points[theirs])[..., None])[..., 0]
    both.covariances[theirs] -= gain @ both.covariances[theirs]
    both.presence[theirs] = 1 - (1 - both.presence[theirs]) * (1 - seen.presence[ours])
    both.facing[theirs] += facing[ours]
    known, more = both.colours[theirs], seen.colours[ours]
    both.colours[theirs] = (np.fmin(known, more) + np.fmax(known, more)) / 2
    return both, new


def _newcomers(
    layout: Layout, points: Array, covariances: Array, ours: Array, theirs: Array
) -> Array:
    rest = np.delete(np.arange(len(points)), ours)
    if not len(rest):
        return rest
    gaps = (points[rest, None] - layout.points)[..., None]
    misfit = (gaps * np.linalg.solve(covariances[rest, None] + layout.covariances, gaps)).sum(
        (2, 3)
    )
    misfit[:, theirs] = np.inf
    crowded = (misfit < SAME_PERSON_STDS**2) | ((gaps**2).sum(axis=(2, 3)) < ELBOW_ROOM_M**2)
    return rest[~crowded.any(axis=1)]


def _borders(footprint: Array, pose: Array) -> Array:
    corners = pose[:2] + unstretched(footprint * np.exp(pose[SCALE] + 1j * pose[HEADING]), pose)
    inward = (corners[[1, 2, 3, 0]] - corners)[:, ::-1] * (-1, 1)
    return np.hstack([inward, -(inward * corners).sum(axis=1, keepdims=True)])[None]
