"""How a fixed camera is mounted, from the heads and feet of the people who pass."""

from collections import Counter

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.cameras.lens import NUDGE, Lens, levelled
from wearer_id.registration.cameras.outlines import CROWN, SOLES, STATURE_STD, TOES_M, stature_range

PITCH, ROLL, LOG_HEIGHT = range(3)
USUAL = np.array([0.25, 0, np.log(3.0)])
USUAL_STD = np.array([0.3, 0.03, 0.5])
REFIT_S = 0.5
REMEMBERED = 300
CELLS_ACROSS = 24
"""A track counts once in each cell of a grid over the picture."""
LEAST_PITCH_STD = 0.005
STEP = 1e-4


class Mount:
    def __init__(self) -> None:
        self.variants = np.tile(USUAL, (4, 1))
        """Pitch, roll and log height for each of the lens's variants. The last is off the first
        by a little of its own doubt."""
        self._seen: dict[tuple[int | None, int, int], Array] = {}
        self._fitted_at, self._size = -np.inf, (0, 0)

    def update(self, t: float, lens: Lens, tracks: list[int | None], outlines: Array) -> None:
        """`outlines` are the pixels around people who seem to be in full view."""
        if lens.size != self._size:
            self._seen, self._size = {}, lens.size
        if not tracks or t - self._fitted_at < REFIT_S:
            return
        cells = (outlines[:, SOLES] * CELLS_ACROSS // lens.size[0]).astype(int).tolist()
        for track, (column, row), outline in zip(tracks, cells, outlines, strict=True):
            self._seen[track, column, row] = outline[[CROWN, SOLES]]
        self._seen = dict(list(self._seen.items())[-REMEMBERED:])
        # One person's stature is the same error wherever they stand.
        counts = Counter(track for track, _, _ in self._seen)
        weights = np.array([counts[track] for track, _, _ in self._seen]) ** -0.5
        rays = lens.rays(np.array(list(self._seen.values())))[:, :3, None]
        mounts = self.variants[:3]
        for _ in range(2 if np.isfinite(self._fitted_at) else 12):
            mounts, covariance = _improved(mounts, rays, weights)
        doubt = covariance[PITCH] / covariance[PITCH, PITCH]
        doubt *= max(np.sqrt(covariance[PITCH, PITCH]), LEAST_PITCH_STD)
        self.variants, self._fitted_at = np.vstack([mounts, mounts[0] + NUDGE * doubt]), t


def _improved(mounts: Array, rays: Array, weights: Array) -> tuple[Array, Array]:
    """One robust Gauss-Newton step towards everyone being of usual height and on the ground."""
    trials = mounts[:, None] + STEP * np.eye(4, 3, -1)
    drops = levelled(rays, trials[..., PITCH, None, None], trials[..., ROLL, None, None])[1]
    head, feet = drops[..., 0], drops[..., 1]
    height = feet * (stature_range(head, feet) - TOES_M)
    errors = (height / np.exp(trials[..., LOG_HEIGHT, None]) - 1) / STATURE_STD
    slopes = (errors[:, 1:] - errors[:, :1]) / STEP
    trust = weights / (1 + errors[:1, :1] ** 2 / 4)
    hessian = (slopes * trust) @ slopes.swapaxes(1, 2) + np.diag(USUAL_STD**-2)
    gradient = (slopes * trust * errors[:, :1]).sum(axis=2) + (mounts - USUAL) / USUAL_STD**2
    covariances = np.linalg.inv(hessian)
    steps = (covariances @ gradient[..., None])[..., 0]
    return mounts - steps / max(np.abs(steps / USUAL_STD).max() / 0.7, 1), covariances[0]
