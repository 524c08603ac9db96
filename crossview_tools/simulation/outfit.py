"""Dresses an avatar at random, so that thirty people stand for thousands."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array
from crossview_tools.simulation.assets import Avatar
from crossview_tools.simulation.mesh import Mesh, ball, joined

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


def dress(avatar: Avatar, rng: Generator) -> Avatar:
    """Repaints clothes and hair, pads a coat, and may add a hat, hood, face mask or backpack."""
    rest = avatar.mesh.positions
    paint = np.zeros((len(rest), 4))
    padding = np.zeros(len(rest))
    head = avatar.share("Head") > 0.5
    ahead, _, above = (rest - avatar.joint_positions[avatar.joints.index("Head")]).T
    clothed = (avatar.share("Head", "Neck", "Hand") < 0.4) & (rest[:, 2] > 0.09)
    hem = rng.uniform(0.55, 0.8) if rng.random() < 0.25 else rng.uniform(0.85, 1.0)

    def cover(region: Array, colour: Array, thickness: float = 0) -> None:
        paint[region] = np.append(colour, 1)
        padding[region] = thickness

    coat = cloth_colour(rng)
    if rng.random() < 0.85:
        torso = clothed & (rest[:, 2] > hem)
        cover(torso, coat, rng.uniform(0, 0.045) * (rng.random() < 0.6))
        cover(clothed & ~torso, cloth_colour(rng) * rng.uniform(0.4, 1), rng.uniform(0, 0.015))
        if rng.random() < 0.3:
            cover(torso & (np.sin(rest @ rng.normal(0, 14, 3)) > 0.4), cloth_colour(rng), 0.01)
    if rng.random() < 0.5:
        cover(rest[:, 2] <= 0.09, cloth_colour(rng))

    headwear = rng.random()
    if headwear < 0.3:
        hairline = 0.6 * ahead + rng.uniform(0.02, 0.07)
        cover(head & (above > hairline), rng.choice(HAIR_COLOURS), rng.uniform(0, 0.015))
    elif headwear < 0.42:
        cover(head & (above > 0.3 * ahead + 0.08), cloth_colour(rng), 0.018)
    elif headwear < 0.48:
        cover((avatar.share("Head", "Neck") > 0.4) & ((ahead < 0.06) | (above > 0.13)), coat, 0.03)
    if rng.random() < 0.06:
        cover(head & (ahead > 0.05) & (above < 0.05), cloth_colour(rng))

    padded = rest + avatar.mesh.normals * padding[:, None]
    dressed = replace(avatar, mesh=replace(avatar.mesh, positions=padded, paint=paint))
    if rng.random() < 0.15:
        pack = ball(1, cloth_colour(rng))
        pack = replace(pack, positions=pack.positions * (0.13, 0.18, 0.26) + (-0.19, 0, 1.22))
        dressed = _attach(dressed, pack, "Spine2")
    return dressed


def _attach(avatar: Avatar, item: Mesh, joint: str) -> Avatar:
    weights = np.zeros((len(item.positions), len(avatar.joints)), np.float32)
    weights[:, avatar.joints.index(joint)] = 1
    return replace(
        avatar, mesh=joined([avatar.mesh, item]), weights=np.vstack([avatar.weights, weights])
    )
