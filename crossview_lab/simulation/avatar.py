"""A person's mesh with its skeleton."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array
from crossview_lab.simulation.mesh import Mesh


@dataclass(frozen=True)
class Avatar:
    """A person in T-pose. Parents come before their children."""

    mesh: Mesh
    joints: list[str]
    parents: list[int]
    joint_positions: Array
    weights: Array
    """(vertices, joints); each row adds up to 1."""

    def share(self, *suffixes: str) -> Array:
        """How far each vertex follows the joints whose names end so."""
        return self.weights[:, [name.endswith(suffixes) for name in self.joints]].sum(axis=1)

    def skin_colour(self) -> Array:
        """RGB in 0..1, read off the hands."""
        hands, texture = self.share("Hand") > 0.9, self.mesh.texture
        if texture is None:
            return np.median(self.mesh.paint[hands, :3], axis=0)
        columns, rows = (self.mesh.uv[hands] % 1 * texture.shape[1::-1]).astype(int).T
        return np.median(texture[rows, columns], axis=0) / 255
