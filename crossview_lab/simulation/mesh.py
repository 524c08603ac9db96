"""Triangle meshes, and the few solids that props are built from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from crossview_core.arrays import Array, Picture


@dataclass(frozen=True)
class Mesh:
    positions: Array
    normals: Array
    triangles: Array
    paint: Array
    """Per vertex: a colour in 0..1, and how far it replaces the texture's."""
    uv: Array
    texture: Picture | None = None

    def moved(self, offset: ArrayLike = (0, 0, 0), turn: Array | None = None) -> "Mesh":
        turn = np.eye(3) if turn is None else turn
        return replace(
            self,
            positions=self.positions @ turn.T + np.asarray(offset),
            normals=self.normals @ turn.T,
        )


def rotation(axis: str, degrees: float) -> Array:
    return cv2.Rodrigues(np.eye(3)["xyz".index(axis)] * np.radians(degrees))[0]


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh with the first one's texture."""
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.positions for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([m.triangles + start for m, start in zip(meshes, starts, strict=True)]),
        np.concatenate([mesh.paint for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
        meshes[0].texture,
    )


def flat_faces(corners: Array, colour: ArrayLike) -> Mesh:
    """A mesh of one colour from (triangles, 3, 3) corners."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    count = 3 * len(corners)
    return Mesh(
        corners.reshape(-1, 3),
        np.repeat(normals + 1e-9, 3, axis=0),
        np.arange(count).reshape(-1, 3),
        np.tile(np.append(colour, 1.0), (count, 1)),
        np.zeros((count, 2)),
    )


def lathe(profile: Sequence[tuple[float, float]], sides: int, colour: ArrayLike) -> Mesh:
    """The solid swept by turning (radius, height) points about the z axis."""
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    rings = np.array(
        [np.c_[r * np.cos(angles), r * np.sin(angles), np.full(sides + 1, z)] for r, z in profile]
    )
    a, b, c, d = rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]
    return flat_faces(np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3), colour)


def cylinder(radius: float, height: float, colour: ArrayLike, sides: int = 14) -> Mesh:
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], sides, colour)


def ball(radius: float, colour: ArrayLike) -> Mesh:
    arc = np.linspace(0, np.pi, 8)
    return lathe([(radius * np.sin(a), -radius * np.cos(a)) for a in arc], 12, colour)


def block(size: ArrayLike, colour: ArrayLike) -> Mesh:
    """A cuboid that stands on the origin."""
    cube = cylinder(0.5**0.5, 1, colour, sides=4)
    return replace(cube, positions=cube.positions * size)


def sheet(width: float, depth: float, texture: Picture, tile_m: float) -> Mesh:
    """A level, textured rectangle centred on the origin."""
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (width, depth, 0) / 2
    flat = flat_faces(corners[[[0, 1, 2], [0, 2, 3]]], (1, 1, 1))
    return replace(flat, paint=flat.paint * 0, uv=flat.positions[:, :2] / tile_m, texture=texture)
