"""Guesses of a camera's pose, and what becomes of them when they are fitted."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.fit.layout import NOBODY
from wearer_id.registration.fit.solver import Problem, refine_all


@dataclass(frozen=True)
class Guesses:
    poses: Array
    owners: Array
    """Who carries the camera: an index into the layout, or NOBODY."""
    prior_means: Array
    prior_precisions: Array

    def __add__(self, other: "Guesses") -> "Guesses":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Guesses(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Fits:
    poses: Array
    precisions: Array
    matches: Array
    """(fits, detections): an index into the layout, or NOBODY."""
    evidence: Array
    """The log probability of the view, with the pose integrated out around this fit."""
    owners: Array

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: Array) -> "Fits":
        return Fits(*(column[rows] for column in vars(self).values()))

    @property
    def matched(self) -> Array:
        return np.count_nonzero(self.matches != NOBODY, axis=1)

    def distinct(self, scores: Array) -> Array:
        """Rows, best first. Of those that match the same people, only the best."""
        order = np.argsort(-scores)
        firsts: dict[tuple[int, bytes], int] = {}
        for row, owner in zip(order.tolist(), self.owners[order].tolist(), strict=True):
            firsts.setdefault((owner, self.matches[row].tobytes()), row)
        return np.array(list(firsts.values()), int)


def refine(problem: Problem, guesses: Guesses, weight: float = 1.0) -> Fits:
    """The view counts as this much of an independent one. A fit that diverges gets no evidence."""
    poses, precisions, matches, evidence = refine_all(
        problem,
        guesses.poses,
        guesses.owners,
        guesses.prior_means,
        guesses.prior_precisions,
        float(weight),
    )
    return Fits(poses, precisions, matches, np.fmax(evidence, -1e6), guesses.owners)
