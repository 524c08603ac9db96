"""Dresses an avatar at random, so that thirty people stand for thousands."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array
from crossview_lab.simulation.avatar import Avatar
from crossview_lab.simulation.mesh import Mesh, ball, block, cylinder, joined

HAIR_COLOURS = np.array([[5, 5, 6], [12, 9, 7], [30, 20, 12], [70, 58, 36], [62, 62, 62]]) / 100


def cloth_colour(rng: Generator) -> Array:
    """Dark, pale, muted or bright, about as often as in a street."""
    kind = rng.random()
    if kind < 0.35:
        return rng.uniform(0.03, 0.16) + rng.uniform(0, 0.04, 3)
    if kind < 0.5:
        return rng.uniform(0.7, 0.92) + rng.uniform(0, 0.08, 3)
    if kind < 0.75:
        return rng.uniform(0.12, 0.55) + rng.uniform(0, 0.2, 3)
    return rng.random(3) ** 1.5


def dress(avatar: Avatar, rng: Generator, dark: bool = False) -> Avatar:
    """Repaints clothes and hair, pads a coat, and may add headwear, glasses or a backpack."""
    rest = avatar.mesh.positions
    paint = avatar.mesh.paint.copy()
    padding = np.zeros(len(rest))
    head = avatar.share("Head") > 0.5
    ahead, _, above = (rest - avatar.joint_positions[avatar.joints.index("Head")]).T
    covered = (avatar.share("Head", "Neck", "Hand") < 0.4) & (rest[:, 2] > 0.09)
    bare = np.zeros(len(rest), bool)
    if not dark and rng.random() < 0.3:
        bare = covered & (abs(rest[:, 1]) > rng.uniform(0.2, 0.45))
        bare |= covered & (rest[:, 2] < rng.uniform(-0.4, 0.7))
    clothed = covered & ~bare
    hem = rng.uniform(0.55, 0.8) if rng.random() < 0.25 else rng.uniform(0.85, 1.0)

    def cover(region: Array, colour: Array, thickness: float = 0) -> None:
        paint[region] = np.append(colour, 1)
        padding[region] = thickness

    def cloth() -> Array:
        return rng.uniform(0.04, 0.14) + rng.uniform(0, 0.03, 3) if dark else cloth_colour(rng)

    coat = cloth()
    if dark or rng.random() < 0.85:
        torso = clothed & (rest[:, 2] > hem)
        cover(torso, coat, rng.uniform(0, 0.045) * (rng.random() < 0.6))
        cover(clothed & ~torso, cloth() * rng.uniform(0.4, 1), rng.uniform(0, 0.015))
        if rng.random() < 0.3:
            cover(torso & (np.sin(rest @ rng.normal(0, 14, 3)) > 0.4), cloth(), 0.01)
    cover(bare, avatar.skin_colour())
    if rng.random() < 0.5:
        cover(rest[:, 2] <= 0.09, cloth())

    headwear = rng.random()
    if headwear < 0.3:
        hairline = 0.6 * ahead + rng.uniform(0.02, 0.07)
        cover(head & (above > hairline), rng.choice(HAIR_COLOURS), rng.uniform(0, 0.015))
    elif headwear < 0.42:
        cover(head & (above > 0.3 * ahead + 0.08), cloth(), 0.018)
    elif headwear < 0.48:
        cover((avatar.share("Head", "Neck") > 0.4) & ((ahead < 0.06) | (above > 0.13)), coat, 0.03)
    if rng.random() < 0.06:
        cover(head & (ahead > 0.05) & (above < 0.05), cloth())

    if rng.random() < 0.1:
        cover(head & (ahead > 0.05) & (above < 0.015), rng.choice(HAIR_COLOURS), 0.004)

    # Trunks range from slim to stout.
    belly = np.exp(-(((rest[:, 2] - 1.05) / 0.3) ** 2)) * covered * (abs(rest[:, 1]) < 0.25)
    padding += belly * rng.exponential(0.015)
    padded = rest + avatar.mesh.normals * padding[:, None]
    dressed = replace(avatar, mesh=replace(avatar.mesh, positions=padded, paint=paint))
    if rng.random() < 0.15:
        pack = ball(1, cloth())
        pack = replace(pack, positions=pack.positions * (0.13, 0.18, 0.26) + (-0.19, 0, 1.22))
        dressed = _attach(dressed, pack, "Spine2")
    eyes = rest[head & (abs(above - 0.075) < 0.02)]
    if len(eyes) and rng.random() < 0.12:
        brow = np.array([eyes[:, 0].max() - 0.008, 0, eyes[:, 2].mean() - 0.015])
        lenses = block((0.012, 0.135, rng.uniform(0.008, 0.035)), (0.05, 0.05, 0.05))
        dressed = _attach(dressed, lenses.moved(brow), "Head")
    if len(eyes) and 0.3 <= headwear < 0.38:
        brim = cylinder(rng.uniform(0.09, 0.17), 0.01, paint[head][above[head].argmax(), :3])
        centre = (rng.choice([0.01, 0.08]), 0, eyes[:, 2].mean() + 0.04)
        dressed = _attach(dressed, brim.moved(centre), "Head")
    return dressed


def _attach(avatar: Avatar, item: Mesh, joint: str) -> Avatar:
    weights = np.zeros((len(item.positions), len(avatar.joints)), np.float32)
    weights[:, avatar.joints.index(joint)] = 1
    return replace(
        avatar, mesh=joined([avatar.mesh, item]), weights=np.vstack([avatar.weights, weights])
    )
