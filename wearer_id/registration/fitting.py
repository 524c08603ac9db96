"""Fits many guesses of a camera's pose at once, and weighs each by how well it explains a view.

A pose is six numbers: x, y, heading in radians, and three logs: the ground's units per metre,
the true focal length over the assumed one, and the stretch of y that would make the ground true.
"""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import bearing
from crossview_core.scene import CameraPose
from wearer_id.registration.layout import Layout, Sighting

X, Y, HEADING, SCALE, FOCAL, STRETCH = range(6)
NOBODY = -1

DETECTED = 0.88
"""The chance that somebody in plain view is found."""
STRANGERS_IN_SIGHT, STRANGERS_ELSEWHERE = 0.25, 1.0
"""Expected detections per unit of side and log depth that the layout does not hold: where its
camera sees the ground, and where it does not."""
TAILS = 5.0
"""Degrees of freedom of the errors; half-hidden and stooping people make the tails heavy."""
NEAREST = 0.25
LOOSENESS = (2.5, 1.6, 1.0)
"""Early rounds forgive more, so that a rough guess can find its way."""


def camera_pose(pose: Array) -> CameraPose:
    ahead = (np.cos(pose[HEADING]), np.sin(pose[HEADING]) * np.exp(-pose[STRETCH]))
    return CameraPose(float(pose[X]), float(pose[Y]), float(bearing((0, 0), ahead) % 360))


@dataclass(frozen=True)
class Guesses:
    poses: Array
    owners: Array
    """Who carries the camera: an index into the layout, or NOBODY."""
    prior_mean: Array
    prior_std: Array

    def __getitem__(self, rows: Array) -> "Guesses":
        return Guesses(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "Guesses") -> "Guesses":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Guesses(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Fits:
    poses: Array
    owners: Array
    matches: Array
    """(fits, detections): an index into the layout, or NOBODY."""
    evidence: Array
    """The log probability of the view, with the pose integrated out around this fit."""


class Fitter:
    def __init__(self, sighting: Sighting, layout: Layout, familiar: Array) -> None:
        """`familiar` (detections, people) sways who is matched, but is no evidence."""
        self._seen, self._layout, self._familiar = sighting, layout, familiar

    @property
    def chance_evidence(self) -> float:
        """The evidence that the camera sees nobody of the layout."""
        return float(len(self._seen) * np.log(STRANGERS_ELSEWHERE))

    def rough_scores(self, guesses: Guesses) -> Array:
        comparison = _Comparison(self._seen, self._layout, guesses.poses, guesses.owners, 2.0)
        gains = comparison.gains + self._familiar
        # Counting from both sides stands in for a one-to-one match.
        matched = np.minimum(*(gains.max(axis=axis).clip(0).sum(axis=1) for axis in (1, 2)))
        return comparison.unmatched + matched - _prior_cost(guesses, guesses.poses)

    def refine(self, guesses: Guesses) -> Fits:
        """Alternates matching and Gauss-Newton steps. Guesses that end the same count once."""
        poses, precision = guesses.poses, guesses.prior_std**-2.0
        for looseness in LOOSENESS:
            comparison = _Comparison(self._seen, self._layout, poses, guesses.owners, looseness)
            hessian, gradient = comparison.normal_equations(
                _match(comparison.gains + self._familiar)
            )
            hessian += precision[:, None] * np.eye(6)
            gradient += precision * (guesses.prior_mean - poses)
            poses = poses + np.linalg.solve(hessian, gradient[..., None])[..., 0].clip(-3, 3)

        comparison = _Comparison(self._seen, self._layout, poses, guesses.owners, 1.0)
        matches = _match(comparison.gains + self._familiar)
        hessian = comparison.normal_equations(matches)[0] + precision[:, None] * np.eye(6)
        gained = (_pick(comparison.gains, matches) * (matches != NOBODY)).sum(axis=1)
        occam = (np.log(precision).sum(axis=1) - np.linalg.slogdet(hessian)[1]) / 2
        evidence = comparison.unmatched + gained - _prior_cost(guesses, poses) + occam

        order = np.argsort(-evidence)
        order = order[(matches[order] != NOBODY).any(axis=1)]
        firsts = {(guesses.owners[row], matches[row].tobytes()): row for row in order[::-1]}
        kept = np.array(list(firsts.values()), int)
        return Fits(poses[kept], guesses.owners[kept], matches[kept], evidence[kept])


class _Comparison:
    """Every detection against every person, for every pose: arrays are (poses, seen, layout)."""

    def __init__(
        self, seen: Sighting, layout: Layout, poses: Array, owners: Array, looseness: float
    ) -> None:
        x, y, heading, scale, focal, stretch = poses.T[..., None]
        self._cos, self._sin, self._zoom = np.cos(heading), np.sin(heading), np.exp(focal)
        self._stretch = np.exp(stretch)
        east = layout.points[:, 0] - x
        north = self._north = (layout.points[:, 1] - y) * self._stretch
        depth = east * self._cos + north * self._sin
        possible = (depth > NEAREST) & (np.arange(len(layout.points)) != owners[:, None])
        self._depth = np.maximum(depth, NEAREST)
        self._tangent = (east * self._sin - north * self._cos) / self._depth
        side, log_depth = self._zoom * self._tangent, np.log(self._depth) - scale - focal

        blur = (layout.std / self._depth)[:, None] ** 2
        slant = (1 + self._tangent**2)[:, None]
        self._side_variance = (seen.side_std[:, None] ** 2 + blur * slant) * looseness**2
        self._depth_variance = (seen.log_depth_std[:, None] ** 2 + blur) * looseness
        self._side_error = seen.side[:, None] - side[:, None]
        self._depth_error = seen.log_depth[:, None] - log_depth[:, None]
        self._misfit = (
            self._side_error**2 / self._side_variance + self._depth_error**2 / self._depth_variance
        )

        behind = (np.abs(self._side_error) < 1.2 * seen.half_width[:, None]) & (
            self._depth_error < -0.1
        )
        in_frame = np.clip((1.05 - np.abs(side) / seen.edge) / 0.15, 0, 1)
        in_reach = (log_depth > np.log(max(seen.reach[0], NEAREST))) & (
            log_depth < np.log(seen.reach[1])
        )
        expected = DETECTED * layout.presence * in_frame * (possible & in_reach)
        missed = np.log1p(-expected * np.where(behind.any(axis=1), 0.25, 1))
        covered = layout.covers(seen.on_ground(poses))
        stranger = np.log(np.where(covered, STRANGERS_IN_SIGHT, STRANGERS_ELSEWHERE))
        self.unmatched = missed.sum(axis=1) + stranger.sum(axis=1)
        """The log likelihood if nothing is matched."""

        density = -(TAILS / 2 + 1) * np.log1p(self._misfit / TAILS)
        density -= np.log(4 * np.pi**2 * self._side_variance * self._depth_variance) / 2
        found = np.where(possible, np.log(DETECTED * layout.presence) - missed, -1e3)
        self.gains = density + found[:, None] - stranger[..., None]
        """What each match adds to it."""

    def normal_equations(self, matches: Array) -> tuple[Array, Array]:
        rows = np.arange(len(matches))[:, None]
        depth, tangent = self._depth[rows, matches], self._tangent[rows, matches]
        cos, sin, zoom, one = self._cos, self._sin, self._zoom, np.ones_like(depth)
        north = self._north[rows, matches]
        side_by_y, depth_by_y = zoom * (tangent * sin + cos) / depth, -sin / depth
        side_slopes = [
            zoom * (tangent * cos - sin) / depth,
            side_by_y * self._stretch,
            zoom * (1 + tangent**2),
            0 * one,
            zoom * tangent,
            -north * side_by_y,
        ]
        depth_slopes = [
            -cos / depth,
            depth_by_y * self._stretch,
            -tangent,
            -one,
            -one,
            -north * depth_by_y,
        ]
        slopes = np.concatenate([np.stack(side_slopes, 2), np.stack(depth_slopes, 2)], axis=1)
        errors = np.hstack([_pick(self._side_error, matches), _pick(self._depth_error, matches)])
        variances = [_pick(self._side_variance, matches), _pick(self._depth_variance, matches)]
        trust = (matches != NOBODY) * TAILS / (TAILS + _pick(self._misfit, matches))
        weighted = (slopes * (np.tile(trust, 2) / np.hstack(variances))[..., None]).swapaxes(1, 2)
        return weighted @ slopes, (weighted @ errors[..., None])[..., 0]


def _match(gains: Array) -> Array:
    """Greedy one-to-one matching for all poses at once: mutual favourites pair, in rounds."""
    gains = gains.copy()
    poses, detections, _ = gains.shape
    matches = np.full((poses, detections), NOBODY)
    rows = np.arange(poses)[:, None]
    for _ in range(3):
        favourite = gains.argmax(axis=2)
        mutual = gains.argmax(axis=1)[rows, favourite] == np.arange(detections)
        pose, detection = np.nonzero(mutual & (_pick(gains, favourite) > 0))
        person = matches[pose, detection] = favourite[pose, detection]
        gains[pose, detection, :] = gains[pose, :, person] = -1
    return matches


def _pick(table: Array, matches: Array) -> Array:
    return table[np.arange(len(matches))[:, None], np.arange(matches.shape[1]), matches]


def _prior_cost(guesses: Guesses, poses: Array) -> Array:
    return (((poses - guesses.prior_mean) / guesses.prior_std) ** 2).sum(axis=1) / 2
