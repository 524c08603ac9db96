"""Renders single people and props, ready to be pasted into training pictures."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array
from crossview_lab.simulation.assets import Assets
from crossview_lab.simulation.avatar import Avatar
from crossview_lab.simulation.mesh import Mesh
from crossview_lab.simulation.outfit import dress
from crossview_lab.simulation.pinhole import Pinhole
from crossview_lab.simulation.pose import Arm, Pose, apply_pose, random_pose
from crossview_lab.simulation.props import car, random_prop
from crossview_lab.simulation.renderer import Light, Renderer
from crossview_lab.training.cutout import SHADOW_SHRINK, Cutout, Landmarks

SIDE_PIXELS_PER_M, HIGH_PIXELS_PER_M = 170, 100
OWN_VIEW_PX = (256, 256)
LOOKS_FROM_DEG = 12
"""From lower down, a level direction is all but flat in the picture."""


class Studio:
    def __init__(self, assets: Assets, rng: Generator) -> None:
        self._avatars, self._renderer, self._rng = assets.avatars, Renderer.shared(), rng

    def dressed(self) -> Avatar:
        return dress(self._avatars[self._rng.integers(len(self._avatars))], self._rng)

    def from_side(self, avatar: Avatar, close_up: bool = False) -> Cutout:
        rng = self._rng
        distance = np.exp(rng.uniform(np.log(1.2), np.log(14)))
        height = rng.uniform(1.2, 1.85)
        if rng.random() < 0.3:
            height = max(1.7 + distance * np.tan(np.radians(rng.uniform(-12, 42))), 0.6)
        down = np.degrees(np.arctan2(height - 1.2, distance))
        # From +x, looking back: a person who faces +x faces the camera, and +y is the right.
        camera = Pinhole.aimed((distance, 0, height), 180, down)
        pixels_per_m = SIDE_PIXELS_PER_M * (2 if close_up else 1)
        return self._person(camera.zoomed(pixels_per_m * np.hypot(distance, height - 1.2)), avatar)

    def from_slant(self, avatar: Avatar | None) -> Cutout:
        """A prop, if there is no avatar."""
        away, down = self._rng.uniform(9, 35), self._rng.uniform(12, 65)
        position = away * np.array([np.cos(np.radians(down)), 0, np.sin(np.radians(down))])
        camera = Pinhole.aimed(position, 180, down).zoomed(HIGH_PIXELS_PER_M * away)
        return self._person(camera, avatar, shadow=True) if avatar else self._prop(camera)

    def from_above(self, avatar: Avatar | None) -> Cutout:
        """Straight down, with the subject anywhere in the camera's picture."""
        altitude = self._rng.uniform(9, 35)
        aside = altitude * np.tan(np.radians(43 * self._rng.random() ** 1.2))
        camera = Pinhole.aimed((aside, 0, altitude), 180, 90)
        camera = camera.zoomed(HIGH_PIXELS_PER_M * (altitude - 1))
        if not avatar:
            return self._prop(camera)
        cutout = self._person(camera, avatar, shadow=True)
        return replace(cutout, marks=replace(cutout.marks, yaws=Landmarks().yaws))

    def own_body(self, avatar: Avatar) -> Cutout:
        """What a head or chest camera sees of its wearer. It fills the camera's whole picture."""
        rng = self._rng
        arms = [Arm(*rng.uniform((25, -5, 10, 0), (85, 20, 90, 60))) for _ in range(2)]
        mesh, head = apply_pose(avatar, Pose(lean_deg=rng.uniform(0, 25), arms=(arms[0], arms[1])))
        eye = head + (rng.uniform(0.08, 0.14), 0, -0.25 * (rng.random() < 0.2))
        view = (rng.normal(0, 12), rng.uniform(35, 80), rng.uniform(80, 120))
        return self._cut(Pinhole.aimed(eye, *view, OWN_VIEW_PX), mesh, Light.random(rng))

    def _person(self, camera: Pinhole, avatar: Avatar, shadow: bool = False) -> Cutout:
        rng = self._rng
        pose, girth = random_pose(rng), rng.uniform(0.9, 1.18)
        build = np.array([girth, girth, 1]) * rng.uniform(0.9, 1.05)
        mesh, head = apply_pose(avatar, pose)
        mesh, head = replace(mesh, positions=mesh.positions * build), head * build
        camera = camera.framing(mesh.positions)
        cutout = self._cut(camera, mesh, Light.random(rng), shadow)
        yaws = np.exp(1j * np.radians([pose.head_deg, pose.torso_deg]))
        x, y = (camera.project(np.c_[yaws.real, yaws.imag, [0, 0]] / 10) - cutout.marks.foot).T
        steep = -camera.axes[2, 2] > np.sin(np.radians(LOOKS_FROM_DEG))
        looks = (x - 1j * y) / np.hypot(x, y) * (1 if steep else np.nan)
        scale = camera.focal / float(camera.depth(head))
        marks = Landmarks(camera.project(head), cutout.marks.foot, scale, yaws, looks)
        return replace(cutout, marks=marks)

    def _prop(self, camera: Pinhole) -> Cutout:
        prop = (car if self._rng.random() < 0.15 else random_prop)(self._rng)
        cutout = self._cut(camera.framing(prop.positions), prop, Light.random(self._rng), True)
        return replace(cutout, marks=replace(cutout.marks, pixels_per_m=HIGH_PIXELS_PER_M))

    def _cut(self, camera: Pinhole, mesh: Mesh, light: Light, shadow: bool = False) -> Cutout:
        picture, labels = self._renderer.draw(camera, [mesh], light)
        rgba: Array = np.dstack([picture, labels * np.uint8(255)])
        marks = Landmarks(foot=camera.project(np.zeros(3)))
        if not shadow:
            return Cutout(rgba, marks)
        flat = light.shadow_of(mesh)
        camera = camera.zoomed(1 / SHADOW_SHRINK).framing(flat.positions)
        shade = self._renderer.draw(camera, [flat], light)[1] * np.uint8(255)
        return Cutout(rgba, marks, cv2.blur(shade, (2, 2)), camera.project(np.zeros(3)))
