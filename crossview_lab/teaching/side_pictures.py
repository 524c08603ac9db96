"""Composes labelled pictures of one person seen from the side, among others and half hidden."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Box, Picture
from crossview_lab.simulation.assets import Assets
from crossview_lab.training.backgrounds import Backgrounds
from crossview_lab.training.canvas import degrade, paste, placement
from crossview_lab.training.cutout import Cutout
from crossview_lab.training.studio import Studio
from wearer_id.perception.crops import HEAD_WINDOW_M

PICTURES_PER_CUTOUT = 2
CLOSE_UP_SHARE = 0.12


@dataclass(frozen=True)
class SideLabel:
    box: Box
    mask: Array
    head: Array
    """The head's centre, and the side of the window that frames it, in pixels."""
    head_deg: float
    torso_deg: float


class SidePictures:
    def __init__(self, assets: Assets, rng: Generator) -> None:
        self._studio = Studio(assets, rng)
        self._recent = deque((self._render() for _ in range(8)), maxlen=200)
        self._backgrounds = Backgrounds(assets)
        self._rng = rng
        self._made, self._close_up = 0, False

    def compose(self) -> tuple[Picture, SideLabel]:
        while True:
            self._made += 1
            if self._made % PICTURES_PER_CUTOUT == 0:
                self._close_up = self._rng.random() < CLOSE_UP_SHARE
                self._recent.append(self._render(self._close_up))
            if sample := self._attempt(mirror=self._made % 2 == 1):
                return sample

    def _render(self, close_up: bool = False) -> Cutout:
        return self._studio.from_side(self._studio.dressed(), close_up)

    def _attempt(self, mirror: bool) -> tuple[Picture, SideLabel] | None:
        """None if too little of the person ended up in sight."""
        rng, person = self._rng, self._recent[-1]
        # `tall` is the whole person in pixels, and `shown` the share of that in the picture.
        shown, tall = 1.08, np.exp(rng.uniform(np.log(38), np.log(300)))
        if self._close_up:
            shown, tall = rng.uniform(0.13, 0.32), rng.uniform(350, 700)
        elif rng.random() < 0.25:
            shown, tall = rng.uniform(0.3, 0.9), rng.uniform(120, 400)
        scale = tall / len(person.rgba)
        headroom = min(rng.uniform(0, 0.5), 0.12) * tall * min(shown * 1.5, 1)
        size = (int(min(0.9, 1.6 * shown) * tall), int(shown * tall + headroom))
        crown = np.array([size[0] / 2, headroom])
        if rng.random() < 0.1:
            crown[0] = rng.choice([0, size[0]]) + rng.normal(0, 0.06 * tall)
        if rng.random() < 0.05:
            crown[1] = -rng.uniform(0, 0.15) * tall * shown
        # Wide lenses stretch people at the picture's edge.
        stretch = np.exp(abs(rng.normal(0, 0.15)) - 0.06) * (-1 if mirror else 1)
        transform = placement(person.marks.head * (1, 0), crown, scale, rng.normal(0, 4), stretch)

        canvas = self._backgrounds.draw(size, rng)
        for _ in range(rng.choice(3, p=(0.5, 0.35, 0.15))):
            self._paste_bystander(canvas, crown, tall, rng.uniform(0.45, 1))
        rgba = self._with_print(person) if rng.random() < 0.35 else person.rgba
        whole = _pasted(canvas, rgba, transform)
        mask = whole
        if rng.random() < 0.3:
            mask = whole & ~self._paste_bystander(canvas, crown, tall, rng.uniform(1, 1.7))
        if rng.random() < 0.08:
            edge = int(size[1] * rng.uniform(0.5, 0.9))
            canvas[edge:] = self._backgrounds.draw(size, rng)[edge:]
            mask = mask & (np.arange(size[1]) < edge)[:, None]
        if mask.sum() < max(0.35 * whole.sum(), 0.03 * shown * tall**2):
            return None

        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        if shown < 1 and rng.random() < 0.3 * (1 + self._close_up):
            # Users also give boxes with room around the person.
            top, height, left, width = (
                0,
                size[1],
                max(left - width // 3, 0),
                width + 2 * (width // 3),
            )
            width = min(width, size[0] - left)
        window = HEAD_WINDOW_M * person.marks.pixels_per_m * scale
        head = np.append(transform @ np.append(person.marks.head, 1), window)
        sign = np.sign(stretch)
        label = SideLabel(
            (left, top, width, height), mask, head, *sign * np.angle(person.marks.yaws, deg=True)
        )
        picture = degrade(canvas, rng, coarse_share=0.05)
        if rng.random() < 0.08:
            # A picture that was cut to the box.
            picture = cv2.copyTo(
                picture,
                cv2.rectangle(np.zeros(mask.shape, np.uint8), (left, top, width, height), 1, -1),
            )
        return picture, label

    def _with_print(self, person: Cutout) -> Array:
        """Real clothes carry stripes, logos and creases, which are not the person's edge."""
        rng, rgba = self._rng, person.rgba.copy()
        collar = int(person.marks.head[1] + 0.16 * person.marks.pixels_per_m)
        clothes = rgba[collar : collar + int(rng.uniform(0.3, 1.4) * person.marks.pixels_per_m)]
        if clothes.size:
            pattern = self._backgrounds.draw((clothes.shape[1], clothes.shape[0]), rng)
            change = (pattern - pattern.mean(axis=(0, 1))) * rng.uniform(0.3, 1.3)
            clothes[..., :3] = (clothes[..., :3] + change).clip(0, 255) * (clothes[..., 3:] > 0)
        return rgba

    def _paste_bystander(self, canvas: Picture, crown: Array, tall: float, ratio: float) -> Array:
        rng = self._rng
        other = self._recent[rng.integers(len(self._recent) - 1)]
        aside = rng.choice([-1, 1]) * rng.uniform(0.08, 0.35) * max(ratio, 0.8)
        lower = rng.normal(0, 0.05) if rng.random() < 0.7 else (ratio - 0.95) * rng.uniform(0, 1)
        spot = crown + tall * np.array([aside, lower])
        transform = placement(other.marks.head * (1, 0), spot, ratio * tall / len(other.rgba))
        return _pasted(canvas, other.rgba, transform)


def _pasted(canvas: Picture, rgba: Array, transform: Array) -> Array:
    """Returns the pixels that it covers."""
    covered, (area, coverage) = np.zeros(canvas.shape[:2], bool), paste(canvas, rgba, transform)
    covered[area] = coverage > 127
    return covered
