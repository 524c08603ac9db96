"""A town square with a crowd on it, and pictures of that."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_tools.simulation.assets import Assets
from crossview_tools.simulation.crowd import Crowd
from crossview_tools.simulation.mesh import Mesh, block, joined, rotation, sheet
from crossview_tools.simulation.outfit import dress
from crossview_tools.simulation.pinhole import Pinhole
from crossview_tools.simulation.pose import STRIDE_M, Pose, apply_pose
from crossview_tools.simulation.props import random_prop
from crossview_tools.simulation.renderer import Light, Renderer

SKY = (186, 208, 236)
SHADOW_DARKNESS = 0.42
SUPERSAMPLING = 2


class Stage:
    def __init__(self, assets: Assets, crowd: Crowd, rng: Generator) -> None:
        self._crowd, self._renderer = crowd, Renderer()
        sun = rotation("z", rng.uniform(0, 360)) @ rotation("y", -rng.uniform(40, 65))
        self._light = Light(sun[:, 0], ambient=0.75, direct=0.5)
        order = np.resize(rng.permutation(len(assets.avatars)), len(crowd.places))
        self._avatars = [dress(assets.avatars[index], rng) for index in order]
        textures = list(assets.textures.values())
        self._ground = sheet(200, 200, textures[rng.integers(len(textures))], tile_m=4)
        scenery = [
            random_prop(rng)
            .moved((crowd.radius * rng.uniform(1.35, 1.7), 0, 0))
            .moved(turn=rotation("z", angle))
            for angle in rng.uniform(0, 360, 12)
        ]
        scenery += [
            _house(rng)
            .moved((crowd.radius * 2 + rng.uniform(14, 20), 0, 0))
            .moved(turn=rotation("z", angle))
            for angle in range(0, 360, 30)
        ]
        self._scenery = joined(scenery)
        self._people: list[Mesh] = []

    def pose_people(self) -> None:
        crowd, self._people = self._crowd, []
        for person, avatar in enumerate(self._avatars):
            pose = Pose(
                torso_deg=crowd.torso_deg[person],
                head_deg=crowd.head_deg[person],
                strides=crowd.walked[person] / STRIDE_M,
                pace=min(crowd.speed[person] / 0.9, 1),
            )
            self._people.append(apply_pose(avatar, pose)[0].moved((*crowd.places[person], 0)))

    def shoot(self, camera: Pinhole, wearer: int | None) -> tuple[Picture, Array]:
        """The picture, and per pixel the person that it shows, from 1; 0 for none."""
        fine, light, draw = camera.zoomed(SUPERSAMPLING), self._light, self._renderer.draw
        ground, on_ground = draw(fine, [self._ground], light)
        shaded = draw(fine, [light.shadow_of(m) for m in (*self._people, self._scenery)], light)[1]
        # A wearer's camera would see the inside of their head.
        people = [
            replace(mesh, triangles=mesh.triangles[:1] * 0) if person == wearer else mesh
            for person, mesh in enumerate(self._people)
        ]
        picture, labels = draw(fine, [*people, self._scenery], light)
        ground[shaded > 0] = ground[shaded > 0] * (1 - SHADOW_DARKNESS)
        ground[on_ground == 0] = SKY
        picture = np.where(labels[..., None] > 0, picture, ground)
        labels = labels[::SUPERSAMPLING, ::SUPERSAMPLING]
        small = cv2.resize(picture, camera.size, interpolation=cv2.INTER_AREA)
        return small, np.where(labels <= len(people), labels, 0)


def _house(rng: Generator) -> Mesh:
    width, floors = rng.uniform(9, 13), int(rng.integers(2, 5))
    walls = block((6, width, 3 * floors), rng.uniform(0.45, 0.75) + rng.uniform(0, 0.2, 3))
    windows = [
        block((0.1, 1.1, 1.4), (0.2, 0.27, 0.35)).moved((-3, across, 3 * floor + 1))
        for floor in range(floors)
        for across in np.linspace(-0.36, 0.36, 4) * width
    ]
    return joined([walls, *windows])
