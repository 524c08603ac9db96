"""Draws meshes with headless OpenGL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import moderngl
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError, first_line
from crossview_lab.simulation.mesh import Mesh, rotation
from crossview_lab.simulation.pinhole import Pinhole

VERTEX_SHADER = """
#version 330
uniform vec3 eye; uniform mat3 axes; uniform vec4 lens;
in vec3 position; in vec3 normal; in vec2 uv; in vec4 paint;
out vec3 to_eye; out vec3 surface; out vec2 texel; out vec4 colour;
void main() {
    vec3 local = (position - eye) * axes;
    // Row 0 is the picture's top, so OpenGL's bottom-first read needs no flip.
    gl_Position = vec4(lens.xy * local.xy + lens.zw * local.z, local.z - 0.2, local.z);
    to_eye = eye - position; surface = normal; texel = uv; colour = paint;
}
"""
FRAGMENT_SHADER = """
#version 330
uniform sampler2D image; uniform vec3 sun; uniform vec2 strength; uniform float label;
in vec3 to_eye; in vec3 surface; in vec2 texel; in vec4 colour;
out vec4 pixel;
void main() {
    vec3 fine = texture(image, texel).rgb, coarse = textureLod(image, texel, 5.0).rgb;
    // Paint keeps the texture's folds and seams.
    float detail = clamp((fine.g + 0.08) / (coarse.g + 0.08), 0.65, 1.35);
    vec3 n = normalize(surface) * sign(dot(surface, to_eye) + 1e-6);
    float light = strength.x * (0.8 + 0.2 * n.z) + strength.y * max(dot(n, sun), 0.0);
    pixel = vec4(mix(fine, colour.rgb * detail, colour.a) * light, label);
}
"""


@dataclass(frozen=True)
class Light:
    towards_sun: Array
    ambient: float
    direct: float

    @classmethod
    def random(cls, rng: Generator) -> "Light":
        turn = rotation("z", rng.uniform(0, 360)) @ rotation("y", -rng.uniform(22, 80))
        direct = rng.uniform(0.05, 0.85)
        return cls(turn[:, 0], rng.uniform(0.85, 1.15) - 0.6 * direct, direct)

    def shadow_of(self, mesh: Mesh) -> Mesh:
        """The mesh flattened onto the ground along the sun's rays."""
        slant = self.towards_sun / self.towards_sun[2]
        return replace(mesh, positions=mesh.positions - mesh.positions[:, 2:] * slant)


class Renderer:
    def __init__(self) -> None:
        try:
            self._gl = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        except Exception as error:  # moderngl raises nothing more specific.
            raise InputError(
                f"no headless OpenGL ({first_line(error)}); on Debian or Ubuntu, "
                "install libegl1 libgl1 libgl1-mesa-dri"
            ) from error
        self._gl.gc_mode = "auto"
        self._gl.enable(moderngl.DEPTH_TEST)
        self._program = self._gl.program(VERTEX_SHADER, FRAGMENT_SHADER)
        self._target = self._gl.simple_framebuffer((1, 1))
        self._blank = np.full((1, 1, 3), 255, np.uint8)
        # Holding the array keeps its id from being reused.
        self._textures: dict[int, tuple[Picture, moderngl.Texture]] = {}

    @staticmethod
    @cache
    def shared() -> "Renderer":
        """Only one OpenGL context is current at a time, so a process keeps one."""
        return Renderer()

    def draw(self, camera: Pinhole, meshes: Sequence[Mesh], light: Light) -> tuple[Picture, Array]:
        """The picture, and per pixel the number of the mesh that it shows, from 1; 0 for none."""
        size = np.array(camera.size)
        if (size > self._target.size).any():
            width, height = np.maximum(size, self._target.size).tolist()
            self._target = self._gl.simple_framebuffer((width, height))
        viewport = (0, 0, *camera.size)
        self._target.viewport = viewport
        self._target.use()
        self._target.clear(viewport=viewport)
        self._program["eye"] = tuple(camera.position)
        self._program["axes"] = tuple(camera.axes.ravel())
        self._program["lens"] = (*(2 * camera.focal / size), *(2 * camera.centre / size - 1))
        self._program["sun"] = tuple(light.towards_sun)
        self._program["strength"] = (light.ambient, light.direct)
        for number, mesh in enumerate(meshes, start=1):
            self._program["label"] = number / 255
            self._texture(self._blank if mesh.texture is None else mesh.texture).use()
            vertices = np.hstack([mesh.positions, mesh.normals, mesh.uv, mesh.paint], dtype="f4")
            layout = (self._gl.buffer(vertices), "3f 3f 2f 4f", "position", "normal", "uv", "paint")
            triangles = self._gl.buffer(mesh.triangles.astype("i4"))
            self._gl.vertex_array(self._program, [layout], triangles).render()
        pixels = np.frombuffer(self._target.read(viewport, components=4), np.uint8)
        pixels = pixels.reshape(size[1], size[0], 4)
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.extractChannel(pixels, 3)

    def _texture(self, picture: Picture) -> moderngl.Texture:
        if id(picture) not in self._textures:
            texture = self._gl.texture((picture.shape[1], picture.shape[0]), 3, picture.tobytes())
            texture.build_mipmaps()
            self._textures[id(picture)] = (picture, texture)
        return self._textures[id(picture)][1]
