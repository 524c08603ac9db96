"""Composes labelled pictures of one person seen from the side, among others and half hidden."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Box, Picture
from crossview_tools.simulation.assets import Assets
from crossview_tools.simulation.renderer import Renderer
from crossview_tools.training.canvas import background, degrade, paste, placement
from crossview_tools.training.cutouts import SIDE_PIXELS_PER_M, CutoutStudio
from wearer_id.perception.crops import HEAD_WINDOW_M

PICTURES_PER_CUTOUT = 2


@dataclass(frozen=True)
class SideLabel:
    box: Box
    mask: Array
    head: Array
    """The head's centre, and the side of the window that frames it, in pixels."""
    head_deg: float
    torso_deg: float


class SidePictures:
    def __init__(self, assets: Assets, renderer: Renderer, rng: Generator) -> None:
        self._studio = CutoutStudio(assets, renderer, rng)
        self._recent = deque((self._studio.person_from_side() for _ in range(8)), maxlen=200)
        self._textures = [cv2.pyrDown(texture) for texture in assets.textures.values()]
        self._rng = rng
        self._made = 0

    def compose(self) -> tuple[Picture, SideLabel]:
        while True:
            self._made += 1
            if self._made % PICTURES_PER_CUTOUT == 0:
                self._recent.append(self._studio.person_from_side())
            if sample := self._attempt(mirror=self._made % 2 == 1):
                return sample

    def _attempt(self, mirror: bool) -> tuple[Picture, SideLabel] | None:
        """None if too little of the person ended up in sight."""
        rng, person = self._rng, self._recent[-1]
        shown = rng.uniform(0.2, 0.9) if rng.random() < 0.25 else 1.08
        tall = np.exp(rng.uniform(np.log(45), np.log(300))) if shown > 1 else rng.uniform(150, 420)
        scale = tall / len(person.rgba)
        size = (int(0.9 * tall), int((shown + 0.1) * tall))
        crown = np.array([size[0] / 2, 0.1 * tall])
        if rng.random() < 0.1:
            crown[0] = rng.choice([0, size[0]]) + rng.normal(0, 0.06 * tall)
        if rng.random() < 0.05:
            crown[1] = -rng.uniform(0, 0.15) * tall
        # Wide lenses stretch people at the picture's edge.
        stretch = np.exp(abs(rng.normal(0, 0.15)) - 0.06) * (-1 if mirror else 1)
        transform = placement(person.head * (1, 0), crown, scale, rng.normal(0, 4), stretch)

        canvas = background(self._textures, size, rng)
        for _ in range(rng.choice(3, p=(0.5, 0.35, 0.15))):
            self._paste_bystander(canvas, crown, tall, rng.uniform(0.45, 1))
        whole = paste(canvas, person.rgba, transform) > 127
        mask = whole
        if rng.random() < 0.3:
            mask = whole & ~self._paste_bystander(canvas, crown, tall, rng.uniform(1, 1.7))
        if rng.random() < 0.08:
            edge = int(size[1] * rng.uniform(0.5, 0.9))
            canvas[edge:] = background(self._textures, size, rng)[edge:]
            mask = mask & (np.arange(size[1]) < edge)[:, None]
        if mask.sum() < max(0.35 * whole.sum(), 0.015 * tall**2):
            return None

        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        window = HEAD_WINDOW_M * SIDE_PIXELS_PER_M * scale
        head = np.append(transform @ np.append(person.head, 1), window)
        sign = np.sign(stretch)
        label = SideLabel(
            (left, top, width, height), mask, head, sign * person.head_deg, sign * person.torso_deg
        )
        return degrade(canvas, rng), label

    def _paste_bystander(self, canvas: Picture, crown: Array, tall: float, ratio: float) -> Array:
        rng = self._rng
        other = self._recent[rng.integers(len(self._recent) - 1)]
        aside = rng.choice([-1, 1]) * rng.uniform(0.08, 0.35) * max(ratio, 0.8)
        lower = rng.normal(0, 0.05) if rng.random() < 0.7 else (ratio - 0.95) * rng.uniform(0, 1)
        spot = crown + tall * np.array([aside, lower])
        transform = placement(other.head * (1, 0), spot, ratio * tall / len(other.rgba))
        return paste(canvas, other.rgba, transform) > 127
