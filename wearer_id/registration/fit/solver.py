"""Fits guesses of a camera's pose, and weighs each by how well it explains a view.

Thousands of tiny problems per step are too many for numpy, so these loops are compiled.
"""

from math import atan2, cos, exp, log, log1p, pi, sin, sqrt
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.compiling import compiled
from wearer_id.registration.fit.cues import FACING_TRUST, Cues
from wearer_id.registration.fit.layout import (
    CORRECTIONS,
    HEADING,
    NOBODY,
    POSE_SIZE,
    SCALE,
    STRETCH,
    Layout,
    Sighting,
    X,
    Y,
)

DETECTED, DETECTED_IF_HIDDEN = 0.88, 0.22
"""The chance that somebody in the picture is found."""
STRANGERS_IN_SIGHT = log(0.25)
"""Where a top or fixed camera sees the ground, few people are missing from the layout."""
TAILS = 5.0
"""Degrees of freedom of the errors; half-hidden and stooping people make the tails heavy."""
PEAK = -1.94
"""The log density of two such errors at 0."""
NEAREST = 0.25
LOOSENESS = (2.5, 1.6, 1.2, 1.0)
"""Early rounds forgive more, so that a rough guess can find its way."""
IMPOSSIBLE = -1e3
EAST, NORTH, BEARING, LOG_RANGE, BEARING_VARIANCE, COVARIANCE, RANGE_VARIANCE = range(7)


class Problem(NamedTuple):
    seen: Sighting
    layout: Layout
    cues: Cues


@compiled
def compare_all(problem: Problem, poses: Array, owners: Array, looseness: float) -> Array:
    """Per pose as it is, the log likelihood with nothing matched, and with the best matches."""
    detections, people, gains = _workspace(problem)
    scores, matches = np.empty((len(poses), 2)), np.empty(len(detections), np.int64)
    for row in range(len(poses)):
        unmatched = _compare(problem, poses[row], owners[row], looseness, detections, people, gains)
        scores[row, 0] = unmatched
        scores[row, 1] = unmatched + _match(gains, problem.cues.familiar, matches)
    return scores


@compiled
def gains_at(problem: Problem, pose: Array, owner: int) -> Array:
    """(detections, people): what each match would add to the log likelihood."""
    detections, people, gains = _workspace(problem)
    _compare(problem, pose, owner, 1.0, detections, people, gains)
    return gains


@compiled
def refine_all(
    problem: Problem, starts: Array, owners: Array, means: Array, priors: Array, weight: float
) -> tuple[Array, Array, Array, Array]:
    """Alternates matching and Gauss-Newton steps. The view counts `weight` times.

    Returns the poses, their precisions, the matches, and the log probability of the view with the
    pose integrated out.
    """
    detections, people, gains = _workspace(problem)
    poses, precisions, evidence = starts.copy(), priors.copy(), np.empty(len(starts))
    matches = np.empty((len(starts), len(detections)), np.int64)
    for row in range(len(poses)):
        pose, mean, prior = poses[row], means[row], priors[row]
        for looseness in LOOSENESS:
            fit = _compare(problem, pose, owners[row], looseness, detections, people, gains)
            fit += _match(gains, problem.cues.familiar, matches[row])
            hessian, step, cost = prior.copy(), np.zeros(POSE_SIZE), 0.0
            for a in range(POSE_SIZE):
                for b in range(POSE_SIZE):
                    step[a] += prior[a, b] * (mean[b] - pose[b])
                cost += step[a] * (mean[a] - pose[a]) / 2
            for detection, person in enumerate(matches[row]):
                if person != NOBODY:
                    pair = (detection, detections[detection], people[person])
                    _add_match(problem.seen, pair, pose, looseness, weight, hessian, step)
            if looseness > 1:
                _solve(hessian, step)
                for a in range(POSE_SIZE):
                    pose[a] += step[a]
        precisions[row] = hessian
        narrowing = _solve(hessian, step) - _solve(prior.copy(), step)
        evidence[row] = weight * fit - cost - narrowing / 2
    return poses, precisions, matches, evidence


@compiled
def _workspace(problem: Problem) -> tuple[Array, Array, Array]:
    detections, people = len(problem.seen.measured), len(problem.layout.points)
    return np.empty((detections, 3)), np.empty((people, 7)), np.empty((detections, people))


@compiled
def _compare(
    problem: Problem,
    pose: Array,
    owner: int,
    looseness: float,
    detections: Array,
    people: Array,
    gains: Array,
) -> float:
    """Fills the three arrays, and returns the log likelihood if nothing is matched."""
    seen, layout, cues = problem
    unmatched = _correct(problem, pose, detections)
    zoom, stretch = pose[CORRECTIONS] * seen.edge_std, exp(pose[STRETCH])
    edge, near, far = seen.edge * exp(zoom), log(max(seen.near, NEAREST)), log(seen.far)
    ahead_x, ahead_y, widest = cos(pose[HEADING]), sin(pose[HEADING]), cos(min(edge + 0.4, pi))
    # People who watch the same thing face alike, so their agreement is not independent.
    facing_weight = 1 / sqrt(max(len(detections), 1))
    gains[:] = IMPOSSIBLE
    for k in range(len(people)):
        east, north = layout.points[k, 0] - pose[X], (layout.points[k, 1] - pose[Y]) * stretch
        ahead, left = east * ahead_x + north * ahead_y, north * ahead_x - east * ahead_y
        square = east * east + north * north
        if k == owner or square < NEAREST**2 or ahead < widest * sqrt(square):
            continue
        person, bearing, log_range = people[k], atan2(left, ahead), log(square) / 2 - pose[SCALE]
        e, n = east / square, north / square
        xx, xy = layout.covariances[k, 0, 0], layout.covariances[k, 0, 1] * stretch
        yy = layout.covariances[k, 1, 1] * stretch**2
        person[EAST], person[NORTH], person[BEARING], person[LOG_RANGE] = e, n, bearing, log_range
        person[BEARING_VARIANCE] = n * n * xx - 2 * e * n * xy + e * e * yy
        person[COVARIANCE] = e * n * (yy - xx) + (e * e - n * n) * xy
        person[RANGE_VARIANCE] = e * e * xx + 2 * e * n * xy + n * n * yy

        found = DETECTED
        for i in range(len(detections)):
            if abs(detections[i, 0] - bearing) < 1.2 * seen.half_width[i]:
                found = DETECTED_IF_HIDDEN if detections[i, 1] < log_range - 0.1 else found
        margin = 0.075 * edge + sqrt(person[BEARING_VARIANCE])
        in_frame = min(max(0.5 + (edge - abs(bearing)) / (2 * margin), 0), 1)
        missed = log1p(-found * layout.presence[k] * in_frame * (near < log_range < far))
        unmatched += missed
        # A wider lens spreads the same pixels over more bearings.
        base = PEAK + zoom + log(DETECTED * layout.presence[k]) - missed
        for i in range(len(detections)):
            variance = (seen.std[i, 0] ** 2 + person[BEARING_VARIANCE]) * looseness**2
            if (detections[i, 0] - bearing) ** 2 > 50 * variance:
                continue
            first, second, first_std, _, second_std = _errors(
                seen, (i, detections[i], person), looseness
            )
            spread = (
                ((1 + first**2 / TAILS) * (1 + second**2 / TAILS)) ** 3 * first_std * second_std
            )
            gain = base - log(spread) - detections[i, 2] + cues.likeness[i, k]
            if gain > -4 and cues.facing_sharpness[i, k] > 0.01:
                agreement = cos(pose[HEADING] + cues.facing_gap[i, k]) - 1
                odds = cues.facing_peak[i, k] * exp(cues.facing_sharpness[i, k] * agreement)
                gain += facing_weight * log(FACING_TRUST * odds + 1 - FACING_TRUST)
            gains[i, k] = gain
    return unmatched


@compiled
def _correct(problem: Problem, pose: Array, detections: Array) -> float:
    """Each detection's bearing and log range under this pose's lens, and its cost as a stranger."""
    seen, layout, cues = problem
    total = 0.0
    for i in range(len(detections)):
        for part in range(2):
            detections[i, part] = seen.measured[i, part]
            for unknown in range(3):
                detections[i, part] += seen.slopes[i, part, unknown] * pose[CORRECTIONS + unknown]
        reach, direction = exp(detections[i, 1] + pose[SCALE]), pose[HEADING] + detections[i, 0]
        x = pose[X] + reach * cos(direction)
        y = pose[Y] + reach * sin(direction) * exp(-pose[STRETCH])
        covered = False
        for camera in range(len(layout.borders)):
            inside = True
            for side in range(4):
                border = layout.borders[camera, side]
                inside &= border[0] * x + border[1] * y + border[2] > 0
            covered |= inside
        detections[i, 2] = cues.clutter[i] + STRANGERS_IN_SIGHT * covered
        total += detections[i, 2]
    return total


@compiled
def _errors(
    seen: Sighting, pair: tuple[int, Array, Array], looseness: float
) -> tuple[float, float, float, float, float]:
    """The bearing's error and the range's remaining one, in deviations, and their scales."""
    i, detection, person = pair
    first_std = sqrt(seen.std[i, 0] ** 2 + person[BEARING_VARIANCE])
    shared = person[COVARIANCE] / first_std
    second_std = sqrt((seen.std[i, 1] ** 2 + person[RANGE_VARIANCE] - shared**2) * looseness)
    first_std *= looseness
    first = (detection[0] - person[BEARING]) / first_std
    second = (detection[1] - person[LOG_RANGE] - shared * first) / second_std
    return first, second, first_std, shared, second_std


@compiled
def _match(gains: Array, familiar: Array, matches: Array) -> float:
    """One to one, the best first. Returns the gain, and spoils `gains`."""
    matches[:] = NOBODY
    total, progress = 0.0, True
    while progress:
        progress = False
        for i in range(len(matches)):
            if matches[i] != NOBODY:
                continue
            best, favourite = 0.0, NOBODY
            for k in range(gains.shape[1]):
                if gains[i, k] + familiar[i, k] > best:
                    best, favourite = gains[i, k] + familiar[i, k], k
            mutual = favourite != NOBODY
            for rival in range(len(matches) * mutual):
                if matches[rival] == NOBODY:
                    mutual &= gains[rival, favourite] + familiar[rival, favourite] <= best
            if mutual:
                matches[i], progress = favourite, True
                total += gains[i, favourite]
                gains[:, favourite] = IMPOSSIBLE
    return total


@compiled
def _add_match(
    seen: Sighting,
    pair: tuple[int, Array, Array],
    pose: Array,
    looseness: float,
    weight: float,
    hessian: Array,
    gradient: Array,
) -> None:
    i, _, person = pair
    first, second, first_std, shared, second_std = _errors(seen, pair, looseness)
    e, n, stretch, slopes = person[EAST], person[NORTH], exp(pose[STRETCH]), seen.slopes[i]
    share = n / (e * e + n * n)
    of_bearing = (
        n,
        -e * stretch,
        -1.0,
        0.0,
        e * share,
        -slopes[0, 0],
        -slopes[0, 1],
        -slopes[0, 2],
    )
    of_range = (-e, -n * stretch, 0.0, -1.0, n * share, -slopes[1, 0], -slopes[1, 1], -slopes[1, 2])
    first_trust, second_trust = (
        weight * TAILS / (TAILS + first**2),
        weight * TAILS / (TAILS + second**2),
    )
    for a in range(POSE_SIZE):
        first_a = of_bearing[a] / first_std
        second_a = (of_range[a] - shared * first_a) / second_std
        gradient[a] += first_trust * first_a * first + second_trust * second_a * second
        for b in range(POSE_SIZE):
            first_b = of_bearing[b] / first_std
            second_b = (of_range[b] - shared * first_b) / second_std
            hessian[a, b] += first_trust * first_a * first_b + second_trust * second_a * second_b


@compiled
def _solve(matrix: Array, vector: Array) -> float:
    """Both in place, for a positive definite matrix. Returns the log of its determinant."""
    determinant = 1.0
    for a in range(POSE_SIZE):
        determinant *= matrix[a, a]
        for b in range(POSE_SIZE):
            if b != a:
                factor = matrix[b, a] / matrix[a, a]
                vector[b] -= factor * vector[a]
                for c in range(a, POSE_SIZE):
                    matrix[b, c] -= factor * matrix[a, c]
    for a in range(POSE_SIZE):
        vector[a] /= matrix[a, a]
    return log(determinant)
