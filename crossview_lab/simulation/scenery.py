"""What stands around a simulated crowd: a town square, or a room."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_lab.simulation.mesh import Mesh, block, joined, rotation, sheet
from crossview_lab.simulation.outfit import cloth_colour
from crossview_lab.simulation.props import random_prop, tree
from crossview_lab.simulation.renderer import Light
from crossview_lab.simulation.world import World

WALL_HEIGHT_M = 3.4
CLEAR_OF_CAMERAS_DEG = 25


@dataclass(frozen=True)
class Scenery:
    floor: list[Mesh]
    """Takes shadows."""
    things: Mesh
    """Casts them."""
    walls: list[Mesh]
    overhead: tuple[int, int, int]
    """The colour of the sky or the ceiling."""
    light: Light


def build_scenery(world: World, textures: list[Picture], rng: Generator) -> Scenery:
    ground, wall = (textures[index] for index in rng.integers(len(textures), size=2))
    reach = world.half_room
    floor = [sheet(400, 400, ground, tile_m=4)]
    floor += [
        _placed(block((*rng.uniform(0.1, 0.6, 2), 0.004), cloth_colour(rng)), distance, angle)
        for distance, angle in rng.uniform((0, 0), (reach[0], 360), (10, 2))
    ]
    fixed = np.array([m.around_deg + 180 for m in world.mounts.values() if m.role == "fixed"])
    angles = [
        angle
        for angle in rng.uniform(0, 360, 16)
        if (np.cos(np.radians(angle - fixed)) < np.cos(np.radians(CLEAR_OF_CAMERAS_DEG))).all()
    ]
    things = [block((0.1, 0.1, 0.01), (0.2, 0.2, 0.2))]
    things += [_placed(random_prop(rng), _rim(reach, angle) - 0.4, angle) for angle in angles]
    turn = rotation("z", rng.uniform(0, 360))
    if world.scenario.indoors:
        light = Light((turn @ rotation("y", -78))[:, 0], ambient=0.9, direct=0.25)
        return Scenery(floor, joined(things), _walls(reach, wall, rng), (226, 224, 218), light)

    outskirts = 2.2 * world.crowd.radius + 3
    things += [_placed(tree(rng), outskirts + rng.uniform(0, 4), angle) for angle in angles[::2]]
    things += [_placed(_house(rng), outskirts + rng.uniform(11, 17), a) for a in range(0, 360, 30)]
    light = Light((turn @ rotation("y", -rng.uniform(40, 65)))[:, 0], ambient=0.75, direct=0.5)
    return Scenery(floor, joined(things), [], (186, 208, 236), light)


def _placed(mesh: Mesh, distance: float, angle: float) -> Mesh:
    return mesh.moved((distance, 0, 0)).moved(turn=rotation("z", angle))


def _rim(half_sides: Array, angle: float) -> float:
    return float(min(half_sides / (abs(rotation("z", angle)[:2, 0]) + 1e-9)))


def _walls(half_sides: Array, texture: Picture, rng: Generator) -> list[Mesh]:
    """Seen from inside, with a doorway in the middle of the wall that people leave through."""
    upright = rotation("z", 90) @ rotation("x", 90)
    walls = []
    for quarter, (distance, half) in enumerate(2 * [half_sides, half_sides[::-1]]):
        doorway = 0.8 * (quarter == 3)
        for side in (-1, 1):
            centre = (0, side * (half + doorway) / 2, WALL_HEIGHT_M / 2)
            wall = sheet(half - doorway, WALL_HEIGHT_M, texture, 3).moved(centre, upright)
            poster = block((0.06, *rng.uniform(0.5, 1.1, 2)), cloth_colour(rng)).moved(centre)
            walls.append(_placed(joined([wall, poster]), distance, 90 * quarter))
    return [joined(walls)]


def _house(rng: Generator) -> Mesh:
    width, floors = rng.uniform(9, 13), int(rng.integers(2, 5))
    walls = block((6, width, 3 * floors), rng.uniform(0.45, 0.75) + rng.uniform(0, 0.2, 3))
    windows = [
        block((0.1, 1.1, 1.4), (0.2, 0.27, 0.35)).moved((-3, across, 3 * floor + 1))
        for floor in range(floors)
        for across in np.linspace(-0.36, 0.36, 4) * width
    ]
    return joined([walls, *windows])
