"""Reads a rigged person in T-pose from uncompressed binary glTF."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pygltflib import GLTF2
from scipy.spatial.transform import Rotation

from crossview_core.arrays import Array, Picture
from crossview_core.inputs.image_messages import decode_picture
from crossview_lab.simulation.avatar import Avatar
from crossview_lab.simulation.mesh import Mesh, joined

LIMBS = ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")
JOINTS = ["Hips", "Spine", "Spine2", "Neck", "Head"]
JOINTS += [side + limb for side in ("Left", "Right") for limb in LIMBS]
"""The joints that poses bend. Every other one moves with its nearest ancestor among these."""
GLTF_TO_WORLD = [2, 0, 1]
NUMBERS = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
TEXTURE_HEIGHT = 1024


def load_avatar(path: Path) -> Avatar:
    file = _File(path)
    meshes, weights, images = [], [], []
    for node in file.gltf.nodes:
        if node.mesh is not None and "Teeth" not in (node.name or ""):
            for primitive in file.gltf.meshes[node.mesh].primitives:
                mesh, shares = file.skinned(primitive, file.gltf.skins[node.skin])
                meshes.append(mesh)
                weights.append(shares)
                images.append(file.image_of(primitive))
    # All textures go side by side into one.
    distinct = sorted(set(images))
    meshes = [
        replace(mesh, uv=(mesh.uv + (distinct.index(image), 0)) / (len(distinct), 1))
        for mesh, image in zip(meshes, images, strict=True)
    ]
    whole = replace(joined(meshes), texture=file.atlas(distinct))
    nodes = [[node.name for node in file.gltf.nodes].index(name) for name in JOINTS]
    parents = [-1] + [file.joint_of(file.parents[node]) for node in nodes[1:]]
    places = np.array([file.world(node)[:3, 3] for node in nodes])[:, GLTF_TO_WORLD]
    return Avatar(whole, JOINTS, parents, places, np.vstack(weights))


class _File:
    def __init__(self, path: Path) -> None:
        self.gltf = GLTF2.load(path)
        if "EXT_meshopt_compression" in self.gltf.extensionsUsed:
            raise ValueError("it is compressed")
        self._blob = self.gltf.binary_blob()
        self.parents = {
            child: i for i, node in enumerate(self.gltf.nodes) for child in node.children
        }
        self._worlds: dict[int, Array] = {}

    def world(self, index: int) -> Array:
        if index not in self._worlds:
            node, local = self.gltf.nodes[index], np.eye(4)
            turn = Rotation.from_quat(node.rotation or (0, 0, 0, 1)).as_matrix()
            local[:3] = np.c_[turn * (node.scale or 1), node.translation or (0, 0, 0)]
            above = self.world(self.parents[index]) if index in self.parents else np.eye(4)
            self._worlds[index] = above @ local
        return self._worlds[index]

    def joint_of(self, index: int) -> int:
        name = self.gltf.nodes[index].name
        return JOINTS.index(name) if name in JOINTS else self.joint_of(self.parents[index])

    def skinned(self, primitive: Any, skin: Any) -> tuple[Mesh, Array]:
        """The primitive in the file's own pose, and its weights over JOINTS."""
        attributes = primitive.attributes
        bones, shares = self._read(attributes.JOINTS_0), self._read(attributes.WEIGHTS_0) * 1.0
        shares /= shares.sum(axis=1, keepdims=True)
        unbind = self._read(skin.inverseBindMatrices).reshape(-1, 4, 4).swapaxes(1, 2)
        matrices = np.array([self.world(node) for node in skin.joints]) @ unbind
        blended = np.einsum("vk,vkab->vab", shares, matrices[bones])[:, GLTF_TO_WORLD]
        positions, normals = (
            np.einsum("vab,vb->va", blended[..., :3], self._read(index))
            for index in (attributes.POSITION, attributes.NORMAL)
        )
        weights = np.zeros((len(bones), len(JOINTS)), np.float32)
        joints = np.array([self.joint_of(node) for node in skin.joints])[bones]
        np.add.at(weights, (np.arange(len(bones))[:, None], joints), shares)
        mesh = Mesh(
            positions + blended[..., 3],
            normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9),
            self._read(primitive.indices).reshape(-1, 3).astype(np.int32),
            np.zeros((len(bones), 4)),
            self._read(attributes.TEXCOORD_0),
        )
        return mesh, weights

    def image_of(self, primitive: Any) -> int:
        colours = self.gltf.materials[primitive.material].pbrMetallicRoughness.baseColorTexture
        texture = self.gltf.textures[colours.index]
        return int(texture.extensions.get("EXT_texture_webp", {}).get("source", texture.source))

    def atlas(self, images: list[int]) -> Picture:
        spans = [self.gltf.bufferViews[self.gltf.images[image].bufferView] for image in images]
        pictures = [
            decode_picture(self._blob[span.byteOffset :][: span.byteLength], "its texture")
            for span in spans
        ]
        size = (TEXTURE_HEIGHT * pictures[0].shape[1] // pictures[0].shape[0], TEXTURE_HEIGHT)
        return np.hstack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pictures])

    def _read(self, index: int) -> Array:
        accessor = self.gltf.accessors[index]
        span, number = self.gltf.bufferViews[accessor.bufferView], NUMBERS[accessor.componentType]
        width, size = WIDTHS[accessor.type], np.dtype(number).itemsize
        start, stride = (
            span.byteOffset + (accessor.byteOffset or 0),
            span.byteStride or width * size,
        )
        return np.ndarray((accessor.count, width), number, self._blob, start, (stride, size))
