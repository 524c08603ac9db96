"""Body cameras as people really wear them, for boxes-only scenes."""

from dataclasses import dataclass

import numpy as np

from crossview_lab.simulation.mesh import rotation
from crossview_lab.simulation.pinhole import Pinhole
from crossview_lab.simulation.world import World


@dataclass(frozen=True)
class Fisheye(Pinhole):
    """Equidistant: `focal` is in pixels per radian."""

    def depth(self, points):
        offsets = points - self.position
        reach = np.linalg.norm(offsets, axis=-1)
        return reach * (offsets @ self.axes[2] > -0.3 * reach)

    def project(self, points):
        local = (points - self.position) @ self.axes.T
        aside = np.linalg.norm(local[..., :2], axis=-1, keepdims=True)
        return self.focal * local[..., :2] / aside * np.arctan2(aside, local[..., 2:]) + self.centre


def odd_world(fisheye_deg=0, down_deg=0, roll_deg=0, **told):
    """A kind of world whose body cameras are like this, and whose rig says `told` of them."""

    class Odd(World):
        def camera(self, name):
            camera = super().camera(name)
            if self.mounts[name].role != "body":
                return camera
            axes = rotation("z", roll_deg) @ rotation("x", down_deg) @ camera.axes
            focal = camera.size[0] / np.radians(fisheye_deg) if fisheye_deg else camera.focal
            kind = Fisheye if fisheye_deg else Pinhole
            return kind(camera.position, axes, focal, camera.centre, camera.size)

        def rig_entry(self, name):
            entry = super().rig_entry(name)
            return entry | told if entry["role"] == "body" else entry

    return Odd
