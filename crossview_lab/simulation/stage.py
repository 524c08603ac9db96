"""Pictures of a simulated world, with the truth about who shows in them."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.mask import Mask
from crossview_core.results import Record
from crossview_core.step import Shot, Step
from crossview_lab.simulation.assets import Assets
from crossview_lab.simulation.mesh import Mesh, cylinder, joined
from crossview_lab.simulation.outfit import dress
from crossview_lab.simulation.pinhole import Pinhole
from crossview_lab.simulation.pose import STRIDE_M, Pose, apply_pose
from crossview_lab.simulation.renderer import Renderer
from crossview_lab.simulation.scenery import build_scenery
from crossview_lab.simulation.world import World

SUPERSAMPLING = 2
SIDE_AREA_M2, TOP_AREA_M2 = 0.42, 0.13
"""What a slim person who is wholly in sight covers at least."""
EXPOSURE_S = 1 / 120


class Stage:
    def __init__(self, world: World, assets: Assets) -> None:
        rng = np.random.default_rng([world.scenario.seed, 2])
        self._world, self._renderer = world, Renderer.shared()
        order = np.resize(rng.permutation(len(assets.avatars)), world.scenario.people)
        self._avatars = [dress(assets.avatars[i], rng, world.scenario.dark_clothes) for i in order]
        self._scenery = build_scenery(world, assets.textures, rng)
        seats = world.crowd.places[world.crowd.seated]
        stools = [cylinder(0.2, 0.42, (0.3, 0.2, 0.12)).moved((*seat, 0)) for seat in seats]
        self._things = joined([self._scenery.things, *stools])
        self._casts = {name: np.exp(rng.normal(0, 0.04, 3)) for name in world.mounts}
        self._last_axes: dict[str, Array] = {}

    def steps(self) -> Iterator[tuple[Step, Record]]:
        world = self._world
        for frame in world.frames():
            people = [self._posed(person) for person in range(world.scenario.people)]
            pictures, views = {}, {}
            for name, mount in world.mounts.items():
                camera = world.camera(name)
                picture, labels = self._shoot(camera, people, mount.wearer)
                pictures[name] = self._through_lens(name, camera, picture)
                views[name] = self._true_people(name, camera, labels)
            truth = world.truth(frame, views)
            yield Step(truth["t"], {n: Shot.of(truth["t"], p) for n, p in pictures.items()}), truth

    def _posed(self, person: int) -> Mesh:
        crowd, avatar = self._world.crowd, self._avatars[person]
        pose = Pose(
            torso_deg=crowd.torso_deg[person],
            head_deg=crowd.head_deg[person],
            strides=crowd.walked[person] / STRIDE_M,
            pace=min(crowd.speed[person] / 0.9, 1),
            seated=crowd.seated[person],
        )
        mesh = apply_pose(avatar, pose)[0]
        scale = crowd.statures[person] / avatar.mesh.positions[:, 2].max()
        return replace(mesh, positions=mesh.positions * scale).moved((*crowd.places[person], 0))

    def _shoot(
        self, camera: Pinhole, people: list[Mesh], wearer: int | None
    ) -> tuple[Picture, Array]:
        """The picture, and per pixel the person that it shows, from 1; 0 for none."""
        scenery, draw = self._scenery, self._renderer.draw
        fine, light = camera.zoomed(SUPERSAMPLING), scenery.light
        picture, on_floor = draw(fine, scenery.floor, light)
        shaded = draw(fine, [light.shadow_of(mesh) for mesh in (*people, self._things)], light)[1]
        cv2.copyTo(cv2.convertScaleAbs(picture, alpha=1 - 0.85 * light.direct), shaded, picture)
        cv2.add(picture, (*scenery.overhead, 0), picture, (on_floor == 0).view(np.uint8))
        # A wearer's camera would see the inside of their head.
        people = [
            replace(mesh, triangles=mesh.triangles[:1] * 0) if person == wearer else mesh
            for person, mesh in enumerate(people)
        ]
        standing, labels = draw(fine, [*people, self._things, *scenery.walls], light)
        cv2.copyTo(standing, labels, picture)
        labels = labels[::SUPERSAMPLING, ::SUPERSAMPLING]
        small = cv2.resize(picture, camera.size, interpolation=cv2.INTER_AREA)
        return small, np.where(labels <= len(people), labels, 0)

    def _through_lens(self, name: str, camera: Pinhole, picture: Picture) -> Picture:
        """Adds the camera's colour cast, and blur that grows with how fast it turns."""
        turned = np.linalg.norm(camera.axes[2] - self._last_axes.get(name, camera.axes[2]))
        self._last_axes[name] = camera.axes[2]
        smear = round(float(turned) * self._world.scenario.fps * EXPOSURE_S * camera.focal / 2)
        blurred = cv2.blur(picture, (2 * smear + 1, 1))
        return cv2.transform(blurred, np.diag(self._casts[name]))

    def _true_people(self, name: str, camera: Pinhole, labels: Array) -> list[Record]:
        world, people = self._world, []
        whole_m2 = TOP_AREA_M2 if world.mounts[name].role == "top" else SIDE_AREA_M2
        for label in (np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1).tolist():
            pixels = labels == label
            depth = camera.depth(np.append(world.crowd.places[label - 1], 1.2))
            visible = min(
                float(np.count_nonzero(pixels) * (depth / camera.focal) ** 2 / whole_m2), 1
            )
            left, top, width, height = cv2.boundingRect(pixels.view(np.uint8))
            record = world.true_person(name, camera, label - 1, (left, top, width, height), visible)
            mask = Mask.of(pixels[top : top + height, left : left + width], left, top)
            people.append(record | {"mask": mask.in_picture(camera.size)})
        return people
