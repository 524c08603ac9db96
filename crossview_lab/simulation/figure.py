"""A simple built-in person, for scenes without a folder of avatars."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from crossview_core.arrays import Array
from crossview_lab.simulation.avatar import Avatar
from crossview_lab.simulation.mesh import Mesh, ball, joined
from crossview_lab.simulation.outfit import HAIR_COLOURS, cloth_colour

# Name: parent, and position in the T-pose.
TRUNK = {
    "Hips": ("", (0, 0, 0.97)),
    "Spine": ("Hips", (0, 0, 1.07)),
    "Spine2": ("Spine", (0, 0, 1.3)),
    "Neck": ("Spine2", (0, 0, 1.49)),
    "Head": ("Neck", (0, 0, 1.57)),
}
LEFT_LIMBS = {
    "Shoulder": ("Spine2", (0, 0.05, 1.45)),
    "Arm": ("Shoulder", (0, 0.19, 1.45)),
    "ForeArm": ("Arm", (0, 0.47, 1.45)),
    "Hand": ("ForeArm", (0, 0.72, 1.45)),
    "UpLeg": ("Hips", (0, 0.09, 0.92)),
    "Leg": ("UpLeg", (0, 0.09, 0.5)),
    "Foot": ("Leg", (0, 0.09, 0.08)),
}
DARKEST_SKIN, PALEST_SKIN = np.array([0.25, 0.15, 0.1]), np.array([0.93, 0.76, 0.66])


def simple_figure(rng: Generator) -> Avatar:
    skin = DARKEST_SKIN + rng.random() * (PALEST_SKIN - DARKEST_SKIN)
    shirt, trousers, hair = cloth_colour(rng), 0.6 * cloth_colour(rng), rng.choice(HAIR_COLOURS)
    skeleton: dict[str, tuple[str, ArrayLike]] = dict(TRUNK)
    parts = [
        ("Hips", _lump((0, 0, 0.95), (0.12, 0.18, 0.17), trousers)),
        ("Spine", _lump((0, 0, 1.17), (0.12, 0.18, 0.28), shirt)),
        ("Spine2", _lump((0, 0, 1.36), (0.12, 0.21, 0.15), shirt)),
        ("Neck", _lump((0, 0, 1.53), (0.05, 0.05, 0.09), skin)),
        ("Head", _lump((0.02, 0, 1.64), (0.095, 0.08, 0.115), skin)),
        ("Head", _lump((-0.005, 0, 1.665), (0.1, 0.088, 0.1), hair)),
        ("Head", _lump((0.112, 0, 1.625), (0.022, 0.014, 0.024), skin)),
        ("Head", _lump((0.097, 0, 1.585), (0.008, 0.024, 0.006), skin * (0.8, 0.5, 0.5))),
    ]
    for side, sign in (("Left", 1), ("Right", -1)):
        mirror = np.array([1, sign, 1])
        for name, (parent, position) in LEFT_LIMBS.items():
            skeleton[side + name] = (
                parent if parent in TRUNK else side + parent,
                mirror * position,
            )
        parts += [
            (joint if joint in TRUNK else side + joint, _lump(mirror * centre, radii, colour))
            for joint, centre, radii, colour in (
                ("Head", (0.1, 0.033, 1.655), (0.01, 0.014, 0.009), np.zeros(3)),
                ("Arm", (0, 0.33, 1.45), (0.055, 0.2, 0.055), shirt),
                ("ForeArm", (0, 0.59, 1.45), (0.044, 0.18, 0.044), shirt),
                ("Hand", (0, 0.79, 1.45), (0.04, 0.08, 0.022), skin),
                ("UpLeg", (0, 0.09, 0.72), (0.09, 0.088, 0.32), trousers),
                ("Leg", (0, 0.09, 0.31), (0.065, 0.062, 0.3), trousers),
                ("Foot", (0.05, 0.09, 0.04), (0.13, 0.05, 0.04), np.full(3, 0.1)),
            )
        ]
    joints = list(skeleton)
    owners = np.concatenate([[joints.index(joint)] * len(part.positions) for joint, part in parts])
    return Avatar(
        joined([part for _, part in parts]),
        joints,
        [joints.index(parent) if parent else -1 for parent, _ in skeleton.values()],
        np.array([position for _, position in skeleton.values()], float),
        np.eye(len(joints), dtype=np.float32)[owners],
    )


def _lump(centre: ArrayLike, radii: ArrayLike, colour: Array) -> Mesh:
    unit = ball(1, colour)
    return replace(unit, positions=unit.positions * radii, normals=unit.positions).moved(centre)
