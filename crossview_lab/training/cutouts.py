"""Renders single people and props, ready to be pasted into training pictures."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array
from crossview_core.geometry import bearing
from crossview_lab.simulation.assets import Assets
from crossview_lab.simulation.mesh import Mesh
from crossview_lab.simulation.outfit import dress
from crossview_lab.simulation.pinhole import Pinhole
from crossview_lab.simulation.pose import Pose, apply_pose, random_pose
from crossview_lab.simulation.props import car, random_prop
from crossview_lab.simulation.renderer import Light, Renderer

SIDE_PIXELS_PER_M = 190
TOP_PIXELS_PER_M = 100
TILTED_PIXELS_PER_M = 80
"""Fewer, so that people come out as large in area as from straight above."""
SHADOW_SHRINK = 3


@dataclass(frozen=True)
class Cutout:
    rgba: Array
    """uint8, premultiplied."""
    foot: Array
    head: Array
    """Pixel positions of the ground under the person and of the head's centre."""
    head_deg: float = 0
    torso_deg: float = 0
    """Yaw against the ray in a side view; direction in the picture in a top view."""
    pixels_per_m: float = TOP_PIXELS_PER_M
    """At the head."""
    shadow: Array | None = None
    """Coverage at 1 / SHADOW_SHRINK of the size, with the foot at `shadow_foot`."""
    shadow_foot: Array | None = None


class CutoutStudio:
    def __init__(self, assets: Assets, rng: Generator) -> None:
        self._avatars, self._renderer, self._rng = assets.avatars, Renderer.shared(), rng

    def person_from_side(self, close_up: bool = False) -> Cutout:
        rng = self._rng
        mesh, head, pose = self._person()
        distance = np.exp(rng.uniform(np.log(1.2), np.log(14)))
        height = rng.uniform(1.2, 1.85)
        if rng.random() < 0.3:
            height = max(1.7 + distance * np.tan(np.radians(rng.uniform(-12, 42))), 0.6)
        down = np.degrees(np.arctan2(height - 1.2, distance))
        # From +x, looking back: a person who faces +x faces the camera, and +y is the right.
        camera = Pinhole.aimed((distance, 0, height), 180, down)
        pixels_per_m = SIDE_PIXELS_PER_M * (2 if close_up else 1)
        camera = camera.zoomed(pixels_per_m * np.hypot(distance, height - 1.2))
        cutout = self._cut(camera, mesh, head, Light.random(rng))
        cutout = replace(cutout, pixels_per_m=camera.focal / float(camera.depth(head)))
        return replace(cutout, head_deg=pose.head_deg, torso_deg=pose.torso_deg)

    def person_from_above(self, tilted: bool) -> Cutout:
        mesh, head, pose = self._person()
        camera = self._high_camera(tilted)
        directions = np.radians([pose.head_deg, pose.torso_deg])
        tips = camera.project(np.c_[np.cos(directions), np.sin(directions), [0, 0]] / 10)
        head_deg, torso_deg = -bearing(camera.project(np.zeros(3)), tips)
        return replace(
            self._with_shadow(camera, mesh, head), head_deg=head_deg, torso_deg=torso_deg
        )

    def prop_from_above(self, tilted: bool) -> Cutout:
        prop = (car if self._rng.random() < 0.15 else random_prop)(self._rng)
        return self._with_shadow(self._high_camera(tilted), prop, np.zeros(3))

    def _person(self) -> tuple[Mesh, Array, Pose]:
        rng = self._rng
        pose = random_pose(rng)
        mesh, head = apply_pose(dress(self._avatars[rng.integers(len(self._avatars))], rng), pose)
        girth = rng.uniform(0.9, 1.18)
        build = np.array([girth, girth, 1]) * rng.uniform(0.9, 1.05)
        return replace(mesh, positions=mesh.positions * build), head * build, pose

    def _high_camera(self, tilted: bool) -> Pinhole:
        """Straight down with the subject anywhere in its picture, or tilted and aimed at it."""
        rng = self._rng
        altitude = rng.uniform(9, 35)
        if tilted:
            down = rng.uniform(12, 60)
            position = altitude * np.array([0, -np.cos(np.radians(down)), np.sin(np.radians(down))])
            return Pinhole.aimed(position, 90, down).zoomed(TILTED_PIXELS_PER_M * altitude)
        aside = altitude * np.tan(np.radians(43 * rng.random() ** 1.2))
        around = rng.uniform(0, 2 * np.pi)
        camera = Pinhole.aimed((aside * np.cos(around), aside * np.sin(around), altitude), 90, 90)
        return camera.zoomed(TOP_PIXELS_PER_M * (altitude - 1))

    def _with_shadow(self, camera: Pinhole, mesh: Mesh, head: Array) -> Cutout:
        light = Light.random(self._rng)
        flat = light.shadow_of(mesh)
        shadow_camera = camera.zoomed(1 / SHADOW_SHRINK).framing(flat.positions)
        shadow = self._renderer.draw(shadow_camera, [flat], light)[1] * np.uint8(255)
        return replace(
            self._cut(camera, mesh, head, light),
            shadow=cv2.blur(shadow, (2, 2)),
            shadow_foot=shadow_camera.project(np.zeros(3)),
        )

    def _cut(self, camera: Pinhole, mesh: Mesh, head: Array, light: Light) -> Cutout:
        camera = camera.framing(mesh.positions)
        picture, labels = self._renderer.draw(camera, [mesh], light)
        rgba = np.dstack([picture, labels * np.uint8(255)])
        return Cutout(rgba, camera.project(np.zeros(3)), camera.project(head))
