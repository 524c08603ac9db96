"""Reads a folder of rigged avatars and tiling textures."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from pygltflib import GLTF2

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError
from crossview_tools.simulation.mesh import Mesh

GLTF_TO_WORLD = [2, 0, 1]
GLTF_TYPES = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}


@dataclass(frozen=True)
class Avatar:
    """A person in T-pose. Parents come before their children."""

    mesh: Mesh
    joints: list[str]
    parents: list[int]
    joint_positions: Array
    weights: Array
    """(vertices, joints); each row adds up to 1."""

    def share(self, *suffixes: str) -> Array:
        """How far each vertex follows the joints whose names end so."""
        return self.weights[:, [name.endswith(suffixes) for name in self.joints]].sum(axis=1)


@dataclass(frozen=True)
class Assets:
    avatars: list[Avatar]
    textures: dict[str, Picture]

    def split(self) -> tuple["Assets", "Assets"]:
        """Assets to train on, and every sixth one held out to measure on."""

        def part(held_out: bool) -> Assets:
            return Assets(
                [a for i, a in enumerate(self.avatars) if (i % 6 == 1) == held_out],
                dict(t for i, t in enumerate(self.textures.items()) if (i % 6 == 1) == held_out),
            )

        return part(False), part(True)


def load_assets(folder: Path) -> Assets:
    avatars = sorted(folder.glob("avatars/*.glb"))
    textures = sorted(folder.glob("textures/*.jpg"))
    if min(len(avatars), len(textures)) < 2:
        raise InputError(f"{folder} needs at least two avatars/*.glb and two textures/*.jpg")
    return Assets(
        [load_avatar(path) for path in avatars],
        {path.stem: _decode(path.read_bytes()) for path in textures},
    )


def load_avatar(path: Path) -> Avatar:
    gltf = GLTF2.load(path)

    def view(index: int) -> bytes:
        span = gltf.bufferViews[index]
        return bytes(gltf.binary_blob()[span.byteOffset : span.byteOffset + span.byteLength])

    def read(index: int) -> Array:
        accessor = gltf.accessors[index]
        values = np.frombuffer(view(accessor.bufferView), GLTF_TYPES[accessor.componentType])
        return values.reshape(accessor.count, -1)

    nodes = [gltf.nodes[index] for index in gltf.skins[0].joints]
    parent_of = {child: joint for joint, node in enumerate(nodes) for child in node.children}
    parents = [parent_of.get(index, -1) for index in gltf.skins[0].joints]
    joint_positions = np.array([node.translation for node in nodes])[:, GLTF_TO_WORLD]
    for joint, parent in enumerate(parents[1:], start=1):
        joint_positions[joint] += joint_positions[parent]

    primitive = gltf.meshes[0].primitives[0]
    attributes = primitive.attributes
    positions = read(attributes.POSITION)[:, GLTF_TO_WORLD]
    weights = np.zeros((len(positions), len(nodes)), np.float32)
    rows = np.arange(len(positions))[:, None]
    np.add.at(weights, (rows, read(attributes.JOINTS_0)), read(attributes.WEIGHTS_0))
    mesh = Mesh(
        positions,
        read(attributes.NORMAL)[:, GLTF_TO_WORLD],
        read(primitive.indices).reshape(-1, 3).astype(np.int32),
        np.zeros((len(positions), 4)),
        read(attributes.TEXCOORD_0),
        _decode(view(gltf.images[0].bufferView)),
    )
    weights /= weights.sum(axis=1, keepdims=True)
    return Avatar(mesh, [node.name for node in nodes], parents, joint_positions, weights)


def _decode(jpeg: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))
