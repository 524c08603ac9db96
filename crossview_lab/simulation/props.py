"""Street furniture: what a detector must learn is not a person."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from crossview_lab.simulation.mesh import (
    Mesh,
    ball,
    block,
    cylinder,
    flat_faces,
    joined,
    lathe,
    rotation,
)
from crossview_lab.simulation.outfit import cloth_colour


def random_prop(rng: Generator) -> Mesh:
    build = (_bin, _crate, _bench, _lamp, _planter, _cone, _bush, _sign)[rng.integers(8)]
    return build(rng).moved(turn=rotation("z", rng.uniform(0, 360)))


def car(rng: Generator) -> Mesh:
    """A toy one, since a distant car is as small as a near person."""
    length, paint, dark = rng.uniform(3.8, 5), cloth_colour(rng), np.full(3, rng.uniform(0.03, 0.2))
    cabin = rng.uniform(0.4, 0.65) * length
    parts = [
        block((length, 1.75, 0.65), paint).moved((0, 0, 0.25)),
        block((cabin, 1.6, 0.5), dark).moved((-0.3, 0, 0.9)),
        block((0.7 * cabin, 1.5, 0.06), paint).moved((-0.3, 0, 1.4)),
        *(
            ball(0.35, (0.04,) * 3).moved((x * length, y, 0.35))
            for x in (-0.3, 0.3)
            for y in (-0.7, 0.7)
        ),
    ]
    whole = joined(parts).moved(turn=rotation("z", rng.uniform(0, 360)))
    return replace(whole, positions=whole.positions * rng.uniform(0.2, 0.7))


def tree(rng: Generator) -> Mesh:
    crown = _bush(rng)
    crown = replace(crown, positions=crown.positions * 4)
    return joined([cylinder(0.15, 3.5, (0.3, 0.22, 0.15)), crown.moved((0, 0, 2.5))])


def _bin(rng: Generator) -> Mesh:
    radius, height = rng.uniform(0.12, 0.4), rng.uniform(0.4, 1.2)
    lid = cylinder(radius * rng.uniform(0.6, 1.1), 0.06, cloth_colour(rng))
    return joined([cylinder(radius, height, cloth_colour(rng)), lid.moved((0, 0, height))])


def _crate(rng: Generator) -> Mesh:
    return block(rng.uniform((0.2, 0.2, 0.05), (0.9, 1.3, 1.3)), cloth_colour(rng))


def _bench(rng: Generator) -> Mesh:
    length, wood, iron = rng.uniform(0.5, 2), cloth_colour(rng), cloth_colour(rng)
    slats = [block((0.13, length, 0.04), wood).moved((x, 0, 0.45)) for x in (-0.16, 0, 0.16)]
    legs = [block((0.45, 0.06, 0.45), iron).moved((0, y * length, 0)) for y in (-0.4, 0.4)]
    return joined([*slats, *legs, block((0.04, length, 0.3), wood).moved((-0.26, 0, 0.6))])


def _lamp(rng: Generator) -> Mesh:
    height, iron, shade = rng.uniform(1.5, 4), cloth_colour(rng), cloth_colour(rng)
    top = ball(rng.uniform(0.12, 0.4), shade)
    if rng.random() < 0.5:
        top = block(rng.uniform((0.1, 0.3, 0.1), (0.4, 0.9, 0.5)), shade)
    foot = cylinder(rng.uniform(0.08, 0.2), rng.uniform(0.1, 0.8), iron)
    return joined([cylinder(0.05, height, iron), foot, top.moved((0, 0, height))])


def _sign(rng: Generator) -> Mesh:
    height = rng.uniform(0.5, 2)
    board = block(rng.uniform((0.03, 0.25, 0.25), (0.2, 0.7, 0.8)), cloth_colour(rng))
    post = cylinder(rng.uniform(0.03, 0.1), height, cloth_colour(rng))
    return joined([post, board.moved((0, 0, height))])


def _planter(rng: Generator) -> Mesh:
    side = rng.uniform(0.4, 1.1)
    return joined([block((side, side, 0.5), cloth_colour(rng)), _bush(rng).moved((0, 0, 0.4))])


def _cone(rng: Generator) -> Mesh:
    profile = [(rng.uniform(0.15, 0.6), 0), (0, rng.uniform(0.3, 0.9))]
    return lathe(profile, int(rng.integers(4, 14)), cloth_colour(rng))


def _bush(rng: Generator) -> Mesh:
    radius = rng.uniform(0.2, 0.6)
    centres = rng.normal(0, radius / 2.2, (150, 1, 3)) + (0, 0, radius)
    leaves = centres + rng.normal(0, radius * rng.uniform(0.1, 0.3), (150, 3, 3))
    return flat_faces(leaves, np.array([rng.uniform(0.1, 0.6), 0.45, 0.12]) * rng.uniform(0.4, 1.3))
