"""Composes labelled pictures of people seen from above."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Box, Picture
from crossview_tools.simulation.assets import Assets
from crossview_tools.simulation.renderer import Renderer
from crossview_tools.training.canvas import background, degrade, paste, placement
from crossview_tools.training.cutouts import SHADOW_SHRINK, TOP_PIXELS_PER_M, Cutout, CutoutStudio

NEAREST_NEIGHBOUR_M = 0.5


@dataclass(frozen=True)
class TopLabel:
    box: Box
    mask: Array
    head_deg: float
    torso_deg: float


class TopPictures:
    def __init__(self, assets: Assets, renderer: Renderer, rng: Generator, cutouts: int) -> None:
        studio = CutoutStudio(assets, renderer, rng)
        self._people = [studio.person_from_above() for _ in range(cutouts)]
        self._props = [studio.prop_from_above() for _ in range(cutouts // 3 + 1)]
        self._textures = [cv2.pyrDown(texture) for texture in assets.textures.values()]
        self._rng = rng

    def compose(self, side: int, pixels_per_m: float) -> tuple[Picture, list[TopLabel]]:
        rng = self._rng
        canvas = background(self._textures, (side, side), rng)
        people = int(rng.integers(0, min(8, 2 + int((side / pixels_per_m) ** 2 / 2))))
        spots = self._spots(side, people + int(rng.integers(0, 5)), pixels_per_m)
        placed = []
        for index, spot in enumerate(spots):
            pool = self._people if index < people else self._props
            cutout, turn = pool[rng.integers(len(pool))], rng.uniform(0, 360)
            scale = pixels_per_m / TOP_PIXELS_PER_M * rng.uniform(0.92, 1.08)
            middle = np.array(cutout.rgba.shape[1::-1]) / 2
            placed.append((cutout, placement(middle, spot, scale, turn), turn))
        if rng.random() < 0.7:
            self._cast_shadows(canvas, [(cutout, transform) for cutout, transform, _ in placed])

        # Props go down first, so that only people hide people.
        coverages = [paste(canvas, c.rgba, transform) > 127 for c, transform, _ in placed[::-1]]
        labels, hidden = [], np.zeros((side, side), bool)
        for (cutout, _, turn), coverage in zip(placed[:people], coverages[::-1], strict=False):
            mask = coverage & ~hidden
            hidden |= coverage
            if mask.sum() > 0.02 * pixels_per_m**2:
                left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
                box = (left, top, width, height)
                labels.append(TopLabel(box, mask, cutout.head_deg + turn, cutout.torso_deg + turn))
        return degrade(canvas, rng), labels

    def _spots(self, side: int, count: int, pixels_per_m: float) -> list[Array]:
        """Random places, some of them shoulder to shoulder."""
        spots: list[Array] = []
        for _ in range(4 * count):
            spot = self._rng.uniform(0, side, 2)
            if spots and self._rng.random() < 0.3:
                spot = np.clip(spots[-1] + self._rng.normal(0, 0.6 * pixels_per_m, 2), 0, side)
            gaps = [np.hypot(*(spot - other)) / pixels_per_m for other in spots]
            if min(gaps, default=np.inf) > NEAREST_NEIGHBOUR_M:
                spots.append(spot)
        return spots[:count]

    def _cast_shadows(self, canvas: Picture, placed: list[tuple[Cutout, Array]]) -> None:
        """Includes a stray shadow, whose owner is out of the picture."""
        rng = self._rng
        if placed:
            elsewhere = placed[0][1] + np.c_[np.zeros((2, 2)), rng.normal(0, len(canvas) / 2, 2)]
            placed = [*placed, (self._people[rng.integers(len(self._people))], elsewhere)]
        shade = np.zeros(canvas.shape[:2], np.uint8)
        for cutout, transform in placed:
            assert cutout.shadow is not None and cutout.shadow_foot is not None
            linear = transform[:, :2] * SHADOW_SHRINK
            shift = transform @ np.append(cutout.foot, 1) - linear @ cutout.shadow_foot
            layer = cv2.warpAffine(cutout.shadow, np.c_[linear, shift], shade.shape)
            shade = np.maximum(shade, layer)
        soft = cv2.GaussianBlur(shade, (0, 0), np.exp(rng.uniform(-1, 1.2)))
        darkness = rng.uniform(0.15, 0.85) * np.array([1, 0.97, rng.uniform(0.8, 1)], np.float32)
        canvas[:] = canvas * (1 - soft[..., None] * (darkness / np.float32(255)))
