"""Composes labelled pictures of people seen from above."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Box, Picture
from crossview_lab.simulation.assets import Assets
from crossview_lab.training.backgrounds import Backgrounds, overhang
from crossview_lab.training.canvas import degrade, paste, placement
from crossview_lab.training.cutouts import SHADOW_SHRINK, TOP_PIXELS_PER_M, Cutout, CutoutStudio

NEAREST_NEIGHBOUR_M = 0.5
TILTED_SHARE = 0.25


@dataclass(frozen=True)
class TopLabel:
    box: Box
    mask: Array
    foot: Array
    head_deg: float
    torso_deg: float


class TopPictures:
    def __init__(self, assets: Assets, rng: Generator, cutouts: int) -> None:
        studio = CutoutStudio(assets, rng)
        counts = {False: cutouts, True: int(cutouts * TILTED_SHARE / (1 - TILTED_SHARE)) + 1}
        self._people = {
            t: [studio.person_from_above(t) for _ in range(n)] for t, n in counts.items()
        }
        self._props = {
            t: [studio.prop_from_above(t) for _ in range(n // 3 + 1)] for t, n in counts.items()
        }
        self.backgrounds = Backgrounds(assets)

    def compose(
        self, side: int, pixels_per_m: float, rng: Generator
    ) -> tuple[Picture, list[TopLabel]]:
        canvas = self.backgrounds.draw((side, side), rng)
        tilted = bool(rng.random() < TILTED_SHARE)
        people = int(rng.integers(0, min(6, 2 + int((side / pixels_per_m) ** 2 / 2))))
        spots = self._spots(side, people + int(rng.integers(0, 5)), pixels_per_m, rng)
        placed = []
        for index, spot in enumerate(spots):
            pool = (self._people if index < people else self._props)[tilted]
            cutout = pool[rng.integers(len(pool))]
            turn = rng.normal(0, 7) if tilted else rng.uniform(0, 360)
            scale = pixels_per_m / TOP_PIXELS_PER_M * rng.uniform(0.92, 1.08)
            middle = np.array(cutout.rgba.shape[1::-1]) / 2
            placed.append((cutout, placement(middle, spot, scale, turn), turn))
        if rng.random() < 0.7:
            self._cast_shadows(
                canvas, [(cutout, transform) for cutout, transform, _ in placed], rng
            )

        # Props go down first, so that only people hide people.
        coverages = [paste(canvas, c.rgba, transform) > 127 for c, transform, _ in placed[::-1]]
        labels, hidden = [], np.zeros((side, side), bool)
        for (cutout, transform, turn), coverage in zip(
            placed[:people], coverages[::-1], strict=False
        ):
            mask = coverage & ~hidden
            hidden |= coverage
            if mask.sum() > 0.02 * pixels_per_m**2:
                left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
                foot = transform @ np.append(cutout.foot, 1)
                angles = (cutout.head_deg + turn, cutout.torso_deg + turn)
                labels.append(TopLabel((left, top, width, height), mask, foot, *angles))
        return degrade(overhang(canvas, rng), rng), labels

    def _spots(self, side: int, count: int, pixels_per_m: float, rng: Generator) -> list[Array]:
        """Random places, some of them shoulder to shoulder."""
        spots: list[Array] = []
        for _ in range(4 * count):
            spot = rng.uniform(0, side, 2)
            if spots and rng.random() < 0.3:
                spot = np.clip(spots[-1] + rng.normal(0, 0.6 * pixels_per_m, 2), 0, side)
            gaps = [np.hypot(*(spot - other)) / pixels_per_m for other in spots]
            if min(gaps, default=np.inf) > NEAREST_NEIGHBOUR_M:
                spots.append(spot)
        return spots[:count]

    def _cast_shadows(
        self, canvas: Picture, placed: list[tuple[Cutout, Array]], rng: Generator
    ) -> None:
        """Includes a stray shadow, whose owner is out of the picture."""
        if placed:
            elsewhere = placed[0][1] + np.c_[np.zeros((2, 2)), rng.normal(0, len(canvas) / 2, 2)]
            stranger = self._people[False][rng.integers(len(self._people[False]))]
            placed = [*placed, (stranger, elsewhere)]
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
